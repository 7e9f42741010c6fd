"""Generated sentences follow the model's own probabilities."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from scipy.stats import chi2

from confest.ngram import NgramModel
from tests.ngram.texts import SMOOTHINGS, random_text

# Rows that don't sum to 1. The weights go in at {}.
LOOSE = """\\data\\
ngram 1=5
ngram 2=4

\\1-grams:
-99 <s> {0}
-0.6 </s>
-inf <unk>
-0.3 a {0}
{1} b

\\2-grams:
-0.2 <s> a
-0.9 <s> </s>
-1.5 a a
-0.5 a </s>

\\end\\
"""


def read(tmp_path, text):
    (tmp_path / "model.arpa").write_text(text)
    return NgramModel.from_arpa(tmp_path / "model.arpa")


def assert_follows(model, count=10_000):
    """Pearson's test, over each context's words that are expected five times, and its others."""
    seen = defaultdict(Counter)
    for sentence in model.generate(count, seed=1):
        tokens = ["<s>", *sentence, "</s>"]
        for end in range(1, len(tokens)):
            seen[tuple(tokens[max(0, end + 1 - model.order) : end])][tokens[end]] += 1
    statistic = freedom = 0
    for context, words in seen.items():
        if words.total() >= 50:
            row = model.distribution(context)
            expected = row / row.sum() * words.total()
            observed = np.array([words[word] for word in model.vocabulary])
            assert not observed[expected == 0].any()
            cells = np.where(expected >= 5, np.arange(len(row)), expected.argmax())
            expected, observed = (np.bincount(cells, side) for side in (expected, observed))
            used = expected > 0
            statistic += ((observed - expected)[used] ** 2 / expected[used]).sum()
            freedom += used.sum() - 1
    assert freedom >= 4
    assert chi2.sf(statistic, freedom) > 1e-4


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
@pytest.mark.parametrize("order", [1, 2, 3, 10])
def test_words_come_as_often_as_the_model_says(smoothing, order):
    assert_follows(NgramModel(order, smoothing).fit(random_text(0, sentences=40, words=12)))


# With the last weights nearly every proposal is rejected.
@pytest.mark.parametrize(
    ("weights", "count"), [((0.3, -0.4), 10_000), ((-1, -0.4), 10_000), ((5, -5.5), 2000)]
)
def test_rows_that_do_not_sum_to_one_are_normalised(tmp_path, weights, count):
    assert_follows(read(tmp_path, LOOSE.format(*weights)), count)


def test_a_context_that_nothing_can_follow_is_an_error(tmp_path):
    text = LOOSE.format("-inf", -1).replace("-1.5 a a", "-inf a a").replace("-0.5 a", "-inf a")
    with pytest.raises(ValueError, match=r"sum to 0\.0, so no word can be drawn"):
        read(tmp_path, text).generate(50, seed=0)


def test_a_seed_repeats_and_a_generator_goes_on():
    model = NgramModel(3).fit(random_text(1))
    sentences, rng = model.generate(20, 7), np.random.default_rng(7)
    assert sentences == model.generate(20, 7) != model.generate(20, 8)
    assert sentences == model.generate(5, rng) + model.generate(15, rng)
    assert model.generate(0) == []


def test_long_sentences_are_cut():
    model = NgramModel(2).fit([["la"] * 100_000])
    assert max(map(len, model.generate(20, seed=0))) == 1000
    assert max(map(len, model.generate(20, seed=0, max_length=2))) == 2


@pytest.mark.parametrize(
    "given", [{"count": -1}, {"count": 1.5}, {"count": 10**30}, {"seed": "a"}, {"max_length": 0}]
)
def test_bad_arguments_are_named(given):
    with pytest.raises(ValueError, match=f"^{next(iter(given))} is"):
        NgramModel().fit([["a"]]).generate(**{"count": 1} | given)
