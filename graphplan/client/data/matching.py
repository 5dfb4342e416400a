"""Matching a file's rows to a geography's units."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphplan.dualgraph import values
from graphplan.formats.source import Source
from graphplan.formats.tables import without_header
from graphplan.model.arrays import Integers
from graphplan.model.errors import GraphplanError, count, some

_SAMPLE = 2_000


class Matched(NamedTuple):
    source: Source
    id_column: str | None
    units: Integers
    """Each row's unit, or -1 for a row from beyond the geography."""

    def rows(self, ids: Sequence[str], columns: Sequence[str]) -> Integers:
        """Each unit's row, or -1. Rows of one unit must agree in these columns."""
        known = np.flatnonzero(self.units >= 0)
        row = np.full(len(ids), -1)
        row[self.units[known]] = known
        again = known[row[self.units[known]] != known]
        for column in columns:
            cells = values.read_labels(self.source.cells(column)) if len(again) else []
            if clash := [at for at in again if cells[at] != cells[row[self.units[at]]]]:
                raise GraphplanError(
                    f"{self.source.name} lists {values.naming(ids, np.unique(self.units[clash]))} "
                    f"twice, with two values of {column!r}. Keep one row for each."
                )
        return row


def with_true_header(source: Source, ids: Sequence[str]) -> Source:
    """Put the first row back among the data if it names a unit or is all numbers."""
    if source.first_row is None:
        return source
    is_data = all(re.fullmatch(r"[\d.+E]*", cell) for cell in source.first_row)
    named = values.match(source.first_row, ids) >= 0
    # Units can be numbered as an election's year is, but only the id column would show it.
    for column in source.table.columns[named]:
        below = [values.text(cell) for cell in source.cells(column)[:_SAMPLE]]
        is_data |= not below or bool((values.match(below, ids) >= 0).any())
    return without_header(source) if is_data else source


def match_rows(
    source: Source,
    ids: Sequence[str],
    *,
    column: str | None,
    our_column: str | None,
    allow_extra: bool,
    our_columns: Sequence[str] = (),
) -> Matched:
    """Find the file's id column, unless it is given, and each row's unit."""
    if column not in source.table:
        source = with_true_header(source, ids)
    source.check_header()
    if column is None:
        column = source.about.get("id_column") or _id_column(source, ids, our_column)
    if column is not None:
        column = values.find_column(column, source.table.columns)
    keys = values.read_ids(source.cells(column) if column else source.keys or [], source.name)
    units = values.match(keys, ids)
    strangers = [keys[row] or "(blank)" for row in np.flatnonzero(units < 0)]
    if not keys or len(strangers) == len(keys) or (strangers and not allow_extra):
        cure = "Correct them or, if the file covers more than the geography, pass --allow-extra."
        if len(strangers) >= len(keys) / 2:
            cure += (
                f" The geography's ids look like {some(ids[:3])}. Name the file's id column with "
                "--id, and the geography's column that matches it with --on"
            )
            cure += f" (try --on {column})." if column in our_columns else "."
        raise GraphplanError(
            f"{source.name} has {count(len(strangers), 'unknown unit')} in "
            f"{column or 'its ids'}: {some(strangers)}. {cure}"
        )
    return Matched(source, column, units)


def _id_column(source: Source, ids: Sequence[str], our_column: str | None) -> str | None:
    """The column that names most units. None stands for the source's own keys."""
    forms = set(map(values.loose, ids))
    offered: dict[str | None, list[str]] = {}
    for column in [*source.table.columns, *([None] if source.keys else [])]:
        cells = source.keys or [] if column is None else source.cells(column)
        step = len(cells) // (25 * _SAMPLE) + 1
        offered[column] = [values.loose(values.text(cell)) for cell in cells[::step]]
    hits = {column: len(forms.intersection(keys)) for column, keys in offered.items()}
    names = {(our_column or "id").casefold()}
    for column in hits:
        if column and column.casefold() in names and (hits[column] or our_column):
            return column
    best = [column for column in hits if hits[column] == max(hits.values())]
    if best and hits[best[0]] and any(offered[each] != offered[best[0]] for each in best):
        raise GraphplanError(
            f"In {source.name}, any of {some(each or 'the node ids' for each in best)} could be "
            "the unit ids. Name the right column with --id."
        )
    return best[0] if best else None


def read_pairs(source: Source, ids: Sequence[str]) -> tuple[Source, Integers]:
    """A table whose first two columns are unit ids: the table, and the pairs of units."""
    source = with_true_header(source, ids)
    if len(source.table.columns) < 2:
        raise GraphplanError(f"{source.name} needs two unit ids a row.")
    ends = [source.cells(column) for column in source.table.columns[:2]]
    keys = values.read_ids(ends[0] + ends[1], source.name)
    units = values.match(keys, ids)
    if strangers := dict.fromkeys(keys[at] or "(blank)" for at in np.flatnonzero(units < 0)):
        raise GraphplanError(
            f"{source.name} names unknown units: {some(strangers)}. Its first two columns must "
            f"hold unit ids, such as {some(ids[:2])}."
        )
    return source, units.reshape(2, -1).T
