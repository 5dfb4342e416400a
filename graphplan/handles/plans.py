"""Stored plans: one, or any set of them."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from graphplan.handles.geography import StoredGeography
from graphplan.handles.handle import Handle
from graphplan.model.arrays import Assignment, Integers, evenly
from graphplan.model.display import html_table
from graphplan.model.errors import GraphplanError, some
from graphplan.model.plans import LabelledPlan, Run, without_repeats
from graphplan.store import plans as stored
from graphplan.store.ensembles import EnsembleRecord, read_record
from graphplan.store.identities import Identity, creation_times

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame


class StoredPlans(Handle):
    """Plans of one geography, in an order. It holds their addresses, and reads them on demand."""

    def __init__(self, geography: StoredGeography, name: str, runs: Sequence[Run] = ()) -> None:
        self.geography, self.db, self.name = geography, geography.db, name
        self._runs = [run for run in runs if run.steps]
        if new := {run.ensemble for run in self._runs if not run.created}:
            times = creation_times(self.db.store, new)
            self._runs = [
                run._replace(created=run.created or times.get(run.ensemble)) for run in self._runs
            ]

    @property
    def identities(self) -> list[Identity]:
        return [*self.geography.identities, *((run.ensemble, run.created) for run in self._runs)]

    @property
    def runs(self) -> list[Run]:
        """Where the plans are stored: each run lists some steps of one chain."""
        return self._runs

    def __len__(self) -> int:
        return sum(len(run.steps) for run in self.runs)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"

    def _repr_html_(self) -> str:
        return html_table(repr(self), self.info())

    def info(self) -> dict[str, Any]:
        """The name, the geography and the number of plans, as plain values."""
        self.check()
        return {"name": self.name, "geography": self.geography.name, "plans": len(self)}

    @staticmethod
    def of(parts: Sequence["StoredPlans"]) -> "StoredPlans":
        """The plans of each part in turn, as they stand now."""
        if not parts:
            raise GraphplanError("Give at least one ensemble, selection or plan.")
        if len({part.geography.name for part in parts}) > 1:
            places = some(f"{part.name} is on {part.geography.name}" for part in parts)
            raise GraphplanError(f"These must be on one geography, but {places}.")
        for part in parts:
            part.check()
        runs = [run for part in parts for run in part.runs]
        return StoredPlans(parts[0].geography, ", ".join(part.name for part in parts), runs)

    def with_runs(self, runs: Sequence[Run]) -> "StoredPlans":
        """Other plans of the same geography, under the same name."""
        return StoredPlans(self.geography, self.name, runs)

    def each_once(self) -> "StoredPlans":
        """The same plans in the same order, with repeated addresses left out."""
        return self.with_runs(without_repeats(self.runs))

    def by_chain(self) -> "StoredPlans":
        """Each plan once, with one run for each chain, in the order of its steps."""
        chains: dict[tuple[str, int], list[Run]] = {}
        for run in self.runs:
            chains.setdefault((run.ensemble, run.chain), []).append(run)
        runs = [
            first._replace(steps=sorted(set(first.steps).union(*(run.steps for run in others))))
            if others
            else first
            for first, *others in chains.values()
        ]
        return self.with_runs(runs)

    def take(self, positions: Integers | Sequence[int]) -> "StoredPlans":
        """The plans at these ascending positions."""
        wanted, first, runs = np.asarray(positions, dtype=np.int64), 0, []
        if (np.diff(wanted, prepend=-1, append=len(self)) <= 0).any():
            raise GraphplanError(f"Give ascending positions, from 0 to {len(self) - 1:,}.")
        for run in self.runs:
            inside = wanted[(wanted >= first) & (wanted < first + len(run.steps))] - first
            runs.append(run._replace(steps=[run.steps[at] for at in inside.tolist()]))
            first += len(run.steps)
        return self.with_runs(runs)

    def spaced(self, most: int) -> "StoredPlans":
        """At most this many plans, evenly spaced."""
        if most < 1:
            raise GraphplanError(f"Ask for at least one plan, not {most}.")
        plans = StoredPlans.of([self])
        return plans if len(plans) <= most else plans.take(evenly(len(plans), most))

    def from_step(self, first: int) -> "StoredPlans":
        """The plans at or after a step of their chains."""
        runs = [run._replace(steps=run.steps[bisect_left(run.steps, first) :]) for run in self.runs]
        return self.with_runs(runs)

    def records(self) -> dict[str, EnsembleRecord]:
        """The records of the ensembles that the plans come from."""
        names = dict.fromkeys(run.ensemble for run in self.runs if not run.is_reference)
        return {name: read_record(self.db.store, name) for name in names}

    def addresses(self) -> list[str]:
        """Each plan's address, such as ``recom:0:500`` or ``iowa/CD``."""
        self.check()
        return [run.address(position) for run in self.runs for position in range(len(run.steps))]

    def keys(self) -> "DataFrame":
        """A table of each plan's ensemble (for a reference plan, its address), chain and step."""
        from pandas import DataFrame

        self.check()
        runs = self.runs
        sizes = [len(run.steps) for run in runs]
        return DataFrame(
            {
                "ensemble": np.repeat(np.array([run.ensemble for run in runs], object), sizes),
                "chain": np.repeat(np.array([run.chain for run in runs], np.int64), sizes),
                "step": np.fromiter((step for run in runs for step in run.steps), np.int64),
            }
        )

    def batches(self) -> Iterator[tuple[Run, Assignment]]:
        """The assignments, a few megabytes at a time. Each is read while the last is in use."""
        units = self.geography.header.properties["units"]
        pieces = (piece for run in self.runs for piece in run.pieces(stored.plans_at_once(units)))

        def assignments(piece: Run) -> Assignment:
            try:
                return stored.read_assignments(self.db.store, piece, units)
            finally:
                self.check()  # Afterwards, so that no replacement can slip in between.

        with ThreadPoolExecutor(1) as reader:
            reads = ((piece, reader.submit(assignments, piece)) for piece in pieces)
            ahead = next(reads, None)
            while ahead:
                (piece, read), ahead = ahead, next(reads, None)
                yield piece, read.result()

    def assignments(self) -> Assignment:
        """An array of plans × units that gives each unit's district, numbered from 0."""
        plans = StoredPlans.of([self])
        units = self.geography.header.properties["units"]
        whole, first = np.empty((len(plans), units), np.int16), 0
        for _, batch in plans.batches():
            whole[first : first + len(batch)] = batch
            first += len(batch)
        return whole


