"""A number whose mark could be a decimal point or part thousands, in a file or as an argument."""

AMBIGUOUS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
