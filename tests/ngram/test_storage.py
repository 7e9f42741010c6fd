import errno
import hashlib
import json
import os
import pickle
import struct
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from confest.ngram import NgramModel, _storage
from tests.ngram.dense import DenseModel, PrunedModel
from tests.ngram.texts import ORDERS, SMOOTHINGS, histories, random_text

# Every later release must open these files. Never write them again.
FORMAT_1 = Path(__file__).with_name("format-1.ngram")
FORMAT_2 = Path(__file__).with_name("format-2.ngram")  # of the same text
FORMAT_3 = Path(__file__).with_name("format-3.ngram")  # of the same text, with these options
FORMAT_3_OPTIONS = {"prune": [0, 0, 1], "vocabulary": ["fox", "red", "the"], "vocabulary_pad": 20}
FORMAT_3_CHARACTERS = Path(__file__).with_name("format-3-characters.ngram")
FORMAT_1_TEXT = [["the", "red", "fox"], ["the", "red", "hen"], ["the", "café"], ["red", "fox"]]

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.ngram"


@pytest.fixture
def model():
    return NgramModel().fit(FORMAT_1_TEXT)


def unpack(data):
    """Read a file as the manual describes it."""
    (size,) = struct.unpack_from("<Q", data, 24)
    header = json.loads(data[32 : 32 + size])
    nodes, contexts = header["nodes"], header["contexts"]
    layout = [
        ("prob", "<f8", (nodes,)),
        ("scale", "<f8", (contexts,)),
        ("ceiling", "<f8", (contexts if header.get("capped", True) else 0,)),
        ("first_child", "<i4", (contexts + 1,)),
        ("token", "<i4", (nodes,)),
    ]
    return header, np.frombuffer(data[32 + size : -32], layout).copy()[0]


def pack(header, arrays, version=1):
    text = json.dumps(header).encode()
    data = b"confest-ngram\r\n\x1a" + struct.pack("<QQ", version, len(text)) + text
    data += arrays.tobytes()
    return data + hashlib.sha256(data).digest()


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("train", [random_text(0), [[]]], ids=["text", "one empty sentence"])
def test_round_trip_keeps_every_bit(path, order, smoothing, train):
    model = NgramModel(order, smoothing, min_count=2).fit(train)
    model.save(str(path))
    loaded = NgramModel.load(str(path))
    assert (repr(loaded), loaded.vocabulary) == (repr(model), model.vocabulary)
    test = train + random_text(1)
    assert_array_equal(loaded.log_likelihoods(test), model.log_likelihoods(test))
    assert os.listdir(path.parent) == [path.name]


def test_any_string_survives(path):
    words = [
        "",
        " ",
        "a b",
        "a\nb",
        "a\0",
        '"',
        "\\",
        "007",
        "東京",
        "🦊",
        "\ud83e\udd8a",
        "\udc80",
    ]
    NgramModel().fit([words]).save(path)
    assert NgramModel.load(path).vocabulary[2:] == tuple(sorted(words))


@pytest.mark.parametrize(("file", "smoothing"), [(FORMAT_1, "mls-kn"), (FORMAT_2, "kneser-ney")])
def test_every_format_still_opens(file, smoothing):
    loaded = NgramModel.load(file)
    twin = DenseModel(FORMAT_1_TEXT, 3, smoothing)
    assert (loaded.order, loaded.smoothing, loaded.min_count) == (3, smoothing, 1)
    assert loaded.vocabulary == twin.vocabulary
    for context in histories([*FORMAT_1_TEXT, ["hen", "red", "owl"]]):
        assert_allclose(loaded.distribution(context), twin.distribution(context), rtol=1e-10)


def test_format_3_still_opens_with_its_options():
    loaded, twin = NgramModel.load(FORMAT_3), PrunedModel(FORMAT_1_TEXT, 3, **FORMAT_3_OPTIONS)
    assert (loaded.characters, loaded.prune, loaded.vocabulary_pad) == (False, (0, 0, 1), 20)
    for context in histories([*FORMAT_1_TEXT, ["hen", "red", "owl"]]):
        assert_allclose(loaded.distribution(context), twin.distribution(context), rtol=1e-10)
    assert loaded.fit(FORMAT_1_TEXT).vocabulary == twin.kept_words


def test_format_3_still_opens_with_its_characters():
    letters = [[c.replace(" ", "<space>") for c in " ".join(words)] for words in FORMAT_1_TEXT]
    twin = DenseModel(letters, 3, "kneser-ney")
    lines = map(" ".join, FORMAT_1_TEXT)
    found = NgramModel.load(FORMAT_3_CHARACTERS).log_likelihoods(lines, split=True)
    assert_allclose(found, list(map(twin.log_likelihood, letters)), rtol=1e-10)


@pytest.mark.parametrize(
    "change", [{"characters": 1}, {"prune": [2, 1]}, {"vocabulary": [1]}, {"vocabulary_pad": "9"}]
)
def test_wrong_options_with_a_right_checksum(path, change):
    header, arrays = unpack(FORMAT_3.read_bytes())
    path.write_bytes(pack(header | change, arrays, version=3))
    with pytest.raises(ValueError, match="damaged"):
        NgramModel.load(path)


