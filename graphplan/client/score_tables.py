"""The tables that `scores` prints and writes."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from pandas import DataFrame

from graphplan.client.ensembles import Ensemble
from graphplan.client.plans import PlanSet, ScoreNames
from graphplan.formats.output import new_file
from graphplan.formats.tables import as_data
from graphplan.model.errors import GraphplanError
from graphplan.store.claims import ClaimedError

KEYS = ["ensemble", "chain", "step"]


def table(plans: PlanSet, names: ScoreNames, *, districts: bool) -> DataFrame:
    """Score the plans. An ensemble stores what it lacked, unless it is being written."""
    if isinstance(plans, Ensemble):
        with suppress(ClaimedError):
            plans.add_scores(names)
    return plans.district_scores(names) if districts else plans.scores(names)


def summary(scores: DataFrame) -> list[dict[str, Any]]:
    """A row a score, over all the plans that have it."""
    statistics = scores.drop(columns=KEYS).agg(["count", "mean", "min", "median", "max"]).T
    rows = statistics.rename(columns={"count": "plans"}).reset_index(names="score")
    return list(rows.to_dict("records"))


def write(scores: DataFrame, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    extension = Path(path).suffix.lower()
    if extension not in (".csv", ".parquet"):
        raise GraphplanError(f"Cannot write scores to {path}. End its name in .csv or .parquet.")
    with new_file(path, overwrite=overwrite) as draft:
        if extension == ".parquet":
            scores.to_parquet(draft, index=False)
            return
        texts = {
            column: cells.map({text: as_data(text) for text in cells.unique()})
            for column, cells in scores.select_dtypes(exclude="number").items()
        }
        scores.assign(**texts).rename(columns=as_data).to_csv(draft, index=False)
