import os

import pytest
from hypothesis import settings

import confest

os.environ.setdefault("MPLBACKEND", "Agg")
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(autouse=True)
def default_threads():
    yield
    confest.set_num_threads(None)
