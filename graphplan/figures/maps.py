"""Maps of units, of plans, and of what an ensemble does to them.

`shapes` are projected and in the graph's order. Without them, a map shows the graph.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PathCollection
from matplotlib.colors import Colormap, ListedColormap, Normalize, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from graphplan.figures.basemap import Basemap
from graphplan.figures.canvas import add_key, add_scale, percent
from graphplan.figures.colours import INK, LAND, MUTED, blend, series_colour
from graphplan.figures.outlines import OUTSIDE
from graphplan.model.arrays import Floats, Integers
from graphplan.model.errors import count
from graphplan.model.graph import DualGraph
from graphplan.model.plans import LabelledPlan

if TYPE_CHECKING:
    from geopandas import GeoSeries

_SHADES = ListedColormap(colormaps["YlGnBu"](np.linspace(0.15, 1, 256))).with_extremes(bad=LAND)
"""Starts well off white, so that "rarely" can be told from "never"."""

_LINE_SHADES = ListedColormap(colormaps["YlGnBu"](np.linspace(0.33, 1, 256)))
_UNIT_EDGE = "#c8c8c8"


def units_map(
    graph: DualGraph,
    shapes: "GeoSeries | None",
    *,
    values: ArrayLike | None = None,
    label: str = "",
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """The units, shaded by a number each if given `values`, which `label` names."""
    base = Basemap(graph, shapes)
    ax = base.axes(ax, title)
    if values is None:
        base.fill(ax, "#c9dcee")
    else:
        numbers = np.ma.masked_invalid(np.asarray(values, dtype=float))
        scale = ScalarMappable(cmap=_SHADES)
        base.fill(ax, scale.to_rgba(numbers), edge="#999999")
        add_scale(ax, scale, label)
        if missing := int(np.sum(numbers.mask)):
            add_key(ax, [(Patch(color=LAND), f"No value ({count(missing, 'unit')})")])
    base.outline(ax)
    return ax


def graph_map(
    graph: DualGraph, shapes: "GeoSeries | None", *, title: str = "", ax: Axes | None = None
) -> Axes:
    """The dual graph over its units, with bridges dashed."""
    base = Basemap(graph, shapes)
    ax = base.axes(ax, title)
    if shapes is not None:
        base.fill(ax, "#f4f4f4", edge=_UNIT_EDGE)
        base.outline(ax, colour="#aaaaaa")
    links = base.centres[graph.edges]
    base.lines(ax, links[~graph.bridges], color=series_colour(0), linewidth=base.fineness**0.7)
    size = 5 * base.fineness**0.8
    ax.plot(*base.centres.T, "o", ms=size, color=INK, mew=0, zorder=3)
    key: list[tuple[Artist, str]] = []
    if bridges := int(graph.bridges.sum()):
        base.lines(ax, links[graph.bridges], color=series_colour(1), linestyle="--")
        key = [(Line2D([], [], color=series_colour(1), ls="--"), count(bridges, "bridge"))]
    add_key(ax, key, f"{count(len(graph), 'unit')}, {count(len(graph.edges), 'edge')}")
    return ax


def plan_map(
    graph: DualGraph,
    shapes: "GeoSeries | None",
    plan: LabelledPlan,
    *,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """A plan's districts, labelled. Neighbours never share a colour."""
    base = Basemap(graph, shapes)
    ax = base.axes(ax, title)
    base.draw_plan(ax, plan, base.colours(plan.districts, [plan.assignment]))
    return ax


