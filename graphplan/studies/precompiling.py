"""Compiling a first study's later kernels on other cores, while it does its earlier work.

Numba compiles on one thread at a time. So each helper is a process, which fills the kernels' cache
by solving a tiny problem. If one fails, the study compiles that kernel itself.
"""

import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from typing import cast

import numpy as np

from graphplan.compiled import has_cached_kernels
from graphplan.model.graph import DualGraph
from graphplan.model.plans import LabelledPlan
from graphplan.sampling.kernels import recom
from graphplan.sampling.kernels.streams import Purpose, new_stream
from graphplan.sampling.options import SampleOptions
from graphplan.sampling.target import Target
from graphplan.sampling.wrappers import sampler_for
from graphplan.scores.source import Source
from graphplan.transport import solver

_GRAPH = DualGraph(["a", "b"], np.ones(2), np.array([[0, 1]], np.uint32), np.zeros(1, bool))
_PLAN = LabelledPlan(np.array([0, 1], np.int16), ["1", "2"])


def _take_a_recom_step() -> None:
    options = SampleOptions.parse({"districts": 2, "steps": 1})
    target = Target(cast(Source, SimpleNamespace(graph=_GRAPH)), options)
    chain = target.new_chain(_PLAN, new_stream(0, Purpose.CHAIN, 0))
    sampler_for(target, options, chain).advance(1)


def _solve_a_distance() -> None:
    transport = solver.Transport(_GRAPH, masses=np.ones(2), lengths=np.ones(1))
    transport.match(_PLAN.assignment, _PLAN.assignment)


_JOBS = {"recom": (recom, _take_a_recom_step), "distances": (solver, _solve_a_distance)}


@contextmanager
def compiling(jobs: Iterable[str]) -> Iterator[Callable[[str], None]]:
    """Begin those of the jobs that are known and not cached. Yield what waits for one of them."""
    helpers: dict[str, subprocess.Popen[bytes]] = {}

    def wait_for(job: str) -> None:
        if job in helpers:
            helpers[job].wait()

    with ExitStack() as stack:
        for job in _JOBS.keys() & set(jobs):
            if not has_cached_kernels(_JOBS[job][0].__name__):
                command = [sys.executable, "-P", "-m", __name__, job]
                helpers[job] = stack.enter_context(
                    subprocess.Popen(command, stderr=subprocess.DEVNULL)
                )
                stack.callback(helpers[job].kill)
        yield wait_for


if __name__ == "__main__":
    _JOBS[sys.argv[1]][1]()
