"""The first stages of a repair, which move as few units as they can."""

import numpy as np

from graphplan.compiled import kernel
from graphplan.model.arrays import Assignment, Floats
from graphplan.model.errors import GraphplanError, some
from graphplan.model.graph import Adjacency, DualGraph
from graphplan.sampling.chain import Chain
from graphplan.sampling.contiguity import Searches, new_searches, stays_connected
from graphplan.scores.ledger import POPULATION


def rejoin_pieces(graph: DualGraph, chain: Chain, labels: list[str]) -> Assignment:
    """Keep each district's most populous piece, and give the others to districts around them."""
    assignment = chain.ledger.assignment.copy()
    pieces = graph.pieces(assignment)
    district_of_piece = assignment[np.unique(pieces, return_index=True)[1]]
    by_size = np.lexsort((-np.bincount(pieces), -np.bincount(pieces, graph.population)))
    settled = ~np.isin(district_of_piece, chain.redrawn)
    settled[by_size[np.unique(district_of_piece[by_size], return_index=True)[1]]] = True

    links = pieces[np.concatenate([chain.edges, chain.edges[:, ::-1]])]
    while not settled.all():
        strays, hosts = links[~settled[links[:, 0]] & settled[links[:, 1]]].T
        if not len(strays):
            districts = some(
                labels[district] for district in np.unique(district_of_piece[~settled])
            )
            raise GraphplanError(
                f"District {districts} has a piece that touches no district being redrawn. "
                "Redraw its neighbours too."
            )
        offers, borders = np.unique([strays, district_of_piece[hosts]], axis=1, return_counts=True)
        for stray, district in offers.T[np.argsort(borders, kind="stable")]:
            district_of_piece[stray], settled[stray] = district, True  # The longest comes last.
    return np.asarray(district_of_piece[pieces], dtype=np.int16)


def flip_towards_balance(chain: Chain, assignment: Assignment) -> Assignment:
    """Move single units over borders until the populations are within bounds, or no move helps."""
    assignment = assignment.copy()
    ideals = (chain.lowest + chain.highest) / 2
    people = chain.ledger.values[:, POPULATION]
    totals = np.zeros(len(ideals), np.int64)
    np.add.at(totals, assignment, people)
    ends = np.concatenate([chain.edges, chain.edges[:, ::-1]]).T.copy()
    searches = new_searches(chain.adjacency)

    for _ in range(len(assignment)):
        if np.all(((chain.lowest <= totals) & (totals <= chain.highest))[chain.redrawn]):
            break
        units, across = ends[:, assignment[ends[0]] != assignment[ends[1]]]
        sources, targets = assignment[units], assignment[across]
        off, shift = totals / ideals - 1, people[units] / ideals[sources]
        before = _strain(off[sources]) + _strain(off[targets])
        gains = before - _strain(off[sources] - shift) - _strain(off[targets] + shift)
        helpful = np.flatnonzero(gains > 1e-9 * before)
        for move in helpful[np.argsort(-gains[helpful], kind="stable")]:
            unit, source, target = int(units[move]), int(sources[move]), int(targets[move])
            assignment[unit] = target
            if _stays_connected(searches, chain.adjacency, assignment, unit, source):
                totals[source] -= people[unit]
                totals[target] += people[unit]
                break
            assignment[unit] = source
        else:
            break
    return assignment


def _strain(deviations: Floats) -> Floats:
    """Fourth powers favour the worst districts, yet let people pass through the good ones."""
    return np.square(np.square(deviations))  # Unlike a power, this rounds alike on every machine.


@kernel
def _stays_connected(
    searches: Searches, adjacency: Adjacency, assignment: Assignment, unit: int, district: int
) -> bool:
    return stays_connected(searches, adjacency, assignment, unit, district)
