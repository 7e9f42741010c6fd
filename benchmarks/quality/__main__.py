"""Print the tables of docs/benchmarks/quality.md: `python -m benchmarks.quality`."""

from ..harness import print_table
from . import stars
from .comparisons import duel, means, standings
from .measures import results
from .methods import minimum_count
from .tasks import Task, tasks

RANKINGS = [
    "Raw rate",
    "Minimum count",
    "Wilson",
    "Default",
    *(
        f"{prior}, {score}"
        for prior in ("Uniform", "One prior", "Model")
        for score in ("bound", "mean")
    ),
]
# Each table's title, its measure and its methods.
CONTESTS = [
    ("Top rate", "top_rate", RANKINGS),
    ("Top rate by row", "top_rate_by_row", RANKINGS),
    ("Log-loss", "log_loss", [*RANKINGS[:3], "Wilson, centre", *RANKINGS[3:]]),
]
CLAIMS = ["Raw rate", "Uniform, mean", "One prior, mean", "Model, mean", "Model, bound"]
# The first method, the second, and the measure on which they are compared.
DUELS = [
    ("Model, mean", "One prior, mean", "log_loss"),
    ("Model, bound", "Wilson", "top_rate"),
    ("One prior, bound", "Uniform, bound", "top_rate"),
    ("Model, mean", "Model, bound", "top_rate"),
    ("Model, mean", "Model, bound", "top_rate_by_row"),
    ("Model, 80% bound", "Model, bound", "top_rate"),
    ("Model, 80% bound", "Model, bound", "top_rate_by_row"),
    ("Log trials alone, mean", "One prior, mean", "log_loss"),
    ("Model and log trials, mean", "Model, mean", "log_loss"),
]


def describe(task: Task) -> list[str]:
    """The first split's size."""
    split = task.splits[0]
    n = split["n"]
    rate = split["held_x"].sum() / split["held_n"].sum()
    sizes = len(split), int(n.median()), minimum_count(n), task.top
    return [task.name, *(f"{size:,}" for size in sizes), f"{rate:.3f}"]


def main() -> None:
    every_task = list(tasks())
    header = ["Task", "Rows", "Median trials seen", "Minimum count", "Top", "Held-out rate"]
    print_table(header, map(describe, every_task))

    names, measured = [task.name for task in every_task], [results(task) for task in every_task]
    for title, measure, methods in CONTESTS:
        columns = [standings(result, measure, methods) for result in measured]
        labels = [*methods, "*Largest standard error*"]
        print_table([title, *names], zip(labels, *columns, strict=True))

    columns = [
        means(result, "top_score", CLAIMS) + " → " + means(result, "top_rate_by_row", CLAIMS)
        for result in measured
    ]
    print_table(["Score → held out", *names], zip(CLAIMS, *columns, strict=True))

    print_table(
        ["Median trials behind a top row", *names],
        (
            [method, *(f"{result['top_trials'][method].median():.0f}" for result in measured)]
            for method in ["Model, bound", "Model, mean"]
        ),
    )
    titles = {measure: title for title, measure, _ in CONTESTS}
    print_table(
        ["First", "Second", "Measure", *names],
        (
            [first, second, titles[measure], *(duel(r, first, second, measure) for r in measured)]
            for first, second, measure in DUELS
        ),
    )
    stars.main()


if __name__ == "__main__":
    main()
