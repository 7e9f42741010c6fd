import pyarrow.parquet as pq
import pytest
from scipy.special import betainc


def test_rows_of_the_papers_table(confest):
    rows = confest("table").rows
    assert len(rows) == 27
    printed = [
        (1, 0, 0.00000, 0.33333, 0.00501),
        (3, 2, 0.66667, 0.60000, 0.14087),
        (5, 4, 0.80000, 0.71429, 0.29431),
    ]
    found = {(int(row["n"]), int(row["x"])): list(map(float, row.values())) for row in rows}
    for row in printed:
        assert found[row[:2]] == pytest.approx(row, abs=1e-5)


def test_any_alpha_and_prior(confest):
    for row in confest("table --max-n 4 --alpha 0.8 --prior 0.17,1.06").rows:
        n, x, _, mean, lower = map(float, row.values())
        assert mean == pytest.approx((x + 0.17) / (n + 1.23), rel=1e-12)
        assert betainc(x + 0.17, n - x + 1.06, lower) == pytest.approx(0.2, rel=1e-12)


def test_a_table_in_several_batches_has_each_pair_once(confest):
    assert confest("table --max-n 600 -o t.parquet").status == 0
    table = pq.read_table("t.parquet").to_pydict()
    expected = [(n, x) for n in range(1, 601) for x in range(n + 1)]
    assert list(zip(table["n"], table["x"], strict=True)) == expected
