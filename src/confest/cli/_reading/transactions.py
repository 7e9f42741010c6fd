"""Reading the baskets that `confest rules` mines, from either kind of file."""

import pyarrow.compute as pc

from confest.cli._reading.baskets import read_baskets
from confest.cli._reading.labels import note_lookalikes
from confest.cli._reading.numbers import numbers
from confest.cli._reading.reader import read_table
from confest.cli._reading.source import FileOptions, Source
from confest.rules import Transactions


def read_basket_file(
    file: str, encoding: str, separator: str | None, skip: int | None
) -> Transactions:
    """Read a text file with a basket on each line."""
    source = Source(file, FileOptions(encoding))
    if source.kind != "text":
        raise ValueError("a Parquet file is read as order lines; give --basket and --item")
    return Transactions.from_baskets(read_baskets(source.text(), separator, skip))


def read_order_lines(
    file: str,
    basket: str,
    item: str,
    quantity: str | None,
    encoding: str,
    separator: str | None,
    decimal: str | None,
) -> Transactions:
    """Read a table with one item of one basket in each row, and say which rows are left out."""
    wanted = [basket, item] if quantity is None else [basket, item, quantity]
    sheet = read_table([file], wanted, FileOptions(encoding, separator), keep_others=False)
    basket, item = sheet.names[:2]
    for name, option in ((basket, "--basket"), (item, "--item")):
        sheet.require_plain(name, option)
        note_lookalikes(sheet.table[name])

    lines = sheet.table.select([basket, item])
    unusable = pc.or_(*(column.is_null(nan_is_null=True) for column in lines.columns))
    sheet.note_rows(unusable, "left out for want of a basket or an item")
    if quantity is not None:
        bought = pc.greater(numbers(sheet, sheet.names[2], decimal), 0).fill_null(False)
        sheet.note_rows(
            pc.invert(pc.or_(bought, unusable)), "left out for want of a quantity above zero"
        )
        lines = lines.filter(bought)
    return Transactions.from_order_lines(lines, basket, item)
