"""The plan distance the slow and obvious way."""

import numpy as np
import ot
from scipy.optimize import linear_sum_assignment, linprog
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path


def all_pairs(graph, lengths):
    links = coo_array((lengths, graph.edges.T), shape=(len(graph), len(graph)))
    return shortest_path(links.tocsr(), directed=False)


def best_matching(cost, one, other):
    districts = range(max(one.max(), other.max()) + 1)
    costs = np.array([[cost(one == a, other == b) for b in districts] for a in districts])
    return costs[linear_sum_assignment(costs)].sum()


def by_pot(paths, masses, one, other):
    def cost(a, b):
        between = np.ascontiguousarray(paths[np.ix_(a, b)])
        return ot.emd2(
            masses[a] / masses[a].sum(), masses[b] / masses[b].sum(), between, numItermax=10**8
        )

    return best_matching(cost, one, other)


def by_linear_program(graph, lengths, masses, penalty, one, other):
    """The unbalanced form: flows both ways on each edge, and mass made or lost at each unit."""
    incidence = np.zeros((len(graph), len(graph.edges)))
    incidence[graph.edges.T, np.arange(len(graph.edges))] = [[1], [-1]]
    balance = np.hstack([incidence, -incidence, np.eye(len(graph)), -np.eye(len(graph))])
    prices = np.concatenate([lengths, lengths, np.full(2 * len(graph), penalty)])

    def cost(a, b):
        return linprog(prices, A_eq=balance, b_eq=masses * a - masses * b).fun

    return best_matching(cost, one, other)
