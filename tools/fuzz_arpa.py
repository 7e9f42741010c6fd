"""Alters ARPA files at random, and compares `from_arpa` with a plain reader on each.

Both must refuse a file, confest with a line's number, or both must give the same scores.
Run it as: python -m tools.fuzz_arpa --cases 100000
"""

import argparse
import gzip
import math
import random
import re
import tempfile
from collections import Counter
from pathlib import Path

from confest.ngram import NgramModel

from .arpa_oracle import plain_terms, random_model, read_table, text_of

SCRAPS = [
    *(bytes([byte]) for byte in b" \t\r\n\0\x0b\\-+.e019=_\xff\xc3"),
    *b"nan inf -inf -99 -1e999 1e999 1e-999 -.5 -5. -0 <s> </s> <unk> <UNK> a b ngram".split(),
    *rb"\data\ \end\ \1-grams: \2-grams: 1999999999 4294967297".split(),
    b"9" * 400,
    b"-0." + b"3" * 40,
]
# Below this, a double no longer holds a probability in full.
LEAST_LOG10 = -290


def altered(data: bytes, rng: random.Random) -> bytes:
    """The data with one byte, field or line changed, or cut short."""
    pattern = rng.choice([rb"(?s).", rb"\s+|\S+", rb"\s+|\S+", rb"[^\n]*\n|[^\n]+"])
    parts = re.findall(pattern, data) or [b""]
    here, there = rng.randrange(len(parts)), rng.randrange(len(parts))
    match rng.randrange(12):
        case 0:
            del parts[here:]
        case 1:
            del parts[here]
        case 2 | 3:
            parts[here] = parts[there]
        case 4 | 5:
            parts[here], parts[there] = parts[there], parts[here]
        case 6 | 7 | 8:
            parts[here] = rng.choice(SCRAPS)
        case _:
            parts.insert(here, rng.choice(SCRAPS))
    return b"".join(parts)


def check_case(seed: int, path: Path) -> str:
    """Whether the case's file was "read" or "refused"; an AssertionError if it went wrong."""
    rng = random.Random(seed)
    order = rng.choice([1, 2, 2, 3, 3, 4, 5, 10])
    unknown = rng.choice(["<unk>", "<UNK>", None])
    table, sentences = random_model(rng, order, rng.random(), unknown, size=3)
    data = text_of(table, order, rng).encode()
    for _ in range(rng.choice([1, 1, 1, 2, 5])):
        data = altered(data, rng)
    path.write_bytes(gzip.compress(data, 1) if rng.random() < 0.1 else data)
    try:
        table, order = read_table(data)
    except ValueError:
        table = {}
    try:
        model, refusal = NgramModel.from_arpa(path), ""
    except ValueError as error:
        refusal = str(error)
    if refusal:
        assert not table, f"a sound file was refused: {refusal}"
        assert re.search(r"line \d+|looks like|ends its lines", refusal), refusal
        return "refused"
    assert table, "a damaged file was read"
    for words, actual in zip(sentences, model.log_likelihoods(sentences), strict=True):
        terms = plain_terms(table, order, words)
        if min(terms) > LEAST_LOG10:
            assert math.isclose(actual / math.log(10), sum(terms), rel_tol=1e-12, abs_tol=1e-12)
        else:
            assert actual / math.log(10) < sum(max(term, LEAST_LOG10) for term in terms) + 1e-9
    return "read"


def fuzz(seeds: range) -> Counter[str]:
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in seeds:
            try:
                outcomes[check_case(seed, Path(folder, "case.arpa"))] += 1
            except Exception as error:
                error.add_note(f"To repeat: python -m tools.fuzz_arpa --first {seed} --cases 1")
                raise
    return outcomes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=30_000)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first case")
    options = parser.parse_args()
    print(dict(fuzz(range(options.first, options.first + options.cases))))
