"""Annealing on Arkansas: a hot flip chain wanders off, and freezes far from where it began.

    python arkansas_annealing.py DATA OUT

DATA holds BG05.json (block groups, as GerryChain JSON) and start_plan.csv, with six districts.
A second run reuses what is stored.
"""

import math
import sys
from pathlib import Path

import graphplan

data, out = map(Path, sys.argv[1:])

with graphplan.connect() as db:
    stored = {entry["name"] for entry in db.list()}
    if "arkansas" not in stored:
        state = db.load(data / "BG05.json", name="arkansas", id="GEOID10", population="TOTPOP")
        state.add_plan(data / "start_plan.csv", name="start")
    if "annealed" not in stored:
        db.geography("arkansas").sample(
            "annealed",
            start="start",
            proposal="metropolis",
            energy="cut_edges",
            anneal=[(100_000, 0), (400_000, 3 * math.log(2))],
            tolerance="5%",
            steps=500_000,
            thin=10_000,
            seed=1,
        )

    embedding = db.embed("annealed", "arkansas/start", landmarks=20)
    print(embedding.info())
    for colour in ("step", "cut_edges"):
        embedding.save(
            out / f"arkansas-{colour}.png",
            colour=colour,
            path="annealed",
            title="Annealing on Arkansas",
            overwrite=True,
        )
