"""Figures that need no display, and users' words drawn as they were written.

Nothing here touches pyplot, so a figure is freed with its last reference.
"""

import io
from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.transforms import ScaledTranslation

from graphplan.figures.colours import GRID, INK, MUTED

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Text options that keep a name such as ``$5 to $10`` from being read as a formula."""

HALO = [withStroke(linewidth=2.2, foreground="white")]

MOST_VECTOR_MARKS = 10_000
"""Past this many, marks go into SVG and PDF as an image, or the file would be slow to open."""


class NotebookFigure(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=110)
        return image.getvalue()


class NotebookAxes(Axes):
    """Axes that a notebook shows as their figure."""

    def _repr_png_(self) -> bytes | None:
        figure = self.get_figure(root=True)
        return figure._repr_png_() if isinstance(figure, NotebookFigure) else None


def new_figure(size: tuple[float, float]) -> Figure:
    """A blank figure, `size` inches wide and high."""
    figure = NotebookFigure(figsize=size, dpi=100, layout="constrained", facecolor="white")
    FigureCanvasAgg(figure)
    return figure


def axes_or_new(ax: Axes | None, size: tuple[float, float]) -> Axes:
    return ax if ax is not None else new_figure(size).add_subplot(axes_class=NotebookAxes)


def chart_axes(
    ax: Axes | None, *, title: str, x: str, y: str, size: tuple[float, float] = (7.0, 4.2)
) -> Axes:
    """Axes for a chart, titled and labelled."""
    ax = axes_or_new(ax, size)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(color=MUTED, labelcolor=INK, labelsize=9)
    ax.grid(axis="y", color=GRID, linewidth=0.6)
    ax.set_axisbelow(True)
    ax.set_xlabel(x, color=INK, fontsize=10, **PLAIN)
    ax.set_ylabel(y, color=INK, fontsize=10, **PLAIN)
    set_title(ax, title)
    return ax


def set_title(ax: Axes, title: str, size: float = 12) -> None:
    ax.set_title(title, loc="left", color=INK, fontsize=size, fontweight="bold", **PLAIN)


def narrowing(ax: Axes) -> float:
    """What share of a full-width figure's ticks and legend columns there is room for."""
    return min(1.0, float(ax.figure.bbox.width / ax.figure.dpi) / 6.4)


def add_key(ax: Axes, entries: Sequence[tuple[Artist, str]], note: str = "") -> None:
    """Put a legend, a note on how to read the figure, or both below the axes."""
    if not entries and not note:
        return
    longest = max((len(name) for _, name in entries), default=1)
    legend = ax.legend(
        [mark for mark, _ in entries],
        [""] * len(entries),
        loc="upper left",
        bbox_to_anchor=(0, 0),
        borderaxespad=0,
        borderpad=0,
        frameon=False,
        fontsize=9,
        ncols=max(1, int(72 * narrowing(ax)) // (longest + 7)),
        columnspacing=1.4,
        alignment="left",
    )
    drop = ScaledTranslation(0, -0.58 if ax.axison else -0.05, ax.figure.dpi_scale_trans)
    legend.set_bbox_to_anchor((0, 0), transform=ax.transAxes + drop)
    # Set afterwards, as Matplotlib hides a label that starts with an underscore.
    for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=name, color=INK, **PLAIN)
    legend.set_title(note)
    legend.get_title().set(color=MUTED, size=8.5, **PLAIN)


def add_scale(ax: Axes, colours: ScalarMappable, label: str) -> Colorbar:
    """Put a colour bar beside the axes."""
    bar = ax.figure.colorbar(colours, cax=ax.inset_axes((1.02, 0.15, 0.025, 0.7)))
    bar.set_label(label, color=INK, fontsize=9, **PLAIN)
    bar.ax.tick_params(color=MUTED, labelcolor=INK, labelsize=8)
    bar.ax.yaxis.set_major_formatter(plain_number)
    bar.ax.spines["outline"].set_visible(False)
    return bar


def plain_number(value: float, _position: object = None) -> str:
    """A tick label with thousands separators, and no offset to add in one's head."""
    return f"{round(value, 10) + 0.0:,.10g}".replace("-", "−")


def percent(share: float, _position: object = None) -> str:
    """A tick label for a share."""
    return f"{plain_number(100 * share)}%"
