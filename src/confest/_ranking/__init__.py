"""The parts of `confest.rank`."""
