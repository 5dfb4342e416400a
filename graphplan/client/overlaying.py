"""Plans and counts that come on other shapes than the geography's."""

from typing import Any

import numpy as np
import pandas
import shapely

from graphplan.client.geography import Geography
from graphplan.dualgraph import values
from graphplan.dualgraph.findings import about_units
from graphplan.dualgraph.overlay import SLIVER, aligned, dissolve_shapes, overlay
from graphplan.dualgraph.projection import mend
from graphplan.formats.source import Source
from graphplan.model.arrays import Floats
from graphplan.model.errors import GraphplanError, count, some
from graphplan.model.geography import Finding
from graphplan.model.loading import ColumnOptions, PlanOptions
from graphplan.model.plans import LabelledPlan

_MOST_MISPLACED = 0.1


def plan_from_shapes(
    geography: Geography, source: Source, column: str, options: PlanOptions, findings: list[Finding]
) -> tuple[LabelledPlan, dict[str, Any]]:
    """Give each unit the district that it overlaps most, and say how rough that is."""
    graph, shapes = geography.graph, _our_shapes(geography, source)
    assert source.shapes is not None
    rows = [f"row {row + 1}" for row in range(len(source.table))]
    codes, labels = values.read_categories(source.cells(column), column, rows)
    districts = aligned(dissolve_shapes(mend(source.shapes)[0], codes), shapes, source.name)
    pieces = overlay(shapes.to_numpy(), districts)
    best = pieces.largest(len(graph))
    if len(outside := np.flatnonzero(best < 0)):
        raise GraphplanError(
            f"No district of {source.name} overlaps {values.naming(graph.ids, outside)}. Check "
            "that the file covers the whole geography, and that its coordinate system is right."
        )
    if len(unused := np.setdiff1d(np.arange(len(labels)), best)) and not options.allow_extra:
        raise GraphplanError(
            f"District {some(labels[d] for d in unused)} of {source.name} would get no unit. Use "
            "smaller units or, if the file covers more than the geography, pass --allow-extra."
        )
    covered = np.bincount(pieces.sources, pieces.areas) / shapes.area.to_numpy()
    cure = "Unless the rest is water, check that the file covers the whole geography."
    fault = "Mostly outside every district"
    findings += about_units("warning", "uncovered", graph.ids, covered < 0.5, fault, cure)
    astray = pieces.outside_largest(len(graph))
    split, people = astray > SLIVER, round(float(astray @ graph.population))
    cure = (
        f"Each goes to the district that it overlaps most, which misassigns about {people:,} "
        "people if they are spread evenly. A block assignment file would be exact."
    )
    fault = "The plan is approximate. Split by district lines"
    findings += about_units("warning", "split", graph.ids, split, fault, cure)
    plan = values.read_plan([labels[district] for district in best], column, graph.ids)
    roughness = {
        "split_units": [graph.ids[unit] for unit in np.flatnonzero(split)],
        "people_misassigned": people,
    }
    return LabelledPlan(plan.assignment, plan.labels, approximate=True), roughness


def move_counts(
    geography: Geography,
    source: Source,
    counts: dict[str, Floats],
    options: ColumnOptions,
    findings: list[Finding],
) -> tuple[dict[str, Floats], dict[str, Any]]:
    """Move counts onto the units, and account for each total."""
    import maup

    graph, shapes = geography.graph, _our_shapes(geography, source)
    theirs = aligned(source.shapes, shapes, source.name)
    pieces = overlay(theirs, shapes.to_numpy())
    inside = np.bincount(pieces.sources, pieces.areas, minlength=len(theirs))
    # A shape that a sliver of the geography touches belongs to the next state or county.
    beyond = inside <= 10 * SLIVER * shapely.area(theirs)
    kept = ~beyond[pieces.sources]
    if options.move == "whole":
        kept &= pieces.targets == pieces.largest(len(theirs))[pieces.sources]
        _refuse_coarse(source.name, counts, pieces.outside_largest(len(theirs)) * ~beyond)
    weights = pieces.areas
    if options.move == "population":
        people = weights * (graph.population / shapes.area.to_numpy())[pieces.targets]
        # Where nobody lives, area decides, so that nothing is lost.
        weights = np.where(np.bincount(pieces.sources, people)[pieces.sources] > 0, people, weights)
    if not kept.any():
        raise GraphplanError(f"{source.name} does not overlap the geography. Check --crs.")
    index = pandas.MultiIndex.from_arrays(
        [pieces.sources[kept], pieces.targets[kept]], names=["source", "target"]
    )
    shares = maup.normalize(pandas.Series(weights[kept], index=index), level=0)
    moved = maup.prorate(shares, pandas.DataFrame(counts), shares).reindex(range(len(graph)))

    lost = {column: float(numbers[beyond].sum()) for column, numbers in counts.items()}
    if losses := some(f"{amount:,.10g} of {column}" for column, amount in lost.items() if amount):
        rows = np.flatnonzero(beyond) + 1
        message = (
            f"{count(len(rows), 'shape')} of {source.name} (row {some(rows)}) outside the "
            f"geography: {losses} cannot be moved."
        )
        if not options.allow_extra:
            raise GraphplanError(f"{message} To accept that loss, pass --allow-extra.")
        findings.append(Finding("warning", "lost", message, []))
    partly = ~beyond & (inside < 0.5 * shapely.area(theirs))
    if partly.any():
        message = (
            f"{count(int(partly.sum()), 'shape')} of {source.name} (row "
            f"{some(np.flatnonzero(partly) + 1)}) mostly outside the geography, yet counted in "
            "full. Unless the rest is water, cut the file down to the geography first."
        )
        findings.append(Finding("warning", "partly-outside", message, []))
    totals = {
        column: {"source": numbers.sum(), "moved": moved[column].sum(), "lost": lost[column]}
        for column, numbers in counts.items()
    }
    return {column: moved[column].to_numpy(np.float64) for column in counts}, {
        "totals": {c: {key: float(it) for key, it in each.items()} for c, each in totals.items()}
    }


def _refuse_coarse(name: str, counts: dict[str, Floats], astray: Floats) -> None:
    for column, numbers in counts.items():
        if numbers @ astray > _MOST_MISPLACED * numbers.sum():
            raise GraphplanError(
                f"The shapes of {name} do not nest in the units: moving them whole would put "
                f"{numbers @ astray / numbers.sum():.0%} of {column!r} in the wrong unit. "
                "Share them out with --move population."
            )


def _our_shapes(geography: Geography, source: Source) -> Any:
    if source.shapes is None:
        raise GraphplanError(f"{source.name} holds no shapes. Join it by id instead.")
    if geography.shapes is None:
        raise GraphplanError(
            f"{geography.name!r} has no shapes to lay {source.name} over. Give it some with "
            "`add-shapes`, or name the file's column of unit ids with --id."
        )
    return geography.shapes
