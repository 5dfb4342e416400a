"""Several users, and other people's data, in one database."""

import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest

import graphplan
from graphplan.model.errors import GraphplanError
from graphplan.store import claims, ensembles
from tests.service.towns import RULES, contents, digests, load_town

FLIP = RULES | {"proposal": "flip"}


def race(act, users=4):
    """What each user got from acting at the same moment: a result, or an error to act on."""
    ready = threading.Barrier(users)

    def user(number):
        with graphplan.connect() as db:
            ready.wait()
            try:
                return act(db, number)
            except GraphplanError as error:
                return error

    with ThreadPoolExecutor(users) as pool:
        return list(pool.map(user, range(users)))


def test_a_name_race_has_one_winner(db):
    town = load_town(db)

    def sample(db, seed):
        return digests(db.geography("town").sample("prize", **FLIP | {"seed": seed}, steps=50))

    outcomes = race(sample)
    (winner,) = (seed for seed, outcome in enumerate(outcomes) if isinstance(outcome, list))
    assert sum("taken" in str(outcome) for outcome in outcomes) == 3
    alone = town.sample("alone", **FLIP | {"seed": winner}, steps=50)
    assert contents(db.ensemble("prize")) == contents(alone)


def test_racing_writers_double_nothing_and_readers_see_prefixes(db):
    town = load_town(db)
    whole = town.sample("whole", **FLIP, steps=12_000).assignments()
    shared = town.sample("shared", **FLIP, steps=0)

    def act(db, number):
        ensemble = db.ensemble("shared")
        if number:
            return len(ensemble.resume(steps=12_000))
        for _ in range(20):
            seen = ensemble.assignments()
            assert np.array_equal(seen, whole[: len(seen)])
        return "read"

    reader, *writers = race(act)
    assert reader == "read"
    assert 12_001 in writers
    assert all(each == 12_001 or isinstance(each, claims.ClaimedError) for each in writers)
    assert digests(shared) == digests(db.ensemble("whole"))


def test_a_silent_writer_elsewhere_loses_its_claim_and_cannot_write_again(db):
    ensemble = load_town(db).sample("shared", **FLIP, steps=5)
    silent = claims.Claim("shared")
    with ThreadPoolExecutor(1) as elsewhere:
        elsewhere.submit(db.store.transact, silent.take).result()
    change = "MATCH (n:Graphplan {name: 'shared'}) SET "
    db.store.write(change + "n.claim_host = 'another machine', n.claim_pid = 999999999")
    with pytest.raises(claims.ClaimedError, match="another machine"):
        ensemble.resume(steps=10)
    db.store.write(change + "n.claim_until = n.claim_until - 1000 * $s", s=claims.LEASE_SECONDS)
    assert len(ensemble.resume(steps=10)) == 11
    with pytest.raises(GraphplanError, match="took over"):
        ensembles.update(db.store, silent, status="failed")
    assert ensemble.info()["status"] == "complete"


def test_other_data_is_never_read_changed_or_deleted(db, tmp_path):
    def study():
        ensemble = load_town(db).sample("run", **RULES, steps=20)
        ensemble.plan(3).checkout()
        found = [
            db.list(),
            contents(ensemble),
            ensemble.verify(),
            ensemble.geography.all_cells(),
            db.distances(ensemble).matrix.tolist(),
            db.query("seat_histogram", ensemble="run", election="vote").to_dict(),
        ]
        db.delete("run")
        db.delete("town")
        return found

    theirs = "MATCH (n {owner: 'others'}) "
    snapshot = theirs + "RETURN labels(n), properties(n), COUNT { (n)--() } ORDER BY elementId(n)"
    alone = study()
    db.store.write(
        """CREATE (g:Geography $n)-[:HAS_UNIT]->(u:Unit $n)-[:ADJACENT]->(v:Unit $n),
        (e:Ensemble $n)-[:HAS_CHAIN]->(c:Chain $n)-[:HAS_PLAN]->(p:Plan $n), (e)-[:ON]->(g),
        (g)-[:HAS_PLAN]->(r:Plan:Reference $n), (:Selection $n)
        SET g.name = 'town', e.name = 'run', r.name = 'enacted', u.geography = 'town',
            v.index = 0, v.id = '00', c.number = 0, p.ensemble = 'run', p.step = 999""",
        n={"owner": "others", "hidden": True, "district": 9},
    )
    try:
        before = db.store.read(snapshot)
        assert study() == alone
        assert db.store.read(snapshot) == before
        assert len(before) == 8
    finally:
        db.store.write(theirs + "DETACH DELETE n")


@pytest.fixture
def port():
    """Ours, with nothing listening on it until a test does."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held


@pytest.mark.parametrize(
    "uri",
    [
        "127.0.0.1:{}",
        "http://127.0.0.1:{}",
        "bolt://127.0.0.1:{}x",
        "bolt://127..0.1:{}",
        "bolt://127.0.0.1:{}/secret",
        "neo4j://127.0.0.1:{}?password=secret",
        "bolt://neo4j:secret@127.0.0.1:{}",
    ],
)
def test_a_malformed_address_is_refused_and_not_quoted(uri, port, monkeypatch):
    monkeypatch.setenv("NEO4J_URI", uri.format(port.getsockname()[1]))
    with pytest.raises(GraphplanError, match=r"^NEO4J_URI") as refusal:
        graphplan.connect()
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("scheme", ["bolt", "neo4j", "bolt+s"])
@pytest.mark.parametrize("reply", [None, b"", b"HTTP/1.1 400 Bad Request\r\n\r\n", b"SSH-2.0\r\n"])
def test_a_port_without_neo4j(scheme, reply, port, monkeypatch):
    def answer():
        with suppress(OSError):
            while True:
                with port.accept()[0] as caller:
                    caller.recv(100)
                    caller.sendall(reply)

    if reply is not None:
        port.listen()
        threading.Thread(target=answer, daemon=True).start()
    monkeypatch.setenv("NEO4J_URI", f"{scheme}://127.0.0.1:{port.getsockname()[1]}")
    with pytest.raises(GraphplanError, match="Cannot reach Neo4j"):
        graphplan.connect()


def test_a_port_that_never_answers(port, monkeypatch):
    port.listen()
    monkeypatch.setattr("graphplan.store.connection.ANSWER_SECONDS", 0.3)
    monkeypatch.setenv("NEO4J_URI", f"bolt://127.0.0.1:{port.getsockname()[1]}")
    with pytest.raises(GraphplanError, match="Cannot reach Neo4j"):
        graphplan.connect()


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_a_host_that_does_not_resolve(scheme, port, monkeypatch):
    def unknown(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    monkeypatch.setenv("NEO4J_URI", f"{scheme}://localhost:{port.getsockname()[1]}")
    with pytest.raises(GraphplanError, match="Cannot reach Neo4j"):
        graphplan.connect()


def test_retries_do_not_reach_the_terminal(neo4j_server):
    script = """
import graphplan, neo4j
faults = [neo4j.exceptions.SessionExpired("passing")]
def work(transaction):
    if faults:
        raise faults.pop()
    print("retried")
with graphplan.connect() as db:
    db.store.transact(work)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("retried\n", "")
