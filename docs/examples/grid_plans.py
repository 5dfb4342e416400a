"""The map of all 117 ways to cut a 4×4 grid into four connected districts of four squares.

    python grid_plans.py OUT

It needs no data: the plans are listed here, and written to OUT with the figure.
"""

import json
import sys
from itertools import combinations
from pathlib import Path

import networkx as nx

import graphplan

out = Path(sys.argv[-1])
grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(4, 4), ordering="sorted")
nx.set_node_attributes(grid, 1, "people")
shapes = [set(four) for four in combinations(grid, 4) if nx.is_connected(grid.subgraph(four))]


def tilings(free):
    """Each is found once, since the first free square always goes into the next district."""
    if not free:
        yield []
    for shape in shapes:
        if shape <= free and min(free) in shape:
            yield from ([shape, *rest] for rest in tilings(free - shape))


out.mkdir(parents=True, exist_ok=True)
with (out / "grid-plans.jsonl").open("w") as file:
    for sample, tiling in enumerate(tilings(set(grid)), start=1):
        district = {square: number for number, shape in enumerate(tiling, 1) for square in shape}
        print(json.dumps({"assignment": [district[s] for s in grid], "sample": sample}), file=file)

with graphplan.connect() as db:
    if "grid4" not in {entry["name"] for entry in db.list()}:
        geography = db.load(grid, name="grid4", population="people")
        geography.import_ensemble(out / "grid-plans.jsonl", name="grid4-all")
    embedding = db.embed("grid4-all")
    print(embedding.info())
    title = "Every plan of the 4×4 grid"
    embedding.save(out / "grid-plans.png", colour="cut_edges", title=title, overwrite=True)
