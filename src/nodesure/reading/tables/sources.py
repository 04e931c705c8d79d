"""Any tabular file as a Table."""

import csv
import datetime
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from nodesure.errors import InputError
from nodesure.reading.files import File, open_file, parsing
from nodesure.reading.options import Log
from nodesure.reading.tables.arrow_files import read_feather, read_parquet
from nodesure.reading.tables.delimited import split_text
from nodesure.reading.tables.table import Table, plain_column, row_number
from nodesure.wording import listed, quoted

EDGE_SHEETS = ("edge", "link", "connection", "relation")
NODE_SHEETS = ("node", "vert", "element", "attribute", "feature")
LABEL_SHEETS = ("label", "class", "cluster", *NODE_SHEETS)


def file_table(file: File, log: Log, sheets: Sequence[str]) -> Table:
    """In a workbook, the first sheet whose name holds one of `sheets`, else the largest."""
    if file.kind == "text":
        return split_text(file.name, file.utf8(), log)
    if file.kind == "xlsx":
        with parsing(file.name, "an Excel workbook"):
            text = _sheet_as_text(file, log, sheets)
        return split_text(file.name, text, log, separator=",")
    if file.kind not in ("parquet", "feather"):
        raise InputError(
            f"{file.name} is not a table. Give CSV, Excel or Parquet with an id column."
        )
    with parsing(file.name, file.kind.title()):
        table = read_parquet(file) if file.kind == "parquet" else read_feather(file)
        return _plain_table(file.name, table)


def parts_table(name: str, paths: Sequence[Path]) -> Table:
    """Parquet files with the same columns, one below another."""
    parts = []
    for file in map(open_file, paths):
        with parsing(file.name, "Parquet"):
            parts.append(read_parquet(file))
    with parsing(name, "the parts of one table", "Give every part the same columns."):
        return _plain_table(name, pa.concat_tables(parts))


def _plain_table(name: str, table: pa.Table) -> Table:
    header = ["" if n.startswith("__index_level_") else n.strip() for n in table.column_names]
    return Table(name, [plain_column(column) for column in table.columns], row_number, header)


def _sheet_as_text(file: File, log: Log, wanted: Sequence[str]) -> bytes:
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(file.data), read_only=True, data_only=True)
    fitting = [each for word in wanted for each in book.worksheets if word in each.title.lower()]
    visible = [each for each in book.worksheets if each.sheet_state == "visible"]
    texts = {sheet.title: _as_csv(sheet) for sheet in fitting[:1] or visible}
    title = max(texts, key=lambda title: len(texts[title]))
    if others := [each for each in book.sheetnames if each != title]:
        log.note(f"Read sheet {quoted(title)} of {file.name}, not {listed(others)}.")
    return texts[title].encode()


def _as_csv(sheet: Any) -> str:
    sheet.reset_dimensions()  # writers other than Excel often declare them wrongly
    text = io.StringIO()
    rows = ([_spelled(cell) for cell in row] for row in sheet.iter_rows(values_only=True))
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue()


def _spelled(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date()
    return cell
