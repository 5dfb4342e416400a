"""Commands that look after the embedded server."""

import typer

commands = typer.Typer()
