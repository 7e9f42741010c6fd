"""Basket files as people save them give the clean file's rules, or a message naming the cause."""

import pytest

ROWS = 4 * [["whole milk", "café", "tea"], ["tea"], ["whole milk", "café"], ["tea", "jam"]]


def joined(separator, rows=ROWS, fill=None):
    rows = rows if fill is None else [row + [fill] * (3 - len(row)) for row in rows]
    return "".join(separator.join(row) + "\n" for row in rows)


CLEAN = joined(",")
SAME = {
    "semicolons": joined(";"),
    "tabs": joined("\t"),
    "bars": joined("|"),
    "padded": joined(" , "),
    "quoted": joined(", ", [[f'"{item}"' for item in row] for row in ROWS]),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "filled with empty cells": joined(",", fill=""),
    "filled with NA": joined(",", fill="NA"),
    "filled with NULL": joined(",", fill="NULL"),
    "filled with None": joined(",", fill="None"),
    "filled with #N/A": joined(",", fill="#N/A"),
    "title": "Baskets of May\n\n" + CLEAN,
    "padded title": "Baskets of May,,\n,,\n" + joined(",", fill=""),
    "title above NA": "Baskets of May\n\n" + joined(",", fill="NA"),
    "comment": "# made on Monday, by hand\n" + CLEAN,
    "sep line": "sep=;\n" + joined(";"),
    "one decomposed accent": CLEAN.replace("é", "e\u0301", 1),
}


@pytest.mark.parametrize("form", SAME)
def test_same_result(rules, form):
    assert rules(SAME[form].encode(), "--pairs").rows == rules(CLEAN, "--pairs").rows


@pytest.mark.parametrize(
    "text",
    ["1 02 3 \n1 02\n3\n", "1  02\t3\r\n\r\n 1 02\r\n3", "Shop data, 2024\n\n1 02 3\n1 02\n3\n"],
)
def test_numbers_are_split_at_spaces(rules, text):
    rows = rules(text, "--pairs").rows
    assert rows == rules("1,02,3\n1,02\n3\n", "--pairs").rows
    assert rows[0]["antecedent"] == '["02"]'


def test_words_and_spaces_alone_are_ambiguous(rules):
    rules("red wine\nred wine cheese\n").assert_refused("--separator space")
    assert "3 different" in rules("red wine\nred wine cheese\n", "--separator space").err
    assert "2 different" in rules("red wine\nred wine cheese\n", "--separator , --skip 0").err


def test_two_likely_separators_are_ambiguous(rules):
    rules("a,b;c\nb;c,d\n").assert_refused("--split ';'", "--separator ,")
    assert rules("a,b;c\nb;c,a\n", "--separator , --pairs").column("x", int) == [2, 2]


def test_a_header_is_never_mined_in_silence(rules):
    table = "Item 1,Item 2,Item 3\n" + joined(",", fill="")
    rules(table).assert_refused("row 1", "--skip 1")
    rules("Baskets of May\n\n" + table).assert_refused("row 3", "--skip 3")
    assert rules(table, "--skip 1").rows == rules(CLEAN).rows
    assert "17 basket(s)" in rules(table, "--layout baskets --skip 0").err
    rules("items\n" + CLEAN).assert_refused("--skip 1")


def test_a_one_hot_table_is_not_mined_as_ones_and_zeros(rules):
    rules("tea,milk\n" + 6 * "True,False\nTrue,True\n").assert_refused("one-hot")


def test_an_open_quote_is_reported_with_its_row(rules):
    rules('a,b\na,"b\na,c\n').assert_refused("row 2 has a quote")


def test_another_encoding_is_an_option(rules):
    rules(CLEAN.encode("cp1252")).assert_refused("--encoding")
    assert rules(CLEAN.encode("cp1252"), "--encoding cp1252").rows == rules(CLEAN).rows


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("1,0,1\n0,1,1\n1,1,0\n", ""),
        ("tea,milk\n1,0\n1,1\n", ""),
        ("tea,milk\n1.0,0.0\n1.0,1.0\n1.0,1.0\n", "--skip 1"),
        ("order,tea,milk\nA,1,0\nB,1,1\n", ""),
    ],
)
def test_other_forms_of_one_hot_table(rules, text, options):
    rules(text, options).assert_refused("one-hot")


def test_0_and_1_may_be_items(rules):
    assert rules("0 1\n0 1\n1 0\n", "--pairs").column("x", int) == [3, 3]


def test_a_header_that_names_the_items_is_not_a_basket(rules):
    table = "tea,milk,jam\n" + 6 * "tea,,jam\n,milk,\n"
    rules(table).assert_refused("row 1", "--skip 1")
    assert rules(table, "--layout baskets --skip 1").column("x", int) == [6, 6]
    assert rules(6 * "tea,milk,jam\ntea,,\n").column("x", int)[0] == 6


@pytest.mark.parametrize("text", ["['a', 'b']\n['b']\n['b', 'a']\n", "items\n{a,b}\n{b,a,c}\n"])
def test_printed_lists_are_not_mined_with_their_brackets(rules, text):
    rules(text, "--skip 1").assert_refused("brackets")


def test_items_may_have_brackets_and_inch_marks(rules):
    assert rules(3 * "[a],[b]\n", "--pairs").column("x", int) == [3, 3]
    text = '12" pizza,cola\ncola,12" pizza\n'
    assert rules(text, "--pairs").column("consequent") == ["cola", '12" pizza']
