"""What the rest of the library may ask of a kind of count."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from confest._families.draws import Positions, drawn
from confest._inputs.counts import ASK_FOR_NAN
from confest._inputs.numbers import Floats

# Sufficient statistics: valid arrays that add up over rows. A missing row is NaN in all of them.
Statistics: TypeAlias = tuple[Floats, ...]
# A prior's parameters, each one number for all rows or an array with one for each.
Prior: TypeAlias = tuple[float | Floats, ...]
OnePrior: TypeAlias = tuple[float, ...]


def prior_at(prior: Prior, places: NDArray[np.intp]) -> Prior:
    return tuple(part[places] if isinstance(part, np.ndarray) else part for part in prior)


class Summary(Protocol):
    """All that a fit needs to know of its rows, in bounded memory."""

    def merge(self, other: Self) -> None:
        """Take in the rows of another summary, which is left as it was."""


class Family(ABC):
    """A kind of count, with its posterior and its likelihood. It must pickle, for a cluster."""

    name: ClassVar[str]  # of the prior's distribution
    largest: ClassVar[int] = 0  # the statistic that no count exceeds, and that is held to 2**53

    @property
    @abstractmethod
    def prior_names(self) -> Sequence[str]:
        """The columns that show a prior."""

    @property
    @abstractmethod
    def span(self) -> tuple[float, float]:
        """The least and the most that a true rate can be."""

    @abstractmethod
    def checked_prior(self, prior: Any) -> OnePrior:
        """One prior for all rows, or an error that says what it must be."""

    @abstractmethod
    def check_prior_column(self, place: int, values: Floats, name: str) -> None:
        """Refuse a column that cannot be this parameter of each row's prior."""

    @abstractmethod
    def mean(self, counts: Statistics, prior: Prior) -> Floats:
        """The posterior's mean."""

    @abstractmethod
    def bound(self, lower: bool, counts: Statistics, prior: Prior, alpha: float) -> Floats:
        """The point that the posterior lies above, or else below, with probability alpha."""

    @abstractmethod
    def tail(self, above: bool, counts: Statistics, prior: Prior, rate: float | Floats) -> Floats:
        """The posterior probability on one side of a rate."""

    @abstractmethod
    def draw(self, counts: Statistics, prior: Prior, key: int, positions: Positions) -> Floats:
        """A draw from each posterior, which depends only on the row, its position and the key."""

    @abstractmethod
    def average(self, totals: Floats) -> float:
        """The observed rate of all rows together, from the sum of each statistic. It may be NaN."""

    @abstractmethod
    def default_prior(self, totals: Floats, rows: int, ascending: bool) -> OnePrior | None:
        """The prior of a ranking by a bound, or None to fit one. `rows` counts those with data."""

    @abstractmethod
    def summary(self, counts: Statistics) -> Summary:
        """What `fit` needs of these rows."""

    @abstractmethod
    def fit(self, summary: Any) -> OnePrior:
        """The prior that explains the rows. Valid rows always give one, and so do no rows."""

    @abstractmethod
    def moments(self, counts: Statistics) -> tuple[Floats, Floats, Floats]:
        """Each row's size, the sum of its outcomes, and their variance for a unit of size."""

    def settled(self, sums: Statistics) -> Statistics:
        """Sums made valid again, where rounding each on its own has left them at odds."""
        return sums


class PairFamily(Family):
    """Counts that are a size and its outcomes, under a prior with two parameters.

    Each test takes the two arrays, and then a prior's, if any. Each pair of ufuncs is indexed by
    whether the probability lies above the point.
    """

    arguments: ClassVar[tuple[str, str]]  # of a function
    roles: ClassVar[tuple[str, str]]  # of a table's columns
    flat: ClassVar[tuple[int, int]]
    planned: ClassVar[tuple[np.ufunc, np.ufunc]]  # quantiles, at one level
    solved: ClassVar[tuple[np.ufunc, np.ufunc]]  # quantiles, at a level for each row
    tails: ClassVar[tuple[np.ufunc, np.ufunc]]
    is_gamma: ClassVar[bool] = False  # the posterior, which is otherwise a beta
    prior_names = ("prior_a", "prior_b")

    @abstractmethod
    def checked_prior(self, prior: Any) -> tuple[float, float]: ...

    @abstractmethod
    def is_clean(self, *arrays: NDArray[Any]) -> bool:
        """Quickly: no row is invalid or missing."""

    @abstractmethod
    def is_invalid(self, *arrays: NDArray[Any]) -> NDArray[np.bool_]:
        """Which rows are impossible. One with a missing value is missing, not invalid."""

    @abstractmethod
    def check(
        self,
        n: NDArray[Any],
        x: NDArray[Any],
        where: Any = True,
        way_out: str = ASK_FOR_NAN,
        prior: Sequence[NDArray[Any]] = (),
    ) -> None:
        """Raise an error that names the first invalid row, if there is one."""

    @abstractmethod
    def moved(self, prior: Prior, shift: float, variance: float) -> Prior:
        """A prior moved by some of its own deviations, with a multiple of its variance.

        Both are on the scale of log-odds, or of the log rate.
        """

    @abstractmethod
    def log_evidence(self, counts: Statistics, prior: Prior) -> Floats:
        """The logarithm of each row's probability, less a term that no prior changes."""

    @abstractmethod
    def log_zero(self, sizes: Floats, prior: Prior) -> Floats:
        """The log of the probability that a row of each size counts no success or event."""

    def moments(self, counts: Statistics) -> tuple[Floats, Floats, Floats]:
        n, x = counts[:2]
        with np.errstate(invalid="ignore"):
            return n, x, x / n if self.is_gamma else x / n * ((n - x) / n)

    def checked_result(
        self,
        run: Callable[[], Any],
        strict: bool,
        n: NDArray[Any],
        x: NDArray[Any],
        where: Any = True,
        prior: Sequence[NDArray[Any]] = (),
    ) -> Any:
        """Run a ufunc, which flags invalid rows as it goes, so that valid ones need no scan."""
        try:
            with np.errstate(invalid="raise" if strict else "ignore"):
                return run()[()]
        except FloatingPointError:
            pass
        self.check(n, x, where, prior=prior)
        with np.errstate(invalid="ignore"):
            return run()[()]

    def check_prior_column(self, place: int, values: Floats, name: str) -> None:
        one = np.ones(())
        prior = (one, values) if place else (values, one)
        if (strays := values[self.is_invalid(one, one, *prior)]).size:
            least = "0 or more" if self.flat[place] == 0 else "above 0"
            raise ValueError(
                f"column {name!r} of the prior holds {strays[0]:g}; it must be finite and {least}"
            )

    def bound(self, lower: bool, counts: Statistics, prior: Prior, alpha: float) -> Floats:
        with np.errstate(invalid="ignore"):
            found: Floats = self.planned[lower](*counts[:2], alpha, *prior)
        return found

    def tail(self, above: bool, counts: Statistics, prior: Prior, rate: float | Floats) -> Floats:
        found: Floats = self.tails[above](*counts[:2], rate, *prior)
        return found

    def draw(self, counts: Statistics, prior: Prior, key: int, positions: Positions) -> Floats:
        return drawn(self.is_gamma, (*counts[:2], *prior), key, positions)[0]

    def average(self, totals: Floats) -> float:
        return float(totals[1] / totals[0]) if totals[0] else np.nan
