"""Finding a valid plan to start from: a random one, or the repair of a given one."""

from typing import NamedTuple

import numpy as np

from graphplan.model.arrays import Flags, Integers
from graphplan.model.errors import GraphplanError
from graphplan.model.plans import LabelledPlan, numbered_labels
from graphplan.sampling.kernels.chain import Chain
from graphplan.sampling.kernels.streams import Purpose, new_stream
from graphplan.sampling.options import SampleOptions
from graphplan.sampling.starts.balancing import nearest_valid
from graphplan.sampling.starts.hierarchical import hierarchical_start
from graphplan.sampling.starts.impossible import refuse_impossible
from graphplan.sampling.starts.jostling import jostle
from graphplan.sampling.starts.repair import anneal
from graphplan.sampling.starts.search import Search
from graphplan.sampling.target import Target, out_of_bounds
from graphplan.scores.ledger import follow

_DIVISIONS_TRIED = 100
_COARSE_UNITS_A_DISTRICT = 50
_MOST_FRESH_DIVISIONS = 9


class Start(NamedTuple):
    plan: LabelledPlan
    origin: str | None
    """The address of the plan that it is, or was repaired from; None if it has none."""
    moved: Integers
    """The units that a repair moved."""


def find_starts(
    target: Target, options: SampleOptions, given: list[tuple[str | None, LabelledPlan]]
) -> tuple[Target, list[Start]]:
    """A valid start for each chain, and the target with any cap that follows them worked out."""
    chains = range(options.chain_count)
    given = given or [(None, _random_plan(target, options, chain)) for chain in chains]
    _refuse_unlike(target, [plan for _, plan in given])
    if options.cut_edge_multiple:
        most_cut = max(int(target.graph.cut(plan.assignment).sum()) for _, plan in given)
        cap = {"max_cut_edges": int(options.cut_edge_multiple * most_cut)}
        target = Target(target.source, options.model_copy(update=cap))
    starts = [_made_valid(target, options, *each, number) for number, each in enumerate(given)]
    return target, [starts[chain % len(starts)] for chain in chains]


def _refuse_unlike(target: Target, plans: list[LabelledPlan]) -> None:
    seats = {tuple(np.bincount(target.zones_of(plan)).tolist()) for plan in plans}
    if len(seats) > 1:
        raise GraphplanError(
            "The starts differ in their numbers of districts: "
            f"{' and '.join('+'.join(map(str, each)) for each in sorted(seats))}. "
            "Sample them as separate ensembles."
        )


def _start_chain(
    target: Target, options: SampleOptions, plan: LabelledPlan, zones: Integers, number: int
) -> Chain:
    stream = new_stream(options.seed or 0, Purpose.START, number)
    chain = target.new_chain(plan, stream, zones)
    target.refuse_hopeless(chain, zones)
    return chain


def _search(target: Target, options: SampleOptions, chain: Chain) -> Search:
    surcharges = target.surcharges(chain, options.method.preferences(), capped_too=True)
    return Search(chain, surcharges, target.uncompiled(chain))


def _random_plan(target: Target, options: SampleOptions, number: int) -> LabelledPlan:
    districts = options.districts or 1
    seats = target.seats_for(districts)
    firsts = np.cumsum(seats) - seats
    undivided = LabelledPlan(firsts[target.zones].astype(np.int16), numbered_labels(districts))
    chain = _start_chain(
        target, options, undivided, np.repeat(np.arange(len(seats)), seats), number
    )
    if options.hierarchical:
        hierarchical_start(chain, target.law)
        return _checked(target, chain, undivided.labels, "No hierarchical start was found")
    search = _search(target, options, chain)
    _divide(search, undivided, seats)
    if not search.balance() and len(target.graph) <= _COARSE_UNITS_A_DISTRICT * districts:
        _balance_coarse_units(target, search, undivided, seats)
    if not out_of_bounds(chain).any():
        search.meet_rules()
    return _checked(target, chain, undivided.labels, "No random start was found")


