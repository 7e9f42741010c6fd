"""Trials and a rate, as a fraction or a percentage, read into trials and successes."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from confest._frames.columns import column_values
from confest._inputs.numbers import Floats
from confest.cli._reading.batch import BadCell, Batch, distinct_names, refuse_any
from confest.cli._reading.count_reader import CountReader, Fault, out_of_range
from confest.cli._reading.names import decoded
from confest.cli._reading.reader import TableReader

_SIGNS = "%\N{FULLWIDTH PERCENT SIGN}"
_SIGN = rf"^[{_SIGNS}][\s\pZ]*|[\s\pZ]*[{_SIGNS}]$"
_NAMES_PERCENT = re.compile(f"[{_SIGNS}]|per ?cent|pct", re.IGNORECASE)
_REMEDY = "write a rate as 0.333 or 33.3%"
# A percentage without its sign may pass for a fraction, so any hint of one stops the command.
_UNSIGNED = {
    0: "lacks the % that other rows have; write it like 33.3%, or give --unit percent",
    1: "is above 1; if the rates are percentages, give --unit percent",
}
_RATE_PRECISION = 2e-7  # a rate may have been stored as float32
_FLOAT32_DECIMALS = 7
_THREE_DIGITS = 99.5


class Rates(CountReader):
    """A column of successes is added."""

    def __init__(self, reader: TableReader, decimal: str | None, skip: bool) -> None:
        super().__init__(reader, decimal, skip)
        self._successes = distinct_names([*reader.columns, "successes"])[-1]
        # The name alone doesn't settle it: a column "FG%" holds 0.456.
        self._named = bool(_NAMES_PERCENT.search(self.names[1])) and not self.options.unit
        self._signed, self._percent, self._decimals = False, self.options.unit == "percent", 0
        self._misfits: set[int] = set()  # of 1 and 100, the divisors that give no whole counts
        self._unsigned_above: dict[int, BadCell] = {}

    @property
    def columns(self) -> dict[str, str]:
        return {"trials": self.names[0], "successes": self._successes}

    def _check(self) -> None:
        limit = 0 if self._signed else None if self._percent else 1
        if limit in self._unsigned_above and self.options.unit != "percent":
            refuse_any([self._unsigned_above[limit]])
        if self._named and self._unsigned_above and not self._percent and self._misfits != {100}:
            raise ValueError(
                f"column {self.names[1]!r} can be read in two ways; give --unit percent if 0.5 "
                "means 0.5%, or --unit fraction if it means 50%"
            )
        super()._check()

    def _read(self, batch: Batch) -> Batch:
        trials, rate = self.names[:2]
        before = self._percent, self._decimals
        n, share = self.numbers.plain(batch, trials), self._written(batch, rate)
        if not self._percent and (self._signed or (self._named and 1 in self._unsigned_above)):
            self._percent, self._decimals = True, 0
        share = share / 100 if self._percent else share
        outside = Fault((share < 0) | (share > 1), rate, lambda _: "is not a rate from 0 to 100%")
        with np.errstate(all="ignore"):  # from the rows that are refused next
            x = self._counted(column_values(n), share)
        self.outdated |= self._begun and before != (self._percent, self._decimals)
        counts = {trials: n, self._successes: pa.chunked_array([pa.array(x, from_pandas=True)])}
        return self._valid(batch, counts, [out_of_range(trials, n), outside], summed=[trials])

    def _written(self, batch: Batch, name: str) -> Floats:
        """The numbers as they stand, without any percent sign."""
        cells, signed = decoded(batch.table[name]), np.zeros(len(batch.table), bool)

        def prepare(texts: pa.Array) -> pa.Array:
            if pc.any(pc.match_substring_regex(texts, _SIGN)).as_py():
                self._signed = True
                for sign in _SIGNS:
                    signed[~signed] = pc.match_substring(cells.filter(~signed), sign).fill_null(
                        False
                    )
            # A rate has no thousands, so either mark is a decimal one.
            return pc.replace_substring_regex(pc.replace_substring(texts, ",", "."), _SIGN, "")

        values = column_values(self.numbers.plain(batch, name, _REMEDY, prepare, "."))
        for limit, problem in _UNSIGNED.items():
            if limit not in self._unsigned_above and (found := (values > limit) & ~signed).any():
                self._unsigned_above[limit] = batch.bad_cell(int(found.argmax()), name, problem)
        return values.astype(np.float64, copy=False)

    def _counted(self, n: Floats, rate: Floats) -> Floats:
        """Trials times rate; or the nearest whole count, if rounding its rate would give this one.

        A short rate such as 0.5 may have lost its zeros, so the column's longest vouches for it.
        """
        coded = pa.array(rate).dictionary_encode()
        rates, places = coded.dictionary.to_numpy(), coded.indices.to_numpy()
        own = np.zeros(rates.size, int)
        for decimals in range(15):
            if not (longer := abs(rates.round(decimals) - rates) > _RATE_PRECISION * rates).any():
                break
            own += longer
        self._decimals = max(self._decimals, min(int(np.max(own, initial=0)), _FLOAT32_DECIMALS))
        digit = 10.0**-own
        allowed = np.where(rates / digit >= _THREE_DIGITS, digit, 10.0**-self._decimals) / 2

        def miss(x: Floats) -> Floats:
            return np.where(n == np.floor(n), abs(x.round() - x) - _RATE_PRECISION * x, np.nan)

        x = n * rate
        for divisor in (1, 100) if self._named and not self._percent else ():
            if (miss(x / divisor) > n * digit[places] / divisor).any():
                self._misfits.add(divisor)
        return np.where(miss(x) <= n * allowed[places], x.round(), np.where(n == 0, 0, x))
