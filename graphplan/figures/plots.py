"""Plots of ensembles' scores, with reference plans marked.

`ensembles` and `references` map names to values. A missing value is NaN, and the legend counts it.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from graphplan.figures.canvas import HALO, add_key, chart_axes, narrowing, percent, plain_number
from graphplan.figures.colours import GRID, INK, MUTED, blend, series_colour
from graphplan.figures.lettering import write
from graphplan.model.arrays import Floats
from graphplan.model.errors import GraphplanError, count

_DASHES: list[Any] = ["-", "--", ":", "-.", (0, (6, 1.5, 1, 1.5, 1, 1.5)), (0, (9, 3))]
_LABEL_OFFSETS = (8, -9)
"""In points: the first plan's district labels go above its dots, and the second's below."""
_LETTER_WIDTH = 0.075
_MOST_BARS = 80
_TRACE_COLUMNS = 2_000


def _short_number(value: float) -> str:
    return plain_number(value if value % 0.5 == 0 or abs(value) >= 1000 else float(f"{value:.4g}"))


def histogram(
    ensembles: Mapping[str, ArrayLike],
    *,
    references: Mapping[str, float] | None = None,
    label: str = "",
    value_text: Callable[[float], str] = _short_number,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """The share of each ensemble's plans by a score, which `label` names."""
    ax = chart_axes(ax, title=title, x=label, y="Share of plans")
    complete = _complete(ensembles)
    edges, step = _bins(np.concatenate([values for _, values in complete]))
    beside = step is not None and len(edges) <= 25
    key: list[tuple[Artist, str]] = []
    for number, (name, values) in enumerate(complete):
        shares = np.histogram(values, edges)[0] / max(len(values), 1)
        colour, width = series_colour(number), edges[1] - edges[0]
        mark: Artist
        if beside or len(complete) == 1:
            bar = 0.88 * width / len(complete)
            lefts = edges[:-1] + 0.06 * width + number * bar
            mark = ax.bar(lefts, shares, bar, align="edge", color=blend(colour, "white", 0.3))[0]
        else:
            mark = ax.stairs(shares, edges, fill=True, fc=(*colour, 0.3), ec=colour, lw=1.2)
        key.append((mark, name))
    for number, (name, value) in enumerate((references or {}).items()):
        if np.isfinite(value):
            line = ax.axvline(value, color=INK, linewidth=1.6, linestyle=_dashes(number))
            key.append((line, f"{name}: {value_text(float(value))}"))
        else:
            key.append((Patch(visible=False), f"{name}: no value"))
    ax.xaxis.set_major_locator(
        MaxNLocator(round(8 * narrowing(ax)), steps=[1, 2, 5, 10], integer=step == 1, min_n_ticks=1)
    )
    ax.xaxis.set_major_formatter(plain_number)
    ax.yaxis.set_major_formatter(percent)
    ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    if len(edges) <= 3:
        low, high = ax.get_xlim()
        ax.set_xlim(min(low, 2 * edges[0] - edges[1]), max(high, 2 * edges[-1] - edges[-2]))
    add_key(ax, key)
    return ax