def findings_map(
    shapes: "GeoSeries | None",
    findings: Mapping[str, Sequence[int] | Integers],
    *,
    graph: DualGraph | None = None,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Where the units of each finding are. Give `graph` where there may be no shapes.

    Each unit is marked as well as filled: it may be too small to see, or in several findings.
    """
    base = Basemap(graph, shapes)
    ax = base.axes(ax, title)
    base.fill(ax, "#f4f4f4", edge=_UNIT_EDGE)
    base.outline(ax, colour="#aaaaaa")
    key: list[tuple[Artist, str]] = []
    largest_first = sorted(findings.items(), key=lambda finding: -len(finding[1]))
    for number, (name, listed) in enumerate(largest_first):
        units, colour = np.unique(np.asarray(listed, dtype=np.int64)), series_colour(number)
        if base.outlines is not None:
            paths = [base.outlines.paths[unit] for unit in units]
            filled = PathCollection(paths, facecolors=blend(colour, "white", 0.6), linewidths=0)
            ax.add_collection(filled, autolim=False)
        (marks,) = ax.plot(
            *base.centres[units].T,
            linestyle="",
            marker="os^Dvph"[number % 7],
            markersize=np.clip(45 / np.sqrt(len(units) + 1), 3, 10),
            markerfacecolor="none",
            markeredgecolor=colour,
            markeredgewidth=1.3 if len(units) < 50 else 0.7,
        )
        shapeless = int(np.isnan(base.centres[units, 0]).sum())
        unseen = f", {shapeless:,} with no shape to show" if shapeless else ""
        key.append((marks, f"{name} ({count(len(units), 'unit')}{unseen})"))
    add_key(ax, key, "" if key else "No unit has a finding.")
    return ax


def shared_district_map(
    graph: DualGraph,
    shapes: "GeoSeries | None",
    unit: int,
    frequency: Floats,
    *,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """The share of plans in which each unit is in one district with the unit at index `unit`."""
    base = Basemap(graph, shapes)
    ax = base.axes(ax, title)
    colours = _SHADES(frequency.astype(float))
    colours[frequency == 0] = to_rgba(LAND)
    base.fill(ax, colours)
    base.outline(ax, colour=MUTED)
    (star,) = ax.plot(*base.centres[unit], "*", ms=13, mfc="white", mec=INK, mew=0.8, zorder=4)
    _add_frequency_scale(ax, _SHADES, "Plans in which it shares the district")
    add_key(ax, [(star, graph.ids[unit]), (Patch(color=LAND), "Never in its district")])
    return ax


def cut_frequency_map(
    graph: DualGraph,
    shapes: "GeoSeries | None",
    frequency: Floats,
    *,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """The share of plans that cut each edge, drawn along its border.

    An edge with no border to draw on, such as a bridge, is a line between its units.
    """
    base = Basemap(graph, shapes)
    ax = base.axes(ax, title)
    base.fill(ax, "#fafafa", edge="#e4e4e4")
    base.outline(ax, colour="#aaaaaa")
    lines: list[Floats] = []
    edges: list[int] = []
    if base.outlines is not None:
        row = {(u, v): edge for edge, (u, v) in enumerate(graph.edges.tolist())}
        sides = np.sort(base.outlines.sides).tolist()
        for border, (u, v) in zip(base.outlines.borders, sides, strict=True):
            if u != OUTSIDE and (u, v) in row:
                lines.append(border)
                edges.append(row[u, v])
    linked = np.flatnonzero(graph.bridges) if edges else np.arange(len(graph.edges))
    lines.extend(base.centres[graph.edges[linked]])
    shares = frequency[[*edges, *linked]]
    rarest_first = np.argsort(shares)[np.count_nonzero(shares == 0) :]
    shares = shares[rarest_first]
    base.lines(
        ax,
        [lines[line] for line in rarest_first],
        color=_LINE_SHADES(shares.astype(float)),
        linewidth=(0.7 + 3.5 * shares) * base.fineness**0.3,
        zorder=3,
    )
    _add_frequency_scale(ax, _LINE_SHADES, "Plans that cut the border")
    add_key(ax, [], "Borders that no plan cuts are not coloured.")
    return ax


def _add_frequency_scale(ax: Axes, shades: Colormap, label: str) -> None:
    scale = ScalarMappable(Normalize(0, 1), shades)
    add_scale(ax, scale, label).ax.yaxis.set_major_formatter(percent)
