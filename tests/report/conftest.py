import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def schools():
    rng = np.random.default_rng(0)
    pupils = rng.integers(5, 400, 60)
    passed = rng.binomial(pupils, rng.beta(12, 8, 60))
    names = [f"School {number}" for number in range(60)]
    regions = rng.choice(["north", "south"], 60)
    return pd.DataFrame({"school": names, "region": regions, "pupils": pupils, "passed": passed})


@pytest.fixture
def pages():
    return pd.DataFrame({"page": ["old", "new", "bold"], "visits": 4000, "sales": [92, 131, 99]})
