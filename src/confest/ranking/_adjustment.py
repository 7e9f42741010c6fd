"""Risk adjustment: the counts that would say as much of a unit, had it met the whole table's cases.

A *cell* is the rows of one unit that agree in every adjusting column. A prior model gives each
cell's risk. docs/algorithms.md has the steps from there.
"""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from confest._families.family import PairFamily, Statistics
from confest._frames.series import column_doubles
from confest._frames.tables import Table, select, with_arrays
from confest._inputs.numbers import Floats
from confest.priors import PriorModel
from confest.ranking._keys import POSITION, first_of_category

EXPECTED = "expected"
_UNIT, _SIZE, _OUTCOMES = "unit", "size", "outcomes"
_RISK_BINS = 256
_SHIFTS = np.linspace(-30, 30, 1201)  # of the log-odds, at which the adjusted rate is tabulated
_MOST_STEPS, _SETTLED = 100, 1e-9
_RIDGE = 1e-9  # so that two columns may say the same

_Codes = NDArray[np.intp]


class ConstantColumnError(ValueError):
    column: str


def adjusted(
    family: PairFamily, cells: Table, counts: Statistics, keys: Sequence[str], names: Sequence[str]
) -> tuple[Floats, Statistics]:
    """Each unit's expected outcomes and adjusted counts, in the order of the units' first cells."""
    every_unit = _codes(cells, keys)
    used = counts[0] > 0
    n, x = counts[0][used], counts[1][used]
    present, units = np.unique(every_unit[used], return_inverse=True)
    columns = {name: _values(cells, name)[used] for name in names}
    found = np.zeros((3, every_unit.max(initial=-1) + 1))
    found[:, np.bincount(every_unit, ~np.isnan(counts[0])) == 0] = np.nan
    columns = {name: values for name, values in columns.items() if _varies(name, values, units)}
    if columns and x.any() and (family.is_gamma or (x < n).any()):
        marks = np.array([_marks(values, n, x) for values in columns.values()])
        mixes = np.array([_means(units, mark, n) for mark in marks])
        blank = select(cells, [POSITION]).head(len(n))
        risks = _risks(family, blank, units, n, x, [*columns.values()], mixes)
        standardised = _of_events if family.is_gamma else _of_trials
        expected, weights, size, outcomes = standardised(units, n, x, risks)
        kept = 1 / (1 + np.bincount(units, weights) * _doubt(units, marks, weights))
        found[:, present] = expected, size * kept, outcomes * kept
    elif used.any():  # all cases are alike
        sizes = np.bincount(units, n)
        found[:, present] = sizes * (x.sum() / n.sum()), sizes, np.bincount(units, x)
    return found[0], (found[1], found[2])


def widening(sizes: Floats, expected: Floats) -> float:
    """How many times as large a fitted prior's variance must be, given the units' observed sizes.

    Units with riskier cases have more outcomes, and so more say in the fit. If they are also better
    or worse, its mean is off by up to its spread times the spread of their log risks.
    """
    if not (used := expected > 0).any():
        return 1.0
    sizes, risks = sizes[used], np.log(expected[used] / sizes[used])
    squares = np.square(risks - np.average(risks, weights=sizes))
    return 1 + min(float(np.average(squares, weights=sizes)), 1)


def _codes(table: Table, names: Sequence[str]) -> _Codes:
    firsts = first_of_category(table, names, np.arange(len(table)))
    return np.unique(firsts, return_inverse=True)[1]


def _values(cells: Table, name: str) -> NDArray[Any]:
    """Floats for a column of numbers, and integer codes for any other."""
    column = cells.get_column(name)
    if column.dtype.is_temporal():
        raise TypeError(
            f"column {name!r} holds {column.dtype} values; to adjust for it, convert it to "
            "numbers, such as the year, or to text"
        )
    if not column.dtype.is_numeric() and column.dtype != nw.Object:
        return _codes(cells, [name])
    try:
        values = column_doubles(cells, name)
    except TypeError:  # objects that are labels
        return _codes(cells, [name])
    if np.isinf(values).any():
        raise ValueError(f"column {name!r} holds an infinite value; make it finite or missing")
    return values


def _varies(name: str, values: NDArray[Any], units: _Codes) -> bool:
    """A column that differs between units, and never inside one, is refused."""
    values = np.nan_to_num(values, nan=np.inf)
    if (values == values[:1]).all():
        return False
    one_of_each = np.empty(units.max() + 1)
    one_of_each[units] = values
    if (values == one_of_each[units]).all():
        error = ConstantColumnError(
            f"column {name!r} has one value in each group of by=, so its effect can't be told "
            "from theirs; leave it out of adjust=, or compare like with like by within="
        )
        error.column = name
        raise error
    return True


def _means(codes: _Codes, values: Floats, weights: Floats) -> Floats:
    return np.bincount(codes, values * weights) / np.bincount(codes, weights)


def _marks(values: NDArray[Any], n: Floats, x: Floats) -> Floats:
    """A number from 0 to 1 for each cell: its value's rank, or its category's rank by rate."""
    codes = np.unique(values, return_inverse=True)[1]
    sizes = np.bincount(codes, n)
    order = np.arange(len(sizes))
    if values.dtype.kind == "i":  # with one outcome's worth of the average
        rates = (np.bincount(codes, x) + 1) / (sizes + n.sum() / x.sum())
        order = np.argsort(rates, kind="stable")
    ranks = np.empty(len(sizes))
    ranks[order] = (np.cumsum(sizes[order]) - sizes[order] / 2) / n.sum()
    return ranks[codes]


