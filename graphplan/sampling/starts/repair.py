"""Repairing a plan, while moving as few people as can be found. It reads no votes."""

import math
from typing import NamedTuple

import numpy as np

from graphplan.compiled import inlined, kernel
from graphplan.model.arrays import Assignment, Flags, Floats, Integers, Whole
from graphplan.model.errors import GraphplanError, some
from graphplan.model.graph import DualGraph
from graphplan.sampling.kernels.chain import Chain, population_of
from graphplan.sampling.kernels.contiguity import Searches, stays_connected
from graphplan.sampling.kernels.flip import Border, FlipSampler, draw_flip, update_border
from graphplan.sampling.kernels.streams import chance
from graphplan.sampling.starts.search import shortfall_of
from graphplan.sampling.target import out_of_bounds
from graphplan.scores.ledger import POPULATION, follow, move_unit

REPAIR_VERSION = 2
"""Raise it with any change that moves other units for the same plan and seed."""

_MOST_PIECES_RECONNECTED = 100
_PATHS_TRIED = 8


def reconnect_pieces(graph: DualGraph, chain: Chain, assignment: Assignment) -> Assignment:
    """Join stray pieces to their own districts, where that moves fewer people than they hold."""
    pieces, is_stray = _stray_pieces(graph, chain, assignment)
    people = np.bincount(pieces, graph.population) * is_stray
    firsts = np.unique(pieces, return_index=True)[1]
    largest = np.argsort(-people, kind="stable")[:_MOST_PIECES_RECONNECTED]
    for unit in firsts[largest[people[largest] > 0]].tolist():
        assignment = _reconnected(graph, chain, assignment, unit)
    return assignment


def _stray_pieces(graph: DualGraph, chain: Chain, assignment: Assignment) -> tuple[Integers, Flags]:
    """Each unit's piece, and which pieces are not the most populous of a redrawn district."""
    pieces = graph.pieces(assignment)
    district_of_piece = assignment[np.unique(pieces, return_index=True)[1]]
    by_size = np.lexsort((-np.bincount(pieces), -np.bincount(pieces, graph.population)))
    is_stray = np.isin(district_of_piece, chain.redrawn)
    is_stray[by_size[np.unique(district_of_piece[by_size], return_index=True)[1]]] = False
    return pieces, is_stray


def _reconnected(graph: DualGraph, chain: Chain, assignment: Assignment, unit: int) -> Assignment:
    """The plan with the cheapest path from the unit's piece added to its district, if that pays."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    def people_to_move(plan: Assignment) -> float:
        pieces, is_stray = _stray_pieces(graph, chain, plan)
        return float(graph.population[is_stray[pieces] | (plan != assignment)].sum())

    pieces, is_stray = _stray_pieces(graph, chain, assignment)
    is_own = assignment == assignment[unit]
    home = int(np.flatnonzero(is_own & ~is_stray[pieces])[0])
    best, fewest = assignment, people_to_move(assignment)
    tolls = np.where(is_own, 0, graph.population) + 1e-6
    starts, neighbours = (each.astype(np.int32) for each in chain.adjacency[:2])
    for _ in range(_PATHS_TRIED):
        roads = csr_array((tolls[neighbours], neighbours, starts), (len(graph), len(graph)))
        costs, previous = dijkstra(roads, indices=unit, return_predecessors=True, limit=fewest)
        if np.isinf(costs[home]):
            break
        path = [home]
        while path[-1] != unit:
            path.append(previous[path[-1]])
        plan = assignment.copy()
        plan[path] = assignment[unit]
        is_emptied = len(np.unique(plan)) < len(np.unique(assignment))
        if not is_emptied and (people := people_to_move(plan)) < fewest:
            best, fewest = plan, people
        # The path may have cut another district in two, so look for one that goes elsewhere.
        tolls[plan != assignment] = np.inf
    return best


def give_away_pieces(
    graph: DualGraph, chain: Chain, assignment: Assignment, labels: list[str]
) -> Assignment:
    """Keep each district's most populous piece, and give the others to districts around them."""
    pieces, is_stray = _stray_pieces(graph, chain, assignment)
    district_of_piece, settled = assignment[np.unique(pieces, return_index=True)[1]], ~is_stray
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


class _Prices(NamedTuple):
    """What a plan costs. The unit of cost is moving one unit of typical population."""

    original: Assignment
    of_moving: Floats
    """For each unit, the cost of lying outside its original district."""
    of_person: float
    """One person, at the ledger's scale."""
    of_cut_edge: float
    free_cut_edges: int
    """The original's count. A repair should not be ragged, but is not there to tidy the plan."""
    free_splits: Integers
    """Likewise, for each layer of regions that the ledger keeps."""
    penalties: Floats
    """The weight on each district's distance from its bounds, and last on the other rules."""


_PRICE_OF_SPLIT = 3.0
_PRICE_OF_ANY_UNIT = 0.05
"""This sends empty units back too."""
_LAST_TEMPERATURE = 0.05
_SWEEPS_A_STAGE, _MOST_FLIPS_A_STAGE = 8, 20_000
_RISE, _FALL, _MOST_PENALTY = 1.03, 0.995, 1e3


