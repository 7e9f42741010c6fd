"""A workbook gives what the same cells give as CSV."""

import datetime
import io
import re
import zipfile

import openpyxl
import pytest

TABLE = [["k", "n", "x"], ["a", 10, 3], ["b", 20, 4]]
CLEAN = "k,n,x\na,10,3\nb,20,4\n"


def xlsx(hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def test_cells_of_every_type(rank):
    day, moment = datetime.date(2024, 3, 1), datetime.datetime(2024, 3, 1, 9, 30)
    rows = [
        ["id", "day", "at", "time", "on", "price", 2024, "n", "x"],
        [123456789012345, day, moment, moment.time(), True, 0.1 + 0.2, "007", 1200.0, 3],
        [7, None, datetime.datetime(2024, 3, 2), None, False, 1.234, 'a,"b"\nc', "15", 4],
    ]
    text = (
        "id,day,at,time,on,price,2024,n,x\n"
        "123456789012345,2024-03-01,2024-03-01 09:30:00,09:30:00,TRUE,0.3,007,1200,3\n"
        '7,,2024-03-02,,FALSE,1.234,"a,""b""\nc",15,4\n'
    )
    assert rank(xlsx(data=rows)).rows == rank(text).rows


def test_a_percent_cell_is_its_fraction(confest):
    book = openpyxl.load_workbook(io.BytesIO(xlsx(data=[["n", "r"], [3, 1 / 3], [1000, 0.005]])))
    for cell in book.active["B"]:
        cell.number_format = "0.0%"
    book.save("rates.xlsx")
    assert confest("rank rates.xlsx --trials n --rate r").column("successes") == ["1", "5"]


def test_only_a_number_typed_as_text_can_be_ambiguous(rank):
    assert rank(xlsx(data=[["n", "x"], [1.234, 1]])).column("n") == ["1.234"]
    rank(xlsx(data=[["n", "x"], ["1.234", 1]])).assert_refused("thousands or a fraction")


def test_margins_titles_totals_and_footnotes(rank):
    rows = [[], ["Sales"], [], *TABLE, ["Total", 30, 7], ["---"], ["From the till"]]
    assert rank(xlsx(data=[[None, *row] for row in rows])).rows == rank(CLEAN).rows
    rank(xlsx(data=[[], [], *TABLE, ["c", 1, 2]])).assert_refused("row 6, column 'x'")


def test_the_sheet_is_the_one_with_the_columns(rank):
    book = xlsx(notes=[["About"]], blank=[], old=TABLE[:2], data=TABLE, hidden=["old"])
    assert rank(book).rows == rank(CLEAN).rows
    assert rank(book, "--sheet old").column("k") == ["a"]


def test_several_sheets_need_the_option(rank):
    book = xlsx(May=TABLE[:2], June=TABLE)
    rank(book).assert_refused("'May', 'June'", "--sheet")
    assert rank(book, "--sheet june").rows == rank(CLEAN).rows
    rank(book, "--sheet Jun").assert_refused("did you mean 'June'")
    rank(book, "--by j").assert_refused("none of the sheets", "--sheet")
    rank(book, "--by j --sheet May").assert_refused("the columns are 'k', 'n', 'x'")
    rank(CLEAN, "--sheet May").assert_refused("is not one")


def test_options_for_text_change_nothing(rank):
    run = rank(xlsx(data=TABLE), "--separator ';' --encoding cp1252")
    assert run.rows == rank(CLEAN).rows
    assert not run.err


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        (xlsx(data=TABLE)[:900], "cannot be read as a workbook"),
        (zipped(table=CLEAN), "unpack it"),
        (xlsx(data=[]), "empty"),
    ],
    ids=["cut short", "archive", "empty"],
)
def test_refusals(rank, content, phrase):
    rank(content).assert_refused(phrase)


def edited(rows, merges=(), **cells):
    book = openpyxl.load_workbook(io.BytesIO(xlsx(data=rows, other=[["About"]])))
    for merge in merges:
        book["data"].merge_cells(merge)
    for place, value in cells.items():
        book["other"][place] = value
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def test_a_merged_label_fills_its_rows(rank):
    rows = [["Title"], TABLE[0], [], ["a", 4, 1], [None, 6, 2], TABLE[2]]
    book = edited(rows, ["A1:C1", "A2:A3", "B2:B3", "C2:C3", "A4:A5"])
    assert rank(book, "--by k").rows == rank(CLEAN, "--by k").rows
    rank(edited(TABLE, ["B2:B3"])).assert_refused("row 3, column 'n'", "unmerge")


@pytest.mark.parametrize("place", ["XFD1048576", "XFD5000"])
def test_a_stray_cell_is_past_the_limit(rank, place):
    book = edited(TABLE, **{place: "z"})
    rank(book).assert_refused("'other'", "column 16,384", "10,000,000 cells", "--sheet")
    assert rank(book, "--sheet data").rows == rank(CLEAN).rows


@pytest.mark.parametrize(("result", "saved"), [("", False), ("0", False), ("4", True)])
def test_a_formula_needs_its_result(rank, result, saved):
    with zipfile.ZipFile(io.BytesIO(xlsx(data=[*TABLE[:2], ["b", 20, "=2+2"]]))) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = re.sub("</f>.*?</c>", f"</f><v>{result}</v></c>", parts[sheet])
    run = rank(zipped(**parts))
    if saved:
        assert run.rows == rank(CLEAN).rows
    else:
        run.assert_refused("cell C3 has no saved result")


def test_long_ids(rank):
    book = openpyxl.load_workbook(io.BytesIO(xlsx(data=[TABLE[0], [12345678901234567890, 2, 1]])))
    book.save(plain := io.BytesIO())
    assert rank(plain.getvalue()).column("k") == ["12345678901234600000"]
    book.active["A2"], book.active["A2"].number_format = 4006381333931, "[h]:mm:ss"
    book.save(duration := io.BytesIO())
    rank(duration.getvalue()).assert_refused("formatted as a duration", "format it as a number")


def test_a_short_first_basket_is_not_taken_for_a_title(confest, tmp_path):
    baskets = [["tea", "jam"], *[["tea", "jam", "egg", "ham", "oil"], ["egg"], ["jam", "tea"]] * 5]
    (tmp_path / "a").write_bytes(xlsx(data=baskets))
    (tmp_path / "b").write_text("\n".join(map(",".join, baskets)))
    assert confest("rules a").rows == confest("rules b").rows != []
