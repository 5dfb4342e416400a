"""Reading a stored geography."""

import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from graphplan.model.arrays import Floats, Indices, Integers
from graphplan.model.errors import GraphplanError, unknown
from graphplan.model.graph import DualGraph
from graphplan.model.plans import LabelledPlan, Parts
from graphplan.store import encoding
from graphplan.store.connection import Store

GEOGRAPHY = "MATCH (g:Graphplan:Geography {name: $name}) "

_UNITS_A_READ = 50_000
_CELLS_A_READ = 500_000


class Header(NamedTuple):
    """The properties of a Geography node."""

    properties: dict[str, Any]

    @property
    def keys(self) -> dict[str, str]:
        """Each of the user's columns, and the Unit key that holds it."""
        names, keys = self.properties["column_names"], self.properties["column_keys"]
        return dict(zip(names, keys, strict=True))

    def document(self, key: str) -> Any:
        return json.loads(self.properties[key])


def matching_unit(variable: str, index: str) -> str:
    """Cypher that binds a variable to the unit of `$name` with an index.

    Neo4j reuses the plan that it made for a query while the database was small. Without the hint,
    that plan may scan every unit for each row, and loading a large state then takes many minutes.
    """
    return (
        f"MATCH ({variable}:Unit {{geography: $name, index: {index}}}) "
        f"USING INDEX SEEK {variable}:Unit(geography, index) "
    )


_UNITS_IN_RANGE = """MATCH (u:Unit) USING INDEX SEEK u:Unit(geography, index)
    WHERE u.geography = $name AND $first <= u.index <= $last """
"""One seek for a whole range, which is over twice as quick as one for each unit."""


def read_header(store: Store, name: str) -> Header:
    found = store.read(GEOGRAPHY + "WHERE g.hidden IS NULL RETURN properties(g) AS g", name=name)
    if not found:
        raise GraphplanError(f"There is no geography {name!r} now. `graphplan list` shows all.")
    return Header(found[0]["g"])


def read_graph(
    store: Store, geography: Header, units: Indices | Integers | None = None
) -> DualGraph:
    """Read the whole graph, or the renumbered subgraph of `units`, which must be ascending.

    A subgraph's outer lengths are still those along the whole geography's boundary.
    """
    header, name = geography.properties, geography.properties["name"]
    wanted = np.arange(header["units"]) if units is None else np.asarray(units, dtype=np.int64)
    if not len(wanted) or (np.diff(wanted, prepend=-1, append=header["units"]) <= 0).any():
        raise GraphplanError(f"A subgraph needs ascending unit indices below {header['units']}.")
    each_unit = "UNWIND $units AS index " + matching_unit("u", "index")
    match = _UNITS_IN_RANGE if units is None else each_unit
    # Collected lists come back ten times faster than one record for each unit.
    unit_query = f"""{match} RETURN collect(u.index) AS index, collect(u.id) AS id,
        collect(u.population) AS population, collect(u.area) AS area,
        collect(u.outer_length) AS outer_length, collect(u.gp_x) AS x, collect(u.gp_y) AS y"""
    edge_query = f"""{match} MATCH (u)-[e:ADJACENT]->(v)
        RETURN collect(u.index) AS u, collect(v.index) AS v,
        collect(e.length) AS length, collect(e.bridge) AS bridge"""

    def read_all(query: str) -> dict[str, list[Any]]:
        columns: dict[str, list[Any]] = {}
        for first in range(0, len(wanted), _UNITS_A_READ):
            some = wanted[first : first + _UNITS_A_READ].tolist()
            which = {"first": some[0], "last": some[-1]} if units is None else {"units": some}
            for key, values in store.read(query, name=name, **which)[0].items():
                columns.setdefault(key, []).extend(values)
        return columns

    with ThreadPoolExecutor() as threads:
        nodes, links = threads.map(read_all, (unit_query, edge_query))
    if len(nodes["id"]) != len(wanted):
        raise GraphplanError(f"Units of {name!r} are missing from the database. Load it again.")

    by_index = np.argsort(nodes["index"])
    position = np.full(header["units"], -1)
    position[wanted] = np.arange(len(wanted))
    edges = np.sort(position[np.array([links["u"], links["v"]], dtype=np.int64).T], axis=1)
    by_ends = np.lexsort(edges.T[::-1])
    by_ends = by_ends[edges[by_ends, 0] >= 0]

    known = header["measures"]

    def measure(key: str) -> Floats | None:
        return np.array(nodes[key], dtype=np.float64)[by_index] if key in known else None

    graph = DualGraph(
        ids=[nodes["id"][at] for at in by_index.tolist()],
        population=np.array(nodes["population"], dtype=np.float64)[by_index],
        edges=np.ascontiguousarray(edges[by_ends], dtype=np.uint32),
        bridges=np.array(links["bridge"], dtype=bool)[by_ends],
        lengths=np.array(links["length"], np.float64)[by_ends] if "length" in known else None,
        area=measure("area"),
        outer_length=measure("outer_length"),
        centres=np.column_stack([nodes["x"], nodes["y"]])[by_index] if "gp_x" in known else None,
    )
    if units is None and graph.fingerprint != header["fingerprint"]:
        raise GraphplanError(
            f"The units or edges of {name!r} have been changed in the database since it was "
            "loaded, so results on it would not be what they claim. Load it again."
        )
    return graph


