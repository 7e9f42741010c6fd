import io

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.figure import Figure

from confest import experiment, plot

TEST = {
    "shop": ["north", "north", "south", "south", "south", None, None],
    "page": ["old", "$new^$", "old", "$new^$", "unused", "$new^$", "bold"],
    "n": [10**6, 10**6, 900, 800, 0, 10, 10],
    "x": [10**5, 2 * 10**5, 90, 70, 0, 3, 3],
}


def draw(table=pd.DataFrame, **given):
    result = experiment(table(TEST), "n", "x", arm="page", within="shop", control="old")
    return result, plot.experiment(result, ax=Figure().subplots(), **given)


def texts(ax):
    return [tick.get_text() for tick in ax.get_yticklabels()]


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_each_arm_has_its_bounds_and_its_verdict(table):
    result, ax = draw(table)
    ax.figure.savefig(io.BytesIO(), format="svg")
    bars = np.array(ax.collections[0].get_segments())[:, :, 0]
    np.testing.assert_array_equal(bars, np.c_[result["lower"], result["upper"]])
    assert texts(ax)[1] == "north, $new^$  (200,000 of 1,000,000)"
    verdicts = texts(ax.child_axes[0])
    assert verdicts[:2] == ["<0.1% best, control", ">99.9% best, lift +100.0% (+98.2% to +101.9%)"]
    assert verdicts[5:] == ["50.0% best"] * 2


@pytest.mark.parametrize(("top", "rows"), [(1, 1), (2, 2), (4, 2), (6, 5), (7, 7)])
def test_segments_are_drawn_whole(top, rows):
    _, ax = draw(top=top)
    assert len(texts(ax)) == rows
    assert ax.get_title() == (f"the first {rows} of 7 rows" if rows < 7 else "")


def test_another_table_is_refused():
    with pytest.raises(ValueError, match=r"result of confest\.experiment"):
        plot.experiment(pd.DataFrame(TEST))
