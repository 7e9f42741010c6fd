import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import entropy

from confest import MLE
from examples import kikuchi_2016 as paper


@pytest.fixture(scope="module")
def runs():
    relations = paper.real_relations()
    assert len({prefecture for prefecture, _ in relations}) == 47
    return [paper.experiment(relations, seed) for seed in range(10)]


def test_table_1_is_reproduced(runs):
    for name, values in paper.table_1(runs).items():
        assert_allclose(values.mean(), paper.PAPER_TABLE_1[name], rtol=0.025)


def test_the_bound_is_no_worse_than_mle_at_any_support_and_rank(runs):
    bound = paper.recalls(runs, paper.METHODS[paper.BOUND])
    noise = bound.std(axis=0).max()
    assert noise < 0.02
    for support in range(1, max(run.x.max() for run in runs) + 2):
        lead = (bound - paper.recalls(runs, paper.scored_by(MLE(support)))).mean(axis=0)
        assert lead.min() >= -noise
        assert lead.max() > 0.2


def test_laplace_ties_with_the_bound(runs):
    bound, laplace = (paper.recalls(runs, paper.METHODS[name]) for name in (paper.BOUND, "Laplace"))
    assert np.abs((bound - laplace).mean(axis=0)).max() < 0.02


def test_pairs_are_counted_once_a_transaction():
    transactions = [{"S", "c", "d"}, {"S", "c", "T", "e"}]
    pairs = paper.count_pairs(transactions, [("S", "c"), ("S", "d"), ("T", "e")])
    assert (pairs.x.size, pairs.x.sum()) == (8, 9)
    assert sorted(zip(pairs.n[pairs.right], pairs.x[pairs.right], strict=True)) == [
        (1, 1),
        (1, 1),
        (2, 2),
    ]


def test_mutual_information_is_a_difference_of_entropies(runs):
    run = runs[0]
    a, b, both, total = run.n, run.n_commoner, run.x, paper.TRANSACTIONS
    joint = entropy([both, a - both, b - both, total - a - b + both], base=2)
    apart = entropy([a, total - a], base=2) + entropy([b, total - b], base=2)
    assert_allclose(paper.mutual_information(run), apart - joint, atol=1e-14)


def test_the_command(tmp_path, capsys):
    paper.main(["--seeds", "2", "--output", str(tmp_path / "new")])
    printed = capsys.readouterr().out
    assert "| Kinds of right pairs | 975 |" in printed
    assert all(f"| {name} |" in printed for name in paper.METHODS)
    drawn = {path.stem for path in (tmp_path / "new").glob("*.png")}
    assert drawn == {"other-estimators", *(f"figure-{k}" for k in (1, 2, 3, 5, 6, 7))}
