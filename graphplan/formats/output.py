"""Writing a file of the right kind, without ever losing the one that was there."""

import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from graphplan.model.errors import GraphplanError, listed

FIGURE_FILES = (".png", ".svg", ".pdf")
MATRIX_FILES = (".npy", ".csv")
TABLE_FILES = (".csv", ".parquet")


@contextmanager
def new_file(path: str | os.PathLike[str], *, overwrite: bool) -> Iterator[Path]:
    """Yield a draft path of the same name. What is written there takes its place at the end."""
    target = Path(path)
    _refuse_existing(target, overwrite)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".graphplan-") as folder:
        yield Path(folder) / target.name
        # A shapefile is several files.
        drafts = {draft: target.with_name(draft.name) for draft in Path(folder).iterdir()}
        for place in drafts.values():
            _refuse_existing(place, overwrite)
        for draft, place in drafts.items():
            draft.replace(place)


def check_ending(path: str | os.PathLike[str], endings: Collection[str]) -> str:
    """The path's ending in lower case, which must be one of these."""
    ending = Path(path).suffix.lower()
    if ending not in endings:
        raise GraphplanError(f"Cannot write {path}. End its name in {listed(endings, 'or')}.")
    return ending


def check_writable(path: Path | None, endings: Collection[str], overwrite: bool) -> None:
    """Fail before any long work, if its result could not be saved."""
    if path is not None:
        check_ending(path, endings)
        _refuse_existing(path, overwrite)


def _refuse_existing(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise GraphplanError(f"{path} exists. Choose another name, or pass --overwrite.")
