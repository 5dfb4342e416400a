"""Saving the plans that a Cypher filter picks."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from graphplan.client.plans import Plan, PlanSet
from graphplan.client.queries import store_plan_scores
from graphplan.model.errors import GraphplanError, count
from graphplan.model.plans import Run
from graphplan.model.queries import Query, SelectOptions
from graphplan.store import catalogue, selections
from graphplan.store.queries import PLAN_KEYS
from graphplan.store.selections import Filter

if TYPE_CHECKING:
    from graphplan.client.database import Database

_DIRECTION = re.compile(r"\s+(ASC|DESC)(?:ENDING)?\s*$", re.IGNORECASE)
_READ_OF_PLAN = re.compile(
    r"""(?<![\w.$])p\s*(?:\.\s*(?:(?P<plain>\w+)|`(?P<quoted>[^`]+)`)
        |\[\s*(?:['"](?P<text>[^'"]+)['"]|\$(?P<parameter>\w+))\s*\])
    |'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|//[^\n]*  # Text and comments read nothing.""",
    re.VERBOSE,
)


class Selection(PlanSet):
    """The plans that a filter picked when it was run, in the order of what they came from."""

    def __init__(self, db: "Database", name: str) -> None:
        self._record, runs = selections.read_selection(db.store, name)
        super().__init__(db.geography(self._record["geography"]), name, runs)

    def info(self) -> dict[str, Any]:
        return {"name": self.name, "kind": "selection", **super().info(), **self._record}


def select(
    db: "Database", among: Sequence["str | PlanSet"], name: str, given: Mapping[str, Any]
) -> PlanSet:
    options = SelectOptions.parse(given)
    catalogue.refuse_taken(db.store, name)
    parts = [db.plans(part) for part in among]
    candidates = _candidates(parts, options.from_step)
    direction = _DIRECTION.search(options.order or "")
    rank = _DIRECTION.sub("", options.order or "0")
    if options.order and options.limit is None:
        raise GraphplanError("An order only decides which plans a limit keeps. Give a limit too.")
    cypher = f"({options.where}\n{rank})"
    chosen = Filter(options.where, rank, Query.parse(cypher).bind(options.parameters))
    for run in {run.ensemble: run for run in candidates.runs}.values():
        plan = Plan(candidates.geography, run._replace(steps=run.steps[:1]))
        store_plan_scores(plan, _scores_read(cypher, chosen.parameters))

    ranks, missing = _judged(candidates, chosen)
    unjudged = f"{count(missing, 'plan')} could not be judged, as a score or value is missing."
    if not ranks:
        raise GraphplanError(
            f"The filter passes none of the {count(len(candidates), 'plan')}, so nothing was "
            f"saved. {unjudged if missing else 'Loosen it, or sample more.'}"
        )
    if missing:
        db.reporter.notice(f"{unjudged} They are left out.")
    descending = direction is not None and direction[1].upper() == "DESC"
    best = sorted(ranks, key=ranks.__getitem__, reverse=descending)[: options.limit]
    record = {
        "among": [part.name for part in parts],
        **options.model_dump(),
        "considered": len(candidates),
        "passed": len(ranks),
        "missing": missing,
    }
    kept = candidates.take(sorted(best))
    selections.write_selection(db.store, name, kept.geography.name, kept.runs, record)
    return Selection(db, name)


def _candidates(parts: Sequence[PlanSet], from_step: int) -> PlanSet:
    """Each plan once. A plan that was named, or already selected, is never too early."""
    everything = PlanSet.of(
        [
            part if isinstance(part, Plan | Selection) else part.from_step(from_step)
            for part in parts
        ]
    )
    seen: dict[tuple[str, int], set[int]] = {}
    runs: list[Run] = []
    for run in everything.runs:
        earlier = seen.setdefault((run.ensemble, run.chain), set())
        runs.append(run._replace(steps=[step for step in run.steps if step not in earlier]))
        earlier.update(run.steps)
    if not runs:
        raise GraphplanError(
            f"{everything.name} has no plans from step {from_step:,} on. Give a lower from_step."
        )
    return PlanSet(everything.geography, everything.name, runs)


def _scores_read(cypher: str, parameters: Mapping[str, Any]) -> list[str]:
    """Cypher reads a misspelt or unstored score as null, so these have to be seen to first."""
    keys = (
        str(parameters.get(found[kind], "")) if kind == "parameter" else found[kind]
        for found in _READ_OF_PLAN.finditer(cypher)
        if (kind := found.lastgroup)
    )
    return [key for key in dict.fromkeys(keys) if key and key not in PLAN_KEYS]


def _judged(candidates: PlanSet, chosen: Filter) -> tuple[dict[int, float], int]:
    """The rank of each plan that passes, by its position, and how many were left undecided."""
    ranks, missing, first = {}, 0, 0
    with candidates.db.reporter.progress("Filtering", len(candidates)) as advance:
        for run in candidates.runs:
            for piece in run.pieces(selections.JUDGED_AT_ONCE):
                for at, passes, rank in selections.judge(candidates.db.store, piece, chosen):
                    if not isinstance(passes, bool | None):
                        raise GraphplanError(
                            f"The filter gives {passes!r:.60} for {piece.address(at)}. Write a "
                            "condition that is true or false, such as p.cut_edges < 50."
                        )
                    if not isinstance(rank, int | float | None):
                        raise GraphplanError(
                            f"The order gives {rank!r:.60} for {piece.address(at)}. Write one "
                            "number a plan, such as p.cut_edges DESC."
                        )
                    if passes is None or rank is None or rank != rank:
                        missing += 1
                    else:
                        ranks[first + at] = rank
                first += len(piece.steps)
                advance(len(piece.steps))
    return ranks, missing
