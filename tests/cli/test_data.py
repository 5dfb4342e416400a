import hashlib
import json

from PIL import Image

from tests.layers import layer, square, squares, written

USUAL = ("--id", "name", "--population", "pop")


def test_check_reports_every_fault_at_once_and_maps_them(bare_cli, tmp_path):
    file = tmp_path / "units.gpkg"
    layer([square(0, 0), square(1, 0), square(3, 0)], pop=[1, -1, 1], name=list("abb")).to_file(
        file
    )
    outcome = bare_cli("check", file, *USUAL, "--json", "--map", tmp_path / "map.png")
    report = json.loads(outcome.stdout)
    assert (outcome.exit_code, report["ok"], report["components"]) == (1, False, 2)
    assert [each["kind"] for each in report["findings"]] == ["repeated-id", "population", "pieces"]
    with Image.open(tmp_path / "map.png") as image:
        assert len(image.convert("RGB").getcolors(2**24)) > 3


def test_the_commands_from_a_file_to_a_coarser_geography(cli, tmp_path):
    file = tmp_path / "units.gpkg"
    squares(2, 2, side=list("wewe")).to_file(file)
    assert cli("check", file, *USUAL).exit_code == 0
    loaded = cli("load", file, "--name", "g", *USUAL, "--json").json()
    assert [loaded[key] for key in ("units", "edges", "population", "components")] == [4, 4, 4, 1]
    assert loaded["sha256"] == hashlib.sha256(file.read_bytes()).hexdigest()
    assert loaded["options"] == {"id": "name", "population": "pop"}
    assert "is taken" in cli("load", file, "--name", "g", *USUAL).stderr

    votes = written(tmp_path / "votes.csv", "Name;D;R\na;1;2\nb;1,5;2\nc;1;2\nd;1;2\n")
    added = cli("add-columns", "g", votes, "--election", "E=d,r", "--json").json()
    assert added["elections"] == {"E": ["D", "R"]}
    assert cli("declare", "g", "--region", "side", "--json").json()["regions"] == ["side"]
    assert (
        cli("add-plan", "g", "--column", "side", "--name", "p", "--json").json()["cut_edges"] == 2
    )
    coarser = cli("dissolve", "g", "--by", "p", "--name", "h", "--json").json()
    assert (coarser["units"], coarser["plans"], coarser["elections"]) == (
        2,
        ["p"],
        added["elections"],
    )
