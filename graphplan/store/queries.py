"""The query library, and running Cypher that a user chose."""

from collections.abc import Mapping
from importlib.resources import files
from typing import Any, NamedTuple

import neo4j
from neo4j import exceptions, graph, time

from graphplan.model.errors import GraphplanError
from graphplan.model.queries import Query
from graphplan.store.connection import Row, Store

PLAN_KEYS = ("ensemble", "chain", "step", "assignment", "checksum")
"""The properties of an ensemble's plan that are not scores."""


class Table(NamedTuple):
    """A query's result in Python's own types. It has columns even when it has no rows."""

    columns: list[str]
    rows: list[list[Any]]


class WriteRefusedError(GraphplanError):
    """A query that may only read tried to write."""


def library() -> dict[str, Query]:
    """Every query in cypher/, by name."""
    found = {
        file.name.removesuffix(".cypher"): Query.parse(file.read_text(encoding="utf-8"))
        for file in files("graphplan_cypher").iterdir()
        if file.name.endswith(".cypher") and file.name != "schema.cypher"
    }
    return dict(sorted(found.items()))


def run(store: Store, cypher: str, parameters: Mapping[str, Any], *, write: bool = False) -> Table:
    def work(runner: neo4j.Session | neo4j.ManagedTransaction) -> Table:
        result = runner.run(cypher, dict(parameters))
        return Table(list(result.keys()), [[_plain(cell) for cell in row] for row in result])

    with store.session() as session:
        try:
            # A user's write may not be safe to repeat, so it gets no transaction that retries.
            return work(session) if write else session.execute_read(work)
        except exceptions.ClientError as error:
            if error.code != "Neo.ClientError.Statement.AccessMode":
                raise
            raise WriteRefusedError(
                "This query writes, and nothing was changed. To allow it, pass --write, or "
                "write=True in Python."
            ) from None
        except (OverflowError, TypeError, ValueError) as error:
            raise GraphplanError(f"Neo4j cannot take this query's values: {error}.") from None


def _plain(value: Any) -> Any:
    match value:
        case None | int() | float() | str():
            return value
        case bytes() | bytearray():
            return memoryview(value).cast("b").tolist()  # Signed, as Cypher reads them.
        case graph.Relationship():
            return {"type": value.type, **_plain(dict(value))}
        case graph.Node() | dict():
            return {key: _plain(item) for key, item in sorted(value.items())}
        case graph.Path():
            hops = zip(value.relationships, value.nodes[1:], strict=True)
            return _plain([value.start_node, *(part for hop in hops for part in hop)])
        case time.Date() | time.Time() | time.DateTime():
            return value.to_native()
        case time.Duration():
            return value.iso_format()
        case list() | tuple():
            return [_plain(item) for item in value]
    return str(value)


def half_stored_scores(store: Store) -> dict[str, list[str]]:
    """For each ensemble, the scores that only some plans carry. Scoring starts with the first."""
    found = store.read(
        """MATCH (e:Graphplan:Ensemble) WHERE e.name IS NOT NULL AND e.hidden IS NULL
        RETURN e.name AS name, COLLECT {
            MATCH (e)-[:HAS_CHAIN]->(c)
            CALL (c) {
                MATCH (p:Plan {ensemble: c.ensemble, chain: c.number})
                USING INDEX SEEK p:Plan(ensemble, chain, step) WHERE p.step >= 0
                RETURN p ORDER BY p.ensemble, p.chain, p.step LIMIT 1
            }
            UNWIND keys(p) AS key WITH e, key WHERE NOT key IN e.scores + $keys
            RETURN DISTINCT key
        } AS scores""",
        keys=list(PLAN_KEYS),
    )
    return {row["name"]: row["scores"] for row in found}


def has_unit(store: Store, geography: str, unit: str) -> bool:
    query = "MATCH (u:Unit {geography: $geography, id: $unit}) RETURN u.id"
    return bool(store.read(query, geography=geography, unit=unit))


def embeddings(store: Store) -> list[Row]:
    """The name and geography of each stored embedding."""
    return store.read(
        """MATCH (n:Graphplan:Embedding)-[:ON]->(g) WHERE n.hidden IS NULL
        RETURN n.name AS name, g.name AS geography ORDER BY name"""
    )


def checked_out_districts(store: Store, geography: str) -> list[int]:
    """Each unit's `district`, in the units' order."""
    query = """MATCH (:Graphplan {name: $name})-[:HAS_UNIT]->(u)
        WITH u ORDER BY u.index RETURN collect(u.district) AS districts"""
    return list(store.read(query, name=geography)[0]["districts"])
