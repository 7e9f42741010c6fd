"""Beta and gamma tails with relative accuracy, which users get as probabilities."""
