"""Checks the arguments of a model."""

import os
from collections.abc import Iterable, Mapping, Set
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from confest._inputs.options import positive_integer, whole_number
from confest.ngram._smoothing import SMOOTHINGS
from confest.ngram._trie import MAX_ORDER, MAX_TOKENS

_MAX_PAD = 2**63 - 1


class Options(NamedTuple):
    order: int
    smoothing: str
    min_count: int
    characters: bool | None  # None if neither the model's file nor its reader said
    prune: tuple[int, ...] | None
    vocabulary: tuple[str, ...] | int | None
    vocabulary_pad: int | None

    def __str__(self) -> str:
        shown = {name: repr(value) for name, value in self._asdict().items() if value}
        if isinstance(self.vocabulary, tuple):
            shown["vocabulary"] = f"<{len(self.vocabulary):,} words>"
        return ", ".join(f"{name}={value}" for name, value in shown.items())


def checked_options(
    order: int,
    smoothing: str,
    min_count: int,
    characters: bool,
    prune: Iterable[int] | None,
    vocabulary: Iterable[str] | int | None,
    vocabulary_pad: int | None,
) -> Options:
    order = positive_integer("order", order, most=MAX_ORDER)
    min_count = positive_integer("min_count", min_count)
    if smoothing not in list(SMOOTHINGS):
        raise ValueError(f"smoothing is {smoothing!r}; give one of {list(SMOOTHINGS)}")
    kneser_ney_only = {"prune": prune, "vocabulary": vocabulary, "vocabulary_pad": vocabulary_pad}
    for name, value in kneser_ney_only.items():
        if value is not None and smoothing != "kneser-ney":
            raise ValueError(
                f"{name} works only with the smoothing 'kneser-ney', and not with {smoothing!r}; "
                "leave out one of the two"
            )
    if vocabulary_pad is not None:
        vocabulary_pad = whole_number("vocabulary_pad", vocabulary_pad, 0, _MAX_PAD)
    return Options(
        order,
        smoothing,
        min_count,
        checked_flag("characters", characters),
        None if prune is None else _checked_thresholds(prune, order),
        None if vocabulary is None else _checked_vocabulary(vocabulary),
        vocabulary_pad,
    )


def checked_flag(name: str, value: object) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise TypeError(f"{name} is {value!r:.40}; give True or False")
    return bool(value)


def _checked_thresholds(prune: Any, order: int) -> tuple[int, ...]:
    if isinstance(prune, (str, bytes, Set, Mapping)) or not np.iterable(prune):
        raise TypeError(
            f"prune is {prune!r:.40}; give a threshold for each length of n-gram, such as "
            "(0, 1) to drop the bigrams and longer n-grams that occur once"
        )
    thresholds = tuple(
        whole_number("a threshold of prune", each, 0, MAX_TOKENS)
        for each in islice(prune, order + 1)
    )
    if not 0 < len(thresholds) <= order:
        raise ValueError(
            f"prune has {'too many' if thresholds else 'no'} thresholds for a model of order "
            f"{order}; give one for each length of n-gram, and the last holds for any longer"
        )
    if sorted(thresholds) != list(thresholds):
        raise ValueError(
            f"prune is {thresholds}, which would keep an n-gram and drop its parts; give "
            "thresholds that never fall, from the unigrams' up"
        )
    return thresholds


def _checked_vocabulary(vocabulary: Any) -> tuple[str, ...] | int:
    if isinstance(vocabulary, (str, bytes, os.PathLike)):
        raise TypeError(
            f"vocabulary is {vocabulary!r:.40}; give a list of words, such as those read from a "
            "file, or the number of words to keep"
        )
    if not np.iterable(vocabulary):
        return positive_integer("vocabulary", vocabulary)
    words = list(vocabulary)
    for word in words:
        if not isinstance(word, str):
            raise TypeError(f"vocabulary has {word!r:.40}; its words must be strings")
    if not words:
        raise ValueError("vocabulary is empty; give the words to keep, or None to keep them all")
    return tuple(sorted(set(map(str.__str__, words))))
