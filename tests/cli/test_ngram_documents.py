"""`ngram score --field`: each document gains its score, and loses nothing."""

import csv
import datetime
import gzip
import json
import random
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from confest.cli._reading import blocks, streams
from confest.cli._reading.decoding import LONGEST_ROW
from confest.cli._reading.json_text import parse_records

LOG10 = {"</s>": -0.5, "<unk>": -2, "often": -1, "café": -1.25}
MEASURES = ["log10_prob", "tokens", "unknown", "perplexity"]
TEXTS = [
    "often café\r\n\n owl often",
    "Total",
    "often\u00a0often cafe\u0301 ",
    " ",
    "=often",
    'often, "often"\n---\n\n# often',
]


@pytest.fixture(autouse=True)
def _model(confest):
    entries = "".join(f"{log} {word}\n" for word, log in LOG10.items())
    arpa = f"\\data\\\nngram 1=5\n\n\\1-grams:\n-99 <s>\n{entries}\n\\end\\\n"
    Path("m").write_bytes(arpa.encode())


@pytest.fixture(params=[7, 1 << 18], ids=["small blocks", "one block"])
def _any_blocks(request, monkeypatch):
    monkeypatch.setattr(streams, "_BLOCK_BYTES", request.param)


def by_hand(text):
    lines = (line.split() for line in (text or "").encode().split(b"\n"))
    tokens = [word.decode() for words in lines if words for word in [*words, b"</s>"]]
    log = sum(LOG10.get(token, -2) for token in tokens) if tokens else None
    unknown = sum(token not in LOG10 for token in tokens)
    return pytest.approx([log, len(tokens), unknown, log and 10 ** (-log / len(tokens))])


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def scored(run):
    assert run.status == 0, run.err
    return [json.loads(line) for line in run.out.split("\n")[:-1]]


def write_table(name, texts):
    rows = [["id", "text"], *([f"00{at}", text] for at, text in enumerate(texts))]
    records = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    if name == "d.csv":
        with open(name, "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    elif name == "d.xlsx":
        with xlsxwriter.Workbook(name, {"strings_to_formulas": False}) as book:
            sheet = book.add_worksheet()
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    elif name == "d.parquet":
        pq.write_table(pa.Table.from_pylist(records), name)
    elif name == "d.json":
        Path(name).write_text(json.dumps(records, indent=2))
    else:
        Path(name).write_bytes(gzip.compress(json_lines(records).encode()))
    return records


@pytest.mark.parametrize("name", ["d.jsonl.gz", "d.json", "d.parquet", "d.csv", "d.xlsx"])
@pytest.mark.parametrize("output", ["", "-o out.parquet"])
@pytest.mark.parametrize("piped", [False, True])
def test_every_form_keeps_every_document(confest, name, output, piped):
    is_text = name in ("d.csv", "d.xlsx")
    records = write_table(name, [text.replace("\r", "") if is_text else text for text in TEXTS])
    source, content = ("-", Path(name).read_bytes()) if piped else (name, None)
    run = confest(f"ngram score m {source} --field Text {output}", content)
    rows = scored(run) or pq.read_table("out.parquet").to_pylist()
    for row, record in zip(rows, records, strict=True):
        assert [row.pop(measure) for measure in MEASURES] == by_hand(record["text"])
        assert row == record
    assert "1 document(s) are missing or blank" in run.err
    confest(f"ngram score m {name}").assert_refused(name, "looks like", "--field")


@pytest.mark.usefixtures("_any_blocks")
@pytest.mark.parametrize("form", ["lines", "array"])
def test_json_is_passed_on_as_it_was_written(confest, form):
    records = [
        '{"text":"often","id":123456789012345678901234567890,"x":1.10,"y":1e400}',
        '{"id":"007","meta":{"a":[1,2.5,null,{"b":{}}],"a":0},"x":1,"text":"caf\\u00e9 \\ud83d"}',
        '{"text":null,"when":"2024-01-01","tag":"}\u2028é%s"}',
        '{"id":null}',
    ]
    text = "\n\n".join(records) if form == "lines" else "[\n " + " ,\n".join(records) + "]\n"
    run = confest("ngram score m --field text", text)
    lines = run.out.split("\n")[:-1]
    assert [line.partition(', "log10_prob"')[0] + "}" for line in lines] == records
    assert [row["tokens"] for row in scored(run)] == [2, 3, 0, 0]
    as_array = confest("ngram score m --field text --format json", text)
    assert json.loads(as_array.out) == scored(run)


def test_parquet_keeps_its_types(confest):
    period = {"ARROW:extension:name": "pandas.period", "ARROW:extension:metadata": '{"freq":"M"}'}
    table = pa.table(
        {
            "id": pa.array([2**64 - 1, None, 3], pa.uint64()),
            "text": pa.array(["often", "often often", "owl"]).dictionary_encode(),
            "meta": [{"a": [1, None]}, None, {"a": []}],
            "price": [Decimal("1.10"), None, Decimal("2.00")],
            "when": pa.array([datetime.datetime(2024, 1, 1)] * 3, pa.timestamp("ns", "UTC")),
            "bytes": [b"\xff", None, b""],
        },
        metadata={"source": "crawl"},
    ).append_column(pa.field("month", pa.int64(), metadata=period), [[649, 650, 651]])
    pq.write_table(table, "d")
    assert confest("ngram score m d --field text --max-perplexity 10 -o out.parquet").status == 0
    written, stored = pq.read_table("out.parquet").drop_columns(MEASURES), pq.read_table("d")
    assert written.equals(stored.slice(0, 2))
    assert written.schema.metadata[b"source"] == b"crawl"
    first = scored(confest("ngram score m d --field text"))[0]
    assert (first["id"], first["meta"], first["month"]) == (2**64 - 1, {"a": [1, None]}, "2024-02")


def test_ids_that_pandas_stored_as_a_range_are_kept(confest, monkeypatch):
    pd = pytest.importorskip("pandas")
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 16)
    frame = pd.DataFrame({"text": ["owl", "often"] * 2}, pd.RangeIndex(10, 30, 5, name="id"))
    frame.to_parquet("d", row_group_size=1)
    command = "ngram score m d --field text --max-perplexity 10"
    assert [row["id"] for row in scored(confest(command))] == [15, 25]
    assert confest(f"{command} -o out.parquet").status == 0
    assert pd.read_parquet("out.parquet").index.tolist() == [15, 25]