def _bins(values: Floats) -> tuple[Floats, float | None]:
    """Bin edges, and the step between values if they are all multiples of one, as seats are.

    Such values get a bar each or, over a wide range, the same number of values to every bar.
    """
    low, high, distinct = values.min(), values.max(), np.unique(values.round(9))
    least_gap = [np.diff(distinct).min()] if 2 < len(distinct) <= 2 * _MOST_BARS else []
    for step in (1.0, 0.5, *least_gap):
        if np.allclose(multiples := distinct / step, multiples.round(), rtol=0, atol=1e-5):
            possible = round((high - low) / step) + 1
            to_a_bar = -(-possible // _MOST_BARS)
            bars = -(-possible // to_a_bar)
            return low - step / 2 + step * to_a_bar * np.arange(bars + 1), step
    if np.isclose(low, high, rtol=1e-9, atol=1e-12):
        return low + np.array([-1, 1]) * max(abs(low) / 100, 1e-6), None
    return np.linspace(low, high, int(np.clip(2 * len(values) ** (1 / 3), 8, 50)) + 1), None


def share_boxes(
    ensembles: Mapping[str, ArrayLike],
    *,
    references: Mapping[str, ArrayLike] | None = None,
    district_labels: Mapping[str, Sequence[str]] | None = None,
    label: str = "",
    threshold: float | None = 0.5,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Box plots of each plan's lowest share, its next lowest, and so on.

    An ensemble is plans × districts and a reference has a share for each district, in any order.
    `district_labels` names a reference's districts in that order.
    """
    complete = _complete(ensembles)
    marked = {name: np.asarray(row, dtype=float) for name, row in (references or {}).items()}
    sizes = {array.shape[-1] for array in [*(rows for _, rows in complete), *marked.values()]}
    if len(sizes) > 1:
        raise GraphplanError(
            f"Plans of {' and '.join(map(str, sorted(sizes)))} districts cannot be ranked "
            "side by side. Draw them separately."
        )
    (districts,) = sizes
    ranks = np.arange(1, districts + 1)
    x_label = "Districts, from lowest share to highest"
    ax = chart_axes(ax, title=title, x=x_label, y=label, size=boxes_size(districts))
    fineness = min(1.0, (20 / (districts * len(complete))) ** 0.5)
    width = 0.7 / len(complete)
    key: list[tuple[Artist, str]] = []
    for number, (name, shares) in enumerate(complete):
        colour = series_colour(number)
        pale = blend(colour, "white", 0.6)
        key.append((Patch(facecolor=pale, edgecolor=colour), name))
        if not len(shares):
            continue
        shares.sort()  # These are a copy already, and may be a million plans.
        percents = [1, 25, 50, 75, 99]
        low, q1, median, q3, high = np.percentile(shares, percents, axis=0, overwrite_input=True)
        x = ranks + (number - (len(complete) - 1) / 2) * width
        half = 0.45 * width
        ax.vlines(x, low, high, color=colour, linewidth=fineness, zorder=1)
        ax.bar(x, q3 - q1, 2 * half, q1, color=pale, edgecolor=colour, linewidth=0.8 * fineness)
        ax.hlines(median, x - half, x + half, color=colour, linewidth=1.6 * fineness)
    for number, (name, shares) in enumerate(marked.items()):
        if not np.isfinite(shares).all():
            key.append((Patch(visible=False), f"{name}: a district has no share"))
            continue
        fill = "white" if number % 2 else INK
        style: dict[str, Any] = {"mfc": fill, "mec": INK, "mew": fineness, "ms": 5 * fineness}
        (dots,) = ax.plot(ranks, np.sort(shares), "oD^sv"[number % 5], zorder=4, **style)
        key.append((dots, name))
        if district_labels and number < len(_LABEL_OFFSETS):
            _label_dots(ax, shares, district_labels[name], _LABEL_OFFSETS[number])
    if threshold is not None:
        ax.axhline(threshold, color=MUTED, linewidth=0.8, linestyle="--", zorder=0.9)
    ax.use_sticky_edges = False
    ax.set_xlim(0.4, districts + 0.6)
    ax.xaxis.set_major_locator(
        MaxNLocator(round(21 * narrowing(ax)), steps=[1, 2, 5, 10], integer=True)
    )
    ax.yaxis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(percent)
    note = "Boxes hold the middle half of plans; whiskers, percentiles 1 to 99."
    add_key(ax, key, note + " Each dot has its district's number." * bool(ax.texts))
    return ax


def boxes_size(districts: int) -> tuple[float, float]:
    return float(np.clip(5 + districts / 7, 7, 11)), 4.8


def _label_dots(ax: Axes, shares: Floats, labels: Sequence[str], offset: float) -> None:
    """Write each district's label by its dot, unless the labels would run into each other."""
    room = (ax.figure.bbox.width / ax.figure.dpi - 1) / len(labels)
    if max(map(len, labels)) * _LETTER_WIDTH > room:
        return
    style: dict[str, Any] = {"ha": "center", "va": "center", "size": 8, "color": INK, "zorder": 5}
    for rank, district in enumerate(np.argsort(shares, kind="stable"), start=1):
        place = rank, shares[district]
        text = ax.annotate("", place, (0, offset), textcoords="offset points", **style)
        text.set_path_effects(list(HALO))
        write(text, labels[district], room)
    ax.margins(y=0.08)


def seats_votes_plot(
    votes: Floats,
    ensembles: Mapping[str, ArrayLike],
    *,
    references: Mapping[str, ArrayLike] | None = None,
    observed: float | None = None,
    party: str = "the first party",
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Seats at each statewide share in `votes`, under uniform swing.

    An ensemble is plans × votes and a reference is one such row. `observed` is the real share.
    """
    ax = chart_axes(
        ax, title=title, x=f"Statewide vote share for {party}", y="Seats", size=(6.4, 5.4)
    )
    key: list[tuple[Artist, str]] = []
    for number, (name, seats) in enumerate(_complete(ensembles) if ensembles else []):
        colour = series_colour(number)
        key.append((Patch(facecolor=blend(colour, "white", 0.75), edgecolor=colour), name))
        if len(seats):
            low, median, high = np.percentile(seats, [5, 50, 95], axis=0, method="inverted_cdf")
            ax.fill_between(votes, low, high, step="mid", color=colour, alpha=0.22, linewidth=0)
            ax.step(votes, median, where="mid", color=colour, linewidth=2.4)
    for number, (name, row) in enumerate((references or {}).items()):
        (line,) = ax.step(votes, row, where="mid", color=INK, lw=1.2, linestyle=_dashes(number))
        key.append((line, name))
    ax.axvline(0.5, color=GRID, linewidth=1, zorder=0)
    if observed is not None:
        line = ax.axvline(observed, color=MUTED, linewidth=0.9, linestyle=":")
        key.append((line, f"Actual vote: {observed:.1%}"))
    ax.set_xlim(votes.min(), votes.max())
    ax.xaxis.set_major_locator(MaxNLocator(round(10 * narrowing(ax)), steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(percent)
    ax.yaxis.set_major_locator(MaxNLocator(steps=[1, 2, 5, 10], integer=True))
    band = " Bands hold the middle 90% of plans, around their median." if ensembles else ""
    add_key(ax, key, f"Uniform swing.{band}")
    return ax


def trace_plot(
    chains: Mapping[str, tuple[ArrayLike, ArrayLike]],
    *,
    label: str = "",
    warm_up: int = 0,
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """A score along each chain, given as ``(steps, values)``. Steps before `warm_up` are shaded."""
    ax = chart_axes(ax, title=title, x="Step", y=label, size=(8.0, 3.8))
    key: list[tuple[Artist, str]] = []
    for number, (name, (steps, values)) in enumerate(chains.items()):
        scores = np.asarray(values, dtype=float)
        shown, colour = _extremes(scores), series_colour(number)
        marker = "o" if len(scores) < 60 else ""
        style: dict[str, Any] = {"lw": 0.7, "alpha": 0.75, "marker": marker, "ms": 2.5}
        ax.plot(np.asarray(steps)[shown], scores[shown], color=colour, **style)
        key.append((Patch(color=colour), name))
    if warm_up:
        key.append((ax.axvspan(0, warm_up, color=GRID, linewidth=0, zorder=0), "Warm-up"))
    ax.margins(x=0.01)
    ax.xaxis.set_major_locator(
        MaxNLocator(round(7 * narrowing(ax)), steps=[1, 2, 5, 10], integer=True)
    )
    ax.xaxis.set_major_formatter(plain_number)
    ax.yaxis.set_major_formatter(plain_number)
    add_key(ax, key)
    return ax


def _extremes(values: Floats) -> Any:
    """The places of the lowest and highest value in each stretch too short to see."""
    stretch = -(-len(values) // _TRACE_COLUMNS)
    if stretch <= 2:
        return slice(None)
    rows = np.pad(values, (0, -len(values) % stretch), mode="edge").reshape(-1, stretch)
    lowest = np.where(np.isnan(rows), np.inf, rows).argmin(axis=1)
    highest = np.where(np.isnan(rows), -np.inf, rows).argmax(axis=1)
    return np.unique(np.array([lowest, highest]) + stretch * np.arange(len(rows)))


def _complete(ensembles: Mapping[str, ArrayLike]) -> list[tuple[str, Floats]]:
    """Each ensemble's entry in the legend, and its plans that have no value missing."""
    complete = []
    for name, given in ensembles.items():
        values = np.asarray(given, dtype=float)
        known = values[np.isfinite(values).all(axis=tuple(range(1, values.ndim)))]
        missing = len(values) - len(known)
        rest = f"; {missing:,} more have no value" if missing else ""
        complete.append((f"{name} ({count(len(known), 'plan')}{rest})", known))
    if not any(len(known) for _, known in complete):
        raise GraphplanError("No plan has a value to draw. Choose another score or ensemble.")
    return complete


def _dashes(number: int) -> Any:
    return _DASHES[number % len(_DASHES)]
