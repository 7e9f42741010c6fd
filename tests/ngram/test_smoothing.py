import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import confest
from confest.ngram import NgramModel
from tests.ngram.dense import DenseModel
from tests.ngram.texts import ORDERS, SMOOTHINGS, histories, random_text

every_smoothing = pytest.mark.parametrize("smoothing", SMOOTHINGS)
every_selection = pytest.mark.parametrize("smoothing", ["mls", "mls-kn", "mls-discounted"])
every_order = pytest.mark.parametrize("order", ORDERS)


def assert_same_distributions(model, twin, contexts):
    assert model.vocabulary == twin.vocabulary
    distinct = sorted(set(map(tuple, contexts)))
    rows = np.array([model.distribution(context) for context in distinct])
    assert_allclose(rows, [twin.distribution(context) for context in distinct], rtol=1e-10)
    assert rows.min() > 0
    assert abs(rows.sum(axis=1) - 1).max() < 1e-12


@every_smoothing
@every_order
@pytest.mark.parametrize("min_count", [1, 3])
def test_matches_the_dense_twin(order, smoothing, min_count):
    text = random_text(order)
    train, test = text[:-6], [*text[-6:], text[0][::-1], ["w0", "new", "w1"]]
    model = NgramModel(order, smoothing, min_count).fit(train)
    twin = DenseModel(train, order, smoothing, min_count)
    contexts = histories(train[:6] + test)
    assert_same_distributions(model, twin, contexts + [context[-2:] for context in contexts] + [[]])

    expected = [twin.log_likelihood(sentence) for sentence in test]
    assert_allclose(model.log_likelihoods(test), expected, rtol=1e-12)
    tokens = sum(len(sentence) + 1 for sentence in test)
    assert model.perplexity(test) == pytest.approx(np.exp(-sum(expected) / tokens), rel=1e-12)


def test_the_random_text_is_rich_enough_to_estimate_discounts():
    twin = DenseModel(random_text(3), 3, "kneser-ney")
    assert all(discounts[1:].tolist() != [0.5, 1, 1.5] for discounts in twin.discounts[1:])


small_sentences = st.lists(st.sampled_from("abcdef"), max_size=6)
repeated_sentences = st.tuples(small_sentences, st.sampled_from([1, 1, 2, 3, 4, 40]))


@every_smoothing
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(repeated_sentences, min_size=1, max_size=8), st.integers(1, 10), st.integers(1, 3))
def test_any_small_text_matches_the_dense_twin(smoothing, repeated, order, min_count):
    train = [sentence for sentence, times in repeated for _ in range(times)]
    model = NgramModel(order, smoothing, min_count).fit(train)
    twin = DenseModel(train, order, smoothing, min_count)
    assert_same_distributions(model, twin, histories([train[0], train[-1], train[-1][::-1]]))


@pytest.mark.parametrize("smoothing", ["mls", "mls-kn"])
@every_order
def test_agrees_with_the_maximum_likelihood_set(order, smoothing):
    train = random_text(7)
    model = NgramModel(order, smoothing).fit(train)
    twin = DenseModel(
        train, order, smoothing, select=lambda n, q: confest.MaximumLikelihoodSet(n).select(q)
    )
    contexts = histories(train[:12])
    assert_same_distributions(model, twin, contexts)
    for context in contexts:
        counts = twin.dense(twin.raw[tuple(context[max(0, len(context) - order + 1) :])])
        assert confest.MaximumLikelihoodSet(counts).contains(model.distribution(context))


@every_selection
@pytest.mark.parametrize("order", [2, 3, 5])
def test_many_unseen_words_at_the_ceiling(order, smoothing):
    common = [["a", "b", "c", f"w{i}"] for i in range(200)] * 4
    rare = [[*["a", "b", "c"][i:], f"rare{i}{j}"] for i in range(3) for j in range(3)]
    train = common + [["x", *sentence] for sentence in rare]
    model = NgramModel(order, smoothing).fit(train)
    assert_same_distributions(model, DenseModel(train, order, smoothing), histories(train[-10:]))


@every_selection
@pytest.mark.parametrize("order", [3, 5])
def test_each_order_contradicts_a_very_sure_order_below(order, smoothing):
    sure = [["d", "w"]] * 20_000 + [["c", "d", "x"]] * 1000 + [["b", "c", "d", "y"]] * 30
    train = [*sure, ["a", "b", "c", "d", "z"]]
    model = NgramModel(order, smoothing).fit(train)
    assert_same_distributions(model, DenseModel(train, order, smoothing), histories(train[-2:]))


@every_order
def test_discounted_rows_are_members_of_the_set_of_the_counts_less_one(order):
    train = random_text(7)
    model = NgramModel(order, "mls-discounted").fit(train)
    twin = DenseModel(
        train, order, model.smoothing, select=lambda n, q: confest.MaximumLikelihoodSet(n).select(q)
    )
    contexts = {
        tuple(history[max(0, len(history) - length) :])
        for history in histories(train[:6])
        for length in range(order)
    }
    assert_same_distributions(model, twin, contexts)
    for context in contexts:
        members = confest.MaximumLikelihoodSet(twin.less_one(context))
        assert members.contains(model.distribution(context))


@every_smoothing
@pytest.mark.parametrize("order", range(6, 11))
def test_characters_match_the_dense_twin_at_high_orders(order, smoothing):
    words = random_text(order, sentences=40, words=20 if order % 2 else 150)
    text = [list(" ".join(sentence)) for sentence in words if sentence]
    model = NgramModel(order, smoothing).fit(text[1:])
    contexts = histories([sentence[:20] for sentence in text[:3]])
    assert max(map(len, contexts)) > order
    assert_same_distributions(model, DenseModel(text[1:], order, smoothing), contexts)