@pytest.mark.usefixtures("_any_blocks")
def test_filtering_twice(confest):
    text = '{"text": "often"}\n{}\n{"text": "owl"}\n{"text": "café"}'
    run = confest("ngram score m --field text --max-perplexity 10", text)
    assert [row["text"] for row in scored(run)] == ["often", "café"]
    assert "kept 2 of 4 document(s)" in run.err
    confest("ngram score m --field text", run.out).assert_refused("'log10_prob'", "--prefix")
    for _ in range(2):
        command = "ngram score m --field text --prefix b%_ --min-perplexity 6 -o out.jsonl"
        assert confest(command, run.out).status == 0
    row = json.loads(Path("out.jsonl").read_text("utf-8"))
    assert (row["text"], row["perplexity"]) == ("café", row["b%_perplexity"])
    for nothing in "", "[]\n":
        assert scored(confest("ngram score m --field text", nothing)) == []


def test_an_empty_record_gains_only_the_scores(confest):
    rows = scored(confest("ngram score m --field text", '{"text": "a"}\n{ }\n'))
    assert rows[1] == dict(zip(MEASURES, [None, 0, 0, None], strict=True))


def test_a_probability_of_zero_is_valid_json(confest):
    Path("m").write_bytes(Path("m").read_bytes().replace(b"-1 often", b"-inf often"))
    (row,) = scored(confest("ngram score m --field text", '{"text": "often"}'))
    assert [row[measure] for measure in MEASURES] == [None, 2, 0, None]


def test_a_marker_in_the_middle_costs_only_its_line(confest):
    texts = ["often", "often\nold <s> price </s> here\nowl", "a <s> b"]
    run = confest("ngram score m --field text", json_lines({"text": text} for text in texts))
    for row, text in zip(scored(run), ["often", "often\nowl", ""], strict=True):
        assert [row[measure] for measure in MEASURES] == by_hand(text)
    assert "2 line(s) have <s>" in run.err
    assert "the first is in standard input, row 2" in run.err


