"""Pictures of geographies, plans and chains at work."""

import os

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from graphplan.client.database import Database
from graphplan.client.geography import Geography
from graphplan.client.plans import PlanSet
from graphplan.figures import animation, changes, maps
from graphplan.figures.saving import save
from graphplan.model.errors import GraphplanError
from graphplan.model.names import is_plan_address
from graphplan.model.plans import LabelledPlan
from graphplan.model.sampling import SampleOptions

__all__ = ["animate", "draw", "recom_step", "save"]

MOST_FRAMES = 1_000


def draw(db: Database, name: str, *, graph: bool = False, column: str | None = None) -> Axes:
    """A plan's map; or a geography's units, shaded by a column, or its dual graph."""
    if is_plan_address(name):
        if graph or column:
            raise GraphplanError(f"{name} is a plan. --graph and --column draw a geography.")
        return db.plan(name).draw()
    geography = db.geography(name)
    if graph:
        return maps.graph_map(geography.graph, geography.shapes, title=f"{name}: the dual graph")
    values = geography.numbers(column) if column else None
    return maps.units_map(
        geography.graph, geography.shapes, values=values, label=column or "", title=name
    )


def animate(plans: PlanSet, path: str | os.PathLike[str], frames: int, overwrite: bool) -> None:
    """The first plans of the first chain, each captioned with its step."""
    if not 1 <= frames <= MOST_FRAMES or not plans.runs:
        raise GraphplanError(f"An animation needs plans, and 1 to {MOST_FRAMES:,} frames.")
    geography, run = plans.geography, next(plans.runs[0].pieces(frames))
    animation.animate(
        geography.graph,
        geography.shapes,
        PlanSet(geography, plans.name, [run]).assignments(),
        path,
        labels=run.labels,
        captions=[f"Step {step:,}" for step in run.steps],
        title=plans.name,
        overwrite=overwrite,
    )


def recom_step(geography: Geography, start: LabelledPlan, options: SampleOptions) -> Figure:
    """Panels of the first step that moves any unit, in a ReCom chain with these options."""
    from graphplan.sampling.problem import Problem
    from graphplan.sampling.recom import ReCom
    from graphplan.sampling.recombining import tree_edges
    from graphplan.sampling.walker import Walker

    walker = Walker(Problem(geography, options), 0, start)
    assert isinstance(walker.sampler, ReCom)
    while not walker.is_finished:
        stretch = walker.advance(most_plans=1, seconds=60)
        if stretch.failure:
            raise stretch.failure
        if not np.array_equal(stretch.state.assignment, start.assignment):
            break
    after = LabelledPlan(walker.state.assignment, start.labels)
    tree = tree_edges(walker.sampler.bench)
    return changes.recom_step_panels(
        geography.graph, geography.shapes, start, after, tree, title="One step of ReCom"
    )
