"""Sum, score, order and keep: the part of a ranking that is the same for every kind of count."""
