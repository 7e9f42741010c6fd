"""The call to the family's `rank`, and the note on the prior that it fitted."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from confest._frames.columns import column_values
from confest._frames.tables import DETAILS, SCORE
from confest._inputs.options import Progress
from confest._inputs.scales import level_name
from confest.bounds import lower_bound, upper_bound
from confest.cli._commands.rank.families import RATES
from confest.cli._commands.rank.rows import Roles, Rows, totals_and_outcomes
from confest.cli._commands.rank.scan import Scan
from confest.cli._commands.rank.scoring import Scoring
from confest.cli._commands.rank.watch import Watch
from confest.cli._reading.batch import distinct_names
from confest.cli._writing.terminal import note
from confest.priors import PriorModel

_POSTERIOR = DETAILS[:3]  # the prior follows


@dataclass(frozen=True)
class Ranked(Rows):
    """The result. `details` has those columns, row for row, if anything needs them."""

    details: pa.Table | None
    shows_details: bool


class _WatchedModel(PriorModel):
    """A model that reports its progress when `confest.rank` fits it."""

    def __init__(self, roles: Roles, progress: Progress) -> None:
        groups = [group[0] if len(group) == 1 else tuple(group) for group in roles.groups]
        super().__init__(groups, roles.covariates)
        self._progress = progress

    def fit(self, *given: Any, **named: Any) -> Self:
        named["progress"] = self._progress
        return super().fit(*given, **named)


def rank_rows(
    scan: Scan,
    rows: Rows,
    values: Sequence[float],
    scoring: Scoring,
    top: int | None,
    details: bool,
    *,
    reserved: Sequence[str],
    needs_details: bool,
    advise: bool,
    update: Callable[..., None],
) -> Ranked:
    """Rank what is scanned. The file's columns keep their names unless the result needs them.

    `rows` is the table without its rows, and `values` the scale of ratings. `reserved` has the
    columns that will be added later.
    """
    levels = list(map(level_name, values))
    detail_names = [*_POSTERIOR, *(f"prior_{level}" for level in levels)] if levels else DETAILS
    tallies = _tallies(rows, levels)
    shown = [SCORE, *reserved, *(detail_names if details else ()), *tallies.values()]
    names = _names_apart(rows.table.column_names, shown)
    inner = rows.renamed(_names_apart(names, detail_names))
    inner_names = dict(zip(rows.table.column_names, inner.table.column_names, strict=True))
    watch = Watch(scan.read, rows, inner_names, scoring, update)

    roles = inner.roles
    model = None
    if roles.groups or roles.covariates:
        model = _WatchedModel(roles, lambda done, total: update(completed=done, total=total))
    detailed = details or needs_details or scoring.fitted
    table = scoring.family.rank(
        watch.parts,
        **_own_arguments(inner, scoring, values, model),
        by=inner.keys,
        top=top,
        within=roles.within,
        ascending=scoring.ascending,
        details=detailed,
    )
    for old, new in zip(rows.table.column_names, names, strict=True):
        if old not in (new, rows.counts.get("rating")):  # the tallies replace a rating
            note(f"the file's column {old!r} is renamed {new!r}")
    if advise:
        watch.note_distant_prior()
    if labels := scan.default_labels:
        roles = replace(roles, labels=[inner_names[name] for name in labels])
    counts = tallies | {role: name for role, name in inner.counts.items() if role != "rating"}
    if (details or needs_details) and scoring.family is RATES and scoring.name in ("mean", "mle"):
        table = _with_bounds(Rows(table, counts, roles), scoring.alpha)
    extra = table.select(detail_names) if detailed else None
    if extra is not None and scoring.fitted:
        note(_describe_model(model) if model else _describe_prior(extra, scoring.family.prior_name))
    if detailed and not details:
        table = table.drop_columns(list(detail_names))

    outer = dict(zip(inner.table.column_names, names, strict=True))
    result = Rows(table, counts, roles)
    result = result.renamed([outer.get(name, name) for name in table.column_names])
    return Ranked(result.table, result.counts, result.roles, extra, details)


def _tallies(rows: Rows, levels: Sequence[str]) -> dict[str, str]:
    """The counts that ranking a log adds, and what it calls their columns."""
    if "rating" in rows.counts:
        return {"count": "count"} | {level: f"count_{level}" for level in levels}
    return {"trials": "trials"} if len(rows.counts) == 1 else {}


def _own_arguments(
    rows: Rows, scoring: Scoring, values: Sequence[float], model: PriorModel | None
) -> dict[str, Any]:
    """What the three functions are told in different ways: the counts, the score and the prior."""
    if scoring.family is RATES:
        prior = model or ("fit" if scoring.fitted else None)
        return {**rows.counts, "estimator": scoring.estimator, "prior": prior}
    score = {"score": scoring.name, "alpha": scoring.alpha, "prior": scoring.prior}
    if not values:
        return {**rows.counts, **score}
    counts = rows.counts if "rating" in rows.counts else {"counts": list(rows.counts.values())}
    return {**counts, "values": values, **score}


def _names_apart(names: Sequence[str], taken: Collection[str]) -> list[str]:
    return [
        distinct_names([*names, f"input_{name}"])[-1] if name in taken else name for name in names
    ]


def _with_bounds(rows: Rows, alpha: float) -> pa.Table:
    """An estimator with no level of its own could not tell `confest.rank` of --alpha."""
    table = rows.table
    prior = column_values(table["prior_a"]), column_values(table["prior_b"])
    for name, bound in ("lower", lower_bound), ("upper", upper_bound):
        values = pa.array(bound(*totals_and_outcomes(rows), alpha, prior=prior), from_pandas=True)
        column = pc.if_else(table[name].is_null(), None, values)
        table = table.set_column(table.column_names.index(name), name, column)
    return table


def _describe_prior(details: pa.Table, name: str) -> str:
    shapes = list(map(column_values, details.columns[len(_POSTERIOR) :]))
    if all((shape == shape[0]).all() for shape in shapes):
        return f"the fitted prior is {name}({', '.join(f'{s[0]:.5g}' for s in shapes)})"
    return (
        f"the fitted prior is about {name}({', '.join(f'{s.mean():.3g}' for s in shapes)}); "
        "it differs between rows, since each one's own counts are left out"
    )


def _describe_model(model: PriorModel) -> str:
    _, *terms = model.summary("pyarrow").to_pylist()  # the intercept alone says little
    spreads = [
        f"{term['estimate']:.2f} between {term['term']}"
        if term is terms[-1]
        else f"{term['estimate']:.2f} by {term['term']!r}"
        for term in terms
        if term["kind"] == "spread"
    ]
    slopes = [_describe_slope(term) for term in terms if term["kind"] == "coefficient"]
    return "; ".join(
        [f"the fitted prior has, in log-odds, a spread of {', '.join(spreads)}", *slopes]
    )


def _describe_slope(term: Mapping[str, Any]) -> str:
    name, error = term["term"], term["standard_error"]
    if error is None or not math.isfinite(error):
        return f"no slope on {name!r}, which adds nothing to the other terms"
    return f"a slope of {term['estimate']:.3g} ± {error:.2g} on {name!r}"
