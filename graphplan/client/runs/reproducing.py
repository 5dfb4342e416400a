"""An ensemble's record, as a settings file that makes it again in an empty database."""

import os
from pathlib import Path
from typing import Any

from graphplan.client.ensembles import Ensemble
from graphplan.client.runs.records import why_not_repeatable
from graphplan.formats.output import new_file
from graphplan.formats.settings import as_yaml
from graphplan.model.errors import GraphplanError
from graphplan.model.plans import LabelledPlan
from graphplan.store.ensembles import EnsembleRecord, read_chain


def settings_text(ensemble: Ensemble, graph_file: str = "settings.graph.json") -> str:
    record, geography = ensemble.record, ensemble.geography
    if obstacle := why_not_repeatable(record):
        raise GraphplanError(f"No settings file can reproduce {record.name!r}: {obstacle}")
    info, settings = geography.info(), record.settings_as_given
    settings.pop("until_converged", None)
    starts = _starting_references(ensemble, record)
    if starts:
        settings["start"] = starts
    elif "districts" not in settings:
        # The plans that it started from are not in the graph's file, so they are spelt out.
        plans = [read_chain(ensemble.db.store, record.name, c.number)[0] for c in record.chains]
        for key in ("start", "repair"):
            settings.pop(key, None)
        settings |= {"start_labels": list(map(_labels, plans))}
        if "max_cut_edges" in settings:
            settings["max_cut_edges"] = record.settings["max_cut_edges"]
    if record.status == "complete":
        settings["digests"] = [chain.digest for chain in record.chains]
    loading: dict[str, Any] = {
        "file": graph_file,
        "name": geography.name,
        "fingerprint": record.provenance["fingerprint"],
        "population": info["population_column"],
        "plans": list(dict.fromkeys(starts)),
        **{key: info[key] for key in ("elections", "regions", "groups")},
    }
    return (
        f"# Made by graphplan {record.versions['graphplan']}, with version "
        f"{record.versions['sampler']} of its sampler. Give this file to `graphplan run`.\n"
    ) + as_yaml(
        {
            "geography": {key: value for key, value in loading.items() if value},
            "ensembles": {record.name: settings},
            "figures": False,
            "report": False,
        }
    )


def export_settings(ensemble: Ensemble, path: str | os.PathLike[str], overwrite: bool) -> None:
    """Write the settings, and the geography beside them."""
    graph_file = f"{Path(path).stem}.graph.json"
    with new_file(path, overwrite=overwrite) as draft:
        draft.write_text(settings_text(ensemble, graph_file), encoding="utf-8")
        ensemble.geography.export(draft.with_name(graph_file))


def _starting_references(ensemble: Ensemble, record: EnsembleRecord) -> list[str]:
    """The starts' names, if all are reference plans that are exported under those names."""
    geography = ensemble.geography
    names = [start.rpartition("/")[2] for start in record.settings.get("start", [])]
    if not set(names) <= set(geography.reference_names):
        return []
    for name in set(names) & set(geography.column_names):
        codes, labels = geography.categories(name)
        if [labels[code] for code in codes] != _labels(geography.reference(name)):
            return []
    return names


def _labels(plan: LabelledPlan) -> list[str]:
    return [plan.labels[district] for district in plan.assignment.tolist()]
