"""--output FILE.xlsx, read back by another library."""

import os
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from python_calamine import CalamineWorkbook

from confest.cli._writing.output import emit

pytestmark = pytest.mark.usefixtures("confest")  # for its empty folder


def cells():
    with open("r.xlsx", "rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    return book.get_sheet_by_index(0, load_merged_cells=False).to_python()


def written(column):
    emit([pa.table({"=a": column, "b": [1] * len(column)})], Path("r.xlsx"), None)
    header, *rows = cells()
    assert header == ["=a", "b"]
    return [row[0] for row in rows]


def test_text_stays_text():
    texts = ["=1+1", "{=A1}", "https://example.com", "007", "1e5", " Zoë ", "<r>a&b</r>", "<r>"]
    assert written(texts) == texts
    with zipfile.ZipFile("r.xlsx") as book:
        sheet = book.read("xl/worksheets/sheet1.xml")
    assert b"</f>" not in sheet
    assert b"hyperlink" not in sheet


def test_numbers_are_numbers_unless_they_would_lose_digits():
    assert written([10**15 - 1, -(2**53) - 1, None]) == [10**15 - 1, "-9007199254740993", ""]
    assert written([0.25, np.nan, np.inf]) == [0.25, "", "inf"]
    assert written([Decimal("1.5"), Decimal("1234567890123456.5")]) == [1.5, "1234567890123456.5"]
    assert written([True, False]) == [True, False]


def test_a_ranking_holds_what_its_csv_does(rank):
    table = "id,n,x\n007,10,3\n=a,7,7\n"
    assert rank(table, "-o r.xlsx").status == 0
    scores = map(pytest.approx, rank(table).column("score", float))
    assert cells()[1:] == [["=a", 7, 7, next(scores)], ["007", 10, 3, next(scores)]]
    assert rank("n,x\n", "-o r.xlsx").status == 0
    assert cells() == [["n", "x", "score"]]


@pytest.mark.parametrize(
    ("columns", "limit"),
    [
        (lambda: {"a": np.arange(1 << 20)}, "1,048,575 rows"),
        (lambda: {str(i): [1] for i in range(16_385)}, "16,384 columns"),
        (lambda: {"a": ["b", "b" * 32_768]}, "32,767 characters in a cell, and column 'a'"),
        (lambda: {"a": ["😀" * 16_384]}, "32,767 characters"),
        (lambda: {"a" * 32_768: [1]}, "32,767 characters"),
    ],
)
def test_past_a_limit_the_old_file_stays(columns, limit):
    assert written(["b" * 32_767]) == ["b" * 32_767]
    with pytest.raises(ValueError, match=limit):
        emit([pa.table(columns())], Path("r.xlsx"), None)
    assert os.listdir() == ["r.xlsx"]
    assert len(cells()) == 2


def test_an_endless_table_is_refused(confest):
    confest("table --max-n 1000000 --alpha 1 -o r.xlsx").assert_refused("1,048,575 rows")


def test_a_workbook_of_another_program_is_kept(confest):
    import xlsxwriter

    with xlsxwriter.Workbook("r.xlsx", {"constant_memory": True}) as book:
        book.add_worksheet().write_row(0, 0, ["n", "x", "lower", "upper"])
    confest("bound 10 3 -o r.xlsx").assert_refused("--force")
