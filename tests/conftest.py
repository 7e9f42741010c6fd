import gc
import os
import signal

import pytest
from hypothesis import settings

import confest

os.environ.setdefault("MPLBACKEND", "Agg")
# A background job starts with Ctrl-C ignored, and the tests of it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks every library and test that was imported


@pytest.fixture(autouse=True)
def default_threads():
    yield
    confest.set_num_threads(None)
