"""Writing results to the terminal, a pipe or a file."""
