"""The kinds of count. Each has one module, which owns all of its mathematics."""
