"""The database's format: set up on first use, and checked on every other."""

from importlib.resources import files

from graphplan.model.errors import GraphplanError
from graphplan.store.connection import Store

FORMAT_VERSION = 1


def prepare(store: Store) -> None:
    """Make the database ready for this release, or refuse one that a later release wrote."""
    found = store.read("MATCH (f:GraphplanFormat) RETURN f.version AS version")
    if not found:
        _run_script(store, "schema.cypher")
    elif found[0]["version"] > FORMAT_VERSION:
        raise GraphplanError(
            f"This database has format {found[0]['version']}, and this graphplan reads formats up "
            f"to {FORMAT_VERSION}. Upgrade graphplan. Nothing was changed."
        )


def _run_script(store: Store, name: str) -> None:
    script = files("graphplan_cypher").joinpath(name).read_text(encoding="utf-8")
    for statement in filter(str.strip, script.split(";\n")):
        store.write(statement)
