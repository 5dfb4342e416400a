"""Distances between stored plans, and what is built on them."""
