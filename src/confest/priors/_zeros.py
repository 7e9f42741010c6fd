"""The prior model cannot allow for rows that a table leaves out, so it looks for that."""

from functools import partial

import numpy as np

from confest._families.binomial import BINOMIAL
from confest._families.family import PairFamily
from confest._families.histogram import Histogram
from confest._families.truncation import lacks_zeros
from confest._inputs.numbers import Floats


def check_zeros(family: PairFamily, n: Floats, x: Floats, a: Floats, b: Floats) -> None:
    """Refuse rows that plainly lack the zeros that their own priors (a, b) expect."""
    rows = Histogram(n, np.sign(n))
    sides = {family.roles[1]: (x, (a, b))}
    if family is BINOMIAL:
        sides["failures"] = n - x, (b, a)
    for outcomes, (counts, prior) in sides.items():
        if lacks_zeros(rows, Histogram.of(counts), partial(family.log_zero, n, prior)):
            raise ValueError(
                f"the table seems to leave out its rows with no {outcomes}, which would mislead "
                "a prior model; add those rows, or use one fitted prior in place of the groups "
                "and covariates, since that fit allows for them"
            )
