"""Commands that bring geographies, plans and columns in."""

import typer

commands = typer.Typer()
