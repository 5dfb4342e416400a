"""Import, export, scores and deletion of stored plans."""

import json
import subprocess
import sys

import numpy as np
import pandas
import pytest

from graphplan import GraphplanError
from tests.grids import grid_network
from tests.stored import load_grid

RUN = {"start": "rows", "tolerance": "20%", "seed": 5}
ELECTION = {"elections": {"E": ("red", "blue")}}


def shares(geography, plans):
    red, blue = geography.numbers("red"), geography.numbers("blue")
    return np.array([np.bincount(plan, red) / np.bincount(plan, red + blue) for plan in plans])


@pytest.mark.parametrize("extension", ["jsonl", "ben", "xben", "csv", "parquet"])
def test_an_exported_ensemble_comes_back_and_works_like_a_sampled_one(db, cli, tmp_path, extension):
    sampled = load_grid(db, **ELECTION).sample("e", steps=20, chains=2, **RUN)
    file = tmp_path / f"plans.{extension}"
    assert cli("export", "e", file).exit_code == 0
    assert cli("import", "grid", file, "--name", "back", "--json").json()["plans"] == 42
    back, keys = db.ensemble("back"), ["ensemble", "chain", "step"]
    assert np.array_equal(back.assignments(), sampled.assignments())
    assert back.scores().drop(columns=keys).equals(sampled.scores().drop(columns=keys))
    assert back.scores()["step"].tolist() == list(range(42))
    assert "Not replayed: it was imported" in back.verify().verdict
    assert "exists" in cli("export", "e", file).stderr


def test_json_lines_number_districts_from_one_by_chain_then_step(db, tmp_path):
    ensemble = load_grid(db).sample("e", steps=2, chains=2, **RUN)
    ensemble.export(tmp_path / "e.jsonl")
    lines = [json.loads(line) for line in (tmp_path / "e.jsonl").read_text().splitlines()]
    plans = [db.plan(f"e:{chain}:{step}").assignment for chain in (0, 1) for step in (0, 1, 2)]
    assert lines == [
        {"assignment": (plan + 1).tolist(), "sample": n} for n, plan in enumerate(plans, start=1)
    ]


def test_a_failed_import_leaves_nothing(db, tmp_path):
    grid, file = load_grid(db), tmp_path / "e.jsonl"
    grid.sample("e", steps=12_000, **RUN).export(file)
    file.write_text(file.read_text()[:-30])
    with pytest.raises(GraphplanError, match=r"12,?001"):
        grid.import_ensemble(file, name="cut")
    assert db.store.read("MATCH (n) WHERE 'cut' IN [n.name, n.ensemble] RETURN n") == []


def test_stored_scores_are_what_numpy_gives(db):
    grid = load_grid(db, regions=["county"], **ELECTION)
    ensemble = grid.sample("e", steps=50, **RUN)
    plans, table = ensemble.assignments(), ensemble.scores()
    expected = shares(grid, plans)
    assert table["seats_E"].tolist() == (expected > 0.5).sum(axis=1).tolist()
    assert table["mean_median_E"].to_numpy() == pytest.approx(
        np.median(expected, 1) - expected.mean(1)
    )
    by_district = ensemble.district_scores()
    assert by_district["shares_E"].to_numpy() == pytest.approx(expected.ravel())
    assert by_district["district"].tolist() == ["1", "2", "3"] * 51
    reference = db.store.read("MATCH (r:Reference) RETURN r.seats_E AS seats, r.cut_edges AS cut")
    assert reference == [{"seats": table["seats_E"][0], "cut": 12}]


def test_an_election_added_later_is_scored_without_resampling(db, cli, tmp_path):
    grid = load_grid(db)
    ensemble = grid.sample("e", steps=30, **RUN)
    assert cli("declare", "grid", "--election", "E=red,blue").exit_code == 0
    in_a_new_process = [sys.executable, "-m", "graphplan", "scores", "e", "--out", "scores.csv"]
    subprocess.run(in_a_new_process, cwd=tmp_path, check=True)
    seats = (shares(grid, ensemble.assignments()) > 0.5).sum(axis=1).tolist()
    assert pandas.read_csv(tmp_path / "scores.csv")["seats_E"].tolist() == seats
    longer = ensemble.resume(steps=40).assignments()
    stored = db.store.read("MATCH (p:Plan {ensemble: 'e'}) RETURN p.seats_E AS s ORDER BY p.step")
    assert [row["s"] for row in stored] == (shares(grid, longer) > 0.5).sum(axis=1).tolist()


