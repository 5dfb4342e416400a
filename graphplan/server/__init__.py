"""The embedded Neo4j server."""