def test_format_1_keeps_every_bit_in_format_3(path):
    old = NgramModel.load(FORMAT_1)
    assert_array_equal(old.distribution(), unpack(FORMAT_1.read_bytes())[1]["prob"][2:9])
    old.save(path)
    assert unpack(path.read_bytes())[1].tobytes() == unpack(FORMAT_1.read_bytes())[1].tobytes()


def test_only_a_model_from_arpa_may_have_zeros(path):
    header, arrays = unpack(FORMAT_2.read_bytes())
    arrays["prob"][3] = arrays["scale"][4] = 0
    path.write_bytes(pack(header | {"smoothing": "arpa"}, arrays, version=2))
    loaded = NgramModel.load(path)
    assert (loaded.smoothing, loaded.prob("owl"), loaded.prob("fox", ["café"])) == ("arpa", 0, 0)
    path.write_bytes(pack(header, arrays, version=2))
    with pytest.raises(ValueError, match="damaged"):
        NgramModel.load(path)


def test_the_documented_layout_is_the_real_one(path, model):
    model.save(path)
    header, arrays = unpack(path.read_bytes())
    assert header["words"] == ["café", "fox", "hen", "red", "the"]
    assert_array_equal(arrays["prob"][2:9], model.distribution())
    path.write_bytes(pack(header, arrays, version=3))
    assert NgramModel.load(path).perplexity(FORMAT_1_TEXT) == model.perplexity(FORMAT_1_TEXT)


def test_every_altered_byte_and_every_cut_is_noticed(path):
    NgramModel().fit([["a"]]).save(path)
    data = path.read_bytes()
    altered = [data[:i] + bytes([data[i] ^ 1]) + data[i + 1 :] for i in range(len(data))]
    for damaged in [*altered, *(data[:i] for i in range(len(data))), data + b"\n"]:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=r"model\.ngram.*damaged"):
            NgramModel.load(path)


def test_another_kind_of_file(path, model):
    path.write_bytes(pickle.dumps(model))
    with pytest.raises(ValueError, match="not a confest n-gram model"):
        NgramModel.load(path)


def test_a_later_version(path):
    path.write_bytes(pack(*unpack(FORMAT_1.read_bytes()), version=4))
    with pytest.raises(ValueError, match=r"version 4.*upgrade"):
        NgramModel.load(path)


@pytest.mark.parametrize(
    "change",
    [
        {"order": 9},
        {"order": 2},
        {"smoothing": None},
        {"nodes": 10**30},
        {"nodes": -1},
        {"nodes": 3},
        {"contexts": "many"},
        {"words": ["a"] * 5},
        {"words": list("abcdef")},
        {"words": "abcde"},
    ],
    ids=str,
)
def test_a_wrong_header_with_a_right_checksum(path, change):
    header, arrays = unpack(FORMAT_1.read_bytes())
    path.write_bytes(pack(header | change, arrays))
    with pytest.raises(ValueError, match="damaged"):
        NgramModel.load(path)


@pytest.mark.parametrize(
    ("name", "index", "value"),
    [
        ("first_child", 0, 0),
        ("first_child", 4, -1),
        ("first_child", -1, 10**6),
        ("token", -1, 10**6),
        ("token", -1, 0),
        ("token", 1, 2**30),  # only `to_arpa` reads that of <s>
        ("token", 4, 5),
        ("token", 9, 8),  # the first child of <s>, made equal to the second
        ("prob", 1, 0.5),
        ("prob", 5, np.nan),
        ("scale", 2, np.inf),
        ("ceiling", 2, -1),
    ],
)
def test_wrong_arrays_with_a_right_checksum(path, name, index, value):
    header, arrays = unpack(FORMAT_1.read_bytes())
    arrays[name][index] = value
    path.write_bytes(pack(header, arrays))
    with pytest.raises(ValueError, match="damaged"):
        NgramModel.load(path)


@pytest.mark.parametrize("block", [1, 2, 3, 8])
def test_the_order_of_tokens_is_checked_across_blocks(path, monkeypatch, block):
    monkeypatch.setattr(_storage, "_BLOCK", block)
    NgramModel.load(FORMAT_1)
    header, arrays = unpack(FORMAT_1.read_bytes())
    arrays["token"][-2:] = 6, 5  # after "the red"
    path.write_bytes(pack(header, arrays))
    with pytest.raises(ValueError, match="out of order"):
        NgramModel.load(path)


def test_a_full_disk_keeps_the_old_file(path, model, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match=r"No space.*model\.ngram"):
        model.save(path)
    assert path.read_bytes() == b"old"
    assert os.listdir(path.parent) == [path.name]


def test_bad_paths_are_named(tmp_path, model):
    for use in (model.save, NgramModel.load):
        with pytest.raises(FileNotFoundError, match=r"model\.ngram"):
            use(tmp_path / "missing" / "model.ngram")
    with pytest.raises(OSError, match="not a regular file"):
        model.save(tmp_path)


@posix_only
def test_replacing_keeps_links_and_permissions(path, model):
    path.touch(0o600)
    link = path.with_name("link")
    link.symlink_to(path)
    model.save(link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert NgramModel.load(path).vocabulary == model.vocabulary
