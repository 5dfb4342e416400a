"""Commands that say what an ensemble supports."""

import typer

commands = typer.Typer()
