"""The compiled numbering of Arrow's texts, against a dict."""

import itertools

import numpy as np
import pyarrow as pa
import pytest

from confest._frames import arrow


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.binary(), pa.large_binary()])
@pytest.mark.parametrize("rows", [0, 1, 70, 9000])
def test_texts_are_numbered_as_they_first_appear(kind, rows):
    rng = np.random.default_rng(rows)
    pool = [None, *("".join(rng.choice(list("aé\0"), size)) for size in rng.integers(0, 25, 5000))]
    texts = [pool[k] for k in rng.integers(0, len(pool), rows) // rng.choice([1, 900], rows)]
    whole = pa.array(["cut off", *texts], kind)
    cuts = [1, 1, 1 + rows // 3, 1 + rows]
    column = pa.chunked_array([whole[a:b] for a, b in itertools.pairwise(cuts)], kind)
    known = {}
    expected = [known.setdefault(text, len(known)) for text in texts]
    numbers, firsts = arrow.groups([column])
    assert numbers.tolist() == expected
    assert [texts[first] for first in firsts] == list(known)
