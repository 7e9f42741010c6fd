"""The ways in which a file gives trials or exposures, each read into valid counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from confest._inputs.columns import column_values
from confest._inputs.counts import are_invalid_events, are_invalid_votes, is_invalid
from confest._inputs.exposures import EXPOSURES
from confest._inputs.numbers import MOST_TRIALS, Floats
from confest.cli._reading.numbers import numbers, outcomes, rates
from confest.cli._reading.sheet import Sheet, distinct_names, first_flagged
from confest.cli._reading.totals import ends_in_totals
from confest.cli._writing.terminal import note

_RATE_PRECISION = 2e-7  # a rate may have been stored as float32
_MOST_DECIMALS = 15
_THREE_DIGITS = 99.5


@dataclass(frozen=True)
class Counts:
    """A sheet whose counts are valid, the column for each count, and the scale of ratings."""

    sheet: Sheet
    columns: dict[str, str]
    values: tuple[float, ...] = ()


@dataclass(frozen=True)
class Fault:
    """Rows with impossible counts, and what to say of the cell in one of them."""

    rows: NDArray[np.bool_]
    column: str
    problem: Callable[[int], str]


def read_successes(sheet: Sheet, decimal: str | None, skip: bool) -> Counts:
    """The sheet's first two names are trials and successes."""
    trials, successes = sheet.names[:2]
    n, x = numbers(sheet, trials, decimal), numbers(sheet, successes, decimal)

    def excess(index: int) -> str:
        swapped = pc.all(pc.greater_equal(x, n)).as_py()
        remedy = "; are --trials and --successes swapped?" if swapped else ""
        return (
            f"is more than the {n[index]} in {trials!r} (for counts that may be, such as faults "
            f"in hours, give --exposure and --events){remedy}"
        )

    faults = [out_of_range(trials, n), out_of_range(successes, x)]
    faults.append(Fault(is_invalid(column_values(n), column_values(x)), successes, excess))
    sheet = valid(sheet, {trials: n, successes: x}, faults, skip)
    if _look_like_rates(sheet.table[trials], sheet.table[successes]):
        note(
            f"column {successes!r} is read as counts, but holds only numbers from 0 to 1; "
            "if they are rates, give --rate in place of --successes"
        )
    return Counts(sheet, {"trials": trials, "successes": successes})


def read_votes(sheet: Sheet, decimal: str | None, skip: bool) -> Counts:
    """The sheet's first two names are failures and successes."""
    failures, successes = sheet.names[:2]
    columns = {name: numbers(sheet, name, decimal) for name in (failures, successes)}
    faults = [out_of_range(name, column) for name, column in columns.items()]
    too_many = are_invalid_votes(*(column_values(columns[name]) for name in (successes, failures)))
    problem = f"and {failures!r} add up to more than 2**53, the largest count"
    faults.append(Fault(too_many, successes, lambda _: problem))
    sheet = valid(sheet, columns, faults, skip)
    return Counts(sheet, {"failures": failures, "successes": successes})


def read_events(sheet: Sheet, decimal: str | None, skip: bool) -> Counts:
    """Each row is a trial, and the sheet's first name is its outcome."""
    successes = sheet.names[0]
    x = outcomes(sheet, successes, decimal)
    problem = "is not 0 or 1, and without --trials or --failures each row is one trial"
    fault = Fault(are_invalid_events(column_values(x)), successes, lambda _: problem)
    summed = [successes] if fault.rows[-1:].any() else []  # a last 0 or 1 is an event
    return Counts(valid(sheet, {successes: x}, [fault], skip, summed), {"successes": successes})


def read_rates(sheet: Sheet, decimal: str | None, skip: bool) -> Counts:
    """The sheet's first two names are trials and a rate. A column of successes is added."""
    trials, rate = sheet.names[:2]
    n, share = numbers(sheet, trials, decimal), column_values(rates(sheet, rate))
    outside = Fault((share < 0) | (share > 1), rate, lambda _: "is not a rate from 0 to 100%")
    with np.errstate(all="ignore"):  # from the rows that are refused next
        x = pa.array(_successes_at(column_values(n), share), from_pandas=True)
    successes = distinct_names([*sheet.table.column_names, "successes"])[-1]
    columns = {trials: n, successes: pa.chunked_array([x])}
    faults = [out_of_range(trials, n), outside]
    sheet = valid(sheet, columns, faults, skip, summed=[trials])
    return Counts(sheet, {"trials": trials, "successes": successes})


