"""Everything that is kept in Neo4j, and all the Cypher that keeps it."""
