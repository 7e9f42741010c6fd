"""The counts, the prior and the level behind a table, found by computing its numbers again."""

from collections.abc import Iterator, Mapping
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from confest._families.binomial import BINOMIAL
from confest._families.family import Family, Statistics
from confest._families.poisson import POISSON
from confest._families.ratings import Ratings
from confest._frames.series import column_doubles
from confest._frames.tables import DETAILS, SCORE, Table, as_names, check_column
from confest._inputs.numbers import Floats
from confest._inputs.parameters import checked_alpha
from confest.plot._ratings import level_names

_FORMS = (("trials", "successes"), ("failures", "successes"), ("exposure", "events"))
_ADDED = (SCORE, *DETAILS, "probability", "q_value", "rank_low", "rank_high")
_CHECKED_ROWS = 200
_ROUNDING = 1e-9


class Posteriors(NamedTuple):
    """`roles` has the columns of the counts, as the arguments of `rank` name them."""

    family: Family
    roles: Mapping[str, Any]
    counts: Statistics
    prior: tuple[Floats, ...]

    @property
    def columns(self) -> list[str]:
        return [name for names in self.roles.values() for name in as_names(names)]

    def gives(self, estimates: Floats) -> bool:
        known = ~np.isnan(estimates)  # A group whose counts are all missing shows sums of 0.
        with np.errstate(all="ignore"):
            return agree(self.family.mean(self.counts, self.prior)[known], estimates[known])

    def has_fitted_prior(self) -> bool:
        """Whether every row's prior is the one that these counts give, in whatever order."""
        fitted = self.family.fit(self.family.summary(self.counts))
        return np.allclose(np.transpose(self.prior), fitted, rtol=1e-4, atol=0)

    def at(self, rows: Any) -> "Posteriors":
        counts, prior = (tuple(part[rows] for part in parts) for parts in (self.counts, self.prior))
        return self._replace(counts=counts, prior=prior)


def agree(ours: Floats, theirs: Floats) -> bool:
    return np.allclose(ours, theirs, rtol=_ROUNDING, atol=0, equal_nan=True)


def of_ranking(table: Table, roles: Mapping[str, Any], as_observed: bool) -> Posteriors:
    """Unless the table was scored on its counts `as_observed`, they can't be found or checked."""
    levels = [] if "prior_a" in table.columns else level_names(table.columns)
    if levels:
        roles = roles or {"counts": [f"count_{level}" for level in levels]}
    elif set(roles) == {"successes"}:  # as rank counts an event log
        roles = {"trials": "trials", **roles}
    if not roles:
        if not as_observed:
            raise ValueError(
                "after adjust= or cluster=, the table does not show which columns are its counts; "
                "give trials= and successes=, or exposure= and events=, as rank was given them"
            )
        roles = _only(list(_fitting_roles(table)))
    found = _of_ratings(table, roles, levels) if levels else _of_pair(table, roles)
    if as_observed and not found.gives(column_doubles(table, "estimate")):
        raise ValueError(
            f"the columns {found.columns} do not give the table's estimates; name the counts and "
            "any cluster= as rank was given them, and don't round the table"
        )
    return found


def level(table: Table, posteriors: Posteriors | None, alpha: float | None) -> float:
    """The level of the table's bounds. Without posteriors, the caller's word is all there is."""
    stated = None if alpha is None else checked_alpha(alpha)
    bounds = [column_doubles(table, name) for name in ("lower", "upper")]
    rows = np.flatnonzero(np.isfinite(bounds[0]))[:_CHECKED_ROWS]
    if posteriors is not None and rows.size:
        family, _, counts, prior = posteriors.at(rows)
        if stated is None:
            tails = family.tail(True, counts, prior, bounds[0][rows])
            tails = np.append(tails, family.tail(False, counts, prior, bounds[1][rows]))
            # A bound that was rounded to an end of the scale hides its level.
            inner = tails[(tails > 0) & (tails < 1)]
            levels = [round(float(np.median(inner)), n) for n in range(1, 16) if inner.size]
        for each in [*levels, 1.0] if stated is None else [stated]:
            ours = (family.bound(lower, counts, prior, each) for lower in (True, False))
            if each >= 0.5 and all(map(agree, ours, (bound[rows] for bound in bounds))):
                return each
        if stated is not None:
            raise ValueError(f"the table's bounds are not those of alpha={stated}; leave it out")
    if stated is None:
        raise ValueError(
            "the table does not show the level of its bounds; give the alpha= that it was made "
            "with, which is 0.99 by default"
        )
    return stated


def _of_pair(table: Table, roles: Mapping[str, Any]) -> Posteriors:
    if tuple(roles) not in _FORMS:
        raise ValueError(
            "name the counts with trials= and successes=, failures= and successes=, or exposure= "
            f"and events=, not with {' and '.join(f'{role}=' for role in roles)}"
        )
    for role, name in roles.items():
        check_column(table.columns, name, role)
    n, x = (column_doubles(table, name) for name in roles.values())
    prior = tuple(column_doubles(table, name) for name in BINOMIAL.prior_names)
    family = POISSON if "exposure" in roles else BINOMIAL
    return Posteriors(family, roles, (n + x if "failures" in roles else n, x), prior)


def _of_ratings(table: Table, roles: Mapping[str, Any], levels: list[str]) -> Posteriors:
    names = as_names(roles.get("counts"))
    if len(names) != len(levels) or not set(names) <= set(table.columns):
        raise ValueError(
            f"give the counts= that the table was ranked with: its {len(levels)} columns that "
            "count each level, in the same order"
        )
    tallies = [column_doubles(table, name) for name in names]
    prior = tuple(column_doubles(table, f"prior_{level}") for level in levels)
    family = Ratings(tuple(map(float, levels)))
    return Posteriors(family, {"counts": names}, (np.sum(tallies, axis=0), *tallies), prior)


def _fitting_roles(table: Table) -> Iterator[dict[str, str]]:
    """Each way to read two columns as counts that gives the estimates."""
    names = [n for n, kind in table.schema.items() if kind.is_numeric() and n not in _ADDED]
    estimates = column_doubles(table, "estimate")
    first = int(np.argmax(np.isfinite(estimates)))
    row = {name: column_doubles(table[first : first + 1], name)[0] for name in (*names, *DETAILS)}
    a, b, mean = row["prior_a"], row["prior_b"], row["estimate"]
    for pair in permutations(names, 2):
        n, x = row[pair[0]], row[pair[1]]
        # One row rules out nearly every pair of a wide table.
        for form, total in zip(_FORMS, (n + a + b, n + x + a + b, n + b), strict=True):
            if abs(mean * total - (x + a)) <= _ROUNDING * (x + a):
                roles = dict(zip(form, pair, strict=True))
                if _of_pair(table, roles).gives(estimates):
                    yield roles


def _only(found: list[dict[str, str]]) -> dict[str, str]:
    if not found:
        raise ValueError(
            "no two columns give the table's estimates; keep the counts, and don't round the "
            "table. If it was ranked with cluster=, give that here too, with the counts and alpha="
        )
    if found[1:]:
        ways = (", ".join(f"{role}={name!r}" for role, name in way.items()) for way in found[:3])
        raise ValueError(f"the counts can be read in several ways; give {' or '.join(ways)}")
    return found[0]
