"""Writing a file without ever losing the one that was there."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphplan.model.errors import GraphplanError


@contextmanager
def new_file(path: str | os.PathLike[str], *, overwrite: bool) -> Iterator[Path]:
    """Yield a draft path of the same name. What is written there takes its place at the end."""
    target = Path(path)
    refuse_existing(target, overwrite)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".graphplan-") as folder:
        yield Path(folder) / target.name
        # A shapefile is several files.
        drafts = {draft: target.with_name(draft.name) for draft in Path(folder).iterdir()}
        for place in drafts.values():
            refuse_existing(place, overwrite)
        for draft, place in drafts.items():
            draft.replace(place)


def refuse_existing(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise GraphplanError(f"{path} exists. Choose another name, or pass --overwrite.")
