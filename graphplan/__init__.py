"""Ensembles of districting plans, kept in Neo4j."""
