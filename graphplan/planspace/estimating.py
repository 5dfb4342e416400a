"""Laying out any number of plans by a quick estimate of their distances.

The estimate is the solver's lower bound, which is a nearly constant share of the distance. So the
layout has the right shape, and exactly solved pairs give it its scale and its stress.
"""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import squareform

from graphplan.handles.plans import StoredPlans
from graphplan.model.arrays import Assignment, Floats, Integers
from graphplan.planspace.metrics import Metric
from graphplan.transport import mds
from graphplan.transport.solver import Transport
from graphplan.workers.choosing import workers_for

FEWEST_ANCHORS, _MOST_ANCHORS = 64, 320
_PAIRS_OF_DISTRICTS = 300_000_000


def anchor_count(plans: int, districts: int) -> int:
    """More anchors give a truer map, so a small job takes as many as a few seconds allow."""
    affordable = _PAIRS_OF_DISTRICTS // (plans * districts**2)
    return min(max(affordable, FEWEST_ANCHORS), _MOST_ANCHORS, plans)


def estimated_points(plans: StoredPlans, metric: Metric, anchors: Integers) -> Floats:
    """Map the anchor plans, and place every plan by its estimated distances to them."""
    solver, fixed = metric.solver, metric.load(plans.take(anchors)).assignments
    assert isinstance(solver, Transport)
    pairs = np.transpose(np.triu_indices(len(fixed), 1))
    among_anchors = squareform(solver.lower_bounds(fixed, fixed, pairs))
    fixed_points = mds.smacof(among_anchors)
    height = mds.height_for_crowd(among_anchors, fixed_points, len(plans))
    points = np.empty((len(plans), 2))

    def numbered_batches() -> Iterator[tuple[int, Assignment]]:
        first = 0
        for run, batch in plans.batches():
            metric.check_masses(run, batch)
            yield first, batch
            first += len(batch)

    with (
        workers_for(metric.options) as workers,
        plans.db.reporter.progress("Placing plans", len(plans)) as advance,
    ):
        shared = workers.share(solver)

        def work(job: tuple[int, Assignment]) -> tuple[int, None]:
            first, batch = job
            placed = workers.call(_placed, shared, batch, fixed, fixed_points, height)
            points[first : first + len(batch)] = placed
            return len(batch), None

        def take(placed: int) -> None:
            advance(placed)

        workers.run(numbered_batches(), work, take)
    return points


def _placed(
    solver: Transport, plans: Assignment, anchors: Assignment, fixed: Floats, height: float
) -> Floats:
    pairs = np.indices((len(plans), len(anchors))).reshape(2, -1).T
    estimates = solver.lower_bounds(plans, anchors, pairs).reshape(len(plans), len(anchors))
    return mds.place(fixed, estimates, height)
