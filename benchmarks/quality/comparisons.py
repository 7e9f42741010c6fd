"""Table cells that compare methods split by split, on a table from `measures.results`."""

import pandas as pd


def means(result: pd.DataFrame, measure: str, methods: list[str]) -> pd.Series:
    return result[measure][methods].mean().map(f"{{:.{_digits(result, measure)}f}}".format)


def standings(result: pd.DataFrame, measure: str, methods: list[str]) -> list[str]:
    """The means, in bold if within two standard errors of the best; then the largest such error."""
    merits = _merit(result, measure)[methods]
    behind = merits.rsub(merits[merits.mean().idxmax()], axis="index")
    cells = means(result, measure, methods)
    cells = cells.mask(behind.mean() <= 2 * behind.sem(), "**" + cells + "**")
    return [*cells, f"{behind.sem().max():.{_digits(result, measure)}f}"]


def duel(result: pd.DataFrame, first: str, second: str, measure: str) -> str:
    """The mean difference, its standard error, and the splits that the first method wins."""
    difference = result[measure][first] - result[measure][second]
    merits, places = _merit(result, measure), _digits(result, measure)
    wins = (merits[first] > merits[second]).sum()
    error = max(difference.sem(), 10.0**-places)  # Never shown as zero.
    return f"{difference.mean():+z.{places}f} ± {error:.{places}f} ({wins})"


def _digits(result: pd.DataFrame, measure: str) -> int:
    return 4 if measure == "log_loss" or result[measure].median(axis=None) < 0.02 else 3


def _merit(result: pd.DataFrame, measure: str) -> pd.DataFrame:
    """The measure, signed so that more is better."""
    return -result[measure] if measure in ("log_loss", "squared_error") else result[measure]
