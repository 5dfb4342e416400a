"""The peers, set up on exactly the graph and the start that graphplan has stored."""

from collections.abc import Callable, Iterator
from typing import Any

import gerrychain
import networkx as nx
import numpy as np
import ot
from gerrychain import constraints, proposals, updaters
from gerrychain.optimization import SingleMetricOptimizer
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import shortest_path

from graphplan.client.geography import Geography


def network_of(geography: Geography) -> nx.Graph:
    network = nx.empty_graph(len(geography.graph))
    network.add_edges_from(geography.graph.edges.tolist())
    return network


class GerryChain:
    """Its chains keep only populations and cut edges up to date, and store nothing."""

    def __init__(self, geography: Geography, tolerance: float) -> None:
        network, plan = network_of(geography), geography.reference("start")
        columns = {region: geography.cells(region) for region in geography.declarations.regions}
        for name, values in {"people": geography.graph.population.tolist(), **columns}.items():
            nx.set_node_attributes(network, dict(enumerate(values)), name)
        self.start = gerrychain.Partition(
            gerrychain.Graph.from_networkx(network),
            dict(enumerate(plan.assignment.tolist())),
            {"population": updaters.Tally("people", alias="population")},
        )
        self._balance = "people", geography.graph.population.sum() / plan.districts, tolerance

    def recom(self, variant: str = "district_pairs_mst", **options: Any) -> Any:
        return getattr(proposals.ReCom, variant)(
            *self._balance, allow_pair_reselection=True, **options
        )

    def reversible(self, most: int) -> Any:
        return proposals.ReCom.reversible(*self._balance, most)

    def steps(self, proposal: Any, steps: int, seed: int, **options: Any) -> Iterator[Any]:
        return iter(
            gerrychain.MarkovChain(
                proposal, initial_partition=self.start, total_steps=steps + 1, rng=seed, **options
            )
        )

    def flips(self, steps: int, seed: int, **options: Any) -> Iterator[Any]:
        most = 2 * len(self.start["cut_edges"])
        rules = [
            constraints.within_percent_of_ideal_population(self.start, self._balance[2]),
            constraints.single_flip_contiguous,
            lambda plan: len(plan["cut_edges"]) <= most,
        ]
        return self.steps(proposals.propose_random_flip, steps, seed, constraints=rules, **options)

    def bursts(self, steps: int, seed: int) -> Iterator[Any]:
        search = SingleMetricOptimizer(
            self.recom(), [], self.start, lambda plan: len(plan["cut_edges"]), False, rng=seed
        )
        return iter(search.short_bursts(10, steps // 10))


def exhaust(chain: Iterator[Any]) -> None:
    for _ in chain:
        pass


def pot_loop(geography: Geography) -> Callable[[Any, Any], float]:
    """The plan distance by k² calls of POT on a table of hops, which is made beforehand."""
    hops = shortest_path(nx.to_scipy_sparse_array(network_of(geography)), unweighted=True)

    def distance(one: Any, other: Any) -> float:
        givers, takers = ([np.flatnonzero(p == d) for d in np.unique(p)] for p in (one, other))
        costs = np.array(
            [
                [ot.emd2([], [], hops[np.ix_(a, b)], numItermax=10**8) for b in takers]
                for a in givers
            ]
        )
        return float(costs[linear_sum_assignment(costs)].sum())

    return distance
