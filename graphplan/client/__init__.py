"""The Python API: the one layer that joins the store, the computations and files."""
