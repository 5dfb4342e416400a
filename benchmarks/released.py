"""This version beside the first release. RELEASED_PYTHON is the interpreter that has that one."""

import os
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.bench import STATES, Bench, seconds, side_by_side, table, times
from benchmarks.loading import generated_layer

_CLIENT = """
import sys, graphplan
db = graphplan.connect()
for statement in sys.stdin:
    exec(statement)
    print(flush=True)
"""


class Version:
    """One installation, with a server of its own and a client that stays warm."""

    def __init__(self, python: str, home: Path, stack: ExitStack) -> None:
        home.mkdir()
        self._python, self._home = python, home
        folders = {"GRAPHPLAN_HOME": str(home), "GRAPHPLAN_KERNELS": str(home / "kernels")}
        self._where = {"cwd": home, "env": os.environ | folders}
        self.command("db", "start")
        stack.callback(self.command, "db", "stop")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        client = subprocess.Popen([python, "-c", _CLIENT], **pipes, **self._where)
        self._client = stack.enter_context(client)

    def command(self, *arguments: object) -> None:
        command = [self._python, "-m", "graphplan", *map(str, arguments)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._where)

    def execute(self, statement: str) -> None:
        print(statement, file=self._client.stdin)
        if not self._client.stdout.readline():
            raise RuntimeError(f"{statement} failed")


def run(bench: Bench) -> None:
    if not (released := os.environ.get("RELEASED_PYTHON")):
        print("\nSkipped: RELEASED_PYTHON is not set.")
        return
    row = table("Seconds, beside the first release", "Work", "Released", "Now", "Ratio")

    def show(work: str, old: float, new: float) -> None:
        row(work, old, new, times(old / new))

    def through_clients(work: str, statement: str, now: str = "") -> None:
        """`statement` has places for the seed, and for options that only this version has."""
        show(
            work,
            *side_by_side(
                lambda seed: old.execute(statement.format(seed=seed, now="")),
                lambda seed: new.execute(statement.format(seed=seed, now=now)),
            ),
        )

    def as_commands(work: str, *arguments: str) -> None:
        runs = (lambda _, each=each: each.command(*arguments) for each in both)
        show(work, *side_by_side(*runs))

    with ExitStack() as stack:
        old = Version(released, bench.scratch / "old", stack)
        new = Version(sys.executable, bench.scratch / "new", stack)
        both = old, new
        show("The first `demo`", *(seconds(partial(each.command, "demo")) for each in both))
        again = "demo", "--seed=2", "--out=again"
        show("A later `demo`", *(seconds(partial(each.command, *again)) for each in both))
        as_commands("`--help`", "--help")
        as_commands("A small query", "query", "MATCH (u:Unit) RETURN count(u)")

        file, loading, _, _ = STATES["North Carolina"]
        for each in both:
            each.execute(f"nc = db.load({str(bench.data / file)!r}, name='nc', **{loading!r})")
        sample = "districts=14, tolerance='1%', seed={seed}, workers=1"
        through_clients(
            "ReCom, 50,000 steps, every 100th stored",
            f"nc.sample('thin{{seed}}', steps=50_000, thin=100, {sample})",
        )
        through_clients(
            "ReCom, 30,000 steps, all stored (now packed)",
            f"nc.sample('all{{seed}}', steps=30_000, {sample}, {{now}})",
            now="packed=True",
        )
        through_clients(
            "Exact distances among 50 plans",
            "db.distances(db.ensemble('thin{seed}').spaced(50), workers=1)",
        )

        layer = generated_layer(bench, 250_000)
        for each in both:
            each.command("load", layer, "--name=blocks", "--population=people")
            each.command(
                "sample", "blocks", "--name=b", "--districts=100", "--steps=50", "--seed=1"
            )
        as_commands("`draw`, 250,000 shapes", "draw", "b:0", "--out=map.png", "--overwrite")
