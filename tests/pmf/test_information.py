import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.metrics import mutual_info_score

from confest.pmf import MLS, AddBeta, GoodTuring, MaximumLikelihood, entropy, mutual_information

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
    assert mutual_information(TABLE) == pytest.approx(expected, rel=1e-12)
    assert 0 <= mutual_information(np.outer([1, 2, 7], [3, 5])) < 1e-15


def test_a_sparse_table_stays_sparse():
    assert mutual_information(sparse.eye(2**19), base=2) == pytest.approx(19, rel=1e-12)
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
    with pytest.raises(ValueError, match=r"\(1, 2\) is -1"):
        mutual_information(sparse.csr_array([[1, 0, 0], [0, 0, -1]]))
