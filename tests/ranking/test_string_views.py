"""Arrow's string views inside a pandas table."""

import pandas as pd
import pyarrow as pa
import pytest

from confest.ranking import rank


@pytest.mark.parametrize("by", [None, "k", ["k", "j"]])
def test_views_rank_as_plain_strings_do(by):
    def ranked(kind):
        keys = pa.chunked_array([["a", "b"], [None, "c"]], kind)
        table = pa.table({"k": keys, "j": keys, "n": [10, 20, 5, 9], "x": [3, 4, 5, 9]})
        frame = table.to_pandas(types_mapper=pd.ArrowDtype)
        return rank(frame, trials="n", successes="x", by=by)

    views = ranked(pa.string_view())
    assert views.to_dict("list") == ranked(pa.string()).to_dict("list")
    assert views["k"].tolist()[0] == "c"
