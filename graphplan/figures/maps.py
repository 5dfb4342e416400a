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
from matplotlib.colors import ListedColormap, Normalize, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from graphplan.figures.basemap import Basemap
from graphplan.figures.canvas import add_key, add_scale
from graphplan.figures.colours import INK, LAND, MUTED, SCALE, blend, series_colour
from graphplan.figures.outlines import OUTSIDE
from graphplan.model.arrays import Floats, Integers
from graphplan.model.errors import count
from graphplan.model.graph import DualGraph
from graphplan.model.plans import LabelledPlan

if TYPE_CHECKING:
    from geopandas import GeoSeries

_FREQUENCY = ScalarMappable(
    Normalize(0, 1), ListedColormap(colormaps["YlGnBu"](np.linspace(0.2, 1, 256)))
)
"""Starts well off white, so that "rarely" can be told from "never"."""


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
        scale = ScalarMappable(cmap=colormaps[SCALE].with_extremes(bad=LAND))
        base.fill(ax, scale.to_rgba(numbers))
        add_scale(ax, scale, label)
        if missing := int(np.ma.count_masked(numbers)):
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
        base.fill(ax, LAND)
        base.outline(ax, colour="#aaaaaa")
    links = base.centres[graph.edges]
    base.lines(ax, links[~graph.bridges], color=series_colour(0), linewidth=base.fineness**0.7)
    size = (5 * base.fineness**0.8) ** 2
    ax.scatter(*base.centres.T, s=size, color=INK, linewidths=0, zorder=3)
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
    base.fill(ax, LAND)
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
    colours = _FREQUENCY.to_rgba(frequency)
    colours[frequency == 0] = to_rgba(LAND)
    base.fill(ax, colours)
    base.outline(ax, colour=MUTED)
    (star,) = ax.plot(*base.centres[unit], "*", ms=13, mfc="white", mec=INK, mew=0.8, zorder=4)
    _add_frequency_scale(ax, "Plans in which it shares the district")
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
    base.fill(ax, "#f4f4f4")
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
        color=_FREQUENCY.to_rgba(shares),
        linewidth=(0.7 + 3.5 * shares) * base.fineness**0.3,
        zorder=3,
    )
    _add_frequency_scale(ax, "Plans that cut the border")
    add_key(ax, [], "Borders that no plan cuts are not coloured.")
    return ax


def _add_frequency_scale(ax: Axes, label: str) -> None:
    scale = ScalarMappable(Normalize(0, 1), _FREQUENCY.cmap)
    add_scale(ax, scale, label).ax.yaxis.set_major_formatter(PercentFormatter(1))
