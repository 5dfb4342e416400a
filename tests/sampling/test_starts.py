import numpy as np
import pytest

from graphplan.model.errors import GraphplanError
from graphplan.sampling.kernels.streams import Purpose, new_stream
from graphplan.sampling.options import SampleOptions
from graphplan.sampling.starts.jostling import jostle
from graphplan.sampling.target import Target
from tests.grids import InMemory, dual_graph, grid, plan_of, stripes
from tests.sampling.walking import assert_valid, cut_edges, prepare, walk


def test_a_start_in_pieces_is_refused_by_district_and_rule():
    with pytest.raises(GraphplanError, match="district 1, 2 is not contiguous"):
        walk(InMemory(grid(1, 4)), [0, 1, 0, 1])


def test_an_unbalanced_start_is_refused_with_its_populations():
    with pytest.raises(GraphplanError, match=r"1 \(1 people, -50%\).*tolerance of 2%.*--repair"):
        walk(InMemory(grid(1, 4)), [0, 1, 1, 1])


@pytest.mark.parametrize("start", [{"start": [0, 0, 1]}, {"districts": 2}])
def test_an_oversized_unit_is_named(start):
    with pytest.raises(GraphplanError, match=r"Unit 2 \(10 people\) is larger than a district"):
        walk(InMemory(grid(1, 3, [1, 1, 10])), tolerance="1%", **start)


def test_random_starts_on_a_path_are_in_bounds_to_the_last_district():
    graph = grid(1, 100)
    _, starts = prepare(InMemory(graph), districts=10, tolerance="15%", chains=60)
    plans = np.array([start.plan.assignment for start in starts])
    assert_valid(graph, plans, 10, 15)
    assert len(np.unique(plans, axis=0)) > 30


@pytest.mark.slow
@pytest.mark.parametrize(("side", "districts", "percent"), [(4, 16, 0), (60, 200, 6), (80, 400, 7)])
def test_many_districts(side, districts, percent):
    graph = grid(side, side)
    plans = walk(InMemory(graph), districts=districts, tolerance=f"{percent}%", steps=300, thin=300)
    assert_valid(graph, plans, districts, percent)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"districts": 1}, "nothing to sample"),
        ({"districts": 17}, "16 units and 16 people, too few for 17 districts"),
        ({"districts": 3}, "ideal is 5.33 people, and people come whole"),
        ({"districts": 2, "max_cut_edges": 3}, "best plan reached, the number of cut edges is 4"),
        ({"start": stripes(4, 4, 4), "redraw": "1,3"}, "no two of the districts to redraw are adj"),
        ({"start": stripes(4, 4, 4), "redraw": "1,5"}, "no district '5'"),
        ({"start": stripes(4, 4, 4), "max_cut_edges": 11}, "cut edges is 12.*at most 11"),
    ],
)
def test_what_cannot_be_sampled_is_refused(options, message):
    with pytest.raises(GraphplanError, match=message):
        walk(InMemory(grid(4, 4)), **options)


def test_a_tolerance_that_no_plan_meets_ends_with_the_best_reached():
    with pytest.raises(GraphplanError, match=r"best plan reached, district .* \(2 people, -20%\)"):
        walk(InMemory(grid(1, 4, [2, 1, 1.5, 0.5])), districts=2)


def test_whole_populations_that_cannot_be_balanced_are_shown_to_be_impossible():
    with pytest.raises(GraphplanError, match=r"No valid plan exists.*unit 0 \(4 people\)"):
        walk(InMemory(grid(1, 3, [4, 2, 4])), districts=2)


def test_a_geography_in_pieces_needs_bridges_or_seats_of_its_own():
    islands = InMemory(
        dual_graph(6, [(0, 1), (0, 2), (1, 3), (2, 3), (4, 5)]), isle=[0] * 4 + [1] * 2
    )
    with pytest.raises(GraphplanError, match=r"2 pieces: unit 4, 5 .*--bridge-islands"):
        walk(islands, districts=3)
    assert len(np.unique(walk(islands, districts=3, within="isle", steps=50)[:, 4:])) == 1


def test_a_repair_moves_few_units_and_lists_them():
    graph, broken = grid(12, 12), stripes(12, 12, 4)
    broken[[0, 143]] = 2, 1
    broken[36:42] = 0
    _, (start,) = prepare(InMemory(graph), broken, repair=True, tolerance=0)
    assert_valid(graph, start.plan.assignment, 4, 0)
    assert start.moved.tolist() == np.flatnonzero(start.plan.assignment != broken).tolist()
    assert len(start.moved) == 7


