"""Tables as people save them: delimited text and Excel workbooks."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pandas

from graphplan.dualgraph.values import free_name, text
from graphplan.formats.output import TABLE_FILES, check_ending, new_file
from graphplan.formats.source import Source, choose_layer, refuse_many
from graphplan.model.errors import GraphplanError
from graphplan.model.loading import MOST_UNITS

_FORMULA = re.compile(r"'*(?![+-]?[\d.]+([eE][+-]?\d+)?$)[=+\-@\t\r]")


def as_data(cell: str) -> str:
    """Mark text that a spreadsheet would run as a formula."""
    return "'" + cell if _FORMULA.match(cell) else cell


def unmarked(cell: str) -> str:
    """The text that `as_data` was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_csv(path: Path, rows: Iterable[Sequence[Any]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [as_data(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )


def write_frame(frame: pandas.DataFrame, path: str | os.PathLike[str], *, overwrite: bool) -> None:
    """Write CSV or Parquet, as the ending says."""
    ending = check_ending(path, TABLE_FILES)
    with new_file(path, overwrite=overwrite) as draft:
        if ending == ".parquet":
            frame.to_parquet(draft, index=False)
            return
        texts = {
            column: cells.map({text: as_data(text) for text in cells.dropna().unique()})
            for column, cells in frame.select_dtypes(exclude="number").items()
        }
        frame.assign(**texts).rename(columns=as_data).to_csv(draft, index=False)


def delimiter_of(file: IO[str]) -> str:
    """The comma, semicolon, tab or pipe that cuts most of the first lines into as many cells."""
    sample = "".join(islice(filter(str.strip, file), 20))
    file.seek(0)
    lines = re.sub('"[^"]*"', "", sample).splitlines()

    def regularity(mark: str) -> int:
        widths = Counter(line.count(mark) for line in lines if mark in line)
        return max(widths.values(), default=0)

    # Decimal commas can be as regular as the real delimiter, so the comma loses a tie.
    return max("\t|;,", key=regularity)


def read_text(name: str, file: IO[bytes]) -> Source:
    with io.TextIOWrapper(file, encoding="utf-8-sig", newline="") as lines:
        delimiter = delimiter_of(lines)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        source = _tabulate(name, ([unmarked(cell.strip()) for cell in row] for row in reader))
    source.semicolons = delimiter == ";"
    return source


def read_workbook(name: str, file: IO[bytes], sheet: str | None) -> Source:
    import openpyxl

    book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    for each in book:
        each.reset_dimensions()  # Some writers understate them, which would cut rows off.
    filled = [each.title for each in book if any(any(row) for row in each.values)]
    rows = book[choose_layer(name, filled, sheet)].values
    return _tabulate(name, ([_spreadsheet_cell(cell) for cell in row] for row in rows))


def _spreadsheet_cell(cell: Any) -> Any:
    return cell if type(cell) in (int, float) else text(cell).strip()


def _tabulate(name: str, lines: Iterable[list[Any]]) -> Source:
    """Drop empty rows, empty columns and any title, and take the next row for the header."""
    filled = ((number, row) for number, row in enumerate(lines, 1) if row.count("") < len(row))
    rows = list(islice(filled, MOST_UNITS + 100))
    refuse_many(name, len(rows) - 99)
    if not rows:
        raise GraphplanError(f"{name} is empty.")
    counts = [len(row) - row.count("") for _, row in rows[:50]]
    usual = sorted(counts)[len(counts) // 2] if len(counts) > 4 else max(counts)
    start = next(at for at, each in enumerate(counts) if each >= max(min(2, usual), usual / 2))
    header = rows[start][1]
    while header[-1] == "":
        header.pop()
    for number, row in rows[start + 1 :]:
        if any(cell != "" for cell in row[len(header) :]):
            raise GraphplanError(
                f"Row {number} of {name} has more cells than row {rows[start][0]}, the first. "
                "Put quotes around any cell with a delimiter in it, or name every column."
            )
    padding = [""] * len(header)
    body = [(row + padding)[: len(header)] for _, row in rows[start + 1 :]]
    table = pandas.DataFrame(body, columns=range(len(header)), dtype=object)
    kept = [at for at, cell in enumerate(header) if cell != "" or (table[at] != "").any()]
    first_row = [text(header[at]) for at in kept]
    names: list[str] = []
    for at, cell in enumerate(first_row, 1):
        names.append(free_name(cell or f"column_{at}", names))
    table = table[kept].set_axis(names, axis=1)
    return Source(name, table.where(table != "", None), first_row=first_row)


def without_header(source: Source) -> Source:
    """The same table, if its first row is data. Its columns are column_1, column_2 and so on."""
    assert source.first_row is not None
    names = [f"column_{at + 1}" for at in range(len(source.first_row))]
    first = pandas.DataFrame([[cell or None for cell in source.first_row]], columns=names)
    table = pandas.concat([first.astype(object), source.table.set_axis(names, axis=1)])
    return Source(source.name, table, first_row=names, semicolons=source.semicolons)
