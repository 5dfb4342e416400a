"""The promises that conftest.py makes to every other test."""

import subprocess
import sys
from contextlib import closing

import pytest

from graphplan.store.connection import Store


def test_subprocesses_reach_the_tests_server(neo4j_server):
    script = "from graphplan.client import server; print(server.locate(server.Reporter()).uri)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == neo4j_server.uri


@pytest.mark.parametrize("turn", [1, 2])
def test_each_test_starts_with_an_empty_database(db, neo4j_server, turn):
    assert db.list() == []
    with closing(Store(neo4j_server)) as store:
        store.write("CREATE (:Graphplan:Geography {name: 'left behind'})")
