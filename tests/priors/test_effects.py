from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.special import expit

from confest import PriorModel


def classes(seed, events=False):
    rng = np.random.default_rng(seed)
    truth = {"area": rng.normal(0, 0.5, 40), "school": rng.normal(0, 0.4, 240)}
    school = np.repeat(np.arange(240), 4)
    size, n = rng.normal(size=960), rng.integers(1, 40, 960)
    level = -1 + 0.3 * size + truth["area"][school // 6] + truth["school"][school]
    x = rng.poisson(n * np.exp(level)) if events else rng.binomial(n, expit(level))
    table = pd.DataFrame({"area": school // 6, "school": school, "size": size, "n": n, "x": x})
    counts = {"exposure": "n", "events": "x"} if events else {"trials": "n", "successes": "x"}
    return table, truth, PriorModel(["area", "school"], ["size"]).fit(table, **counts)


@pytest.mark.parametrize("events", [False, True])
def test_bounds_hold_as_often_as_they_say(events):
    fits = [classes(seed, events) for seed in range(8)]
    for name in "area", "school":
        held = []
        for _, truth, model in fits:
            found = model.effects(name, alpha=0.9).sort_values(name)
            held += [found["lower"] <= truth[name], truth[name] <= found["upper"]]
        assert np.mean(held) == pytest.approx(0.9, abs=0.03)


def test_counts_and_expected():
    table, _, model = classes(0)
    found = model.effects("school")
    assert list(found) == ["school", "trials", "successes", "expected", "effect", "lower", "upper"]
    assert found["effect"].is_monotonic_decreasing
    sums = table.groupby("school")[["n", "x"]].sum().loc[found["school"]]
    np.testing.assert_array_equal(found[["trials", "successes"]], sums)
    assert np.corrcoef(np.log(found["successes"] / found["expected"]), found["effect"])[0, 1] > 0.85
    alone = PriorModel(["school"]).fit(table, "n", "x")
    found, typical = alone.effects("school"), expit(alone.summary()["estimate"][0])
    np.testing.assert_allclose(found["expected"], found["trials"] * typical, rtol=5e-3)


def test_a_loaded_model_gives_the_same(tmp_path):
    model = classes(0)[2]
    model.save(tmp_path / "m")
    pd.testing.assert_frame_equal(
        PriorModel.load(tmp_path / "m").effects("area"), model.effects("area")
    )


@pytest.mark.parametrize(
    "labels",
    [["a", None], [1, 2], [0.5, 2.0], [date(2020, 1, 2), None], [datetime(2020, 1, 2, 3), None]],
)
def test_labels_come_back_as_given(labels):
    table = pa.table({"g": labels * 2, "h": list("ppqq"), "n": [90] * 4, "x": [70, 9, 60, 5]})
    model = PriorModel(["g", ("g", "h")]).fit(table, "n", "x")
    assert model.effects("g")["g"].to_pylist() == labels
    assert model.effects(("g", "h")).column_names[:3] == ["g", "h", "trials"]


def test_refusals():
    with pytest.raises(ValueError, match="not among the model's groups"):
        classes(0)[2].effects("size")
    old = PriorModel.load(Path(__file__).with_name("format-1.prior"))
    with pytest.raises(ValueError, match="fit it again"):
        old.effects(old.groups[0])