def read_exposures(sheet: Sheet, decimal: str | None, skip: bool) -> Counts:
    """The sheet's first two names are an exposure and its events."""
    exposure, events = sheet.names[:2]
    columns = {name: numbers(sheet, name, decimal) for name in (exposure, events)}
    size, x = map(column_values, columns.values())
    problem = f"needs an exposure above 0 in {exposure!r}"
    faults = [
        Fault((size < 0) | np.isinf(size), exposure, lambda _: "is negative or infinite"),
        out_of_range(events, columns[events]),
        Fault(EXPOSURES.is_invalid(size, x), events, lambda _: problem),
    ]
    return Counts(valid(sheet, columns, faults, skip), {"exposure": exposure, "events": events})


def _successes_at(n: Floats, rate: Floats) -> Floats:
    """Trials times rate; or the nearest whole count, if rounding its rate would give this one."""
    slack = _RATE_PRECISION * rate
    own = sum(abs(rate.round(d) - rate) > slack for d in range(_MOST_DECIMALS))
    # A short rate such as 0.5 may have lost its zeros, so the column's longest one vouches for it.
    decimals = np.where(rate * 10.0**own >= _THREE_DIGITS, own, np.max(own, initial=0))
    x = n * rate
    whole = x.round()
    fits = (abs(whole - x) <= n * (0.5 * 10.0**-decimals + slack)) & (n == np.floor(n))
    return np.where(fits, whole, np.where(n == 0, 0, x))


def out_of_range(name: str, column: pa.ChunkedArray) -> Fault:
    values = column_values(column)

    def problem(index: int) -> str:
        return "is negative" if values[index] < 0 else "is above 2**53, the largest count"

    return Fault(is_invalid(values, values), name, problem)


def valid(
    sheet: Sheet,
    counts: dict[str, pa.ChunkedArray],
    faults: Sequence[Fault],
    skip: bool,
    summed: Sequence[str] | None = None,
) -> Sheet:
    """The sheet with these counts, and with no row of totals and no impossible row."""
    impossible = reduce(np.logical_or, (fault.rows for fault in faults))
    dropped = impossible.copy()
    sums = {name: counts[name] for name in (counts if summed is None else summed)}
    if ends_in_totals(sheet, sums, {*counts, *(fault.column for fault in faults)}):
        note(f"row {sheet.row_number(len(dropped) - 1)} totals the rows above it, and is left out")
        impossible, dropped[-1] = impossible[:-1], True
    if impossible.any() and not skip:
        index = int(impossible.argmax())
        fault = next(fault for fault in faults if fault.rows[index])
        problem = fault.problem(index)
        sheet.refuse(
            index,
            fault.column,
            f"{problem}{'' if problem.endswith('?') else '.'} {impossible.sum():,} row(s) have "
            "impossible counts; correct them, or leave them out with --invalid skip",
        )
    if impossible.any():
        sheet.note_rows(pa.chunked_array([impossible]), "left out for impossible counts")

    for name, column in counts.items():
        sheet = sheet.with_column(name, column)
    if dropped.any():
        sheet = sheet.without_rows(dropped)
    for name in counts:
        sheet = sheet.with_column(name, _integers_if_whole(sheet.table[name]))
    if any(sheet.table[name].null_count for name in counts):
        missing = reduce(pc.or_, (sheet.table[name].is_null() for name in counts))
        sheet.note_rows(missing, "a count is missing")
    return sheet


def _integers_if_whole(column: pa.ChunkedArray) -> pa.ChunkedArray:
    floats = pa.types.is_floating(column.type)
    if floats and first_flagged(pc.not_equal(pc.floor(column), column)) is not None:
        return column
    if abs(column_values(column.drop_null())).max(initial=0) > MOST_TRIALS:  # an exposure may be
        return column
    return column.cast(pa.int64())


def _look_like_rates(n: pa.ChunkedArray, x: pa.ChunkedArray) -> bool:
    fractional = pa.types.is_floating(x.type)
    return bool(fractional and pc.max(x).as_py() <= 1 < (pc.max(n).as_py() or 0))
