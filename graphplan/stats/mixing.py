"""Whether chains agree with each other, and how many independent draws they are worth.

The statistics are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (arXiv 1903.08008).
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import ndtri

from graphplan.model.arrays import Floats

FEWEST_DRAWS = 8
"""Below this many a chain, neither statistic can be worked out."""

_BLOCKS = 1_000


class Mixing(NamedTuple):
    rhat: float
    """Rank-normalised split R-hat. Infinite for chains that are stuck at different values."""
    ess: float
    """Bulk effective sample size, never above the number of draws."""


def mixing(draws: Floats) -> Mixing | None:
    """Judge chains × draws. None for a constant series, which is no evidence either way.

    Missing values rank together, below all others. One chain is judged by its quarters.
    """
    values = np.asarray(draws, dtype=np.float64)
    values = np.nan_to_num(values, nan=np.nanmin(values, initial=0) - 1)
    if np.ptp(values) == 0:
        return None
    rows = values if len(values) > 1 else values[0, values.shape[1] % 2 :].reshape(2, -1)
    halves = _halves(rows)
    if not np.ptp(halves, axis=1).any():
        return Mixing(np.inf, float(len(values)))
    # ArviZ's own "rank" and "bulk" methods give the same, but rank three times, and slowly.
    bulk, tails = _normal_scores(halves), _normal_scores(abs(halves - np.median(halves)))
    with np.errstate(invalid="ignore", divide="ignore"):
        rhat = max(array_stats.rhat(each, method="identity") for each in (bulk, tails))
        chains = bulk if rows is values else _normal_scores(_halves(values))
        ess = array_stats.ess(chains, method="identity")
    return Mixing(np.inf if np.isnan(rhat) else float(rhat), min(float(ess), float(values.size)))


def _halves(chains: Floats) -> Floats:
    """Split each chain in two. The middle draw of an odd number is dropped."""
    half = chains.shape[1] // 2
    return np.vstack([chains[:, :half], chains[:, -half:]])


def _normal_scores(draws: Floats) -> Floats:
    """The normal quantile of each draw's rank, with Blom's offset. Ties share their mean rank."""
    _, distinct, ties = np.unique(draws, return_inverse=True, return_counts=True)
    twice_ranks = 2 * np.cumsum(ties) - ties + 1
    return np.asarray(_normal_quantiles(draws.size)[twice_ranks - 2][distinct])


@lru_cache(maxsize=2)
def _normal_quantiles(draws: int) -> Floats:
    """For the ranks 1, 1½, 2 and so on. A diagnosis has thousands of series of one length."""
    ranks = np.arange(2, 2 * draws + 1) / 2
    return np.asarray(ndtri((ranks - 3 / 8) / (draws + 1 / 4)))


def ess_of_mean(series: Floats, chains: int) -> float | None:
    """How many independent draws would give as good a mean. None for a constant series.

    `series` is one chain after another. It is cut into as many equal parts, so chains of unequal
    length lose nothing, and chains that disagree still lower the result.
    """
    if np.ptp(series) == 0:
        return None
    if len(series) < FEWEST_DRAWS:
        return 1.0
    parts = min(chains, len(series) // FEWEST_DRAWS)
    length = len(series) // parts
    # Means of short blocks have the same overall mean and error, and are quicker to analyse.
    size = max(1, length // _BLOCKS)
    rows = series[: parts * length].reshape(parts, length)[:, length % size :]
    blocks = rows.reshape(parts, -1, size).mean(axis=2)
    if np.ptp(blocks) == 0:
        return None
    squared_error = blocks.var() / array_stats.ess(blocks, method="mean")
    return float(np.clip(series.var() / squared_error, 1, len(series)))


def ess_between_runs(series: Floats, runs: Sequence[int]) -> float | None:
    """As `ess_of_mean`, for independent runs whose draws share ancestors in unknown ways.

    `runs` are their lengths. Only the scatter of their means shows what they are worth, so one run
    is worth one draw.
    """
    if np.ptp(series) == 0:
        return None
    if len(runs) < 2:
        return 1.0
    parts = np.split(series - series.mean(), np.cumsum(runs)[:-1])
    scatter = sum((part.sum() / len(series)) ** 2 for part in parts) * len(runs) / (len(runs) - 1)
    squared_error = max(scatter, series.var() / len(series))
    return float(max(series.var() / squared_error, 1))


def mixing_of_runs(draws: Floats) -> Mixing | None:
    """As `mixing`, for independent runs. Their halves are alike by design, so none is split."""
    values = np.nan_to_num(draws.astype(np.float64), nan=np.nanmin(draws, initial=0) - 1)
    if (ess := ess_between_runs(values.ravel(), [values.shape[1]] * len(values))) is None:
        return None
    within = values.var(axis=1).mean()
    between = values.mean(axis=1).var(ddof=min(1, len(values) - 1))
    return Mixing(float(np.sqrt(1 + between / within)) if within else np.inf, ess)


class Estimate(NamedTuple):
    """A mean, its standard error, and the degrees of freedom of that error."""

    mean: float
    error: float
    freedom: float


def effective_size(series: Floats, chains: int, runs: Sequence[int]) -> float | None:
    """Of some chains or, if their lengths are given as `runs`, of independent runs."""
    return ess_between_runs(series, runs) if runs else ess_of_mean(series, chains)


def freedom_of(ess: float, runs: Sequence[int]) -> float:
    """An effective size is itself an estimate: a chain's from windows some four draws wide."""
    return max(len(runs) - 1, 1) if runs else max(ess / 4, 2)


def estimate_mean(series: Floats, chains: int, *, runs: Sequence[int] = ()) -> Estimate:
    ess = effective_size(series, chains, runs) or len(series)
    return Estimate(float(series.mean()), float(np.sqrt(series.var() / ess)), freedom_of(ess, runs))
