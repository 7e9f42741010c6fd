"""The tables of values from mpmath, and the error that shapes are allowed."""

import csv
from pathlib import Path

import numpy as np


def reference(name):
    with (Path(__file__).parent / "reference" / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def column(rows, name, kind=float):
    return np.array([kind(row[name]) for row in rows])


def shape_limit(condition):
    return 8 * max(1, float(condition))