def test_a_repair_to_a_fine_tolerance_moves_a_small_multiple_of_the_surplus():
    draws = np.random.default_rng(1)
    people = np.rint(draws.lognormal(3.5, 1, 2_500)) * (draws.random(2_500) > 0.3)
    rows, columns = np.divmod(np.arange(2_500), 50)
    graph, plan = grid(50, 50, people), 3 * (3 * rows // 50) + 3 * columns // 50
    populations = np.bincount(plan, people)
    surplus = np.maximum(populations - populations.mean(), 0).sum()
    _, (start,) = prepare(InMemory(graph), plan, repair=True, tolerance="0.1%")
    assert_valid(graph, start.plan.assignment, 9, 0.1)
    assert people[start.moved].sum() < 2 * surplus


def test_a_repair_reconnects_a_large_piece_through_a_small_unit():
    """A wall of district 1, with one small unit in it, parts the two ends of district 0."""
    rows, columns = np.divmod(np.arange(48), 8)
    plan, people = np.where((rows >= 3) | (columns == 4), 1, 0), np.full(48, 100)
    people[4] = 1
    _, (start,) = prepare(InMemory(grid(6, 8, people)), plan, repair=True, tolerance="15%")
    assert start.moved.tolist() == [4]


def test_a_refusal_shows_enough_digits_to_exceed_the_tolerance():
    with pytest.raises(GraphplanError, match=r"400,987 people, \+0\.1232%.*tolerance of 0\.123%"):
        walk(InMemory(grid(1, 3, [400_000, 400_000, 987])), [0, 1, 1], tolerance="0.123%")


def test_a_repair_meets_the_other_rules_too():
    graph = grid(8, 8)
    _, (start,) = prepare(InMemory(graph), stripes(8, 8, 4), repair=True, keep_apart="0,15")
    assert_valid(graph, start.plan.assignment, 4, 2)
    assert start.plan.assignment[0] != start.plan.assignment[15]


@pytest.mark.parametrize(
    ("burn_in", "thin", "steps"),
    [
        (0, 1, range(11)),
        (0, 3, [0, 3, 6, 9]),
        (0, 11, [0]),
        (9, 1, [9, 10]),
        (9, 3, [9]),
        (10, 11, [10]),
    ],
)
def test_the_kept_steps(burn_in, thin, steps):
    source, start = InMemory(grid(6, 6)), stripes(6, 6, 3)
    kept = walk(source, start, steps=10, burn_in=burn_in, thin=thin)
    assert np.array_equal(kept, walk(source, start, steps=10)[list(steps)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"burn_in": 11}, "no plan would be kept"),
        ({"tolerence": 0.01}, "Did you mean 'tolerance'"),
        ({"proposal": "flip", "tree": "minimum"}, "tree is a setting of the recom proposal"),
        ({"tolerance": 5}, "ambiguous; for a percentage write 5%"),
        ({"tolerance": "-1%"}, "between 0% and 100%"),
        ({"tolerance": "nan"}, "tolerance"),
        ({"max_cut_edges": "2.5"}, "a count such as 94"),
        ({"thin": 0}, "thin"),
        ({"districts": 4}, "start or districts, not both"),
        ({"start": []}, "--start"),
        ({"tree": "uniform", "surcharges": "county=1"}, "minimum trees"),
        ({"until_converged": 100}, "at least two chains"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(GraphplanError, match=message):
        SampleOptions.parse({"start": "CD", "steps": 10} | options)


def test_a_region_of_one_unit_sits_out_the_search():
    source = InMemory(grid(5, 5), region=[0] + [1] * 24)
    plans = walk(source, districts=5, within="region", max_cut_edges=16, steps=5)
    assert (plans[:, 1:] > 0).all()
    assert cut_edges(source.graph, plans).max() <= 16


def test_jostling_finds_the_one_plan_where_every_cut_must_move():
    people = [3, 7, 6, 4, 2, 8, 5, 5, 1, 9, 4, 6]
    options = SampleOptions.parse({"districts": 6, "tolerance": "5%", "steps": 0})
    target = Target(InMemory(grid(1, 12, people)), options)
    uneven = plan_of([0, 1, 1, 2, 2, 3, 3, 4, 4, 4, 5, 5])
    chain = target.new_chain(uneven, new_stream(1, Purpose.START, 0))
    assert jostle(chain)
    districts = chain.ledger.assignment.reshape(6, 2)
    assert (districts[:, 0] == districts[:, 1]).all()
