"""Commands about the distances between plans."""

import typer

commands = typer.Typer()
