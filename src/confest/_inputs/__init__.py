"""The one place that decides what a count, a level, a label, a column, a table and a top is."""
