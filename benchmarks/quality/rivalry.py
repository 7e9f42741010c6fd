"""`PriorModel` against LightGBM and GPBoost: `python -m benchmarks.quality.rivalry FOLDER`.

The peers are slow, so their results are kept in FOLDER. Empty it to run them again. Not on Windows.
"""

import argparse
import json
import multiprocessing
import resource
import signal
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from ..harness import print_table
from .measures import log_loss
from .methods import model_priors
from .peers import boosted_trees, mixed_model
from .tasks import Task, tasks

Method = Callable[[pd.DataFrame, list[str], list[str]], dict[str, np.ndarray]]

PEERS: dict[str, Method] = {"LightGBM": boosted_trees, "GPBoost": mixed_model}
PREDICTIONS = ["PriorModel", "LightGBM", "LightGBM as a prior", "GPBoost"]
CAP = 60  # seconds of CPU time


def prior_model(
    seen: pd.DataFrame, groups: list[str], covariates: list[str]
) -> dict[str, np.ndarray]:
    a, b = model_priors(seen, groups, covariates)
    return {"PriorModel": ((seen["x"] + a) / (seen["n"] + a + b)).to_numpy()}


def run(method: Method, task: Task) -> dict[str, float]:
    """The log-loss of each prediction on the first split, and the CPU seconds to make them."""
    split = task.splits[0]
    seen = split.drop(columns=["held_n", "held_x"])
    start = time.process_time()
    predictions = method(seen, task.groups, task.covariates)
    seconds = time.process_time() - start
    return {"seconds": seconds} | {name: log_loss(split, p) for name, p in predictions.items()}


def record(method: Method, task: Task, path: Path) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (CAP, CAP + 1))
    path.write_text(json.dumps(run(method, task)))


def kept(peer: str, task: Task, folder: Path) -> dict[str, float]:
    """A peer's result, from the folder if it is there. It is empty if the peer ran out of time."""
    path = folder / f"{task.name}-{peer}.json"
    if not path.exists():
        child = multiprocessing.get_context("fork").Process(
            target=record, args=(PEERS[peer], task, path)
        )
        child.start()
        child.join()
        if child.exitcode == -signal.SIGXCPU:
            path.write_text("{}")
    return json.loads(path.read_text())


def loss_cells(results: list[dict[str, float]]) -> list[str]:
    """Each prediction's log-loss, then the model's minus the best peer's."""
    losses = {k: result[k] for k in PREDICTIONS for result in results if k in result}
    cells = {k: f"{loss:.4f}" for k, loss in losses.items()}
    best = cells[min(losses, key=losses.__getitem__)]
    cells = {k: f"**{cell}**" if cell == best else cell for k, cell in cells.items()}
    gap = losses.pop("PriorModel") - min(losses.values())
    return [*(cells.get(k, "") for k in PREDICTIONS), f"{gap:+z.4f}"]


def time_cells(results: list[dict[str, float]]) -> list[str]:
    """Each library's seconds, then LightGBM's over the model's."""
    cells = [f"{result['seconds']:.3f}" if result else f"over {CAP}" for result in results]
    return [*cells, f"{results[1]['seconds'] / results[0]['seconds']:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    measured = {
        task.name: [
            min((run(prior_model, task) for _ in range(3)), key=lambda result: result["seconds"]),
            *(kept(peer, task, folder) for peer in PEERS),
        ]
        for task in tasks()
    }
    print_table(
        ["Log-loss", *PREDICTIONS, "Model minus best peer"],
        ([name, *loss_cells(results)] for name, results in measured.items()),
    )
    print_table(
        ["Seconds", "PriorModel", *PEERS, "LightGBM over model"],
        ([name, *time_cells(results)] for name, results in measured.items()),
    )


if __name__ == "__main__":
    main()
