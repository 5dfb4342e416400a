"""What every map is drawn on: the units' shapes or, without them, their graph."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import Collection, LineCollection, PathCollection
from matplotlib.colors import to_rgba_array
from matplotlib.path import Path
from matplotlib.text import Text
from scipy.spatial import KDTree

from graphplan.dualgraph.edges import key_pairs, pair_keys
from graphplan.figures.canvas import HALO, MOST_VECTOR_MARKS, axes_or_new, set_title
from graphplan.figures.colours import INK, district_colours
from graphplan.figures.layout import layout
from graphplan.figures.lettering import write
from graphplan.figures.outlines import OUTSIDE, trace
from graphplan.model.arrays import Assignment, Flags, Floats, Indices, Integers
from graphplan.model.errors import GraphplanError
from graphplan.model.graph import DualGraph
from graphplan.model.plans import LabelledPlan

if TYPE_CHECKING:
    from geopandas import GeoSeries

_MOST_UNITS_TOLD_APART = 30_000
"""With more, the lines between units are too fine to see."""
_UNITS_A_PATH = 10_000


class Basemap:
    """Units made ready to draw, once for any number of maps."""

    def __init__(self, graph: DualGraph, shapes: "GeoSeries | None") -> None:
        """`shapes` are projected and in the graph's order."""
        self.graph, self.edges = graph, graph.edges.astype(np.int64)
        self.shapes = None if shapes is None else np.asarray(shapes, dtype=object)
        self.outlines = None if self.shapes is None else trace(self.shapes)
        if self.shapes is not None:
            self.centres: Floats = shapely.bounds(shapely.point_on_surface(self.shapes))[:, :2]
            self._boxes = shapely.bounds(self.shapes)
        else:
            self.centres = layout(graph) if graph.centres is None else graph.centres
            self._boxes = np.tile(self.centres, 2)
        if np.isnan(self._boxes).all():
            raise GraphplanError("Every shape is empty, so there is no map to draw.")
        self.units = len(self.centres)
        self.extent = self.extent_of(np.arange(self.units))
        self.span = float(np.ptp(self.extent, axis=0).max())
        self.fineness = float(np.clip(np.sqrt(100 / self.units), 0.06, 1.5))
        """The scale of lines and marks, so that they do not overlap. It is 1 for 100 units."""

    def extent_of(self, units: Integers | Indices) -> Floats:
        """The lower left and upper right corners of a view of some units."""
        corners = self._boxes[units].reshape(-1, 2)
        low, high = np.nanmin(corners, axis=0), np.nanmax(corners, axis=0)
        margin = ((high - low).max() or 1.0) * (0.04 if self.shapes is None else 0.015)
        return np.array([low - margin, high + margin])

    def size(self, longest: float, extent: Floats | None = None) -> tuple[float, float]:
        """Inches for a view and its title, given the most that either side may take."""
        sides = np.ptp(self.extent if extent is None else extent, axis=0)
        width, height = np.maximum(longest * sides / sides.max(), longest / 3)
        return width, height + 0.5

    def axes(self, ax: Axes | None, title: str, extent: Floats | None = None) -> Axes:
        ax = axes_or_new(ax, self.size(8 if self.units < 500 else 10))
        (left, bottom), (right, top) = self.extent if extent is None else extent
        ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
        ax.set_axis_off()
        set_title(ax, title)
        return ax

    def fill(self, ax: Axes, colours: Any, *, edge: str = "white") -> Collection:
        """Draw every unit, in one colour or a colour each."""
        units: Collection
        if self.outlines is None:
            self.lines(ax, self.centres[self.edges], color="#bbbbbb", linewidth=self.fineness)
            size = (11 * self.fineness**0.65) ** 2
            x, y = self.centres.T
            units = ax.scatter(x, y, s=size, linewidths=0.5 * self.fineness, zorder=2)
            units.set_edgecolor((0.0, 0.0, 0.0, 0.5))
        elif self.units > _MOST_UNITS_TOLD_APART:
            colours, paths = self._merged_by_colour(colours)
            # Smoothing would leave a pale seam between two paths of one colour.
            units = PathCollection(paths, linewidths=0, antialiaseds=False)
            ax.add_collection(units, autolim=False)
        else:
            units = PathCollection(self._unit_paths, linewidths=0.6 * self.fineness)
            units.set_edgecolor((edge, 0.7))
            ax.add_collection(units, autolim=False)
        units.set_facecolor(colours)
        units.set_rasterized(self.units > MOST_VECTOR_MARKS)
        return units

    @cached_property
    def _unit_paths(self) -> list[Path]:
        assert self.outlines is not None
        return self.outlines.paths(np.arange(self.units))

    def _merged_by_colour(self, colours: Any) -> tuple[Floats, list[Path]]:
        """Far fewer paths, each of one colour, since Matplotlib spends longest on starting one."""
        assert self.outlines is not None
        each = np.broadcast_to(to_rgba_array(colours), (self.units, 4))
        keys = np.rint(255 * each).astype(np.int64) @ 256 ** np.arange(4)
        keys += np.arange(self.units) // _UNITS_A_PATH << 32
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        return each[firsts], self.outlines.paths(groups)

    def lines(self, ax: Axes, lines: Any, **style: Any) -> LineCollection:
        drawn = LineCollection(lines, capstyle="round", joinstyle="round", **{"zorder": 1} | style)
        drawn.set_rasterized(len(lines) > MOST_VECTOR_MARKS)
        ax.add_collection(drawn, autolim=False)
        return drawn

    def borders(self, groups: Assignment | Integers | Flags | None = None) -> list[Floats]:
        """The outer boundary, and the lines between groups of units."""
        if self.outlines is None:
            return []
        left, right = self.outlines.sides.T
        chosen = right == OUTSIDE
        if groups is not None:
            chosen |= groups[left] != groups[right]
        return self.outlines.borders(chosen)

    def lines_of(self, chosen: Flags) -> tuple[list[Floats], Integers]:
        """Lines that stand for the chosen edges, and the edge of each. A border may be several."""
        edges = np.flatnonzero(chosen)
        if self.outlines is None:
            return list(self.centres[self.edges[edges]]), edges
        keys, wanted = pair_keys(self.outlines.sides), pair_keys(self.edges[edges])
        is_wanted, bridges = np.isin(keys, wanted), np.flatnonzero(chosen & self.graph.bridges)
        lines = [*self.outlines.borders(is_wanted), *self.centres[self.edges[bridges]]]
        return lines, np.append(edges[np.searchsorted(wanted, keys[is_wanted])], bridges)

    def outline(
        self, ax: Axes, groups: Assignment | Integers | Flags | None = None, colour: str = INK
    ) -> LineCollection:
        return self.lines(ax, self.borders(groups), color=colour, linewidth=self.fineness**0.3)

    @cached_property
    def _touching(self) -> Integers:
        """Pairs of units that are neighbours in the graph or look it on the map."""
        if self.outlines is None:
            return self.edges
        sides = self.outlines.sides
        return np.concatenate([self.edges, sides[sides[:, 1] != OUTSIDE]])

    def colours(self, districts: int, plans: Any) -> Floats:
        """A colour for each district, such that neighbours in any of the assignments differ."""
        pairs = (plan[self._touching] for plan in plans)
        cut = [np.unique(pair_keys(pair[pair[:, 0] != pair[:, 1]])) for pair in pairs]
        return district_colours(districts, key_pairs(np.unique(np.concatenate(cut))))

    def draw_plan(self, ax: Axes, plan: LabelledPlan, colours: Floats) -> None:
        self.fill(ax, colours[plan.assignment])
        self.outline(ax, plan.assignment)
        self.label(ax, plan)

    def label(self, ax: Axes, plan: LabelledPlan, only: Integers | None = None) -> list[Text]:
        """Name each district where it is widest, but for names that would cover another."""
        inches = np.multiply(ax.get_position(original=True).size, ax.figure.bbox.size)
        inches /= ax.figure.dpi
        size = float(np.clip(17 * plan.districts**-0.22 * min(1, inches.max() / 6) ** 0.5, 5.5, 12))
        view = np.ptp([ax.get_xlim(), ax.get_ylim()], axis=1)
        em = size / 72 * (view / inches).max() * 0.85
        style: dict[str, Any] = {"weight": "bold", "color": INK, "path_effects": HALO}
        taken, texts = np.empty((0, 4)), []
        for unit in self.innermost_units(plan.assignment):
            district, centre = plan.assignment[unit], self.centres[unit]
            if only is not None and district not in only:
                continue
            text = Text(centre[0], centre[1], ha="center", va="center", clip_on=False, **style)
            text.set_fontsize(size)
            write(text, plan.labels[district], inches[0] / 4)
            lines = text.get_text().split("\n")
            half = np.array([0.36 * max(map(len, lines)) + 0.1, 0.55 * len(lines)]) * em
            if not (np.abs(taken[:, :2] - centre) < taken[:, 2:] + half).all(axis=1).any():
                taken = np.vstack([taken, [*centre, *half]])
                ax.add_artist(text)
                texts.append(text)
        return texts

    def innermost_units(self, assignment: Assignment) -> Integers:
        """The unit that lies deepest inside each district, the deepest first."""
        widest_first = np.argsort(-self._room(assignment), kind="stable")
        return widest_first[np.sort(np.unique(assignment[widest_first], return_index=True)[1])]

    def _room(self, assignment: Assignment) -> Floats:
        """How deep inside its district each unit lies."""
        if borders := self.borders(assignment):
            corners = np.concatenate(borders)
            # A straight border may have corners only at its ends.
            middles = [(border[1:] + border[:-1]) / 2 for border in borders]
            tree, slack = (
                KDTree(np.vstack([corners, *middles])),
                0.5 * (self.units > _MOST_UNITS_TOLD_APART),
            )
            return np.asarray(tree.query(self.centres, eps=slack)[0])
        sizes = np.maximum(np.bincount(assignment), 1)
        means = np.column_stack([np.bincount(assignment, axis) / sizes for axis in self.centres.T])
        return np.asarray(-np.linalg.norm(self.centres - means[assignment], axis=1))
