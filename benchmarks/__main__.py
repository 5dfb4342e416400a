"""Rerun the benchmarks and print their tables: python -m benchmarks DATA_FOLDER [SUITE]..."""

import argparse
import importlib
import os
import platform
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path

import graphplan
from benchmarks.bench import Bench
from graphplan.client import server

SUITES = ["sampling", "samplers", "distances", "scoring", "loading", "waiting", "scale", "laws"]
SUITES += ["effective", "likeness", "power", "nationwide", "audits", "controls", "smc"]
SUITES += ["nesting", "redrawing", "whole", "width", "released"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of states' files")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no suite {', '.join(unknown)}")
    warnings.simplefilter("ignore")  # GerryChain warns of every hard pair of districts.

    packages = ("graphplan", "gerrychain", "gerrytools", "POT", "numba")
    print(f"{os.cpu_count()} cores, {platform.platform()}, Python {platform.python_version()}")
    print(", ".join(f"{name} {version(name)}" for name in packages))
    for name in [name for name in os.environ if name.startswith("NEO4J_")]:
        del os.environ[name]
    for suite in arguments.suites or SUITES:
        with tempfile.TemporaryDirectory(prefix="graphplan-benchmark-") as scratch:
            os.environ["GRAPHPLAN_HOME"] = scratch
            try:
                with graphplan.connect() as db:
                    bench = Bench(db, arguments.data.resolve(), Path(scratch))
                    importlib.import_module(f"benchmarks.{suite}").run(bench)
            finally:
                server.stop()


main()
