"""What the release pickled still loads. Never write these fixtures again."""

import json
import pickle

import pytest

from tools.pickles import FOLDER, behaviour, samples


def approximately(values):
    """Floats may differ in their last bits from one platform to another."""
    if isinstance(values, dict):
        return {key: approximately(value) for key, value in values.items()}
    if isinstance(values, list):
        return list(map(approximately, values))
    if isinstance(values, float):
        return pytest.approx(values, rel=1e-14, abs=0, nan_ok=True)
    return values


@pytest.mark.parametrize(("name", "fresh"), samples().items(), ids=list(samples()))
def test_a_pickle_from_the_release_gives_the_same_values(name, fresh):
    loaded = pickle.loads((FOLDER / f"{name}.pickle").read_bytes())
    expected = approximately(json.loads((FOLDER / f"{name}.json").read_text("utf-8")))
    assert type(loaded) is type(fresh)
    saved_again = pickle.loads(pickle.dumps(loaded))
    assert behaviour(name, loaded) == expected
    assert behaviour(name, saved_again) == expected