class StoredPlan(StoredPlans):
    """One stored plan: a reference plan, or a plan of an ensemble."""

    def __init__(self, geography: StoredGeography, run: Run) -> None:
        super().__init__(geography, run.address(0), [run])

    @classmethod
    def reference(cls, geography: StoredGeography, name: str) -> Self:
        """One of a geography's reference plans."""
        return cls(
            geography, Run(f"{geography.name}/{name}", 0, [0], geography.reference(name).labels)
        )

    @cached_property
    def labelled(self) -> LabelledPlan:
        """The plan's assignment together with its district labels."""
        (run,) = self.runs
        if run.is_reference:
            plan = self.geography.reference(run.ensemble.partition("/")[2])
            self.check()
            return plan
        members = read_record(self.db.store, run.ensemble).members
        return LabelledPlan(self.assignments()[0], run.labels, members=members)

    @property
    def assignment(self) -> Assignment:
        """Each unit's district, from 0. District d is called ``labels[d]``."""
        return self.labelled.assignment

    @property
    def labels(self) -> list[str]:
        """The name of each district."""
        return self.labelled.labels

    def draw(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw a map of the plan, on new axes unless some are given."""
        from graphplan.figures.maps import plan_map

        self.check()
        return plan_map(self.geography.basemap, self.labelled, title=self.name, ax=ax)

    def checkout(self) -> None:
        """Copy the plan onto its units as `u.district`, in place of the last one checked out."""
        (assignment,) = self.assignments()
        stored.check_out(self.db.store, self.geography.name, self.runs[0].address(0), assignment)
