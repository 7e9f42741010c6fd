"""Saved prior models. Never write a format-N.prior again."""

import hashlib
import json
import pickle
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from confest import PriorModel
from tests.priors.tables import fitted, simulated

FIXTURE = Path(__file__).with_name("format-1.prior")
FIXTURE_2 = FIXTURE.with_stem("format-2")
ROWS = pd.DataFrame(
    {
        "shop": ["café", "café", None, "new"],
        "shelf": [1, 9, 2, 1],
        "day": [date(2020, 1, day) for day in (1, 2, 3, 9)],
        "z": [0.5, -1, None, 2],
    }
)


def test_format_1_gives_the_priors_that_it_gave(tmp_path):
    model = PriorModel.load(FIXTURE)
    assert (model.groups, model.covariates) == (("shop", ("shop", "shelf"), "day"), ("z",))
    expected = json.loads(FIXTURE.with_suffix(".json").read_text())
    assert_allclose(model.priors(ROWS), expected, rtol=1e-12)
    model.save(tmp_path / "model")
    again = PriorModel.load(tmp_path / "model")
    found = [again.priors(row) for row in ROWS.to_dict("records")]
    assert_allclose(np.transpose(found), expected, rtol=1e-12)
    assert again.summary().estimate.notna().all()


def test_format_2_knows_its_rows_and_their_totals():
    model = PriorModel.load(FIXTURE_2)
    expected = json.loads(FIXTURE_2.with_suffix(".json").read_text())
    rows = ROWS.assign(n=[40, 70, 25, 10], x=[3, 9, 11, 1])  # a row, a total, a row, and a new one
    assert_allclose(model.priors(rows), expected, rtol=1e-12)
    assert np.isclose(model.priors(ROWS)[0], expected[0]).tolist() == [False, False, False, True]


@pytest.mark.parametrize("terms", [(), ([], [])])
def test_a_round_trip_is_exact(terms, tmp_path):
    table = simulated(300)
    model = fitted(table[:200], *terms)
    model.save(tmp_path / "model")
    loaded = PriorModel.load(tmp_path / "model")
    for copy in loaded, pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy.priors(table), model.priors(table))
        assert copy.summary().equals(model.summary())
    with pytest.raises(ValueError, match="does not keep the rows"):
        _ = loaded.fitted_priors


def refused(path, content, message):
    path.write_bytes(content)
    with pytest.raises(ValueError, match=f"{path.name} .*({message})"):
        PriorModel.load(path)


def test_cut_and_altered_files(tmp_path):
    whole = FIXTURE.read_bytes().strip()
    for at in [*range(120), *range(120, len(whole), 37)]:
        for content in whole[:at], whole[:at] + b"\xff" + whole[at + 1 :]:
            refused(tmp_path / "model", content, "damaged|not a prior model")


def test_foreign_and_later_files(tmp_path):
    refused(tmp_path / "model", pickle.dumps(PriorModel()), "not a prior model")
    later = FIXTURE.read_bytes().replace(b'"version": 1', b'"version": 3')
    refused(tmp_path / "model", later, "format 3.*upgrade")


@pytest.mark.parametrize(
    "change",
    [
        {"chains": [[0]]},
        {"coefficients": [1]},
        {"spreads": [1, 1, 1, -1]},
        {"groups": None},
        {"covariates": [None]},
        {"library": "os"},
        {"family": "poisson"},
        {"curves": []},
        {"curves": [{"centre": 0}]},
        {"terms": []},
        {"log_spread_errors": [1]},
        {"counts": {"trials": "n"}},
        {"seen": {"fingerprints": "AAAAAAAAAAA=", "a": "", "b": ""}},
        {"seen": dict.fromkeys(["fingerprints", "a", "b"], "AAAAAAAAAAA=")},
    ],
)
def test_nonsense_under_a_right_checksum(change, tmp_path):
    header, model = map(json.loads, FIXTURE_2.read_bytes().splitlines())
    body = json.dumps(model | change).encode()
    header["sha256"] = hashlib.sha256(body).hexdigest()
    refused(tmp_path / "model", json.dumps(header).encode() + b"\n" + body, "damaged")


def test_a_label_with_no_lasting_name_is_refused_and_the_old_file_stays(tmp_path):
    (path := tmp_path / "model").write_text("old")
    model = fitted(simulated(20).assign(k=[object(), object()] * 10), ["k"])
    with pytest.raises(TypeError, match="'k'"):
        model.save(path)
    assert path.read_text() == "old"
