import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import Delaunay

from graphplan.model.errors import GraphplanError
from graphplan.transport.solver import Transport
from tests.grids import dual_graph, grid
from tests.transport import oracle

seeds = st.integers(0, 2**32)


def distance(transport, one, other):
    return transport.distances(np.array([one]), np.array([other]), [(0, 0)])[0]


def by_hops(graph, **options):
    return Transport(graph, masses=graph.population, lengths=np.ones(len(graph.edges)), **options)


def generated(seed, units, *, whole):
    """A triangulation with a few far bridges and empty units, and its edges' lengths."""
    random = np.random.default_rng(seed)
    points = random.random((units, 2))
    triangles = Delaunay(points).simplices
    edges = [*triangles[:, :2], *triangles[:, 1:], *triangles[:, ::2]]
    edges += [random.choice(units, 2, replace=False) for _ in range(random.integers(3))]
    masses = random.integers(1, 50, units) if whole else 50 * random.random(units)
    graph = dual_graph(units, edges, masses * (random.random(units) > 0.2))
    spans = np.linalg.norm(np.subtract(*points[graph.edges.T]), axis=1)
    return random, points, graph, np.ones(len(spans)) if whole else 10 * spans


def random_plan(random, points, graph, districts):
    """Blobs round random centres, with stray units, and some mass in every district."""
    centres = random.choice(np.flatnonzero(graph.population), districts, replace=False)
    plan = np.linalg.norm(points[:, None] - points[centres], axis=2).argmin(axis=1)
    strays = random.random(len(plan)) < random.choice([0, 0.05, 0.5])
    plan[strays] = random.integers(districts, size=strays.sum())
    plan[centres] = range(districts)
    return plan.astype(np.int16)


def test_the_grid_values():
    rows, columns = np.divmod(np.arange(16), 4)
    transport = by_hops(grid(4, 4))
    assert distance(transport, rows, columns) == 10
    assert distance(transport, rows, rows // 2 * 2 + columns // 2) == 6
    assert distance(transport, rows, 3 - rows) == 0


@settings(max_examples=150)
@given(seeds, st.integers(20, 400), st.integers(1, 7), st.booleans())
def test_it_matches_pot_and_its_bound_lies_below(seed, units, districts, whole):
    random, points, graph, lengths = generated(seed, units, whole=whole)
    one, other = (random_plan(random, points, graph, districts) for _ in range(2))
    transport = Transport(graph, masses=graph.population, lengths=lengths)
    expected = oracle.by_pot(oracle.all_pairs(graph, lengths), graph.population, one, other)
    assert distance(transport, one, other) == pytest.approx(expected, abs=1e-8)
    assert transport.lower_bounds(one[None], other[None], [(0, 0)])[0] <= expected + 1e-8
    assert transport.match(one, other)[1].sum() == pytest.approx(expected, abs=1e-8)


@settings(max_examples=40)
@given(seeds, st.integers(1, 4), st.integers(1, 4), st.floats(0.05, 8), st.booleans())
def test_the_unbalanced_form_matches_a_linear_program(seed, first, second, penalty, whole):
    random, points, graph, lengths = generated(seed, 40, whole=whole)
    one, other = (random_plan(random, points, graph, k) for k in (first, second))
    transport = Transport(graph, masses=graph.population, lengths=lengths, penalty=penalty)
    expected = oracle.by_linear_program(graph, lengths, graph.population, penalty, one, other)
    assert distance(transport, one, other) == pytest.approx(expected, rel=1e-8, abs=1e-8)
    assert transport.lower_bounds(one[None], other[None], [(0, 0)])[0] <= expected + 1e-6


def test_the_unbalanced_form_at_its_two_limits():
    rows, columns = np.divmod(np.arange(16), 4)
    assert distance(by_hops(grid(4, 4), penalty=3), rows, columns) == 4 * 10
    assert distance(by_hops(grid(4, 4), penalty=0.25), rows, columns) == 0.25 * 4 * 6


@settings(max_examples=60)
@given(seeds, st.integers(2, 6), st.booleans(), st.sampled_from([None, 0.7, 3]))
def test_it_is_a_metric_that_ignores_labels(seed, districts, whole, penalty):
    random, points, graph, lengths = generated(seed, 80, whole=whole)
    plans = np.array([random_plan(random, points, graph, districts) for _ in range(3)])
    transport = Transport(graph, masses=graph.population, lengths=lengths, penalty=penalty)
    pairs = np.indices((3, 3)).reshape(2, -1).T
    matrix = transport.distances(plans, plans, pairs).reshape(3, 3)
    relabelled = transport.distances(random.permutation(districts)[plans], plans, pairs)
    assert not matrix.diagonal().any()
    assert matrix == pytest.approx(matrix.T, rel=1e-14)
    assert matrix.ravel() == pytest.approx(relabelled, rel=1e-14)
    assert np.all(matrix[:, None] <= matrix[:, :, None] + matrix[None] + 1e-9)


def test_a_district_of_no_mass_is_refused():
    with pytest.raises(GraphplanError, match="no mass"):
        distance(by_hops(grid(1, 3, [0, 1, 1])), [0, 1, 1], [0, 0, 1])
