"""Each layout gives the rules of the same baskets, and each error's advice leads to them."""

import csv
import gzip
import io
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from confest.rules import Rules, pairs

BASKETS = 4 * [["tea", "jam", "rye"], ["tea", "jam"], ["rye"], ["rye", "tea"]]
ITEMS = ["tea", "jam", "rye"]
PADDED = [basket + [""] * (3 - len(basket)) for basket in BASKETS]
FLAGS = [[int(item in basket) for item in ITEMS] for basket in BASKETS]
CATEGORIES = [[f"{ITEMS[k]}={flag}" for k, flag in enumerate(row)] for row in FLAGS]


def as_text(rows, separator=","):
    csv.writer(buffer := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    return buffer.getvalue()


def numbered(rows, first=1):
    return [[number, *row] for number, row in enumerate(rows, first)]


def mined(run):
    assert run.status == 0, run.err
    return Rules.read_csv(io.StringIO(run.out))


LINES = [[k % 4, f"day {k // 4}", item] for k, basket in enumerate(BASKETS) for item in basket]
LISTS = [[", ".join(basket)] for basket in BASKETS]
TABLES = {
    "several keys": ([["m", "d", "i"], *LINES], "--basket m --basket d --item i"),
    "several item columns": (
        [["id", "a", "b", "c"], *numbered(PADDED)],
        "--basket id --item a --item b --item c",
    ),
    "a basket in each row": (
        [["id", "a", "b", "c"], *numbered(PADDED)],
        "--item a --item b --item c",
    ),
    "a count": ([["count", "a", "b", "c"], *numbered(PADDED)], "--ignore count"),
    "lists": ([["id", "items"], *numbered(LISTS)], "--item items --split ,"),
    "lists by key": ([["id", "items"], *numbered(LISTS)], "--basket id --item items --split ,"),
    "one-hot": (
        [["name", *ITEMS], *([f"n{k}", *r] for k, r in enumerate(FLAGS))],
        "--layout one-hot",
    ),
    "one-hot with ids": ([["id", *ITEMS], *numbered(FLAGS)], "--layout one-hot --ignore id"),
    "table": ([["id", *ITEMS], *numbered(FLAGS)], "--layout table --ignore id"),
}


def save(form, name, rows):
    path = Path(f"{name}.{form}")
    if form == "parquet":
        pq.write_table(pa.table(list(map(list, zip(*rows[1:], strict=True))), names=rows[0]), path)
    elif form == "xlsx":
        book = openpyxl.Workbook()
        for row in [[], *rows]:
            book.active.append(row)
        book.save(path)
    elif form == "csv.gz":
        path.write_bytes(gzip.compress(as_text(rows, ";").encode()))
    else:
        path.write_text(as_text(rows))
    return str(path)


@pytest.mark.parametrize("form", ["csv", "csv.gz", "xlsx", "parquet"])
@pytest.mark.parametrize("layout", TABLES)
def test_every_layout_in_every_form_and_in_two_files(confest, layout, form):
    (header, *rows), options = TABLES[layout]
    expected = pairs(CATEGORIES if layout == "table" else BASKETS)
    whole = save(form, "whole", [header, *rows])
    assert mined(confest(f"rules {whole} {options} --pairs")) == expected
    parts = save(form, "a", [header, *rows[:7]]), save(form, "b", [header, *rows[7:]])
    assert mined(confest(f"rules {' '.join(parts)} {options} --pairs")) == expected


@pytest.mark.parametrize("form", ["csv", "csv.gz", "xlsx"])
def test_a_basket_on_each_line_of_several_files(confest, form):
    first, second = save(form, "a", BASKETS[:5]), save(form, "b", BASKETS[5:])
    assert mined(confest(f"rules {first} {second} --pairs")) == pairs(BASKETS)
    confest(f"rules {first} {first}").assert_refused("twice")
    table = save(form, "c", [["a", "b", "c"], *PADDED])
    confest(f"rules {first} {table}").assert_refused(f"in {table!r}, row")


@pytest.mark.parametrize("kind", [pa.list_(pa.string()), pa.large_list(pa.large_string())])
def test_lists_in_parquet(confest, kind):
    pq.write_table(pa.table({"items": pa.array([*BASKETS, None, [], [None]], kind)}), "t.parquet")
    confest("rules t.parquet").assert_refused("--layout baskets --item COLUMN")
    run = confest("rules t.parquet --layout baskets --item items --pairs")
    assert mined(run) == pairs(BASKETS)
    assert "3 row(s), first in row 17" in run.err
    confest("rules t.parquet --layout table").assert_refused("lists")


def test_items_that_csv_cannot_store(confest):
    pq.write_table(pa.table({"o": [1, 1], "day": pa.array([0, 1], pa.date32())}), "t.parquet")
    command = "rules t.parquet --basket o --item day --pairs"
    confest(command).assert_refused("JSON")
    assert "1970-01-02" in confest(f"{command} --format json").out


SURVIVAL = [["survived", "age"], *(6 * [["survived", 4], ["died", 60]])]
ADVICE = {
    "a name above its values": (
        [ITEMS, *([item * flag for item, flag in zip(ITEMS, row, strict=True)] for row in FLAGS)],
        "--layout baskets --skip 1",
        BASKETS,
    ),
    "pandas' header": ([[0, 1, 2], *PADDED], "--skip 1", BASKETS),
    "pandas' header, few rows": (
        [[0, 1], ITEMS[:2], ITEMS[:2]],
        "--layout baskets --skip 1",
        2 * [ITEMS[:2]],
    ),
    "pandas' index too": (
        [["", 0, 1, 2], *numbered(PADDED, 0)],
        "--layout baskets --ignore column_1 --skip 1",
        BASKETS,
    ),
    "R's row names": (
        [["", "V1", "V2", "V3"], *numbered(PADDED)],
        "--layout baskets --ignore column_1 --skip 1",
        BASKETS,
    ),
    "a count": (
        [["count", "a", "b", "c"], *([len(b), *b] for b in BASKETS)],
        "--ignore count",
        BASKETS,
    ),
    "a count, one row": (
        [["count", "i1", "i2"], [2, *ITEMS[:2]]],
        "--layout baskets --ignore count",
        [ITEMS[:2]],
    ),
    "flags": (TABLES["one-hot"][0], "--layout one-hot", BASKETS),
    "flags after two names": (
        [["id", "title", "tea", "jam"], ["a", "A", 1, 0], ["b", "B", 1, 1]],
        "--layout one-hot",
        [["tea"], ["tea", "jam"]],
    ),
    "ticks": (
        [ITEMS, *(["x" * flag for flag in row] for row in FLAGS)],
        "--layout one-hot",
        BASKETS,
    ),
    "categories": (
        [["cap", "stem"], "wn", "nw"],
        "--layout table",
        [["cap=w", "stem=n"], ["cap=n", "stem=w"]],
    ),
    "a column named after its value": (
        SURVIVAL,
        "--layout table",
        [[f"survived={fate}", f"age={age}"] for fate, age in SURVIVAL[1:]],
    ),
    "a few passengers": (
        [["sex", "class", "fate"], *(2 * [["f", 1, "lived"], ["m", 3, "died"]])],
        "--layout table",
        2 * [["sex=f", "class=1", "fate=lived"], ["sex=m", "class=3", "fate=died"]],
    ),
    "lists": (TABLES["lists"][0], "--item items --split ,", BASKETS),
    "lists alone": (
        [["items"], ["green tea,jam"], ["oat milk"]],
        "--item items --split ,",
        [["green tea", "jam"], ["oat milk"]],
    ),
    "lines quoted whole": (LISTS, "--split ,", BASKETS),
    "names with commas": (LISTS, "--separator ,", LISTS),
    "numbers before the items": (numbered(BASKETS), "--layout baskets --ignore column_1", BASKETS),
    "numbers among the items": (
        [[7, "tea"], [8, "tea"]],
        "--layout baskets",
        [["7", "tea"], ["8", "tea"]],
    ),
    "a rare first basket": ([["nut"], *BASKETS], "--layout baskets --skip 0", [["nut"], *BASKETS]),
}


@pytest.mark.parametrize("case", ADVICE)
def test_following_the_advice_gives_the_right_rules(rules, case):
    rows, advice, baskets = ADVICE[case]
    rules(as_text(rows)).assert_refused(advice)
    assert mined(rules(as_text(rows), f"{advice} --pairs")) == pairs(baskets)


@pytest.mark.parametrize(
    "text",
    ["a,c,NA\n" + 6 * "b,c,d\na,NA,NA\n", "0 1 2\n3 4\n"],
)
def test_baskets_that_only_resemble_a_header_are_read(rules, text):
    assert rules(text, "--pairs").rows == rules(text, "--pairs --skip 0").rows


@pytest.mark.parametrize(
    "text",
    ["nut,fig\n7,tea\n12,tea\n", "nut,fig,rye\n7\n8,9\n", "tea,jam\n" + 6 * "7,tea\n8,jam\n"],
)
def test_words_above_numbers_may_be_a_basket(rules, text):
    rules(text).assert_refused("may be column names", "--layout baskets --skip 0")
    run = rules(text, "--layout baskets --skip 0 --pairs")
    assert mined(run) == pairs([line.split(",") for line in text.split()])


def test_a_few_order_lines(rules):
    text = "order,product\nA,tea\nA,jam\nB,tea\nB,jam\nC,tea\n"
    rules(text).assert_refused("--basket and --item")
    run = rules(text, "--basket order --item product --pairs")
    assert mined(run) == pairs([["tea", "jam"], ["tea", "jam"], ["tea"]])


@pytest.mark.parametrize(
    ("text", "options", "advice"),
    [
        ("cap,stem\nw,n\nn,w\n", "--skip 1", "--layout table"),
        ("id,hair,eyes\nA,red,brown\nB,brown,blue\n", "--ignore id", "--layout table"),
        ("age,hair,eyes\nold,,brown\nyoung,brown,\n", "--skip 1", "--layout table"),
        ("tea,jam,rye\nx,x,\nx,,\nx,,\n", "--skip 1", "--layout one-hot"),
        ("p,w,w\ne,w,w\ne,k,w\n", "", "--layout table"),
    ],
)
def test_columns_are_not_merged_in_silence(rules, text, options, advice):
    rules(text, options).assert_refused(advice, "--layout baskets")
    assert rules(text, f"{options} --layout baskets").status == 0


def test_padded_baskets_are_no_table(rules):
    assert "--layout" not in rules(as_text([["a", "b", "c"], *PADDED]), "--skip 1").err


@pytest.mark.parametrize("form", ["csv", "xlsx"])
@pytest.mark.parametrize("total", [["Total", 32], ["Grand total:", "", 32], [136, "Total"]])
def test_totals_and_footnotes_beside_an_ignored_column(confest, form, total):
    notes = [["---"], ["Source: the till", "May", "by hand"], ["Made on Monday", "at noon"]]
    rows = [["n", "a", "b", "c"], *numbered(BASKETS), total]
    command = f"rules {save(form, 't', rows)} --ignore n --pairs"
    confest(command).assert_refused(f"row {18 + (form == 'xlsx')}", "--totals drop")
    assert mined(confest(f"{command} --totals drop")) == pairs(BASKETS)
    save(form, "t", rows + notes)
    confest(f"{command} --totals drop").assert_refused("is a line of dashes")


@pytest.mark.parametrize("layout", ["a basket in each row", "lists", "table"])
def test_totals_beside_named_columns(rules, layout):
    rows, options = TABLES[layout]
    total = ["Total", *[16] * (len(rows[0]) - 1)]
    run = rules(as_text([*rows[:9], total, *rows[9:], total]), f"{options} --totals drop --pairs")
    assert mined(run) == pairs(CATEGORIES if layout == "table" else BASKETS)
    assert "2 row(s), first in row 10" in run.err


def test_a_cereal_may_be_called_total(rules):
    text = "n,a,b\n2,Total,milk\n1,milk\n1,Total\n"
    rules(text, "--ignore n").assert_refused("row 4", "--totals keep")
    run = rules(text, "--ignore n --totals keep --pairs")
    assert mined(run) == pairs([["Total", "milk"], ["milk"], ["Total"]])


@pytest.mark.parametrize("layout", ["one-hot", "table"])
def test_an_empty_row_is_spacing_where_rows_have_names(rules, layout):
    text = "id,tea,jam\n,,\na,1,1\nb,,\nc,1,\n,,\n\n"
    for columns in ("--ignore id", "--item tea --item jam"):
        assert "read 3 basket(s)" in rules(text, f"--layout {layout} {columns}").err


def test_an_empty_row_is_a_basket_where_only_presence_is_marked(confest, rules):
    text = "Ticks,\n,\ntea,jam\n,\nx,x\n\nx,x\n,\n,\nx,x\n,\n\n"
    assert rules(text, "--layout one-hot --pairs").column("lift", float) == 2 * [7 / 3]
    book = save("xlsx", "t", [["tea", "jam"], ["x", "x"], [], [], ["x", "x"]])
    assert confest(f"rules {book} --layout one-hot --pairs").column("lift", float) == [2, 2]
    assert "read 2 basket(s)" in rules("tea,jam\n1,0\n,\n1,1\n", "--layout one-hot").err


@pytest.mark.parametrize("name", ["", "Unnamed: 0"])
def test_the_index_of_pandas_is_no_item(rules, name):
    text = as_text([[name, *ITEMS], *numbered(FLAGS, 0)])
    assert mined(rules(text, "--layout one-hot --pairs")) == pairs(BASKETS)
    assert mined(rules(text, "--layout table --pairs")) == pairs(CATEGORIES)


@pytest.mark.parametrize(("name", "count"), [("Freq", 3), ("people", 4)])
def test_frequencies_are_no_category(rules, name, count):
    rows = [["old", "f", 0], ["old", "m", 3], ["young", "f", 1], ["young", "m", 3]][:count]
    text = as_text([["age", "sex", name], *rows])
    rules(text, "--layout table").assert_refused(f"--ignore {name}", "--item")
    assert "sex=f" in rules(text, f"--layout table --item sex --item {name} --pairs").out
    repeated = [row for row in rows for _ in range(row[2])]
    run = rules(
        as_text([["age", "sex", name], *repeated]), f"--layout table --ignore {name} --pairs"
    )
    assert mined(run) == pairs([[f"age={age}", f"sex={sex}"] for age, sex, _ in repeated])


@pytest.mark.parametrize("options", ["--ignore id", "--item a --item b --item c"])
def test_a_stated_mark_is_no_item(rules, options):
    rows = [["id", *"abc"], *numbered([cell or "." for cell in row] for row in PADDED)]
    assert mined(rules(as_text(rows), f"{options} --missing . --pairs")) == pairs(BASKETS)


def test_skipping_the_header_does_not_mine_flags(rules):
    text = "id,title,tea,jam\na,A,1,0\nb,B,1,1\nc,C,0,0\n"
    rules(text, "--skip 1").assert_refused("--layout one-hot", "--layout baskets")
    assert "3 basket(s) of 8" in rules(text, "--skip 1 --layout baskets").err


@pytest.mark.parametrize("mark", ",;| ")
def test_split_alone(rules, mark):
    text = "".join(f'"{mark.join(basket)}"\n' for basket in BASKETS)
    assert mined(rules(text, f"--split '{mark}' --pairs")) == pairs(BASKETS)
    rules("items\n" + text, f"--split '{mark}'").assert_refused("--skip 1")
    assert mined(rules("items\n" + text, f"--split '{mark}' --skip 1 --pairs")) == pairs(BASKETS)


def test_whole_baskets_in_cells_point_to_split(rules):
    assert "--split ," in rules(as_text(TABLES["lists"][0]), "--basket id --item items").err
    rules('a,b\n"x,y","z,w"\n', "--split ,").assert_refused("--item")
    rules("id,a\n1,\"['x', 'y']\"\n2,\"['x', 'z']\"\n", "--item a --split ,").assert_refused(
        "brackets"
    )


def test_a_column_given_twice_counts_once(rules):
    table, options = TABLES["several keys"]
    assert mined(rules(as_text(table), f"{options} {options} --pairs")) == pairs(BASKETS)


def test_na_may_be_missing_or_a_name(rules):
    run = rules("o,i\nC1,a\nNA,a\nNA,b\n", "--basket o --item i --missing NA")
    assert "read 1 basket(s)" in run.err
    assert "2 row(s), first in row 3" in run.err
    text, options = "o,i\nEU,a\nNA,a\nNA,NA\n", "--basket o --item i"
    rules(text, options).assert_refused("row 3", "--missing NA", "--missing ''")
    assert "read 1 basket(s) of 1" in rules(text, f"{options} --missing NA").err
    assert "read 2 basket(s) of 2" in rules(text, f"{options} --missing ''").err


def test_lines_above_the_baskets(confest, rules):
    book = save("xlsx", "t", [["# made on Monday"], *BASKETS])
    assert mined(confest(f"rules {book} --pairs")) == pairs(BASKETS)
    text = as_text([["Values", ""], *TABLES["lists"][0]])
    rules(text, "--split ,").assert_refused("--item")
    assert mined(rules(text, "--split , --item items --pairs")) == pairs(BASKETS)


def test_padding_in_item_columns(rules):
    text = as_text([["a", "b", "c"], *([cell or "NA" for cell in row] for row in PADDED)])
    assert mined(rules(text, "--item a --item b --item c --pairs")) == pairs(BASKETS)


@pytest.mark.parametrize(
    "marks", [("FALSE", "TRUE"), ("no", "Yes"), ("?", "t"), ("", "x"), ("0.0", "1.0"), ("NA", 1)]
)
def test_spellings_of_flags(rules, marks):
    text = as_text([ITEMS, *([marks[flag] for flag in row] for row in FLAGS)])
    assert mined(rules(text, "--layout one-hot --pairs")) == pairs(BASKETS)


@pytest.mark.parametrize("first", [0, 1, 2020])
def test_one_hot_ids_are_not_an_item(rules, first):
    text = as_text([["id", *ITEMS], *numbered(FLAGS, first)])
    rules(text, "--layout one-hot").assert_refused("--ignore id", "--item")
    for advice in ("--ignore id", "--item tea --item jam --item rye"):
        assert mined(rules(text, f"--layout one-hot {advice} --pairs")) == pairs(BASKETS)


def test_one_hot_totals_faults_and_missing_names(rules):
    text = as_text(TABLES["one-hot"][0])
    assert mined(rules(text + "Total,12,8,12\n", "--layout one-hot --pairs")) == pairs(BASKETS)
    rules(text + "z,1,o,0\n", "--layout one-hot").assert_refused("row 18, column 'jam'")
    rules(as_text(FLAGS), "--layout one-hot").assert_refused("names each item")
    rules("a,b\nred,big\n", "--layout one-hot").assert_refused("--layout table")


def test_categories(rules):
    rows = numbered(12 * [["red", "NA"], ["None", "big"]])
    text = as_text([["id", "hue", "size"], *rows])
    rules(text, "--layout table").assert_refused("--ignore id")
    run = rules(text, "--layout table --ignore id --consequent size --top 1")
    assert mined(run)[0][:4] == (("hue=None",), "size=big", 12, 12)
    assert "3 different item" in rules(text, "--layout table --item hue --item size").err
    rules(3 * "p,x,s\ne,x,y\n", "--layout table").assert_refused("row of column names")


def test_a_total_or_a_second_header_is_no_category(rules):
    text = "sex,class,fate\nf,1,lived\nm,3,died\nm,1,lived\n"
    rules(text + "Total,5,\n", "--layout table").assert_refused("row 5", "--totals drop")
    assert (
        rules(text + "Total,5,\n", "--layout table --totals drop").out
        == rules(text, "--layout table").out
    )
    rules(",Values,\n" + text, "--layout table").assert_refused("--item")


def test_spmf_names(rules):
    text = "@CONVERTED_FROM_TEXT\n@ITEM=1=tea, iced\n@ITEM=2=jam=red\n% a remark\n1 2\n1 2\n1\n"
    assert mined(rules(text, "--pairs")) == pairs(2 * [["tea, iced", "jam=red"]] + [["tea, iced"]])
    assert mined(rules(text, "--pairs --skip 4")) == pairs([["1", "2"], ["1", "2"], ["1"]])
    run = rules("@ITEM=1=tea\n1 2 3\n@ITEM=2=tea\n", "--pairs")
    assert mined(run) == pairs([["tea (1)", "tea (2)", "3"]])
    rules("@ITEM=1=tea\n@ITEM=1=jam\n1\n").assert_refused("row 2", "second name")
    rules("@ITEM=1=tea\n1 2|7\n").assert_refused("row 2", "whole numbers")


@pytest.mark.parametrize("options", ["", "--separator space"])
@pytest.mark.parametrize("start", ["", "@ITEM=1=tea\n"])
def test_other_spmf_formats_are_refused_by_name(rules, start, options):
    rules(start + "3:5:5\n1 2:9:4 5\n", options).assert_refused("utility file")
    rules(start + "1 -1 2 3 -1 -2\n", options).assert_refused("sequence file")


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ("--layout table --basket id", "--basket"),
        ("--layout one-hot --split ,", "--split"),
        ("--layout table --skip 1", "--skip"),
        ("--layout one-hot --quantity a", "--quantity"),
        ("--layout order-lines --item a", "both"),
        ("--item a", "both"),
        ("--item a --item b --ignore id", "--ignore"),
        ("--basket a --item a", "twice"),
        ("--ignore id --skip 1", "--skip"),
        ("--ignore idd", "did you mean 'id'"),
        ("--layout table --ignore id --ignore a --ignore b", "no column"),
        ("--split ab", "one character"),
        ("--sheet one", "--sheet"),
        ("--seed 1", "--holdout"),
        ("--holdout 30%", "0.3"),
        ("--totals keep", "--totals"),
    ],
)
def test_no_option_is_ignored(rules, options, phrase):
    rules("id,a,b\n1,x,y\n", options).assert_refused(phrase)


@pytest.mark.parametrize(
    ("rows", "number"),
    [("units,,\na,1,0", 2), ("units,-,-\na,1,0", 2), ("a,1,0\nid,oil,rice", 3)],
)
def test_units_or_a_second_header_are_no_one_hot_basket(rules, rows, number):
    result = rules(f"id,oil,rice\n{rows}\nb,1,1\nc,0,1\n", "--layout one-hot")
    result.assert_refused(f"row {number}", "delete the row")


def test_empty_baskets_do_not_hide_one_of_two_items(rules):
    result = rules("oil,rice\n1,0\n1,1\n0,1\n0,0\n", "--layout one-hot")
    assert "--keep-redundant also lists" in result.err
