"""Exact values on plans small enough to work out by hand."""

import math
from fractions import Fraction
from statistics import mean, median

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from graphplan.scores.formulas import seats_votes
from graphplan.scores.scorer import Scorer
from tests.scores.sources import from_shapes, path, squares

SIGNED = ["efficiency_gap", "mean_median", "partisan_bias", "declination", "disproportionality"]
BY_SHARES = ["seats", *SIGNED[1:], "partisan_gini", "competitive"]


def scores(source, plan, *names, districts=None):
    found = Scorer(source, districts or max(plan) + 1, names).score(np.array([plan], np.int16))
    return [found[name][0].tolist() for name in names]


def election(first, second, *stems, plan=None):
    source = path([1] * len(first), {"a": first, "b": second}, elections={"E": ("a", "b")})
    return scores(source, plan or range(len(first)), *(f"{stem}_E" for stem in stems))


@pytest.mark.parametrize(
    ("stem", "expected"),
    [
        ("shares", [0.6, 0.55, 0.7, 0.05]),
        ("seats", 3),
        ("efficiency_gap", 240 / 700),
        ("mean_median", 0.1),
        ("partisan_bias", 0.25),
        ("partisan_gini", 0.2),
        ("declination", 2 / math.pi * (math.atan(0.9 / 0.25) - math.atan(0.7 / 3 / 0.75))),
        ("disproportionality", 3 / 4 - 205 / 700),
        ("competitive", 1),
        ("competitive40to60", 2),
        ("competitive55p1to70", 2),
    ],
)
def test_the_worked_example(stem, expected):
    assert election([60, 55, 70, 20], [40, 45, 30, 380], stem)[0] == pytest.approx(expected)


def slow_partisan_scores(first, second):
    half, k = Fraction(1, 2), len(first)
    v = sorted(Fraction(a, a + b) for a, b in zip(first, second, strict=True))

    def above(line):
        return sum(1 if share > line else half if share == line else 0 for share in v)

    def wasted(own, other):
        return own - Fraction(own + other, 2) if own > other else own

    def angle(margins, seats):
        return math.atan(sum(margins) / seats / (seats / k)) if margins else math.nan

    waste = sum(wasted(b, a) - wasted(a, b) for a, b in zip(first, second, strict=True))
    won = angle([2 * share - 1 for share in v if share > half], above(half))
    lost = angle([1 - 2 * share for share in v if share < half], k - above(half))
    return {
        "seats": above(half),
        "efficiency_gap": waste / sum(first + second),
        "mean_median": median(v) - mean(v),
        "partisan_bias": above(mean(v)) / k - half,
        "partisan_gini": mean(abs(2 * mean(v) - v[i] - v[-1 - i]) for i in range(k)),
        "declination": 2 * (lost - won) / math.pi,
        "disproportionality": above(half) / k - Fraction(sum(first), sum(first + second)),
        "competitive": sum(Fraction(45, 100) <= share <= Fraction(55, 100) for share in v),
    }


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)).filter(any), min_size=1))
def test_partisan_scores_match_exact_fractions_and_negate_when_parties_swap(results):
    first, second = zip(*results, strict=True)
    expected = slow_partisan_scores(first, second)
    found = election(first, second, *expected)
    np.testing.assert_allclose(found, [float(each) for each in expected.values()], atol=1e-14)
    swapped = election(second, first, *SIGNED)
    np.testing.assert_array_equal(election(first, second, *SIGNED), np.negative(swapped))


def test_a_tie_in_fractional_votes_is_half_a_seat_and_wastes_nothing():
    found = election([0.1, 0.2], [0.3, 0], "seats", "efficiency_gap", plan=[0, 0])
    assert found == pytest.approx([0.5, 0], abs=1e-15)


def test_one_vote_in_a_billion_decides_a_seat():
    assert election([500_000_001], [500_000_000], "seats") == [1]


def test_a_district_at_the_mean_counts_half():
    assert election([1, 2, 3], [9, 8, 7], "partisan_bias") == [0]
    assert election([0.1] * 7, [0.6] * 7, "partisan_bias") == [0]


def test_the_competitive_band_includes_both_ends():
    assert election([45, 55, 4499, 5501], [55, 45, 5501, 4499], "competitive") == [2]


def test_a_district_with_no_votes_leaves_scores_of_shares_missing():
    assert np.isnan(election([6, 0, 2], [4, 0, 8], *BY_SHARES)).all()
    shares, gap = election([6, 0, 2], [4, 0, 8], "shares", "efficiency_gap")
    np.testing.assert_array_equal(shares, [0.6, np.nan, 0.2])
    assert gap == (4 - 1 + 3 - 2) / 20


def test_an_empty_district_has_no_people_and_no_shape():
    source = from_shapes(squares(1, 2), [3, 3])
    names = ["populations", "population_deviation", "polsby_popper", "reock", "convex_hull"]
    people, deviation, *shapes = scores(source, [2, 2], *names, districts=3)
    assert (people, deviation) == ([0, 0, 6], 2)
    assert np.isnan(shapes).tolist() == [[True, True, False]] * 3


