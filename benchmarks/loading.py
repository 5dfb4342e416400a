"""Adjacency from shapes against GerryChain, and loading large generated layers."""

from pathlib import Path

import geopandas
import gerrychain
import numpy as np
import shapely

from benchmarks.bench import STATES, Bench, side_by_side, table, times
from graphplan.dualgraph.survey import survey
from graphplan.model.graph import DualGraph
from graphplan.model.loading import LoadOptions
from graphplan.model.reporter import Reporter


def generated_layer(bench: Bench, units: int) -> Path:
    """Voronoi cells of random points, about 200 m across, with people and votes."""
    random, side = np.random.default_rng(units), 200 * units**0.5
    points = shapely.multipoints(random.uniform(0, side, (units, 2)))
    cells = geopandas.GeoSeries(shapely.get_parts(shapely.voronoi_polygons(points)), crs=32615)
    cells = cells.clip_by_rect(0, 0, side, side).translate(450_000, 4_500_000)
    columns = {name: random.integers(0, 100, units) for name in ("people", "red", "blue")}
    path = bench.scratch / f"{units}.gpkg"
    geopandas.GeoDataFrame(columns, geometry=cells).to_file(path)
    return path


def run(bench: Bench) -> None:
    row = table(
        "Adjacency from a file of shapes, seconds", "Layer", "GerryChain", "graphplan", "Ratio"
    )
    layers = {
        "North Carolina": bench.data / STATES["North Carolina"].file,
        "25,000 generated": generated_layer(bench, 25_000),
    }
    for name, path in layers.items():
        theirs, ours = side_by_side(
            lambda _, path=path: gerrychain.Graph.from_file(str(path)),
            lambda _, path=path: adjacency(path),
        )
        row(name, theirs, ours, times(theirs / ours))

    row = table("`load` of a generated layer", "Polygons", "Seconds", "Memory, MB")
    bench.state("North Carolina")  # Warms the server.
    for units in (25_000, 250_000):
        path = generated_layer(bench, units)
        row(units, *bench.command("load", path, "--name", units, "--population", "people"))


def adjacency(path: Path) -> DualGraph:
    shapes = geopandas.read_file(path).geometry
    ids, no_edges = list(map(str, shapes.index)), np.empty((0, 2), np.uint32)
    units = DualGraph(ids, np.ones(len(ids)), no_edges, np.empty(0, bool))
    return survey(units, shapes, LoadOptions(), Reporter()).graph
