"""The commands that are newer than the first release, on a small, a large and a huge geography."""

import sys
from collections.abc import Callable
from functools import partial

from benchmarks.bench import Bench, TooSlowError, seconds, table
from benchmarks.loading import generated_layer
from benchmarks.scale import flags

PLACES = {"Iowa": 4, "California": 52, "Generated": 100}
MOST_SECONDS = 40

Work = tuple[list[object], Callable[[], object]]


def run(bench: Bench) -> None:
    blocks = bench.db.load(generated_layer(bench, 250_000), name="Generated", population="people")
    blocks.declare(elections={"E": "blue,red"})
    bench.state("Iowa")
    bench.state("California")
    for place, districts in PLACES.items():
        geography, drawn = bench.db.geography(place), {"steps": 20 * districts, "seed": 1}
        drawn |= {"districts": districts, "tolerance": "2%", "thin": drawn["steps"]}
        plan = geography.sample(bench.new_name(), **drawn).plan(drawn["steps"])
        geography.add_plan(name="plan", from_plan=plan)
    for _, call in _of_ensembles(bench, "Iowa", 1).values():  # Compiles and warms up.
        call()
    for _, call in _of_plans(bench, "Iowa").values():
        call()

    columns = [_cells(bench, place) for place in PLACES]
    title = "Seconds: through the client / as a command / as a command with ten times the plans"
    row = table(title, "Work", *(f"{place}, {districts}" for place, districts in PLACES.items()))
    for work in columns[0]:
        row(work, *(" / ".join(column[work]) for column in columns))


def _cells(bench: Bench, place: str) -> dict[str, list[str]]:
    def waited(command: list[object]) -> str:
        try:
            return f"{bench.command(*command, most_seconds=MOST_SECONDS)[0]:.1f}"
        except TooSlowError:
            return f"over {MOST_SECONDS}"

    commands = _of_ensembles(bench, place, 1) | _of_plans(bench, place)
    calls = _of_ensembles(bench, place, 1) | _of_plans(bench, place)
    larger, cells = _of_ensembles(bench, place, 10), {}
    for work, (command, _) in commands.items():
        cells[work] = [waited(command)]
        if not cells[work][0].startswith("over"):
            cells[work].insert(0, f"{seconds(calls[work][1]):.1f}")
            cells[work] += [waited(larger[work][0])] if work in larger else []
        print(place, work, cells[work], file=sys.stderr, flush=True)  # In case a later one fails.
    return cells


def _of_ensembles(bench: Bench, place: str, size: int) -> dict[str, Work]:
    """By title, in the order in which they can be run: a command, and the same work in Python."""
    db, geography, plan = bench.db, bench.db.geography(place), f"{place}/plan"
    name, smc, renamed = (bench.new_name() for _ in range(3))
    ensemble, table_file = partial(db.ensemble, name), bench.scratch / f"{name}.ben"
    rules = {"tolerance": "2%", "seed": int(name.removeprefix("run"))}
    plans = size * (20 if place == "Generated" else 200)
    forest = {"proposal": "forest", "start": "plan", "chains": 2, "thin": 200, **rules}
    forest["steps"] = plans * forest["thin"]
    particles = {"proposal": "smc", "districts": PLACES[place], "chains": 2, **rules}
    particles["particles"] = plans // 2
    test = {"runs": 20 * size - 1, "steps": 1_000}

    def sampling(name: str, options: dict[str, object]) -> Work:
        command = ["sample", place, "--name", name, *flags(options)]
        return command, lambda: geography.sample(name, **options)

    return {
        "`sample`, forest": sampling(name, forest),
        "`sample`, SMC": sampling(smc, particles),
        "`exact-test`": (
            ["exact-test", plan, "--against", name, *flags(test)],
            lambda: db.exact_test(plan, against=name, **test),
        ),
        "`pack`": (["pack", name], lambda: ensemble().pack()),
        "`export --numbered-like`, packed": (
            ["export", name, table_file, "--numbered-like", plan],
            lambda: ensemble().export(table_file, numbered_like=plan),
        ),
        "`embed --estimate`, packed": (
            ["embed", name, "--estimate", "--out", table_file.with_suffix(".csv")],
            lambda: db.embed(name, estimate=True),
        ),
        "`unpack`": (["unpack", name], lambda: ensemble().unpack()),
        "`rename`": (["rename", name, renamed], lambda: db.rename(name, renamed)),
    }


def _of_plans(bench: Bench, place: str) -> dict[str, Work]:
    db, geography, plan = bench.db, bench.db.geography(place), f"{place}/plan"
    copy, even, fitted, better = (bench.new_name() for _ in range(4))
    seed, out = int(copy.removeprefix("run")), bench.scratch / copy
    like = {"proposal": "forest", "like": "plan", "tolerance": "2%", "steps": 0, "seed": seed}
    search = {"no_worse_than": "plan", "maximise": "mean_median_E", "tolerance": "2%"}
    search |= {"count": 2, "steps": 200, "seed": seed}
    audit = {"tolerance": "2%", "most_steps": 20_000, "seed": seed}
    return {
        "`add-plan --from`": (
            ["add-plan", place, "--name", copy, "--from", plan],
            lambda: geography.add_plan(name=copy, from_plan=plan),
        ),
        "`remove`": (["remove", place, "--plan", copy], lambda: geography.remove(plans=copy)),
        "`balance`": (
            ["balance", plan, "--name", even, "--tolerance=1%"],
            lambda: db.plan(plan).balance(name=even, tolerance="1%"),
        ),
        "`sample --like`, the fit": (
            ["sample", place, "--name", fitted, *flags(like)],
            lambda: geography.sample(fitted, **like),
        ),
        "`alternatives`": (
            ["alternatives", place, "--name", better, *flags(search)],
            lambda: geography.alternatives(better, **search),
        ),
        "`audit`": (
            ["audit", place, "plan", "--out", out, *flags(audit)],
            lambda: db.audit(place, "plan", out=out, **audit),
        ),
    }