def test_population_is_exact_at_a_bound_and_never_truncated():
    names = ["population_deviation", "population_range"]
    assert scores(path([85, 115]), [0, 1], *names) == [0.15, 0.3]
    assert scores(path([0.5, 1.25, 2]), [0, 0, 1], "populations") == [[1.75, 2]]


def test_a_group_threshold_is_strict():
    columns = {"x": [50, 30, 0.1, 0], "y": [0, 7.5, 0.2, 0], "all": [100, 100, 1, 0]}
    source = path([1] * 4, columns, groups={"G": "x+y/all"})
    names = ["majority_districts_G", "above49p9_G", "above37p5_G", "above30_G", "above0_G"]
    assert scores(source, range(4), *names) == [0, 1, 1, 2, 3]


def test_summaries_over_several_elections():
    votes = {"a": [6, 6, 4, 5, 6], "b": [6, 4, 4, 6, 6], "c": [6, 6, 4, 6, 6], "r": [5] * 5}
    source = path(
        [1] * 5,
        {**votes, "x": [5, 5, 5, 5, 4], "all": [10] * 5},
        elections={"A": ("a", "r"), "B": ("b", "r"), "C": ("c", "r")},
        groups={"G": "x/all"},
    )
    expected = {
        "average_seats_A+B+C": (3.5 + 3 + 4) / 3,
        "average_competitive50to50_A+B": 0.5,
        "always_won_A+B+C": 2,
        "always_lost_A+B+C": 1,
        "swing_districts_A+B+C": 2,
        "above40won2_G+A+B+C": 3,
        "above40won3_G+A+B+C": 1,
        "above39won3_G+A+B+C": 2,
    }
    assert scores(source, range(5), *expected) == list(expected.values())


def test_split_regions_splits_and_pieces_differ():
    # County z lies in two parts, so it is split although no cut edge is inside it.
    source = path([1] * 8, {"county": list("zxxxxyyz")}, regions=["county"])
    names = ["split_regions_county", "splits_county", "pieces_county"]
    assert scores(source, [0, 0, 1, 2, 1, 1, 1, 1], *names) == [2, 3, 7]


def test_paired_incumbents_include_two_in_one_unit():
    source = path([1] * 5, {"homes": [1, 1, 1, 2, 0]})
    assert scores(source, [0, 0, 1, 2, 3], "paired_incumbents_homes") == [4]


def test_cores_are_matched_one_to_one_and_not_greedily():
    source = path([5, 4, 4, 1], plans={"old": [0, 0, 1, 1]})
    names = ["core_retention_old", "people_moved_old"]
    assert scores(source, [1, 1, 0, 0], *names) == [1, 0]
    assert scores(source, [0, 1, 0, 0], *names) == [9 / 14, 5]
    assert scores(source, [0, 1, 2, 2], *names) == [10 / 14, 4]


def test_compactness_of_a_square_and_an_l():
    source = from_shapes(squares(2, 2), [1] * 4)
    expected = {
        "polsby_popper": [3 * math.pi / 16, math.pi / 4],
        "schwartzberg": [8 / math.sqrt(12 * math.pi), 2 / math.sqrt(math.pi)],
        "reock": [3 / (2 * math.pi), 2 / math.pi],
        "convex_hull": [3 / 3.5, 1],
    }
    for stem, values in expected.items():
        names = [stem, f"mean_{stem}", f"min_{stem}", f"max_{stem}"]
        found = np.hstack(scores(source, [0, 0, 0, 1], *names))
        assert found == pytest.approx([*values, mean(values), min(values), max(values)])


def test_an_inner_unit_with_a_far_island_stretches_the_hull():
    shapes = squares(3, 3)
    shapes[4] = shapely.union(shapes[4], shapely.box(9, 1, 10, 2))
    source = from_shapes(shapes, [1] * 9)
    source.graph.outer_length[4] = 0
    assert scores(source, [0] * 9, "convex_hull") == [[10 / (9 + 14)]]


def test_a_round_district_fills_its_circle():
    disc = shapely.Point(5e5, 4e6).buffer(1000, quad_segs=2000)
    assert scores(from_shapes([disc], [1]), [0], "reock")[0] == pytest.approx([1])


def test_the_seats_votes_curve_swings_every_district_alike():
    shares = [0.6, 0.55, 0.7, 0.05]
    points = [0.2, 0.275, 0.3, 0.4, 0.475, 0.5, 0.95]
    assert seats_votes(shares, points).tolist() == [0, 0.5, 1, 2, 3, 3, 4]
    assert seats_votes(shares, [0.24, 0.3], observed=0.3).tolist() == [2, 3]
    np.testing.assert_array_equal(seats_votes([shares, [np.nan] * 4], [0.5]), [[3], [np.nan]])
