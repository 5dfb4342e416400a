"""What the suites share: the states, a database of their own, timing and tables."""

import itertools
import json
import math
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from graphplan.client.database import Database
from graphplan.client.geography import Geography
from graphplan.client.plans import Ensemble

REPEATS = 3


class TooSlowError(Exception):
    """A command was ended because it ran past its time."""


class State(NamedTuple):
    file: str
    loading: dict[str, Any]
    start: str
    """A column of the file, or the path of a plan."""
    tolerance: float


STATES = {
    "Iowa": State(
        "iowa/IA_counties.zip",
        {"id": "GEOID10", "population": "TOTPOP", "elections": {"E": "PRES16D,PRES16R"}},
        "CD",
        0.02,
    ),
    "North Carolina": State(
        "north_carolina_2020/North_Carolina_Simplified.shp",
        {"id": "GEOID20", "population": "POP", "elections": {"E": "DEM,REP"}, "regions": "CTY"},
        "north_carolina_2020/NC20C_baseline_100.csv",
        0.01,
    ),
    "Pennsylvania": State(
        "pennsylvania/PA_graph_with_data.json",
        {"population": "POP100", "elections": {"E": "VoteA,VoteB"}},
        "CD",
        0.01,
    ),
    "California": State(
        "california/CA_block_groups.json",
        {
            "id": "GEOID",
            "population": "TOTAL_POP",
            "elections": {"E": "DEM_VOTES,REP_VOTES"},
            "regions": "COUNTY",
        },
        "DISTRICT",
        0.01,
    ),
}


@dataclass
class Bench:
    db: Database
    data: Path
    scratch: Path

    def __post_init__(self) -> None:
        self._numbers = itertools.count()
        self._states: dict[str, Geography] = {}

    def new_name(self) -> str:
        return f"run{next(self._numbers)}"

    def state(self, name: str) -> Geography:
        """The state, with the election E and the plan `start`."""
        if name not in self._states:
            file, loading, start, _ = STATES[name]
            geography = self._states[name] = self.db.load(self.data / file, name=name, **loading)
            if "/" in start:
                geography.add_plan(self.data / start, name="start")
            else:
                geography.add_plan(name="start", column=start)
        return self._states[name]

    def sample(self, state: str, **options: Any) -> Ensemble:
        usual = {"start": "start", "tolerance": STATES[state].tolerance, "seed": 1}
        return self.state(state).sample(self.new_name(), **usual | options)

    def command(
        self, *arguments: Any, most_seconds: float = math.inf, **environment: Any
    ) -> tuple[float, float]:
        """Run a command as a user would. Return its seconds, and its peak memory in MB."""
        command = [sys.executable, "-m", "graphplan", *map(str, arguments)]
        log, began, peak = self.scratch / "command.log", time.perf_counter(), 0
        with log.open("wb") as output:
            process = psutil.Popen(command, stdout=output, stderr=output, **environment)
            while process.poll() is None:
                if time.perf_counter() - began > most_seconds:
                    process.terminate()
                    process.wait()
                    raise TooSlowError(command)
                with suppress(psutil.Error, subprocess.TimeoutExpired):
                    peak = max(peak, process.memory_info().rss)
                    process.wait(0.02)
        if process.returncode:
            raise RuntimeError(f"{command} failed: {log.read_text()}")
        return time.perf_counter() - began, peak / 1e6

    def printed_json(self) -> Any:
        """What the last command printed under `--json`, after its messages."""
        text = (self.scratch / "command.log").read_text()
        return json.loads(text[text.index("\n{") :])


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def side_by_side(*works: Callable[[int], object]) -> list[float]:
    """Each one's median seconds over runs taken in turn, after one to warm up. Runs get a seed."""
    rounds = [
        [seconds(lambda: work(seed)) for work in works]  # noqa: B023
        for seed in range(REPEATS + 1)
    ]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def table(title: str, *header: str) -> Callable[..., None]:
    """Begin a Markdown table, and return the function that prints a row."""

    def row(*cells: Any) -> None:
        print("|", " | ".join(map(figure, cells)), "|", flush=True)

    print(f"\n### {title}\n")
    row(*header)
    print("|---" * len(header) + "|")
    return row


def figure(value: Any) -> str:
    """Three significant digits, which is more than a timing deserves."""
    if not isinstance(value, float):
        return f"{value:,}" if isinstance(value, int) else str(value)
    return f"{float(f'{value:.3g}'):,.10g}"


def times(ratio: float) -> str:
    return f"{figure(ratio)}×"
