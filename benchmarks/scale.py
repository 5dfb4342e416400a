"""Commands on inputs that nothing was tuned to, each at a usual size and at ten times that."""

from benchmarks.bench import Bench, table
from benchmarks.loading import generated_layer

STEPS = 10_000


def run(bench: Bench) -> None:
    db, messy = bench.db, bench.data / "messy"
    db.load(messy / "CT_precincts.zip", name="Connecticut", id="PRECINCT", population="TOTPOP")
    db.load(messy / "Providence_blocks.zip", name="Providence", id="GEOID10", population="TOTPOP")
    db.load(generated_layer(bench, 250_000), name="Generated", population="people")
    bench.state("Pennsylvania")
    bench.state("California")
    warm_up = db.geography("Connecticut").sample("warm-up", districts=5, steps=1)
    db.distances(warm_up)
    row = table(
        "Seconds (and MB) of commands, from random starts at 5%",
        *("Geography", "Districts", f"`sample`, {STEPS:,} steps", "10 times as many"),
        *("`export` to BEN", "10 times as many", "`distance`, 4 plans", "13 plans", "`draw`"),
    )
    for geography, districts in [
        ("Connecticut", 36),
        ("Providence", 15),
        ("Pennsylvania", 50),
        ("Pennsylvania", 203),
        ("California", 52),
        ("Generated", 100),
    ]:
        names, thin = [bench.new_name(), bench.new_name()], 100 if geography == "Generated" else 10
        sample = ["sample", geography, "--districts", districts, "--tolerance=5%", "--thin", thin]
        commands = [
            [*sample, "--name", names[0], "--seed=1", "--steps", STEPS],
            [*sample, "--name", names[1], "--seed=2", "--steps", 10 * STEPS],
            *(["export", name, bench.scratch / f"{name}.ben"] for name in names),
            *(
                ["distance", *(f"{name}:{STEPS - 700 * at}" for at in range(plans))]
                for name, plans in zip(names, (4, 13), strict=True)
            ),
            ["draw", f"{names[0]}:0", "--out", bench.scratch / f"{names[0]}.png"],
        ]
        results = (bench.command(*command) for command in commands)
        row(geography, districts, *(f"{took:.1f} ({memory:.0f})" for took, memory in results))
