"""Scores of plans and of their districts."""
