import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.metrics import mutual_info_score

from confest.pmf import MLS, AddBeta, GoodTuring, MaximumLikelihood, entropy, mutual_information

PLUG_IN = MaximumLikelihood()
TABLE = np.random.default_rng(0).poisson(1.5, (5, 7)) * (np.arange(7) != 2)


@pytest.mark.parametrize("estimator", [MaximumLikelihood(), AddBeta(0.5), GoodTuring(), MLS()])
def test_against_scipy(estimator):
    expected = stats.entropy(estimator(TABLE), base=2, axis=1)
    np.testing.assert_allclose(entropy(TABLE, estimator, base=2), expected, rtol=1e-14)
    joint = estimator(TABLE.ravel()).reshape(TABLE.shape)
    marginals = stats.entropy(joint.sum(axis=0)) + stats.entropy(joint.sum(axis=1))
    expected = marginals - stats.entropy(joint.ravel())
    for table in (TABLE, pd.DataFrame(TABLE), sparse.csc_matrix(TABLE)):
        assert mutual_information(table, estimator) == pytest.approx(expected, rel=1e-12)


def test_against_scikit_learn():
    expected = mutual_info_score(None, None, contingency=TABLE)
    assert mutual_information(TABLE, PLUG_IN) == pytest.approx(expected, rel=1e-12)
    assert 0 <= mutual_information(np.outer([1, 2, 7], [3, 5]), PLUG_IN) < 1e-15


def test_a_sparse_table_stays_sparse():
    assert mutual_information(sparse.eye(2**19), PLUG_IN, base=2) == pytest.approx(19, rel=1e-12)
    repeats = sparse.coo_array(([1, 1, 2, 0], ([0, 0, 1, 1], [0, 0, 1, 0])))
    assert mutual_information(repeats, base=2) == pytest.approx(1, rel=1e-12)


def test_labels_reach_the_estimator_and_the_result():
    frame = pd.DataFrame({"a": [0, 0], "b": [0, 5]}, index=["x", "y"])
    assert entropy(frame, MLS({"b": 1, "a": 0})).to_dict() == {"x": 0, "y": 0}


def test_refusals():
    with pytest.raises(ValueError, match="two-way table"):
        mutual_information([1, 2])
    with pytest.raises(ValueError, match="base is 1"):
        entropy([1, 2], base=1)
    with pytest.raises(TypeError, match="give an instance"):
        entropy([1, 2], MLS)
    with pytest.raises(ValueError, match="the estimate is not a pmf"):
        entropy([1, 2], lambda counts: counts)


def test_a_bad_cell_of_a_sparse_table_is_named():
    with pytest.raises(ValueError, match=r"symbol 2 in row 1 is -1"):
        mutual_information(sparse.csr_array([[1, 0, 0], [0, 0, -1]]))


def definition(counts):
    """Chao, Wang and Jost's formula as it is printed, with digits to spare for its cancellation."""
    x = [int(count) for count in counts if count]
    n, f1, f2 = sum(x), x.count(1), x.count(2)
    with mp.workdps(60 + min(n, 300)):
        nats = sum(x.count(c) * c * (mp.digamma(n) - mp.digamma(c)) / n for c in set(x))
        if not f1:
            return float(min(nats, mp.log(len(x))))
        a = mp.mpf(2 * f2) / ((n - 1) * f1 + 2 * f2) if f2 else mp.mpf(2) / ((n - 1) * (f1 - 1) + 2)
        if a < 1 and n <= 2000:
            series = -mp.log(a) - sum((1 - a) ** r / r for r in range(1, n))
            nats += series * f1 / n * (1 - a) ** (1 - n)
        elif a < 1:
            with mp.workdps(20):  # The same series, as Lerch's integral.
                cuts = [0, *(mp.mpf(10) ** k for k in range(-8, 3)), mp.inf]
                series = mp.quad(
                    lambda u: mp.exp(-u) / (n * (a - (1 - a) * mp.expm1(-u / n))), cuts
                )
            nats += series * (1 - a) * f1 / n
        return float(nats)


@pytest.mark.parametrize(
    "counts",
    [
        [1],
        [7],
        [1, 1],
        [2, 1],
        [5, 1],
        [5, 5],
        [9, 3],
        [1, 1, 3],
        [1, 99, 100, 101],
        [1] * 1000,
        [1] * 100_000,
        [1] + [2] * 4,
        [1] + [2] * 6,
        [1] + [2] * 500,
        [10**12, 1],
        [2**53, 1, 1],
        [2**53, 2**53, 1, 1, 1, 2],
        [10**9, 1] + [2] * 5000,
    ],
    ids=lambda counts: f"{counts[:3]}-{len(counts)}",
)
def test_the_default_follows_its_definition_at_the_extremes(counts):
    assert entropy(counts) == pytest.approx(definition(counts), rel=2e-12, abs=0)


