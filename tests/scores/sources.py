"""Geographies held in memory, built without the loader or the store."""

from dataclasses import dataclass, field

import geopandas
import numpy as np
import shapely

from graphplan.model.declarations import Declarations
from graphplan.model.graph import DualGraph
from graphplan.model.plans import LabelledPlan, numbered_labels


@dataclass
class Memory:
    graph: DualGraph
    columns: dict
    declarations: Declarations
    shapes: object = None
    plans: dict = field(default_factory=dict)

    @property
    def column_names(self):
        return list(self.columns)

    @property
    def reference_names(self):
        return list(self.plans)

    def numbers(self, column):
        return np.asarray(self.columns[column], float)

    def categories(self, column):
        labels, codes = np.unique(self.columns[column], return_inverse=True)
        return codes, list(labels)

    def reference(self, name):
        plan = np.asarray(self.plans[name], np.int16)
        return LabelledPlan(plan, numbered_labels(plan.max() + 1))


def from_edges(edges, population, columns=None, *, plans=None, **declared):
    edges = np.unique(np.sort(np.reshape(edges, (-1, 2)), axis=1), axis=0).astype(np.uint32)
    ids = [f"u{unit}" for unit in range(len(population))]
    graph = DualGraph(ids, np.asarray(population, float), edges, np.zeros(len(edges), bool))
    return Memory(graph, columns or {}, Declarations(**declared), None, plans or {})


def path(population, columns=None, **rest):
    edges = [(unit, unit + 1) for unit in range(len(population) - 1)]
    return from_edges(edges, population, columns, **rest)


def from_shapes(shapes, population, columns=None, *, plans=None, **declared):
    shapes = np.asarray(shapes)
    pairs = shapely.STRtree(shapes).query(shapes, "intersects").T
    pairs = np.unique(pairs[pairs[:, 0] < pairs[:, 1]], axis=0)
    lengths = shapely.length(shapely.intersection(*shapes[pairs.T]))
    edges, lengths = pairs[lengths > 0].astype(np.uint32), lengths[lengths > 0]
    shared = np.bincount(edges.ravel(), np.repeat(lengths, 2), len(shapes))
    graph = DualGraph(
        [f"u{unit}" for unit in range(len(shapes))],
        np.asarray(population, float),
        edges,
        np.zeros(len(edges), bool),
        lengths=lengths,
        area=shapely.area(shapes),
        outer_length=np.maximum(shapely.length(shapes) - shared, 0),
    )
    series = geopandas.GeoSeries(shapes)
    return Memory(graph, columns or {}, Declarations(**declared), series, plans or {})


def squares(rows, columns):
    return [shapely.box(x, y, x + 1, y + 1) for y in range(rows) for x in range(columns)]
