"""One HTML file for a ranking or an experiment.

`confest` imports this package at once, so that `confest.report` is always the function.
"""

import os
from collections.abc import Sequence
from typing import Any, Literal


def report(
    table: Any,
    path: str | os.PathLike[str],
    *,
    title: str | None = None,
    label: str | Sequence[str] | None = None,
    within: str | Sequence[str] | None = None,
    top: int | None = None,
    notes: str | Sequence[str] = (),
    trials: str | None = None,
    successes: str | None = None,
    failures: str | None = None,
    exposure: str | None = None,
    events: str | None = None,
    counts: Sequence[str] | None = None,
    alpha: float | None = None,
    prior: tuple[float, float] | None = None,
    above: float | Literal["average"] | None = None,
    below: float | Literal["average"] | None = None,
    cluster: str | Sequence[str] | None = None,
) -> None:
    """Write a page that works offline, with a table, a picture and a few sentences on the method.

    It needs the ``report`` extra. The counts, the prior and the level are worked out from the
    table and checked against its numbers. Where they can't be, an error names the argument to give.

    Parameters
    ----------
    table : table
        A pandas, Polars or Arrow table, not rounded: a ranking of any kind with ``details=True``,
        or the result of `confest.experiment`.
    path : str or path
        The file to write. It appears whole or not at all, and replaces any that has this name.
    title : str, optional
    label : str or sequence of str, optional
        The columns that name a row, with the default of `confest.plot.ranking`.
    within : str or sequence of str, optional
        The ``within`` of a ranking. Its columns are shown, and places are counted inside them.
    top : int, optional
        List only this many rows, or this many of each category. The funnel still has them all.
    notes : str or sequence of str
        Your own sentences, which are shown under the title.
    trials, successes, failures, exposure, events, counts : optional
        The columns of a ranking's counts, as `rank` was given them. They are needed after
        ``adjust`` or ``cluster``, and where several columns hold the same numbers.
    alpha : float, optional
        The level that the table was made with. It is needed after ``adjust`` or ``cluster``.
    prior : pair of float, optional
        The prior that an experiment was given, if any.
    above, below : float or "average", optional
        The threshold of a ranking's q-values, so that the page can name it.
    cluster : str or sequence of str, optional
        The ``cluster`` that the table was made with.

    Raises
    ------
    ValueError
        If the table lacks details, leaves the counts or the level in doubt, or contradicts an
        argument.

    Examples
    --------
    >>> import confest, pandas as pd, pathlib, tempfile
    >>> ads = pd.DataFrame({"ad": ["a", "b"], "views": [1, 100], "clicks": [1, 90]})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "ads.html")
    ...     confest.report(confest.rank(ads, "views", "clicks", details=True), path)
    ...     "99% sure" in path.read_text(encoding="utf-8")
    True
    """
    from confest._support.extras import require

    require("jinja2", "matplotlib", extra="report")
    from confest._frames.tables import as_names
    from confest.report._page import write
    from confest.report._request import Request

    roles = {
        "trials": trials,
        "failures": failures,
        "exposure": exposure,
        "successes": successes,
        "events": events,
        "counts": counts,
    }
    named = {role: name for role, name in roles.items() if name is not None}
    sides = {side: rate for side, rate in (("above", above), ("below", below)) if rate is not None}
    label, within, cluster = map(as_names, (label, within, cluster))
    request = Request(named, label, within, alpha, prior, sides, cluster)
    write(table, path, request, title, top, as_names(notes))
