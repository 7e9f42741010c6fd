"""How a method's scores fare on the held-out trials."""

import numpy as np
import pandas as pd

from .methods import all_scores
from .tasks import Task

# A prediction of 0 or 1 would make the raw rate's loss infinite.
CLIP = 0.001


def log_loss(split: pd.DataFrame, prediction: np.ndarray) -> float:
    """Nats for each held-out trial."""
    n, x = split["held_n"].to_numpy(), split["held_x"].to_numpy()
    p = np.clip(prediction, CLIP, 1 - CLIP)
    return -(x @ np.log(p) + (n - x) @ np.log1p(-p)) / n.sum()


def measure(split: pd.DataFrame, scores: np.ndarray, top: int) -> dict[str, float]:
    # Ties left to chance would make a straw man of the raw rate, whose top is mostly 1 of 1.
    chance = np.random.default_rng(0).random(len(split))
    best = np.lexsort((chance, -split["n"], -scores))[:top]
    chosen = split.assign(score=scores).iloc[best]
    judged = chosen.query("held_n > 0")
    return {
        "log_loss": log_loss(split, scores),
        "top_rate": judged["held_x"].sum() / judged["held_n"].sum(),
        "top_rate_by_row": (judged["held_x"] / judged["held_n"]).mean(),
        "top_score": judged["score"].mean(),
        "top_trials": chosen["n"].median(),
    }


def results(task: Task) -> pd.DataFrame:
    """A row for each split, and a column for each measure and method."""
    measured = {
        (number, method): measure(split, scores, task.top)
        for number, split in enumerate(task.splits)
        for method, scores in all_scores(task, split).items()
    }
    return pd.DataFrame(measured).T.unstack()
