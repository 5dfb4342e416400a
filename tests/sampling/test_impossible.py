"""A proof that no plan exists must never be given where trying every district finds one."""

import itertools

import networkx
import numpy as np
import pytest
from hypothesis import given, settings, strategies

from graphplan import GraphplanError
from graphplan.model.graph import DualGraph
from graphplan.sampling.starts.impossible import refuse_impossible
from graphplan.sampling.target import Bounds


def complaint(network, people, least, most):
    edges = np.array(sorted(map(sorted, network.edges)), np.uint32)
    ids = [f"u{unit}" for unit in range(len(people))]
    graph = DualGraph(ids, np.array(people, float), edges, np.zeros(len(edges), bool))
    try:
        refuse_impossible(graph, Bounds(None, 2, 0, least, most), np.arange(len(people)), "5%")
    except GraphplanError as error:
        return str(error)
    return None


def can_be_divided(network, people, least, most):
    if not len(network):
        return True
    first, *others = network
    districts = (
        {first, *more}
        for size in range(len(network))
        for more in itertools.combinations(others, size)
    )
    return any(
        least <= sum(people[unit] for unit in district) <= most
        and networkx.is_connected(network.subgraph(district))
        and can_be_divided(network.subgraph(set(network) - district), people, least, most)
        for district in districts
    )


@settings(max_examples=60)
@given(
    strategies.lists(strategies.integers(0, 6), min_size=7, max_size=7), strategies.integers(0, 99)
)
def test_a_proof_is_never_wrong_and_settles_two_districts(people, seed):
    network = networkx.random_labeled_tree(7, seed=seed)
    network.add_edge(seed % 3, 3 + seed % 4)
    people[0] += 2
    for districts in (2, 3):
        least = max(sum(people) // districts, max(people), 1)
        is_possible = can_be_divided(network, people, least, least + 1)
        is_refused = complaint(network, people, least, least + 1) is not None
        assert not (is_possible and is_refused)
        if 2 * least <= sum(people) < 3 * least:
            assert is_refused != is_possible


def test_it_names_the_units_behind_a_bottleneck():
    network = networkx.Graph([(0, 1), (0, 2), (1, 2), (0, 3), (1, 3), (2, 3), (3, 4), (4, 5)])
    assert "u0 (4 people), u1 (4 people), u2 (4 people)" in complaint(
        network, [4, 4, 4, 1, 7, 7], 9, 10
    ).replace("u4 (7 people), u5 (7 people), ", "")


@pytest.mark.parametrize(
    ("state", "outcome"),
    [("RI", 75), ("CT", 151), ("HI", 51), ("WY", "No valid plan.*56041000101")],
)
def test_houses_that_are_hard_to_start(db, shared_data, state, outcome):
    geography = db.load(
        shared_data / "states" / "packages" / f"Geojson_{state}.v06.zip", name=state
    )
    if isinstance(outcome, str):
        with pytest.raises(GraphplanError, match=outcome):
            geography.sample("run", chamber="house", steps=0, seed=1)
    else:
        plan = geography.sample("run", chamber="house", steps=0, seed=1).plan(0)
        people = np.bincount(plan.assignment, geography.graph.population)
        assert len(people) == outcome
        assert abs(people / people.mean() - 1).max() <= 0.05
        assert not geography.graph.districts_in_pieces(plan.assignment)
