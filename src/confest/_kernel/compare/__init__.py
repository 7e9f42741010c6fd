"""The probability that one rate exceeds another, and the interval for their difference."""
