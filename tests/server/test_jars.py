"""Downloads, from a small Maven repository that the tests serve on loopback."""

import hashlib
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from graphplan.model.errors import GraphplanError
from graphplan.model.reporter import Reporter
from graphplan.server.jars import Jar, fetch, pinned

BODIES = {
    "/org/example/core/1.0/core-1.0.jar": b"core" * 9000,
    "/org/example/native/2.0/native-2.0-osx.jar": b"native" * 9000,
}
CORE_PATH, NATIVE_PATH = BODIES
CORE, NATIVE = JARS = [
    Jar(hashlib.sha256(body).hexdigest(), len(body), "org.example", *name)
    for body, name in zip(BODIES.values(), [("core", "1.0"), ("native", "2.0", "osx")], strict=True)
]
INTACT = {CORE.name: BODIES[CORE_PATH], NATIVE.name: BODIES[NATIVE_PATH]}


class Repository(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path not in BODIES:
            return self.send_error(404)
        self.server.asked.append(self.path)
        body = BODIES[self.path]
        fault = self.server.faults.pop() if self.path == CORE_PATH and self.server.faults else None
        if fault == "absent":
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write({"cut": body[:20000], "altered": body[::-1], None: body}[fault])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mirror(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Repository) as server:
        server.asked, server.faults = [], []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        address = f"http://me:mirror-password@127.0.0.1:{server.server_port}/"
        monkeypatch.setenv("GRAPHPLAN_MAVEN_MIRROR", address)
        yield server
        server.shutdown()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*.jar")}


def test_racing_downloads_fetch_each_jar_once(mirror, tmp_path):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: fetch(JARS, tmp_path, Reporter()), range(3)))
    assert contents(tmp_path) == INTACT
    assert sorted(mirror.asked) == sorted(BODIES)


def test_a_copied_folder_needs_no_network_and_is_not_written_to(mirror, tmp_path):
    for name, body in INTACT.items():
        (tmp_path / name).write_bytes(body)
    fetch(JARS, tmp_path, Reporter())
    assert mirror.asked == []
    assert {path.name for path in tmp_path.iterdir()} == set(INTACT)


def test_only_a_damaged_jar_is_fetched_again(mirror, tmp_path):
    (tmp_path / CORE.name).write_bytes(INTACT[CORE.name])
    (tmp_path / NATIVE.name).write_bytes(b"N" + INTACT[NATIVE.name][1:])
    fetch(JARS, tmp_path, Reporter())
    assert contents(tmp_path) == INTACT
    assert mirror.asked == [NATIVE_PATH]


def test_half_a_file_from_a_killed_download_is_not_trusted(mirror, tmp_path):
    draft = tmp_path / "partial" / CORE_PATH.lstrip("/")
    draft.parent.mkdir(parents=True)
    draft.write_bytes(b"co")
    fetch(JARS, tmp_path, Reporter())
    assert contents(tmp_path) == INTACT


def test_passing_faults_are_retried(mirror, tmp_path):
    mirror.faults = ["cut", "altered"]
    fetch(JARS, tmp_path, Reporter())
    assert contents(tmp_path) == INTACT


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("cut", "connection failed"), ("altered", "pinned SHA-256"), ("absent", "does not offer")],
)
def test_a_lasting_fault_is_named_and_a_later_try_succeeds(mirror, tmp_path, fault, cause):
    mirror.faults = [fault] * 3
    with pytest.raises(GraphplanError, match=f"{CORE.name}.*{cause}") as raised:
        fetch(JARS, tmp_path, Reporter())
    assert "mirror-password" not in str(raised.value)
    assert CORE.name not in contents(tmp_path)
    fetch(JARS, tmp_path, Reporter())
    assert contents(tmp_path) == INTACT


def test_every_pinned_jar_has_a_hash_and_a_name_of_its_own():
    jars = pinned()
    assert len({jar.name for jar in jars}) == len(jars)
    assert all(re.fullmatch("[0-9a-f]{64}", jar.sha256) for jar in jars)
    assert {"neo4j", "neo4j-browser"} <= {jar.artifact for jar in jars}