def read_columns(
    store: Store, name: str, keys: Mapping[str, str], units: int
) -> dict[str, list[Any]]:
    """Columns in unit order, with None for gaps."""
    columns: dict[str, list[Any]] = {column: [] for column in keys}
    step = max(1, _CELLS_A_READ // (len(keys) + 4))
    for first in range(0, units, step):
        rows = store.read(
            f"""{_UNITS_IN_RANGE}
            WITH u ORDER BY u.index RETURN collect([key IN $keys | u[key]]) AS rows""",
            name=name,
            first=first,
            last=min(first + step, units) - 1,
            keys=list(keys.values()),
        )[0]["rows"]
        for column, values in zip(columns.values(), zip(*rows, strict=True), strict=True):
            column.extend(values)
    return columns


def read_shapes(store: Store, name: str) -> list[bytes]:
    """Read each unit's shape as WKB. The list is empty if there are no shapes."""
    shapes = []
    for row in store.read(
        GEOGRAPHY + "MATCH (g)-[:OWNS]->(s:Shapes) RETURN s.wkb AS wkb, s.ends AS ends "
        "ORDER BY s.first",
        name=name,
    ):
        starts = [0, *row["ends"][:-1]]
        shapes += [row["wkb"][start:end] for start, end in zip(starts, row["ends"], strict=True)]
    return shapes


def reference_names(store: Store, name: str) -> list[str]:
    """List the reference plans in the order in which they were added."""
    query = "MATCH (g)-[:HAS_PLAN]->(r:Reference) RETURN r.name AS name ORDER BY r.position"
    return [row["name"] for row in store.read(GEOGRAPHY + query, name=name)]


def read_reference(store: Store, name: str, plan: str) -> LabelledPlan:
    found = store.read(
        GEOGRAPHY
        + """MATCH (r:Reference {geography: $name, name: $plan})
        RETURN r.assignment, r.labels, r.approximate, r.parts, r.members, g.units""",
        name=name,
        plan=plan,
    )
    if not found:
        raise unknown(f"reference plan of {name!r} called", plan, reference_names(store, name))
    stored, labels, approximate, parts, members, units = found[0].values()
    (assignment,) = encoding.decode(
        [stored], units, len(labels), lambda _: f"Plan {name}/{plan}", "load the geography again"
    )
    split = parts and Parts(**json.loads(parts))
    return LabelledPlan(assignment, labels, approximate, split, members or ())
