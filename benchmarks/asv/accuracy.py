"""The worst error on the tests' reference tables, which mpmath computed."""

import csv

import confest
from confest import ufuncs
from tools.oracle import ulps

from . import ROOT


def reference(name):
    with (ROOT / "tests" / "bounds" / "reference" / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


class Counts:
    params = (("counts.csv", "boundaries.csv"), ("lower", "upper"))
    param_names = ("table", "side")
    unit = "ulp"

    def track_worst_error(self, table, side):
        bound = getattr(confest, f"{side}_bound")

        def error(row):
            prior = float(row.get("prior_a", 1)), float(row.get("prior_b", 1))
            found = bound(int(row["n"]), int(row["x"]), float(row["alpha"]), prior=prior)
            return ulps(found, row[side])

        return max(map(error, reference(table)))


class Shapes:
    params = ("p >= 1e-15", "p < 1e-15")
    param_names = ("tail",)
    unit = "ulp / max(1, condition)"

    def track_worst_error(self, tail):
        return max(
            ulps(ufuncs.betaincinv(*(float(row[name]) for name in "abp")), row["quantile"])
            / max(1, float(row["condition"]))
            for row in reference("shapes.csv")
            if (float(row["p"]) < 1e-15) == (tail == "p < 1e-15")
        )
