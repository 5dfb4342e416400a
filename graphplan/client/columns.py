"""Settling what a source's columns hold, and what is declared of them."""

import json
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas

from graphplan.dualgraph import values
from graphplan.formats.source import Source
from graphplan.model.arrays import Floats
from graphplan.model.declarations import Declarations, Election, Group
from graphplan.model.errors import GraphplanError
from graphplan.model.geography import Finding
from graphplan.model.loading import CountOptions
from graphplan.store.geography_writing import whole_if_all_are

_CODE = re.compile(r"0\d+|\d{16,}")


def resolve(given: Declarations, columns: Iterable[str]) -> Declarations:
    """The declarations, with each column spelt as the table spells it."""
    known = list(columns)

    def found(names: Iterable[str]) -> list[str]:
        return [values.find_column(name, known) for name in names]

    elections = {name: Election(*found(each)) for name, each in given.elections.items()}
    for name, election in elections.items():
        if election.first == election.second:
            raise GraphplanError(f"Election {name!r} names one column twice. Give one a party.")
    return Declarations(
        elections=elections,
        regions=list(dict.fromkeys(found(given.regions))),
        groups={name: Group(*map(found, each)) for name, each in given.groups.items()},
    )


def read_counts(
    source: Source, column: str, ids: list[str], options: CountOptions, findings: list[Finding]
) -> Floats:
    """A column that will be added up: a number, not below 0, for every unit."""
    numbers = read_numbers(source, column, ids, options)
    gaps = np.flatnonzero(np.isnan(numbers)).tolist()
    if gaps and options.blanks_as_zero:
        numbers[gaps] = 0
        message = f"Read blanks in {column!r} as 0: {values.naming(ids, gaps)}."
        findings.append(Finding("repair", "blanks-as-zero", message, gaps))
    cure = "Fill the gaps or, if they do mean none, pass --blanks-as-zero."
    values.refuse_gaps(numbers, column, ids, cure)
    values.refuse_negatives(numbers, column, ids)
    return numbers


def read_numbers(source: Source, column: str, ids: list[str], options: CountOptions) -> Floats:
    return values.read_numbers(
        source.cells(column), column, ids, decimal=options.decimal, semicolons=source.semicolons
    )


def storable(source: Source, column: str, ids: list[str], options: CountOptions) -> Any:
    """A column in types that Neo4j holds. In a text file, what reads as numbers is numbers."""
    series = source.table[column]
    if series.dtype.kind in "bif" or isinstance(series.dtype, pandas.StringDtype):
        return series
    cells = source.cells(column)
    if source.first_row is not None:
        if not any(isinstance(cell, str) and _CODE.fullmatch(cell) for cell in cells):
            try:
                return whole_if_all_are(read_numbers(source, column, ids, options))
            except values.UnitsError:
                pass
        return as_text(cells)
    return pandas.Series([_plain(cell) for cell in cells], dtype=object)


def as_text(cells: list[Any]) -> Any:
    return pandas.Series([values.text(cell) or None for cell in cells], dtype=object)


def _plain(cell: Any) -> Any:
    if isinstance(cell, np.generic | np.ndarray):
        cell = cell.tolist()
    if isinstance(cell, dict | list | tuple):
        return json.dumps(cell, default=str)
    fits = isinstance(cell, str | float | None) or (isinstance(cell, int) and abs(cell) < 2**63)
    return cell if fits else str(cell)