class Effort(NamedTuple):
    first_temperatures: tuple[float, ...] = (0.25, 0.5, 1.0, 0.25, 0.5, 1.0)
    """Each begins a round of its own, and the best result of any round is kept."""
    stages: int = 1_000
    price_of_cut_edge: float = 0.1


_FULL_EFFORT = Effort()


def anneal(
    graph: DualGraph,
    chain: Chain,
    original: Assignment,
    start: Assignment,
    effort: Effort = _FULL_EFFORT,
) -> Assignment:
    """The valid plan nearest to the original that flips find, or else the last plan reached.

    Simulated annealing lowers the people moved plus a penalty on each fault. A penalty rises for
    as long as its fault lasts, so that the search works hardest where it is stuck.
    """
    typical = float(np.median(graph.population[graph.population > 0]))
    follow(chain.ledger, original)
    prices = _Prices(
        original,
        graph.population / typical + _PRICE_OF_ANY_UNIT,
        chain.ledger.scales[POPULATION] / typical,
        effort.price_of_cut_edge,
        int(graph.cut(original).sum()),
        chain.ledger.splits.copy(),
        np.ones(len(chain.lowest) + 1),
    )
    follow(chain.ledger, start)
    flip, best, least = FlipSampler(chain), start.copy(), np.array([np.inf])
    for first_temperature in effort.first_temperatures:
        flip.set_plan(start)
        if not flip.border.length[0]:
            break
        prices.penalties[:] = 1
        flips = min(_SWEEPS_A_STAGE * int(flip.border.length[0]), _MOST_FLIPS_A_STAGE)
        for temperature in np.linspace(
            first_temperature, _LAST_TEMPERATURE, effort.stages
        ).tolist():
            shortfall = _anneal_stage(
                chain, flip.border, flip.searches, prices, temperature, flips, best, least
            )
            prices.penalties[:] *= np.where([*out_of_bounds(chain), shortfall > 0], _RISE, _FALL)
            prices.penalties.clip(1, _MOST_PENALTY, out=prices.penalties)
    return best if np.isfinite(least[0]) else chain.ledger.assignment.copy()


@kernel
def _anneal_stage(
    chain: Chain,
    border: Border,
    searches: Searches,
    prices: _Prices,
    temperature: float,
    flips: int,
    best: Assignment,
    least: Floats,
) -> float:
    """Try flips at one temperature, and return the shortfall on the rules at the end.

    The cheapest valid plan so far is kept in `best`, and its cost in `least`.
    """
    ledger, moved, excess = chain.ledger, 0.0, 0
    for unit in range(len(best)):
        moved += prices.of_moving[unit] * (ledger.assignment[unit] != prices.original[unit])
    for district in chain.redrawn:
        excess += _excess(chain, district)
    shortfall = shortfall_of(chain.rules, ledger, chain.redrawn)
    for _ in range(flips):
        cost = moved + _raggedness(chain, prices)
        if excess == 0 and shortfall == 0 and cost < least[0] - 1e-9:
            least[0] = cost
            for unit in range(len(best)):
                best[unit] = ledger.assignment[unit]
        unit, source, target = draw_flip(chain, border)
        home = prices.original[unit]
        moving = prices.of_moving[unit] * (int(source == home) - int(target == home))
        other_excess = excess - _excess(chain, source) - _excess(chain, target)
        before = _raggedness(chain, prices) + _strain(chain, prices, source, target, shortfall)
        move_unit(ledger, unit, target)
        new_shortfall = shortfall_of(chain.rules, ledger, chain.redrawn)
        after = _raggedness(chain, prices) + _strain(chain, prices, source, target, new_shortfall)
        allowance = -temperature * math.log(1 - chance(chain.stream))
        if moving + after - before < allowance and stays_connected(
            searches, chain.adjacency, ledger.assignment, unit, source
        ):
            update_border(chain, border, unit, source, target)
            moved, shortfall = moved + moving, new_shortfall
            excess = other_excess + _excess(chain, source) + _excess(chain, target)
        else:
            move_unit(ledger, unit, source)
    return shortfall


@inlined
def _raggedness(chain: Chain, prices: _Prices) -> float:
    cost = prices.of_cut_edge * max(chain.ledger.cut_edges[0] - prices.free_cut_edges, 0)
    for layer in range(len(prices.free_splits)):
        cost += _PRICE_OF_SPLIT * max(chain.ledger.splits[layer] - prices.free_splits[layer], 0)
    return float(cost)


@inlined
def _excess(chain: Chain, district: Whole) -> int:
    return excess_of(chain, district, population_of(chain, district))


@inlined
def excess_of(chain: Chain, district: Whole, people: Whole) -> int:
    """How far outside a district's bounds a population lies."""
    return int(max(chain.lowest[district] - people, people - chain.highest[district], 0))


@inlined
def _strain(chain: Chain, prices: _Prices, one: Whole, other: Whole, shortfall: float) -> float:
    """The penalties that a flip between two districts can change."""
    strain = prices.penalties[-1] * shortfall
    for district in (one, other):
        excess = _excess(chain, district) * prices.of_person
        # The square spreads a surplus out, so that it passes through districts that are in bounds.
        strain += prices.penalties[district] * (excess + excess * excess / 2)
    return float(strain)
