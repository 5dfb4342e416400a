"""From shapes and tables to a checked dual graph."""
