"""ARPA models from the definition, in plain dictionaries.

A table maps each n-gram, a tuple of words, to its base-10 log-probability and log weight.
"""

import math
import random
import re

import numpy as np

Table = dict[tuple[str, ...], tuple[float, float]]

WORDS = [
    "a",
    "b",
    "ab",
    "naïve",
    "no\xa0break",
    "全\u3000角",
    "x\x85\u2028y",
    "-0.5",
    "7",
    "\\end\\",
]


def plain_log10(table: Table, ngram: tuple[str, ...]) -> float:
    if ngram in table:
        return table[ngram][0]
    if len(ngram) == 1:
        return -100.0  # <unk>, in a file without it
    return table.get(ngram[:-1], (0, 0))[1] + plain_log10(table, ngram[1:])


def plain_terms(table: Table, order: int, words: list[str]) -> list[float]:
    """The log-probability of each word of a sentence, and of its end."""
    unknown = "<unk>" if ("<unk>",) in table else "<UNK>"
    tokens = ("<s>", *(word if (word,) in table else unknown for word in words), "</s>")
    ends = range(2, len(tokens) + 1)
    return [plain_log10(table, tokens[max(end - order, 0) : end]) for end in ends]


def plain_log10s(table: Table, order: int, sentences: list[list[str]]) -> np.ndarray:
    return np.array([math.fsum(plain_terms(table, order, words)) for words in sentences])


def random_model(
    rng: random.Random, order: int, pruned: float, unknown: str | None = "<unk>", size: int = 12
) -> tuple[Table, list[list[str]]]:
    """The n-grams of a random text, less a share of them, and sentences that meet them."""
    words = WORDS + ([unknown] if unknown else [])
    text = [rng.choices(words, k=rng.randrange(order + 4)) for _ in range(size)]
    ngrams = dict.fromkeys((word,) for word in ["<s>", "</s>", *words])
    for sentence in text:
        tokens = ("<s>", *sentence, "</s>")
        for length in range(2, order + 1):
            starts = range(len(tokens) - length + 1)
            ngrams |= {tokens[i : i + length]: None for i in starts if rng.random() >= pruned}
    table = {}
    for ngram in ngrams:
        has_weight = len(ngram) < order and rng.random() < 0.7
        weight = round(rng.uniform(-1, 0.05), 6) if has_weight else 0.0
        table[ngram] = round(rng.uniform(-4, -0.5), 6), weight
    spliced = [first[:3] + second[1:] for first, second in zip(text, text[::-1], strict=True)]
    return table, [*text, *spliced, *([*sentence[:2], "new", *sentence[2:]] for sentence in text)]


def text_of(table: Table, order: int, rng: random.Random) -> str:
    """The file, with each section in a random order."""
    sections = [[] for _ in range(order)]
    for ngram, (log10, weight) in rng.sample(list(table.items()), len(table)):
        fields = [repr(log10), " ".join(ngram), *([repr(weight)] if weight else [])]
        sections[len(ngram) - 1].append("\t".join(fields) + "\n")
    counts = [f"ngram {n}={len(lines)}\n" for n, lines in enumerate(sections, 1)]
    bodies = [f"\n\\{n}-grams:\n" + "".join(lines) for n, lines in enumerate(sections, 1)]
    return "".join(["\\data\\\n", *counts, *bodies, "\n\\end\\\n"])


def read_table(data: bytes) -> tuple[Table, int]:
    """The table and order of a file by the rules of docs/arpa.md, or else a ValueError."""
    text = data.decode("utf-8-sig", "surrogateescape")
    lines = [fields for line in text.split("\n") if (fields := re.findall("[^ \t\r]+", line))]
    lines = lines[lines.index(["\\data\\"]) + 1 :]
    _require(["\\data\\"] not in lines)
    lines = lines[: lines.index(["\\end\\"])]
    counts: list[int] = []
    while lines and (found := re.fullmatch("ngram ([0-9]+) ?= ?([0-9]+)", " ".join(lines[0]))):
        _require(int(found[1]) == len(counts) + 1)
        counts.append(int(found[2]))
        del lines[0]
    table: Table = {}
    for length, count in enumerate(counts, 1):
        if lines[:1] == [[f"\\{length}-grams:"]]:
            del lines[0]
        else:
            _require(count == 0)
        _require(len(lines) >= count)
        for fields in lines[:count]:
            _add_line(table, fields, length)
        del lines[:count]
    _require(not lines and ("</s>",) in table and len(counts) <= 10)
    return table, len(counts)


def _add_line(table: Table, fields: list[str], length: int) -> None:
    _require(len(fields) - length in (1, 2))
    ngram, numbers = tuple(fields[1 : length + 1]), [fields[0], *fields[length + 1 :], "0"][:2]
    _require(all(re.fullmatch("[-+.0-9A-Za-z]+", number) for number in numbers))
    log10, weight = map(float, numbers)
    _require(log10 <= 0 and weight <= 300)
    "".join(ngram).encode()  # fails on bytes that were not UTF-8
    _require(length == 1 or all((word,) in table for word in ngram))
    if "<s>" not in ngram[1:]:
        _require(ngram not in table)
        table[ngram] = log10, weight


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("the file breaks a rule")
