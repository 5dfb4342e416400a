"""How long the short commands keep a user waiting, and how much disk an ensemble takes."""

import statistics

import numpy as np

from benchmarks.bench import REPEATS, Bench, table
from graphplan.client import server

STORES = {
    "Assignment and lists": "neostore.propertystore.db.arrays",
    "Other properties": "neostore.propertystore.db",
    "Node and relationship": "neostore.[nr]*store.db",
    "Indexes": "schema/**/*",
}


def run(bench: Bench) -> None:
    row = table("Waiting for a command", "Command", "Seconds")

    def median(title: str, *arguments: object) -> None:
        runs = [[str(each).format(run=run) for each in arguments] for run in range(REPEATS)]
        row(title, statistics.median(bench.command(*each)[0] for each in runs))

    demo = ["demo", "--out", bench.scratch / "demo"]
    bench.command(*demo)
    median("`demo` with a new seed", *demo, "--seed", "10{run}")
    median("`demo` again with the same seed", *demo)
    median("`--help`", "--help")
    median("A small query", "query", "MATCH (u:Unit) RETURN count(u)")
    median("`list`", "list")
    median(
        "`sample`, 1,000 Iowa steps",
        "sample",
        "iowa",
        "--name=s{run}",
        "--start=CD",
        "--steps=1000",
    )
    median("`draw`", "draw", "iowa/CD", "--out", bench.scratch / "{run}.png")
    server.stop()
    row("`db start`", bench.command("db", "start")[0])
    disk(bench)


def disk(bench: Bench) -> None:
    title = "Bytes a plan, consecutive ReCom plans"
    row = table(title, "State", *STORES, "Neo4j in all", "BEN", "XBEN")
    for state, plans in {"Iowa": 200_000, "North Carolina": 50_000}.items():
        bench.state(state)
        before = stored_bytes()
        ensemble, sizes = bench.sample(state, steps=plans - 1), []
        for extension in ("ben", "xben"):
            ensemble.export(file := bench.scratch / f"{state}.{extension}")
            sizes.append(file.stat().st_size / plans)
        growth = (stored_bytes() - before) / plans
        row(state, *growth.tolist(), float(growth.sum()), *sizes)


def stored_bytes() -> np.ndarray:
    """What each of `STORES` holds. Stopping the server puts it all on the disk."""
    server.stop()
    folder = server.status().folder / "data" / "databases" / "neo4j"
    # Files grow by up to 32 MiB of zeros at a time, which would hide the cost of a plan.
    sizes = [
        sum(len(file.read_bytes().rstrip(b"\0")) for file in folder.glob(files) if file.is_file())
        for files in STORES.values()
    ]
    server.start()
    return np.array(sizes)
