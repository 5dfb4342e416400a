"""Running the samplers with no database, and checking plans the slow and obvious way."""

from fractions import Fraction

import networkx as nx
import numpy as np

from graphplan.model.sampling import SampleOptions
from graphplan.sampling.problem import Problem
from graphplan.sampling.starts import find_starts
from graphplan.sampling.walker import Walker
from tests.grids import plan_of


def prepare(source, start=None, **options):
    """The problem, and a start for each chain."""
    origin = {} if start is None else {"start": "given"}
    problem = Problem(source, SampleOptions.parse({"seed": 1, "steps": 0} | origin | options))
    return problem, find_starts(problem, [] if start is None else [("given", plan_of(start))])


def finish(walker, most_plans=50_000, seconds=60):
    parts = []
    while not walker.is_finished:
        stretch = walker.advance(most_plans=most_plans, seconds=seconds)
        if stretch.failure:
            raise stretch.failure
        parts.append(stretch.plans)
    return np.concatenate(parts)


def walk(source, start=None, **options):
    problem, starts = prepare(source, start, **options)
    return finish(Walker(problem, 0, starts[0].plan))


def cut_edges(graph, plans):
    return (plans[..., graph.edges[:, 0]] != plans[..., graph.edges[:, 1]]).sum(axis=-1)


def network_of(graph):
    network = nx.empty_graph(len(graph))
    network.add_edges_from(graph.edges.tolist())
    return network


def assert_valid(graph, plans, districts, percent):
    network = network_of(graph)
    ideal = sum(map(Fraction, graph.population)) / districts
    for plan in np.unique(np.atleast_2d(plans), axis=0):
        assert set(plan) == set(range(districts))
        for district in range(districts):
            units = np.flatnonzero(plan == district).tolist()
            assert nx.is_connected(network.subgraph(units))
            people = sum(map(Fraction, graph.population[units]))
            assert abs(people / ideal - 1) <= Fraction(str(percent)) / 100
