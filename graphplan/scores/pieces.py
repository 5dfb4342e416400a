"""The connected pieces into which districts cut regions."""

from typing import Any, NamedTuple

import numpy as np

from graphplan.compiled import inlined, kernel
from graphplan.model.arrays import Assignment, Flags, Indices, Integers
from graphplan.model.graph import Adjacency
from graphplan.scores.kinds import Measure
from graphplan.scores.source import Source
from graphplan.scores.tally import Wanted, region_codes


class _Regions(NamedTuple):
    starts: Indices
    neighbours: Indices
    """Only those in the unit's own region."""
    region_of_unit: Integers
    member_starts: Integers
    members: Integers

    assignment: Assignment
    pieces: Integers
    changed: Flags
    seen: Flags
    stack: Integers


@inlined
def _flood(regions: _Regions, start: int) -> None:
    regions.seen[start] = True
    regions.stack[0] = start
    height = 1
    while height:
        height -= 1
        unit = regions.stack[height]
        for slot in range(regions.starts[unit], regions.starts[unit + 1]):
            other = regions.neighbours[slot]
            if not regions.seen[other] and regions.assignment[other] == regions.assignment[start]:
                regions.seen[other] = True
                regions.stack[height] = other
                height += 1


@inlined
def _pieces_of(regions: _Regions, region: int) -> int:
    members = regions.members[regions.member_starts[region] : regions.member_starts[region + 1]]
    for unit in members:
        regions.seen[unit] = False
    pieces = 0
    for unit in members:
        if not regions.seen[unit]:
            _flood(regions, unit)
            pieces += 1
    return pieces


@kernel
def _count(regions: _Regions, plans: Assignment, counts: Integers) -> None:
    for plan in range(len(plans)):
        for unit in range(plans.shape[1]):
            if plans[plan, unit] != regions.assignment[unit]:
                regions.assignment[unit] = plans[plan, unit]
                regions.changed[regions.region_of_unit[unit]] = True
        for region in range(len(regions.pieces)):
            if regions.changed[region]:
                regions.changed[region] = False
                regions.pieces[region] = _pieces_of(regions, region)
            counts[plan] += regions.pieces[region]


class Pieces:
    """Counts the pieces of one layer, searching again only the regions in which a unit moved."""

    def __init__(self, source: Source, layer: str) -> None:
        graph, codes = source.graph, region_codes(source, layer)
        inside = Adjacency.of(len(graph), graph.edges[~graph.cut(codes)])
        sizes = np.bincount(codes)
        self._layer = layer
        self._regions = _Regions(
            inside.starts,
            inside.neighbours,
            codes,
            member_starts=np.concatenate([[0], sizes.cumsum()]),
            members=np.argsort(codes, kind="stable"),
            assignment=np.full(len(graph), -1, np.int16),
            pieces=np.zeros(len(sizes), np.int64),
            changed=np.zeros(len(sizes), bool),
            seen=np.zeros(len(graph), bool),
            stack=np.zeros(len(graph), np.int64),
        )

    def measure(self, plans: Assignment) -> dict[Wanted, Any]:
        counts = np.zeros(len(plans), np.int64)
        _count(self._regions, plans, counts)
        return {(Measure.PIECES, self._layer): counts}
