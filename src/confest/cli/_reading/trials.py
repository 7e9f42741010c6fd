"""The ways in which a file counts trials or exposures, each read into valid counts."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from confest._families.binomial import are_invalid_events, are_invalid_votes, is_invalid
from confest._families.poisson import POISSON
from confest._frames.columns import column_values
from confest.cli._reading.batch import Batch
from confest.cli._reading.count_reader import CountReader, Fault, out_of_range

_NAMES_RATE = re.compile(r"%|percent|pct|(?<![a-z])(?:rate|ratio|ctr)(?![a-z])", re.IGNORECASE)
_OUTCOMES = {"1": "^(?i:true|t|yes|y)$", "0": "^(?i:false|f|no|n)$"}
_OUTCOMES_REMEDY = "an event log takes 1 or 0, true or false, or yes or no"


class Successes(CountReader):
    _swapped = True  # while no row has fewer successes than trials
    _fractional = _several_successes = _several_trials = False
    counted = ("trials", "successes")

    def _read(self, batch: Batch) -> Batch:
        trials, successes = self.names[:2]
        n, x = self.numbers.plain(batch, trials), self.numbers.plain(batch, successes)
        sizes, hits = column_values(n), column_values(x)
        self._swapped = self._swapped and not (hits < sizes).any()

        def excess(index: int) -> str:
            remedy = "; are --trials and --successes swapped?" if self._swapped else ""
            return (
                f"is more than the {sizes[index]:.16g} in {trials!r} (for counts that may be, "
                f"such as faults in hours, give --exposure and --events){remedy}"
            )

        faults = []
        if (invalid := is_invalid(sizes, hits)).any() or n.null_count or x.null_count:
            faults = [out_of_range(trials, n), out_of_range(successes, x)]
        faults.append(Fault(invalid, successes, excess))
        batch = self._valid(batch, {trials: n, successes: x}, faults)
        self._fractional |= pa.types.is_floating(batch.table[successes].type)
        if not self._several_successes:
            self._several_successes = (pc.max(batch.table[successes]).as_py() or 0) > 1
            self._several_trials |= (pc.max(batch.table[trials]).as_py() or 0) > 1
        return batch

    def _check(self) -> None:
        name, small = self.names[1], self._several_trials and not self._several_successes
        if self._fractional and not self.options.unit and (small or _NAMES_RATE.search(name)):
            raise ValueError(
                f"column {name!r} looks like rates; give --rate in place of --successes, "
                "or add --unit count if it holds weighted counts"
            )
        super()._check()


class Votes(CountReader):
    counted = ("failures", "successes")

    def _read(self, batch: Batch) -> Batch:
        failures, successes = self.names[:2]
        counts = {name: self.numbers.plain(batch, name) for name in (failures, successes)}
        faults = [out_of_range(name, column) for name, column in counts.items()]
        too_many = are_invalid_votes(
            column_values(counts[successes]), column_values(counts[failures])
        )
        problem = f"and {failures!r} add up to more than 2**53, the largest count"
        faults.append(Fault(too_many, successes, lambda _: problem))
        return self._valid(batch, counts, faults)


class Events(CountReader):
    """Each row is a trial."""

    counted = ("successes",)
    _empty = _zeros = _ones = False

    def _read(self, batch: Batch) -> Batch:
        successes = self.names[0]
        x = self.numbers.plain(batch, successes, _OUTCOMES_REMEDY, _as_digits)
        x = x.fill_null(0) if self.options.empty == "zero" else x
        self._empty |= x.null_count > 0
        if not self._zeros:
            self._zeros = (column_values(x) == 0).any()
            self._ones |= x.null_count < len(x)
        problem = "is not 0 or 1, and without --trials or --failures each row is one trial"
        fault = Fault(are_invalid_events(column_values(x)), successes, lambda _: problem)
        return self._valid(batch, {successes: x}, [fault])

    def _check(self) -> None:
        super()._check()
        if self._empty and self._ones and not (self._zeros or self.options.empty):
            raise ValueError(
                f"column {self.names[0]!r} has only successes and empty cells; give --empty zero "
                "if those are failures, or --empty missing if they are not trials"
            )


def _as_digits(texts: pa.Array) -> pa.Array:
    for digit, words in _OUTCOMES.items():
        texts = pc.replace_substring_regex(texts, words, digit)
    return texts


class Exposures(CountReader):
    counted = ("exposure", "events")

    def _read(self, batch: Batch) -> Batch:
        exposure, events = self.names[:2]
        counts = {name: self.numbers.plain(batch, name) for name in (exposure, events)}
        size, x = map(column_values, counts.values())
        problem = f"needs an exposure above 0 in {exposure!r}"
        faults = [
            Fault((size < 0) | np.isinf(size), exposure, lambda _: "is negative or infinite"),
            out_of_range(events, counts[events]),
            Fault(POISSON.is_invalid(size, x), events, lambda _: problem),
        ]
        return self._valid(batch, counts, faults)
