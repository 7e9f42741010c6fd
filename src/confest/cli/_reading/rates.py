"""Trials and a rate, as a fraction or a percentage, read into trials and successes."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from confest._frames.columns import column_values
from confest._inputs.numbers import Floats
from confest.cli._reading.batch import Batch, distinct_names
from confest.cli._reading.count_reader import CountReader, Fault, out_of_range
from confest.cli._reading.faults import BadCell, Gravity, refuse_any
from confest.cli._reading.names import decoded
from confest.cli._reading.reader import TableReader

_SIGNS = "%\N{FULLWIDTH PERCENT SIGN}"
_PERCENT = f"^[{_SIGNS}]|[{_SIGNS}]$"
_NAMES_PERCENT = re.compile(f"[{_SIGNS}]|per ?cent|pct", re.IGNORECASE)
_REMEDY = "write a rate as 0.333 or 33.3%"
# A percentage without its sign may pass for a fraction, so any hint of one stops the command.
_UNSIGNED = {
    0: "lacks the % that other rows have; write it like 33.3%, or give --unit percent",
    1: "is above 1; if the rates are percentages, give --unit percent",
}
_RATE_PRECISION = 2e-7  # a rate may have been stored as float32
_MOST_DECIMALS = 15
_THREE_DIGITS = 99.5
_HALF_UNITS = 0.5 * 10.0 ** -np.arange(_MOST_DECIMALS + 1)  # of the last of so many decimals


class Rates(CountReader):
    """A column of successes is added."""

    def __init__(self, reader: TableReader, decimal: str | None, skip: bool) -> None:
        super().__init__(reader, decimal, skip)
        self._successes = distinct_names([*reader.columns, "successes"])[-1]
        # The name alone doesn't settle it: a column "FG%" holds 0.456.
        self._named = bool(_NAMES_PERCENT.search(self.names[1]))
        self._signed = False
        self._misfits: set[int] = set()  # of 1 and 100, the divisors that give no whole counts
        self._first_unsigned_above: dict[int, BadCell] = {}
        self._rounding = _Rounding()

    @property
    def columns(self) -> dict[str, str]:
        return {"trials": self.names[0], "successes": self._successes}

    @property
    def _percentages(self) -> bool:
        if self._signed or self.options.unit:
            return self._signed or self.options.unit == "percent"
        return self._named and 1 in self._first_unsigned_above

    def restart(self) -> None:
        super().restart()
        self._rounding.restart()

    def _check(self) -> None:
        unsigned, unit = self._first_unsigned_above, self.options.unit
        limit = 0 if self._signed else None if self._percentages else 1
        if limit in unsigned and unit != "percent":
            refuse_any([unsigned[limit]])
        if (
            self._named
            and 0 in unsigned
            and not (unit or self._percentages or self._misfits == {100})
        ):
            raise ValueError(
                f"column {self.names[1]!r} can be read in two ways; give --unit percent if 0.5 "
                "means 0.5%, or --unit fraction if it means 50%"
            )
        super()._check()

    def _read(self, batch: Batch) -> Batch:
        trials, rate = self.names[:2]
        n, percentages = self.numbers.plain(batch, trials), self._percentages
        share = self._written(batch, rate)
        if self._percentages != percentages:
            self._rounding = _Rounding()
            self.outdated |= self._begun
        share = share / 100 if self._percentages else share
        outside = Fault((share < 0) | (share > 1), rate, lambda _: "is not a rate from 0 to 100%")
        with np.errstate(all="ignore"):  # from the rows that are refused next
            sizes = column_values(n)
            x, last_digit = self._rounding.successes(sizes, share)
            for divisor in (1, 100) if self._named and not self._percentages else ():
                hits = sizes * share / divisor
                if (
                    (abs(hits - hits.round()) > sizes * last_digit / divisor) & (sizes % 1 == 0)
                ).any():
                    self._misfits.add(divisor)
        self.outdated |= self._rounding.outdated
        counts = {trials: n, self._successes: pa.chunked_array([pa.array(x, from_pandas=True)])}
        return self._valid(batch, counts, [out_of_range(trials, n), outside], summed=[trials])

    def _written(self, batch: Batch, name: str) -> Floats:
        """The numbers as they stand, without any percent sign."""
        cells, signed = decoded(batch.table[name]), False

        def prepare(texts: pa.Array) -> pa.Array:
            nonlocal signed
            # A rate has no thousands, so either mark is a decimal one.
            plain = pc.replace_substring(texts, ",", ".")
            marked = pc.match_substring_regex(plain, _PERCENT)
            if len(with_signs := texts.filter(marked)):
                self._signed = True
                signed = (
                    len(with_signs) == len(texts)
                    or pc.is_in(pc.utf8_trim_whitespace(cells), with_signs).to_numpy()
                )
            return pc.utf8_trim_whitespace(pc.replace_substring_regex(plain, _PERCENT, ""))

        column = self.numbers.plain(batch, name, _REMEDY, prepare, ".")
        values = column_values(column).astype(np.float64, copy=False)
        for limit, problem in _UNSIGNED.items():
            if limit not in self._first_unsigned_above:
                found = (values > limit) & np.logical_not(signed)
                if found.any():
                    cell = BadCell.at(batch, int(found.argmax()), name, problem, Gravity.DOUBTFUL)
                    self._first_unsigned_above[limit] = cell
        return values


class _Rounding:
    """Trials times rate; or the nearest whole count, if rounding its rate would give this one.

    A short rate such as 0.5 may have lost its zeros, so the column's longest one vouches for it.
    """

    def __init__(self) -> None:
        self._decimals = 0
        self.restart()

    def restart(self) -> None:
        self._widest_miss = -np.inf  # of the short rates that gave a whole count

    @property
    def outdated(self) -> bool:
        return bool(self._widest_miss > _HALF_UNITS[self._decimals])

    def successes(self, n: Floats, rate: Floats) -> tuple[Floats, Floats]:
        """The counts, and the worth of each rate's last digit."""
        coded = pa.array(rate).dictionary_encode()
        rates, places = coded.dictionary.to_numpy(), coded.indices.to_numpy()
        slack = _RATE_PRECISION * rates
        own = np.zeros(rates.size, np.int8)
        for decimals in range(_MOST_DECIMALS):
            longer = abs(rates.round(decimals) - rates) > slack
            if not longer.any():
                break
            own += longer
        self._decimals = max(self._decimals, int(own.max(initial=0)))
        short = ~(rates * 0.5 / _HALF_UNITS[own] >= _THREE_DIGITS)
        allowed = _HALF_UNITS[np.where(short, self._decimals, own)]
        x = n * rate
        whole = x.round()
        miss = abs(whole - x) / n - _RATE_PRECISION * rate
        fits = (miss <= allowed[places]) & (n == np.floor(n))
        widest = np.where(fits & short[places], miss, -np.inf).max(initial=-np.inf)
        self._widest_miss = max(self._widest_miss, widest)
        return np.where(fits, whole, np.where(n == 0, 0, x)), (2 * _HALF_UNITS[own] + slack)[places]
