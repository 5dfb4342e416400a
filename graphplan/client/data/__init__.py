"""Bringing in geographies, plans and columns, and writing them out."""