def _risks(
    family: PairFamily,
    blank: Table,
    units: _Codes,
    n: Floats,
    x: Floats,
    columns: Sequence[NDArray[Any]],
    mixes: Floats,
) -> Floats:
    """Each cell's log-odds or log rate, were all in one and the same unit.

    The units' mixes of cases are terms too, as Mundlak proposed. Without them, good units that get
    hard cases would make those cases look easier than they are.
    """
    gaps = [np.isnan(values).astype(np.intp) for values in columns if np.isnan(values).any()]
    cases = {f"case {at}": values for at, values in enumerate([*columns, *gaps])}
    of_units = {f"mix {at}": mix[units] for at, mix in enumerate(mixes)} | {_UNIT: units}
    terms = of_units | cases
    groups = [name for name, values in terms.items() if values.dtype.kind == "i"]
    covariates = [name for name in terms if name not in groups]
    model = PriorModel(groups, covariates, interactions=False)
    roles: dict[str, Any] = dict(zip(family.roles, (_SIZE, _OUTCOMES), strict=True))
    model.fit(with_arrays(blank, terms | {_SIZE: n, _OUTCOMES: x}).to_native(), **roles)
    alike = {name: np.full(len(n), 0.5) for name in of_units} | {_UNIT: np.full(len(n), -1)}
    a, b = model.priors(with_arrays(blank, alike | cases).to_native())
    risks: Floats = np.log(a) - np.log(b)
    return risks


def _of_events(units: _Codes, n: Floats, x: Floats, risks: Floats) -> Statistics:
    """The units' expected events, the cells' information, and the units' adjusted counts."""
    shares = n * np.exp(risks - risks.max())
    shares /= shares.sum()
    share, events = np.bincount(units, shares), np.bincount(units, x).astype(np.float64)
    weights = shares * ((events + 1) / (share + 1 / x.sum()))[units]
    return share * x.sum(), weights, share * n.sum(), events


def _of_trials(units: _Codes, n: Floats, x: Floats, risks: Floats) -> Statistics:
    """As `_of_events`. The counts' likelihood has the slope and curvature of the unit's own."""
    risks = risks + _shifts(np.zeros_like(units), n, x, risks, precision=0)
    shifts = _shifts(units, n, x, risks, precision=1)
    p, q = _rates(risks + shifts[units])
    weights = n * p * q
    rate, rest, stretch = _standard_rates(n, risks, shifts)
    slope = np.bincount(units, x * q - (n - x) * p) / stretch
    size = np.bincount(units, weights) / (stretch**2 * rate * rest)
    size = np.maximum(size, np.maximum(-slope / rate, slope / rest))  # no count is negative
    expected = np.bincount(units, n * _rates(risks)[0]).astype(np.float64)
    return expected, weights, size, np.clip(size * rate + slope, 0, size)


def _rates(log_odds: Floats) -> tuple[Floats, Floats]:
    odds = np.exp(np.clip(log_odds, -100, 100))
    return odds / (1 + odds), 1 / (1 + odds)


def _shifts(units: _Codes, n: Floats, x: Floats, risks: Floats, precision: float) -> Floats:
    """What each unit adds to its cells' log-odds, under a normal prior, by Newton's method."""
    shifts = np.zeros(units.max() + 1)
    for _ in range(_MOST_STEPS):
        p, q = _rates(risks + shifts[units])
        slope = np.bincount(units, x * q - (n - x) * p) - precision * shifts
        step = np.clip(slope / (np.bincount(units, n * p * q) + precision), -1, 1)
        shifts += step
        if np.abs(step).max() < _SETTLED:
            break
    return shifts


def _standard_rates(n: Floats, risks: Floats, shifts: Floats) -> tuple[Floats, Floats, Floats]:
    """The whole table's rates of success and failure under each shift, and their logit's slope."""
    edges = np.linspace(risks.min(), risks.max(), _RISK_BINS)
    bins = np.unique(np.digitize(risks, edges), return_inverse=True)[1]
    p, q = _rates(_SHIFTS[:, None] + _means(bins, risks, n))
    rate, rest, spread = (np.average(each, 1, np.bincount(bins, n)) for each in (p, q, p * q))
    log_odds = np.interp(shifts, _SHIFTS, np.log(rate / rest))
    return *_rates(log_odds), np.interp(shifts, _SHIFTS, spread / (rate * rest))


def _doubt(units: _Codes, marks: Floats, weights: Floats) -> Floats:
    """The variance of each unit's adjustment, which only differences inside units can settle."""
    mixes = np.array([_means(units, mark, weights) for mark in marks])
    inside = marks - mixes[:, units]
    information = (inside * weights) @ inside.T + _RIDGE * weights.sum() * np.eye(len(marks))
    unusual = mixes - np.average(marks, 1, weights)[:, None]
    doubt: Floats = (unusual * np.linalg.solve(information, unusual)).sum(axis=0)
    return doubt
