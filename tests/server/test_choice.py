"""Which server is used, and refusals that come before any is started."""

import os
import subprocess
import sys

import pytest

from graphplan.client import server
from graphplan.model.address import Address
from graphplan.model.reporter import Reporter
from graphplan.server.home import Home, Launch


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("NEO4J_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GRAPHPLAN_HOME", str(tmp_path / "home"))
    return Home.from_environment()


def test_the_environment_names_another_server(monkeypatch, home):
    monkeypatch.setenv("NEO4J_URI", "neo4j+s://lab.invalid:7687")
    monkeypatch.setenv("NEO4J_PASSWORD", "sesame")
    assert server.locate(Reporter()) == Address("neo4j+s://lab.invalid:7687", "neo4j", "sesame")
    monkeypatch.setenv("NEO4J_USERNAME", "analyst")
    monkeypatch.setenv("NEO4J_DATABASE", "plans")
    address = server.locate(Reporter())
    assert (address.username, address.database) == ("analyst", "plans")
    assert "sesame" not in repr(address)
    assert not home.folder.exists()


@pytest.mark.parametrize(
    "uri", ["bolt://me:sesame@lab.invalid", "lab.invalid:7687", "bolt://me:sesame", "bolt://[::1"]
)
def test_a_bad_uri_is_refused_without_being_quoted(monkeypatch, bare_cli, uri):
    monkeypatch.setenv("NEO4J_URI", uri)
    code, _, error = bare_cli("db", "start")
    assert code == 1
    assert error.startswith("Error: NEO4J_URI")
    assert "sesame" not in error


@pytest.mark.parametrize("command", [["start"], ["browser"], ["backup", "x"], ["restore", "x"]])
def test_the_embedded_server_never_stands_in_for_a_named_one(monkeypatch, bare_cli, command):
    monkeypatch.setenv("NEO4J_URI", "bolt://lab.invalid")
    code, _, error = bare_cli("db", *command)
    assert code == 1
    assert "NEO4J_URI selects bolt://lab.invalid" in error


def test_status_stop_and_backup_make_no_server(bare_cli, home, tmp_path):
    status = bare_cli("db", "status", "--json").json()
    assert (status["running"], status["uri"], status["pid"]) == (False, None, None)
    assert bare_cli("db", "stop") == (0, "", "Neo4j was not running.\n")
    assert "There is no database" in bare_cli("db", "backup", tmp_path / "x.dump").stderr
    assert list(tmp_path.iterdir()) == []


def test_a_stale_pid_that_went_to_another_program_is_left_alone(home):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        with home.locked(Reporter()):
            home.record(Launch(1, 2, other.pid))
        assert not server.status().running
        assert not server.stop()
        other.communicate(b"\n")
    assert other.returncode == 0


@pytest.mark.parametrize("text", ["", "{", "[]", '{"other": 1}'])
def test_a_damaged_record_means_stopped(home, text):
    home.folder.mkdir(parents=True)
    (home.folder / "server.json").write_text(text)
    assert not server.status().running


@pytest.mark.parametrize("file", ["data/databases/system/neostore", "neo4j.conf"])
def test_another_neo4js_folder_is_not_taken_over(bare_cli, home, file):
    theirs = home.folder / file
    theirs.parent.mkdir(parents=True)
    theirs.write_text("theirs")
    before = set(home.folder.rglob("*"))
    assert "files that graphplan did not make" in bare_cli("db", "start").stderr
    assert set(home.folder.rglob("*")) == before
    assert theirs.read_text() == "theirs"


@pytest.mark.parametrize(
    ("name", "size"),
    [("GRAPHPLAN_HEAP", "4"), ("GRAPHPLAN_HEAP", "1m"), ("GRAPHPLAN_PAGE_CACHE", "a")],
)
def test_a_bad_memory_size_is_named(monkeypatch, bare_cli, name, size):
    monkeypatch.setenv(name, size)
    code, _, error = bare_cli("db", "start")
    assert code == 1
    assert f"{name} is {size!r}" in error
