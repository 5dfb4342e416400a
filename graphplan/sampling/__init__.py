"""Markov chains over districting plans."""
