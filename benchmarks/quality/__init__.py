"""How well each method predicts and ranks trials that it hasn't seen, on real public data."""
