"""The entry point of the Python API."""

import builtins
from typing import TYPE_CHECKING, Any, Self

from graphplan.client.server import locate
from graphplan.model.names import is_plan_address
from graphplan.model.reporter import Reporter
from graphplan.store import catalogue, schema
from graphplan.store.connection import Store

if TYPE_CHECKING:
    from graphplan.client.geography import Geography


def connect(*, reporter: Reporter | None = None) -> "Database":
    """Open the server that NEO4J_URI names, or else the embedded one, starting it if need be."""
    reporter = reporter or Reporter()
    return Database(Store(locate(reporter)), reporter)


class Database:
    """Geographies, ensembles and selections in one Neo4j database."""

    def __init__(self, store: Store, reporter: Reporter) -> None:
        self.store = store
        self.reporter = reporter
        schema.prepare(store)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connection. The embedded server goes on running."""
        self.store.close()

    def load(self, source: Any, *, name: str, **options: Any) -> "Geography":
        """Store a geography from a file, a GeoDataFrame or a NetworkX graph."""
        from graphplan.client.loading import load

        return load(self, source, name, options)

    def geography(self, name: str) -> "Geography":
        from graphplan.client.geography import Geography

        catalogue.kind_of(self.store, name, "Geography")
        return Geography(self, name)

    def list(self) -> builtins.list[dict[str, Any]]:
        return catalogue.entries(self.store)

    def delete(self, name: str) -> None:
        """Delete a geography, ensemble or selection. What others depend on is refused."""
        catalogue.delete(self.store, name)
