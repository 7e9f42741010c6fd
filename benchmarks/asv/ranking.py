"""Ranking a million rows: in memory on one thread, and from a file by the command."""

import subprocess
import sys
from pathlib import Path

import numpy as np

import confest
from benchmarks.streaming import JOBS, made_up, measure, write

ROWS = 10**6


class Table:
    def setup(self):
        confest.set_num_threads(1)
        self.table = made_up(np.random.default_rng(0), 0, ROWS)

    def time_rank(self):
        confest.rank(self.table, "n", "x")

    def time_rank_groups(self):
        confest.rank(self.table, "n", "x", by="shop", top=100)

    def time_fit_prior(self):
        confest.BetaPrior.fit(self.table["n"], self.table["x"])

    def time_fit_model(self):
        confest.PriorModel(groups=["site"]).fit(self.table, "n", "x")


class File:
    params = ("top", "by", "fit")
    param_names = ("job",)

    def setup_cache(self):
        path = Path("rows.csv").resolve()
        write(path, ROWS)
        return path

    def time_rank(self, path, job):
        self.track_peak(path, job)

    def track_peak(self, path, job):
        options = JOBS[job][0].split()
        return measure(path, "-m", "confest", "rank", path.name, *options, "--top", "100")[1]

    track_peak.unit = "MB"


class Start:
    def time_bound(self):
        command = [sys.executable, "-m", "confest", "bound", "10", "3"]
        subprocess.run(command, check=True, capture_output=True)
