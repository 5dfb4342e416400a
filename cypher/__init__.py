"""The schema and the query library, installed as the package graphplan_cypher."""
