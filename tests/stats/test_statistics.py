import itertools

import networkx as nx
import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter
from scipy.stats import norm, percentileofscore

from graphplan.sampling.driver import Driver
from graphplan.sampling.options import SampleOptions
from graphplan.sampling.target import Target
from graphplan.stats.distinct_counts import DistinctCounts
from graphplan.stats.mixing import ess_of_mean, mixing
from graphplan.stats.percentiles import place
from tests.grids import InMemory, grid, grid_network, plan_of, stripes


def autoregressive(rho, shape, seed):
    """Standard normal draws, worth (1 − rho) / (1 + rho) of as many independent ones."""
    noise = np.random.default_rng(seed).normal(size=shape)
    noise[..., 1:] *= np.sqrt(1 - rho**2)
    return lfilter([1], [1, -rho], noise)


def test_effective_size_is_the_known_one():
    draws = autoregressive(0.9, (4, 20_000), 1)
    assert mixing(draws).rhat < 1.01
    assert mixing(draws).ess == pytest.approx(80_000 / 19, rel=0.12)
    assert ess_of_mean(draws.ravel(), 4) == pytest.approx(80_000 / 19, rel=0.12)
    unequal = np.concatenate([draws[0], draws[1, :30], draws[2, :9_000]])
    assert ess_of_mean(unequal, 3) == pytest.approx(29_030 / 19, rel=0.2)


@pytest.mark.parametrize("digits", [0, 1, 12])
@pytest.mark.parametrize("shape", [(4, 500), (3, 301), (2, 9), (1, 403)])
def test_the_statistics_are_those_of_arviz_with_and_without_ties(shape, digits):
    spreads = 1 + np.arange(shape[0])[:, None]
    draws = (spreads * autoregressive(0.8, shape, 5)).round(digits)
    rows = draws if len(draws) > 1 else draws[0, 1:].reshape(2, -1)
    expected = array_stats.rhat(rows), min(array_stats.ess(draws, method="bulk"), draws.size)
    assert mixing(draws) == pytest.approx(tuple(map(float, expected)), rel=1e-10)


def test_chains_that_disagree_fail_and_widen_the_error():
    draws = autoregressive(0, (2, 1_000), 2) + np.array([[0], [2]])
    assert mixing(draws).rhat > 1.2
    assert place(1, draws.ravel(), chains=2).error > 0.1
    assert mixing(draws.reshape(1, -1)).rhat > 1.2


@pytest.mark.parametrize("value", [3.0, np.nan])
def test_a_constant_series_has_no_statistics(value):
    assert mixing(np.full((4, 500), value)) is None


def test_stuck_chains_never_pass():
    assert mixing(np.repeat([[3.0], [4.0]], 500, axis=1)) == (np.inf, 2)
    one_blip = np.zeros((2, 501))
    one_blip[0, 250] = 1
    assert mixing(one_blip).rhat == np.inf
    one_missing = autoregressive(0, (2, 500), 3)
    one_missing[1] = np.nan
    assert mixing(one_missing).rhat > 1.2


def test_ties_count_as_half():
    draws = np.random.default_rng(4).integers(5, size=999).astype(float)
    for value in (-1, 0, 2, 2.5, 4, 9):
        placing = place(value, draws, chains=1)
        assert 100 * placing.percentile == pytest.approx(percentileofscore(draws, value, "mean"))
        assert placing.tied == np.mean(draws == value)
        assert placing.low <= placing.percentile <= placing.high


def test_beyond_every_draw_the_error_follows_the_effective_size():
    quick, slow = (place(-9, autoregressive(rho, 10_000, 5), chains=1) for rho in (0, 0.99))
    assert quick.percentile == slow.percentile == quick.low == 0
    # With none in n independent draws, the exact 97.5% bound is 3.7 / n.
    assert 3.7 / 10_000 < quick.high < 6 / 10_000
    assert slow.high > 3.7 / 100
    assert 0 < quick.error < slow.error


@pytest.mark.parametrize("draws", [[1.0], [1.0, 2.0], [1.0] * 5_000])
def test_few_or_constant_draws_settle_nothing(draws):
    assert place(0, np.array(draws), chains=1).high > 0.5


@pytest.mark.slow
@pytest.mark.parametrize("truth", [0.002, 0.03, 0.5])
def test_intervals_cover_for_slow_chains_and_far_tails(truth):
    runs = autoregressive(0.95, (250, 2, 1_000), 6)
    placings = [place(norm.ppf(truth), run.ravel(), chains=2) for run in runs]
    assert np.mean([each.low <= truth <= each.high for each in placings]) > 0.92


def cut_edges_of_every_plan():
    """The 3×4 grid in three connected districts of 3 to 5 units."""
    network = grid_network(3, 4)
    districts = [
        frozenset(units)
        for size in (3, 4, 5)
        for units in itertools.combinations(network, size)
        if nx.is_connected(network.subgraph(units))
    ]
    known, everything = set(districts), frozenset(network)
    plans = {
        frozenset([one, other, everything - one - other])
        for one, other in itertools.combinations(districts, 2)
        if not one & other and everything - one - other in known
    }
    return np.array([sum(nx.cut_size(network, it) for it in plan) // 2 for plan in plans])


@pytest.mark.slow
def test_intervals_cover_the_exact_law_as_often_as_they_claim():
    exact = cut_edges_of_every_plan()
    assert len(exact) == 159
    graph, start, repeats, steps = grid(3, 4), plan_of(stripes(3, 4, 3)), 300, 1_500
    settings = {"proposal": "metropolis", "districts": 3, "tolerance": "25%", "seed": 1}
    options = SampleOptions.parse(settings | {"steps": steps})
    target = Target(InMemory(graph), options)
    covered, naive, misses = [], [], []
    for repeat in range(repeats):
        walkers = (Driver(target, options, 2 * repeat + chain, start) for chain in range(2))
        plans = [
            it.advance(most_plans=steps + 1, seconds=600).plans[steps // 10 :] for it in walkers
        ]
        ends = np.concatenate(plans)[:, graph.edges]
        cuts = (ends[..., 0] != ends[..., 1]).sum(axis=1).astype(float)
        for value in (6, 7, 8):
            truth = percentileofscore(exact, value, "mean") / 100
            placing = place(value, cuts, chains=2)
            miss = placing.percentile - truth
            covered.append(placing.low <= truth <= placing.high)
            naive.append(abs(miss) <= 1.96 * np.sqrt(truth * (1 - truth) / len(cuts)))
            misses.append(miss / placing.error)
    # Three standard errors of a share of 95% among 300 independent runs.
    assert np.mean(covered) == pytest.approx(0.95, abs=0.038)
    assert np.std(misses) == pytest.approx(1, abs=0.15)
    assert np.mean(naive) < 0.95 - 0.038, "the test must fail an interval for independent draws"


def test_census_ignores_labels():
    plans = np.random.default_rng(7).integers(3, size=(400, 6)).astype(np.int16)
    plans[:, 4] = 1
    distinct_counts = DistinctCounts(6)
    for batch in np.array_split(plans, 7):
        distinct_counts.add(0, batch, 3)
    sets = {frozenset(frozenset(np.flatnonzero(row == d)) for d in set(row)) for row in plans}
    assert distinct_counts.distinct_plans == len(sets) < len(np.unique(plans, axis=0))
    assert distinct_counts.distinct_districts == len(set().union(*sets))
    assert np.flatnonzero(~distinct_counts.moved).tolist() == [4]