def test_a_score_that_was_interrupted_is_not_listed_or_used(db):
    ensemble, calls = load_grid(db).sample("e", steps=6_000, **RUN), iter(range(5_500))

    def fails_late(plan):
        return 1 / (5_499 - next(calls))

    with pytest.raises(ZeroDivisionError):
        ensemble.add_scores(functions={"corner": fails_late})
    assert db.store.read("MATCH (p:Plan) RETURN count(p.corner) AS n") == [{"n": 5_000}]
    with pytest.raises(GraphplanError, match="no score 'corner'"):
        ensemble.scores("corner")
    ensemble.add_scores(functions={"corner": lambda plan: plan[0]})
    assert ensemble.scores()["corner"].tolist() == ensemble.assignments()[:, 0].tolist()


def test_a_missing_score_is_absent_and_never_zero(db):
    network = grid_network(1, 4, plan=[1, 1, 2, 2], red=[0, 0, 3, 1], blue=[0, 0, 1, 1])
    path = db.load(network, name="path", population="people", plans=["plan"], **ELECTION)
    ensemble = path.sample("e", start="plan", steps=2)
    assert ensemble.scores()["seats_E"].isna().all()
    assert ensemble.district_scores()["shares_E"].tolist()[:2] == pytest.approx(
        [np.nan, 2 / 3], nan_ok=True
    )
    assert db.store.read("MATCH (p:Plan) RETURN count(p.seats_E) + count(p.shares_E) AS n") == [
        {"n": 0}
    ]
    assert ensemble.verify().replayed


def test_users_text_stays_data_in_cypher_and_csv(db, cli, tmp_path):
    awkward = "a`b c}) DETACH DELETE p //".replace("/", "")
    grid = load_grid(db, elections={awkward: ("red", "blue")})
    assert f"seats_{awkward}" in grid.sample("=1+1", steps=3, **RUN).scores()
    cli("scores", "=1+1", "--out", tmp_path / "scores.csv")
    assert (tmp_path / "scores.csv").read_text().splitlines()[1].startswith("'=1+1,0,0,")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["e", "--score", "seats_F"], "Known: E"),
        (["e", "--score", "seets_E"], "seats_ELECTION"),
        (["e", "--score", "shares_E"], "--districts"),
        (["e:0:1:2"], "not the address of a plan"),
        (["e:3:0"], "has 1 chain"),
        (["grid"], "no ensemble or selection 'grid'"),
    ],
)
def test_unknown_things_are_refused_with_the_known(db, cli, arguments, message):
    load_grid(db, **ELECTION).sample("e", steps=1, **RUN)
    outcome = cli("scores", *arguments)
    assert outcome.exit_code == 1
    assert message in outcome.stderr


def test_checkout_copies_one_plan_onto_the_units(db, cli):
    ensemble = load_grid(db).sample("e", steps=9, **RUN)
    assert cli("checkout", "e:9", "--json").json()["checked_out"] == "e:0:9"
    read = db.store.read("MATCH (u:Unit) RETURN u.district AS d ORDER BY u.index")
    assert [row["d"] for row in read] == ensemble.plan(9).assignment.tolist()


def test_delete_asks_first_and_refuses_what_is_needed(db, cli):
    load_grid(db).sample("e", steps=3, **RUN)
    db.store.write("MATCH (c:Chain) CREATE (c)-[:OWNS]->(:Note)")
    assert "needed by e" in cli("delete", "grid", "--yes").stderr
    assert "--yes" in cli("delete", "e").stderr
    assert [entry["name"] for entry in cli("list", "--json").json()] == ["grid", "e"]
    assert (
        cli("delete", "e", stdin="y\n").exit_code == cli("delete", "grid", "--yes").exit_code == 0
    )
    assert db.store.read("MATCH (n:!GraphplanFormat) RETURN labels(n) AS n") == [{"n": ["Note"]}]


@pytest.mark.parametrize(
    "edit",
    [
        "[0, 1]",
        "'text'",
        "null",
        "[d IN p.assignment | d - 1]",
        "[d IN p.assignment | d + 1]",
        "[d IN p.assignment | d + 65536]",
        "[d IN p.assignment | d + 0.5]",
    ],
)
@pytest.mark.parametrize(
    ("address", "match"), [("grid/rows", "Reference"), ("e:0:1", "Plan {step: 1}")]
)
def test_a_plan_that_was_edited_out_of_shape_is_named(db, edit, address, match):
    load_grid(db).sample("e", steps=2, **RUN)
    db.query(f"MATCH (p:{match}) SET p.assignment = {edit}", write=True)
    with pytest.raises(GraphplanError, match=f"Plan {address} has been altered"):
        db.plan(address).assignments()
