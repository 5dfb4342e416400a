"""Commands that run a whole study."""

from pathlib import Path
from typing import Annotated, Any

import typer

from graphplan.cli.plumbing import AsJson, Overwrite, connect
from graphplan.cli.terminal import print_json, print_rows

commands = typer.Typer()

Folder = Annotated[Path, typer.Option(metavar="DIR", help="Where to write the results.")]


@commands.command()
def demo(
    out: Folder = Path("graphplan-demo"),
    seed: Annotated[int | None, typer.Option(metavar="S", help="Another seed than 1.")] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Run the Iowa study on the bundled example: Flip against ReCom."""
    with connect() as db:
        _report(db.demo(out=out, seed=seed, overwrite=overwrite), as_json)


@commands.command()
def run(
    settings: Annotated[Path, typer.Argument(metavar="SETTINGS.yaml")],
    out: Folder = Path("graphplan-study"),
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Run a whole study from a settings file. What an earlier run stored is used again."""
    with connect() as db:
        _report(db.run(settings, out=out, overwrite=overwrite), as_json)


def _report(study: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(study)
    else:
        print_rows(study["ensembles"], as_json)
        print("", *study["files"], sep="\n")
