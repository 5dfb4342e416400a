"""Commands that ask questions in Cypher."""

import typer

commands = typer.Typer()