@pytest.mark.parametrize("order", range(1, 11))
def test_discounted_is_kneser_ney_where_every_count_is_one(order):
    train = [list("abcdefghijkl")]
    plain, selected = (NgramModel(order, s).fit(train) for s in ("kneser-ney", "mls-discounted"))
    for context in histories([train[0], train[0][::-1]]):
        assert_allclose(selected.distribution(context), plain.distribution(context), rtol=1e-14)


def test_discounted_by_hand():
    # The counts less one of </s>, <unk> and "a" are 0, 0 and 11, so "a" must be at least 11 times
    # as probable as </s>. Kneser-Ney falls short, and the closest member is on that edge.
    train = [["a"] * 12]
    assert_allclose(NgramModel(1).fit(train).distribution() * 78, [7, 4, 67], rtol=1e-13)
    s = np.exp((np.log(1 / 7) + 11 * np.log(11 / 67)) / 12)
    weights = np.array([1, 4 * s, 11])
    assert_allclose(
        NgramModel(1, "mls-discounted").fit(train).distribution(),
        weights / weights.sum(),
        rtol=1e-13,
    )


def test_counts_steeper_than_any_zipf_reference():
    n = 2**21
    p = NgramModel(1, "mls").fit([["a"] * n]).distribution()
    assert confest.MaximumLikelihoodSet([1, 0, n]).contains(p)
    assert p.min() > 0


def test_only_the_maximum_likelihood_set_keeps_the_order_of_the_counts():
    # After "x", "rare" is seen twice and "common" never, but "common" follows every other word.
    train = [["x", "rare"]] * 2 + [["x", f"w{i}"] for i in range(50)]
    train += [[f"w{i}", "common"] for i in range(50)]
    kneser_ney, selected = (NgramModel(2, name).fit(train) for name in ("kneser-ney", "mls-kn"))
    assert kneser_ney.prob("rare", ["x"]) < kneser_ney.prob("common", ["x"])
    assert selected.prob("rare", ["x"]) > selected.prob("common", ["x"])


def test_kneser_ney_by_hand():
    # Left neighbours: </s> 2, fox 1, hen 1, red 1. Discounts 1 + 3 * 0.5 leave half to share.
    model = NgramModel(2).fit([["red", "fox"], ["red", "hen"]])
    assert_allclose(model.distribution(), [0.3, 0.1, 0.2, 0.2, 0.2], rtol=1e-13)
    assert_allclose(model.distribution(["red"]), [0.15, 0.05, 0.35, 0.35, 0.1], rtol=1e-13)


@every_smoothing
@every_order
def test_prob_is_an_entry_of_the_distribution(order, smoothing):
    text = random_text(1)
    model = NgramModel(order, smoothing).fit(text[4:])
    for context in histories(text[:8]):
        one_by_one = [model.prob(word, context) for word in model.vocabulary]
        assert_array_equal(one_by_one, model.distribution(context))


@every_smoothing
def test_sentence_order_changes_no_bit(smoothing, tmp_path):
    text = random_text(2)
    NgramModel(4, smoothing).fit(text).save(tmp_path / "forward")
    NgramModel(4, smoothing).fit(text[::-1]).save(tmp_path / "backward")
    assert (tmp_path / "forward").read_bytes() == (tmp_path / "backward").read_bytes()


@every_smoothing
def test_a_large_vocabulary_stays_sparse(smoothing):
    # Dense rows would take 80 GB, and each context has 100,000 unseen words that tie.
    words = [f"w{i}" for i in range(100_000)]
    model = NgramModel(3, smoothing).fit([words, words[::2]])
    for context in (["<s>"], ["w5", "w6"], ["w4", "w6"], ["w9", "w1"]):
        assert model.distribution(context).sum() == pytest.approx(1, abs=1e-10)
    # Under "mls", a word seen once may tie with unseen words, but never falls below them.
    assert model.prob("w8", ["w6", "w7"]) == pytest.approx(
        model.distribution(["w6", "w7"]).max(), rel=1e-12
    )


@every_smoothing
@every_order
class TestTextsThatBreakOtherLibraries:
    def test_unseen_word_is_possible(self, order, smoothing):
        model = NgramModel(order, smoothing).fit([["red", "fox"]])
        assert model.prob("owl", ["red"]) == model.prob("<unk>", ["red"]) > 0
        assert np.isfinite(model.perplexity([["red", "owl"]]))

    def test_training_sentence_beats_guessing(self, order, smoothing):
        model = NgramModel(order, smoothing).fit([["red", "fox"]])
        assert 1 <= model.perplexity([["red", "fox"]]) <= len(model.vocabulary) + 1e-12

    @pytest.mark.parametrize(
        "train",
        [[["the", "red", "fox"]] * 5, [[]], [["a"]], [["a"] * 50], [["<unk>", "a"]]],
        ids=["repeated", "empty", "one word", "one word repeated", "nothing unseen"],
    )
    def test_every_context_sums_to_one(self, order, smoothing, train):
        model = NgramModel(order, smoothing).fit(train)
        odd = [[], ["new"], ["new", "red"], ["</s>"], ["<s>"] * 4, ["fox", "</s>", "<s>"]]
        for context in histories(train[:1]) + odd:
            p = [model.prob(word, context) for word in model.vocabulary]
            assert min(p) > 0
            assert sum(p) == pytest.approx(1, abs=1e-13)
