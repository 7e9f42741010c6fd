"""The call to the library's `rank`, with the file's columns named apart from those that it adds."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

from confest._frames.arrow import groups
from confest._frames.tables import DETAILS, SCORE
from confest._inputs.counts import OneOutcomeError
from confest._inputs.scales import level_name
from confest.cli._commands.rank.notes import note_findings
from confest.cli._commands.rank.roles import Roles
from confest.cli._commands.rank.scan import Scan
from confest.cli._commands.rank.scoring import Scoring
from confest.cli._commands.rank.subjects import EXPOSURES, Subject
from confest.cli._reading.batch import distinct_names
from confest.cli._reading.names import note_lookalikes
from confest.cli._writing.terminal import note
from confest.priors import PriorModel
from confest.ranking._adjustment import EXPECTED, ConstantColumnError
from confest.ranking._job import SplitGroupError
from confest.ranking._places import RANK_HIGH, RANK_LOW
from confest.ranking._streams import Batches

_POSTERIOR = DETAILS[:3]  # the prior follows


@dataclass(frozen=True)
class Ranked:
    """`table` is the result, and `essential` has the columns that a terminal must show.

    `drawn` is the ranking as a picture needs it. `counts` has its columns, as the arguments of
    `rank` named them, and `labels` those that name a row.
    """

    table: pa.Table
    essential: list[str]
    drawn: pa.Table
    counts: Mapping[str, Any]
    labels: list[str]
    within: Sequence[str]
    adjusted: bool
    cluster: Sequence[str]


def rank_rows(
    scan: Scan,
    names: Sequence[str],
    subject: Subject,
    scoring: Scoring,
    top: int | None,
    details: bool,
    plot: bool,
) -> Ranked:
    """Rank what is scanned. Its columns keep these names unless the result needs them."""
    levels = list(map(level_name, scan.counts.values))
    detail_names = [*_POSTERIOR, *(f"prior_{level}" for level in levels)] if levels else DETAILS
    detailed = details or (plot and subject is not EXPOSURES)
    scores = [SCORE, *(("probability", "q_value") if scoring.side else ())]
    scores += [RANK_LOW, RANK_HIGH] if scoring.arguments.get("ranks") else []
    sums = _sums_of_a_log(scan.counts.columns, levels)
    expected = [EXPECTED] if scan.roles.adjust else []
    shown = names_apart(names, [*sums, *expected, *scores, *(detail_names if details else ())])
    inner = names_apart(shown, detail_names) if detailed and not details else shown
    to_inner = dict(zip(names, inner, strict=True))
    roles = scan.roles.renamed(to_inner)
    columns = {count: to_inner[name] for count, name in scan.counts.columns.items()}
    counts = {"counts": list(columns.values())} if levels and not sums else columns

    def read() -> Iterator[pa.Table]:
        return (table.rename_columns(inner) for table in scan.read())

    # A label is kept beside the sums by being one of their keys.
    labels = [name for name in roles.labels if roles.by and name not in columns.values()]
    arguments = {
        **counts,
        **scoring.arguments,
        **({"values": scan.counts.values} if levels else {}),
    }
    if roles.groups or roles.covariates:
        terms = [group[0] if len(group) == 1 else tuple(group) for group in roles.groups]
        arguments["prior"] = PriorModel(terms, roles.covariates)
    if roles.adjust:
        arguments["adjust"] = roles.adjust
    arguments["cluster"] = roles.cluster
    by = list(dict.fromkeys([*roles.by, *labels]))
    rank = partial(subject.rank, **arguments, by=by, within=roles.within, details=detailed)
    batches = Batches(
        read,
        on_sums=lambda table: _check_sums(table, roles, labels),
        on_result=lambda findings: note_findings(findings, subject, scoring),
        progress=lambda done, total: scan.update(
            description="Fitting the prior", completed=done, total=total
        ),
    )
    try:
        ranked = rank(batches, top=top)
    except SplitGroupError as error:
        option = "--prior-covariate" if error.column in roles.covariates else "--prior-group"
        raise ValueError(
            f"{option} {error.column!r} differs between rows that --by sums; give it to --by too, "
            "to rank each of its values apart, or to --adjust instead, to allow for it"
        ) from None
    except ConstantColumnError as error:
        raise ValueError(
            f"--adjust {error.column!r} has one value in each group of --by, so its effect can't "
            "be told from theirs; leave it out, or compare like with like by --within"
        ) from None
    except OneOutcomeError as error:
        given = {"--prior-group": roles.groups, "--prior-covariate": roles.covariates}
        options = " and ".join(option for option, columns in given.items() if columns)
        raise ValueError(
            f"the rows have no {error.absent}, so no prior can be fitted to them; "
            f"leave out {options}"
        ) from None
    # A funnel has the rows that --top cuts.
    drawn = rank(Batches(read)) if plot and top and subject is EXPOSURES else ranked

    for name, new in zip(names, shown, strict=True):
        if new != name and to_inner[name] in ranked.column_names:
            note(f"the file's column {name!r} is renamed {new!r}")
    table = ranked.drop_columns(list(detail_names)) if detailed and not details else ranked
    to_shown = dict(zip(inner, shown, strict=True))
    named_by = [to_inner[name] for name in scan.default_labels] or roles.labels or roles.by
    labels = list(dict.fromkeys([*roles.within, *named_by]))
    # A rating may have too many levels for a terminal.
    numbers = [*(() if levels else columns.values()), *sums[:1], *expected]
    numbers += [*scores, *_POSTERIOR * details]
    return Ranked(
        table.rename_columns([to_shown.get(name, name) for name in table.column_names]),
        [to_shown.get(name, name) for name in (*labels, *numbers)],
        drawn,
        counts,
        labels,
        roles.within,
        bool(roles.adjust),
        roles.cluster,
    )


def _sums_of_a_log(counts: Collection[str], levels: Sequence[str]) -> list[str]:
    """The columns that ranking a log adds."""
    if "rating" in counts:
        return ["count", *(f"count_{level}" for level in levels)]
    return ["trials"] if len(counts) == 1 else []


def names_apart(names: Sequence[str], taken: Collection[str]) -> list[str]:
    return [
        distinct_names([*names, f"input_{name}"])[-1] if name in taken else name for name in names
    ]


def _check_sums(sums: pa.Table, roles: Roles, labels: Sequence[str]) -> None:
    keys = [*roles.by, *roles.within]
    for label in labels:
        if label not in keys and _group_count(sums, [*keys, label]) > _group_count(sums, keys):
            raise ValueError(
                f"--label {label!r} differs between rows that --by sums; "
                "choose another column, or give it to --by too"
            )
    for name in (name for name in roles.categories if name not in roles.cluster):
        note_lookalikes(sums[name])


def _group_count(table: pa.Table, keys: Sequence[str]) -> int:
    return groups([table[key] for key in keys])[1].size