def _divide(search: Search, undivided: LabelledPlan, seats: Integers) -> None:
    """Put the search at a new random plan whose districts are roughly equal."""
    firsts = np.cumsum(seats) - seats
    for _ in range(_DIVISIONS_TRIED):
        search.set_plan(undivided.assignment)
        if all(map(search.divide, firsts.tolist(), seats.tolist(), strict=True)):
            return
    raise GraphplanError(
        f"No way was found to divide {len(undivided.assignment):,} units into {seats.sum()} "
        "districts of about equal population. Use finer units or fewer districts."
    )


def _balance_coarse_units(
    target: Target, search: Search, undivided: LabelledPlan, seats: Integers
) -> None:
    """Where recutting pairs has stalled, jostle them, and then try other divisions."""
    chain = search.chain
    for attempt in range(min(1 + int(seats.sum()) // 6, _MOST_FRESH_DIVISIONS)):
        if attempt:
            _divide(search, undivided, seats)
        is_balanced = jostle(chain)
        search.set_plan(reached := chain.ledger.assignment.copy())
        if is_balanced:
            return
        if target.is_whole and not target.options.members:
            _refuse_impossible_zones(target, seats, out_of_bounds(chain)[reached])


def _refuse_impossible_zones(target: Target, seats: Integers, is_suspect: Flags) -> None:
    options, all_bounds = target.options, target.bounds(np.repeat(np.arange(len(seats)), seats))
    for zone in np.unique(target.zones[is_suspect]):
        inside, bounds = target.zones == zone, all_bounds[zone]
        where = f"in region {bounds.region} of {options.within}" if options.within else ""
        if options.nest_in:
            where = f"inside district {bounds.region} of {options.nest_in}"
        suspects = np.flatnonzero(is_suspect[inside])
        refuse_impossible(target.graph.part(inside), bounds, suspects, options.tolerance, where)


def _made_valid(
    target: Target, options: SampleOptions, origin: str | None, plan: LabelledPlan, number: int
) -> Start:
    chain = _start_chain(target, options, plan, target.zones_of(plan), number)
    name = f"The start {origin}" if origin else "The start"
    valid = plan
    if complaints := target.complaints(chain, plan.labels):
        if not (options.repair or options.districts):
            raise GraphplanError(
                f"{name} is not valid: {'; '.join(complaints)}. Loosen the rule, add --repair to "
                "move units until it is met, or start from random plans with --districts."
            )
        repaired = nearest_valid(target.graph, chain, plan) if options.repair else plan.assignment
        search = _search(target, options, chain)
        search.set_plan(repaired)
        valid = _polished(target, search, plan.labels, f"{name} could not be made valid")
        if options.repair and not np.array_equal(valid.assignment, repaired):
            # Redrawing whole districts has moved many people, most of whom can go back.
            nearer = anneal(target.graph, chain, plan.assignment, valid.assignment)
            follow(chain.ledger, nearer)
            if not target.complaints(chain, plan.labels):  # Annealing sees compiled rules only.
                valid = LabelledPlan(nearer, plan.labels)
    if not np.any(valid.assignment[chain.edges[:, 0]] != valid.assignment[chain.edges[:, 1]]):
        raise GraphplanError(
            "There is nothing to sample: no two of the districts to redraw are adjacent."
        )
    moved = np.flatnonzero(valid.assignment != plan.assignment)
    return Start(valid, origin, moved if options.repair else moved[:0])


def _polished(target: Target, search: Search, labels: list[str], failure: str) -> LabelledPlan:
    if search.balance():
        search.meet_rules()
    return _checked(target, search.chain, labels, failure)


def _checked(target: Target, chain: Chain, labels: list[str], failure: str) -> LabelledPlan:
    if complaints := target.complaints(chain, labels):
        raise GraphplanError(
            f"{failure}. In the best plan reached, {'; '.join(complaints)}. Loosen that rule, try "
            "another seed, or give a start that meets it."
        )
    return LabelledPlan(chain.ledger.assignment.copy(), labels)
