"""From a text to a model: counting, smoothing and pruning."""

from collections.abc import Iterable
from itertools import compress

from confest.ngram._kneser_ney import kneser_ney_in_place
from confest.ngram._native import count_ngrams
from confest.ngram._options import Options
from confest.ngram._pruning import kept_nodes, pruned
from confest.ngram._smoothing import SMOOTHINGS
from confest.ngram._tokens import NO_SENTENCES, SPACE
from confest.ngram._trie import FIRST_WORD, Backoff
from confest.ngram._vocabulary import learn_words, token_limit


def fitted_model(
    sentences: Iterable[Iterable[str]], split: bool, options: Options
) -> tuple[list[str], Backoff]:
    """The words, in the order of their codes, and the model."""
    space, limit = SPACE if options.characters else None, token_limit(options.order)
    words, stream = learn_words(sentences, split, space, options.min_count, limit)
    if not len(stream):
        raise ValueError(f"there are no sentences to fit; {NO_SENTENCES}")
    tallies = count_ngrams(stream, FIRST_WORD + len(words), options.order)
    del stream  # each step frees what it has used, to lower the peak
    if options.smoothing != "kneser-ney":
        counts = tallies.unpacked()
        del tallies
        return words, SMOOTHINGS[options.smoothing](counts)
    kept = kept_nodes(tallies, words, options.prune, options.vocabulary)
    model = kneser_ney_in_place(tallies, kept, options.vocabulary_pad or 0)
    if kept is None:
        return words, model
    return list(compress(words, kept[FIRST_WORD:])), pruned(model, kept)