def test_rows_of_every_kind_of_table_follow_the_definition():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.uniform(0.2, 4, (25, 1)), (25, 20))
    expected = [definition(row) for row in counts]
    frame = pd.DataFrame(counts).astype(pd.SparseDtype(int, 0))
    for table in (counts, sparse.csc_array(counts), sparse.dok_matrix(counts), frame):
        np.testing.assert_allclose(entropy(table), expected, rtol=1e-13)
    assert entropy(sparse.coo_array(counts[0])) == entropy(counts[0][counts[0] > 0])


def test_information_is_three_entropies_kept_in_range():
    counts = TABLE + 6 * np.eye(5, 7, dtype=int)
    expected = definition(counts.sum(0)) + definition(counts.sum(1)) - definition(counts.ravel())
    assert mutual_information(counts) == pytest.approx(expected, rel=1e-12)
    assert mutual_information([[500, 0], [0, 500]], base=2) == 1
    assert mutual_information([[2, 2], [2, 1]]) == 0
    for small in np.random.default_rng(0).poisson(0.8, (100, 3, 6)):
        assert 0 <= mutual_information(small) <= min(entropy(small.sum(0)), entropy(small.sum(1)))


def test_errors_from_a_thousand_observations():
    rng = np.random.default_rng(0)
    flat = entropy(rng.multinomial(1000, np.full(1000, 1e-3), 200))
    assert np.sqrt(np.mean((flat - np.log(1000)) ** 2)) < 0.05
    independent = rng.multinomial(1000, np.full(2500, 1 / 2500), 50).reshape(-1, 50, 50)
    assert np.mean([mutual_information(table) for table in independent]) < 0.05


def test_a_large_sample_gives_the_truth():
    p = np.random.default_rng(0).dirichlet(np.full(30, 0.3)).reshape(5, 6)
    truth = stats.entropy(p.ravel(), np.outer(p.sum(1), p.sum(0)).ravel())
    assert mutual_information(np.round(p * 1e15)) == pytest.approx(truth, rel=1e-11)
    assert mutual_information(p) == pytest.approx(truth, rel=1e-13)


def test_a_pmf_is_exact_and_weights_need_the_plug_in():
    assert entropy([[0.5, 0.25, 0.25], [2, 1, 1]]) == pytest.approx(
        [1.5 * np.log(2), definition([2, 1, 1])], rel=1e-14
    )
    with pytest.raises(ValueError, match=r"symbol 'b' is 2\.5.*MaximumLikelihood"):
        entropy({"a": 1, "b": 2.5})
    with pytest.raises(ValueError, match=r"symbol 0 in row 0 is 0\.5"):
        mutual_information([[0.5, 0.5], [0.25, 0.75]])
    assert entropy([1, 2.5], PLUG_IN) == pytest.approx(stats.entropy([1, 2.5]), rel=1e-14)
    assert entropy([5e-324, 1e15], PLUG_IN) < 1e-300


@pytest.mark.parametrize("estimator", [None, PLUG_IN, AddBeta(0), lambda counts: PLUG_IN(counts)])
def test_an_empty_row_is_nan(estimator):
    expected = [entropy([3, 1], estimator), np.nan]
    np.testing.assert_array_equal(entropy([[3, 1], [0, 0]], estimator), expected)
    for call, counts in (entropy, [0, 0]), (mutual_information, [[0, 0]]):
        with pytest.raises(ValueError, match="every count is 0"):
            call(counts, estimator)


def test_a_huge_sparse_table_is_worked_sparsely_or_refused():
    huge = sparse.coo_array(([3, 1, 2], ([0, 0, 99_999], [5, 99_999, 7])), (100_000, 100_000))
    for estimator in None, PLUG_IN:
        rows = entropy(huge, estimator)
        assert rows[[0, -1]].tolist() == [entropy([3, 1], estimator), 0]
        assert np.isnan(rows[1:-1]).all()
    vast = sparse.coo_array(([4, 4], ([0, 10**12], [0, 10**12])))
    assert mutual_information(vast, base=2) == 1
    for call in (
        MLS(),
        PLUG_IN,
        GoodTuring().unseen_mass,
        lambda counts: entropy(counts, MLS()),
        lambda counts: mutual_information(counts, AddBeta()),
    ):
        with pytest.raises(ValueError, match="10,000,000,000 cells"):
            call(huge)


def test_observations_that_never_coincide_show_no_information():
    assert mutual_information(np.eye(300)) == 0
    assert mutual_information(2 * np.eye(300)) == pytest.approx(np.log(300), rel=1e-12)


def test_a_frame_of_value_counts_is_not_taken_for_a_table():
    frame = pd.Series([7, 7, 8, 9]).value_counts().reset_index()
    with pytest.raises(ValueError, match="column 'count' looks like the counts of one"):
        entropy(frame)
    assert entropy(frame["count"]) == entropy([2, 1, 1])
