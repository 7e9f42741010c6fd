import gc
import os
import signal
from importlib.metadata import version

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


def pytest_collection_modifyitems(items):
    for item in items:
        is_example = item.name in ("sql.md", "confest.sql.connect")
        if is_example and version("duckdb").startswith("1."):
            item.add_marker(pytest.mark.skip(reason="confest.sql.connect needs DuckDB 2"))
