"""Distances between plans, and maps of the space of plans."""