def test_files_of_other_forms_and_fields_give_one_summary(confest):
    write_table("d.parquet", TEXTS[:3])
    Path("e").write_text(json_lines({"text": text, "other": 1} for text in TEXTS[3:]))
    assert len(scored(confest("ngram score m d.parquet e --field text"))) == len(TEXTS)
    (row,) = confest("ngram score m d.parquet e --field text --summary").rows
    assert [float(row[measure]) for measure in MEASURES] == by_hand("\n".join(TEXTS))


def test_an_empty_field_takes_each_line_for_a_sentence(confest):
    assert confest("ngram score m --field ''", '{"a": often }').column("tokens") == ["4"]


@pytest.mark.parametrize("form", ["jsonl", "csv"])
@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ('{"texts": "a"}\n', ["the field 'text'", "'texts'"]),
        ('{"text": "a"}\n{"text": ["b"]}\n', ["row 2", "not text"]),
        ('{"text": "a"}\n{"text": "b\n', ["line 2, character 10 is not valid JSON"]),
        ('{"text": "a", "n": ' + "1" * 5000 + "}", ["line 1", "too many digits"]),
        ("id,kind,body\n1,html,a\n2,text,b\n3,html,c\n", ["row 3 names the field"]),
        ("some words\ntext\nmore words\n", ["row 2 names the field"]),
    ],
    ids=range(6),
)
def test_bad_documents(confest, text, phrases, form):
    confest(f"ngram score m --field text --format {form}", text).assert_refused(*phrases)


def test_a_column_of_numbers_is_refused(confest):
    pq.write_table(pa.table({"text": [1, 2]}), "d")
    confest("ngram score m d --field text").assert_refused("'text' holds int64")


@pytest.mark.parametrize(
    ("start", "field"),
    [("a\n", ""), ('{"text": "a"}\n{"text": "', "text"), ('[{"text": "a"}, {"text": "', "text")],
)
@pytest.mark.parametrize("command", ["fit --order 2 -o new", "score m --summary"])
def test_a_line_of_two_gigabytes_is_refused(confest, command, start, field):
    packed = gzip.compress(start.encode()) + gzip.compress(b"a " * 2**19) * 2048
    run = confest(f"ngram {command} --field '{field}'", packed)
    run.assert_refused(" 2 is past the limit of 16 MB")


def test_a_long_document_in_parquet_is_refused(confest):
    pq.write_table(pa.table({"text": ["a", "a" * (LONGEST_ROW + 1)]}), "d")
    confest("ngram score m d --field text --summary").assert_refused("row 2 is past the limit")


def test_documents_leave_before_their_pipe_ends():
    command = [sys.executable, "-m", "confest", "ngram", "score", "m", "--field", "text"]
    line = json_lines([{"text": "often " * 1000}]).encode()
    with open("out", "wb") as out, subprocess.Popen(command, stdin=-1, stdout=out) as process:
        process.stdin.write(line * 1000)
        assert Path("out").stat().st_size > len(line) * 500
    assert process.returncode == 0


def test_an_array_in_any_blocks_is_read_or_refused_as_by_json():
    rng = random.Random(0)
    records = [{"a": [1, {"b": "],\n"}], "c": -1.5e3}, {}, {"d": None}]
    for _ in range(1000):
        text = json.dumps(records, indent=rng.choice([None, 1]))
        at, size = rng.randrange(1, len(text) + 1), rng.randrange(1, 30)
        text = text[:at] + rng.choice(["", ",", "]", "\n", "x"]) + text[at + rng.randrange(2) :]
        blocks = (text[at : at + size].encode() for at in range(0, len(text), size))
        try:
            expected = json.loads(text)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, character {error.colno} |not a record"
            with pytest.raises(ValueError, match=place):
                list(parse_records(blocks))
        else:
            assert [r for parsed in parse_records(blocks) for r in parsed.records] == expected


@pytest.mark.parametrize("comment", ["# crawl 7", "// crawl 7\r\n\r\n// by hand"])
def test_json_lines_that_begin_with_a_comment(confest, comment):
    text = comment + '\n{"text": "often", "k": 1, "n": 2}\n'
    for command in "score m --field text", "score m --field text -o out.csv":
        confest(f"ngram {command}", text).assert_refused("line 1, character 1 begins a comment")
    confest("ngram score m", text).assert_refused("looks like JSON")
    assert confest("ngram score m", comment + "\noften").column("tokens", int)[-1] == 2
