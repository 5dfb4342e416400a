"""Maps, plots and animations."""
