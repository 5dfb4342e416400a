"""Sampling an ensemble into the database, and going on with one."""

import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import numpy as np

from graphplan.client import server
from graphplan.client.ensembles import Ensemble
from graphplan.client.geography import Geography
from graphplan.client.runs.chains import ChainJob, merit_of, new_job, run_chains
from graphplan.client.scoring import is_built_in
from graphplan.client.workers import workers_for
from graphplan.dualgraph import values
from graphplan.model.errors import GraphplanError, count, some
from graphplan.model.names import is_plan_address
from graphplan.model.parallel import Parallel
from graphplan.model.plans import LabelledPlan
from graphplan.model.sampling import ResumeOptions, SampleOptions
from graphplan.sampling.problem import Problem, in_people
from graphplan.sampling.reversible import pilot
from graphplan.sampling.starts import Start, find_starts
from graphplan.sampling.streams import Purpose, new_stream
from graphplan.sampling.walker import SAMPLERS, causes
from graphplan.scores.scorer import Scorer
from graphplan.store import catalogue, claims, ensembles
from graphplan.store.ensembles import EnsembleRecord, Parcel


def sample(geography: Geography, name: str, given: Mapping[str, Any]) -> Ensemble:
    options, db = SampleOptions.parse(_with_addresses(given)), geography.db
    catalogue.refuse_taken(db.store, name)
    if options.seed is None:
        options = options.model_copy(update={"seed": secrets.randbits(48)})
    problem = Problem(geography, options)
    with db.reporter.progress("Checking the starts", None):
        starts = find_starts(problem, list(_given_starts(geography, options)))
        _refuse_starts_against_python(options, starts)
        settled = _settled(problem, starts)
    first = starts[0].plan
    merit_of(geography, problem, first.districts)
    scorer = Scorer(geography, first.districts)
    _refuse_too_large(geography, scorer, len(starts) * len(options.kept_steps))
    properties = {
        "status": "stopped",
        "seed": options.seed,
        "settings": settled.record(),
        "versions": {
            "graphplan": version("graphplan"),
            "sampler": SAMPLERS[options.proposal].version,
        },
        "provenance": _provenance(problem, starts),
        "scores": scorer.names,
    }
    _announce(geography, problem, starts)
    with catalogue.creating(
        db.store, "Ensemble", name, ensembles.as_properties(properties), on=geography.name
    ):
        for number, start in enumerate(starts):
            ensembles.add_chain(db.store, name, number, start.plan, start.origin)
    ensemble = Ensemble(geography, name)
    going_on = {key: getattr(options, key) for key in ResumeOptions.model_fields}
    _run(ensemble, ResumeOptions.parse(going_on))
    return ensemble


def resume(ensemble: Ensemble, given: Mapping[str, Any]) -> None:
    options, record = ResumeOptions.parse(given), ensemble.record
    if obstacle := why_not_repeatable(
        record, with_python=bool(options.constraints or options.accept)
    ):
        raise GraphplanError(f"{record.name!r} cannot be resumed: {obstacle}")
    if (options.constraints or options.accept) and not record.provenance["python_rules"]:
        raise GraphplanError(f"{record.name!r} was sampled with no Python rules. Give none.")
    furthest = max(chain.steps for chain in record.chains)
    if options.steps is not None and options.steps < max(furthest, record.settings["burn_in"]):
        raise GraphplanError(
            f"steps is the length of the whole run, and {record.name!r} has reached step "
            f"{furthest:,} with a burn-in of {record.settings['burn_in']:,}. Give a larger number."
        )
    _run(ensemble, options)


def why_not_repeatable(record: EnsembleRecord, *, with_python: bool) -> str | None:
    """What keeps this release from making the ensemble's plans again, if anything."""
    if not record.settings:
        return "it was imported, so there is no sampler to run."
    current = SAMPLERS[record.settings["proposal"]].version
    if record.versions["sampler"] != current:
        return (
            f"it was made by version {record.versions['sampler']} of its sampler, and this "
            f"graphplan has version {current}, whose random stream differs. Use graphplan "
            f"{record.versions['graphplan']}, or sample anew."
        )
    if record.provenance["python_rules"] and not with_python:
        return (
            "it was sampled under Python functions, which are not stored. From Python, pass the "
            "same `constraints` and `accept` again."
        )
    return None


def recorded_problem(ensemble: Ensemble, record: EnsembleRecord, **changes: Any) -> Problem:
    """The ensemble's rules, with some settings changed or, by None, left out."""
    if record.provenance["fingerprint"] != ensemble.geography.graph.fingerprint:
        raise GraphplanError(f"{record.name!r} was made on other units or edges than are stored.")
    settings = record.settings | {"until_converged": None} | changes
    given = {key: value for key, value in settings.items() if value is not None}
    return Problem(ensemble.geography, SampleOptions.parse(given))


def _run(ensemble: Ensemble, options: ResumeOptions) -> None:
    store = ensemble.db.store
    with claims.holding(store, ensemble.name) as claim:
        try:
            steps = (
                options.steps if options.steps is not None else ensemble.record.settings["steps"]
            )
            _run_to(ensemble, claim, options, steps)
            cap = options.until_converged or ensemble.record.settings.get("until_converged", 0)
            while steps < cap and not ensemble.diagnose().passed:
                steps = min(max(2 * steps, 1), cap)
                ensemble.db.reporter.notice(f"Not converged yet. Going on to step {steps:,}.")
                _run_to(ensemble, claim, options, steps)
        except BaseException as error:
            is_stopped = isinstance(error, KeyboardInterrupt)
            with suppress(GraphplanError):  # With no writer alive, it reads as stopped anyway.
                ensembles.update(store, claim, status="stopped" if is_stopped else "failed")
            if is_stopped:
                ensemble.db.reporter.notice(
                    f"Stopped. The plans are kept; `graphplan resume {ensemble.name}` goes on."
                )
            raise
        ensembles.update(store, claim, status="complete")


def _run_to(ensemble: Ensemble, claim: claims.Claim, options: ResumeOptions, steps: int) -> None:
    db, record = ensemble.db, ensemble.record
    settings = record.settings | {"steps": steps}
    if settings.get("until_converged", steps) < steps:
        del settings["until_converged"]
    python_rules = {"constraints": options.constraints, "accept": options.accept}
    problem = recorded_problem(ensemble, record, steps=steps, **python_rules)
    wanted = len(problem.options.kept_steps)
    unfinished = [chain for chain in record.chains if (chain.steps, chain.plans) < (steps, wanted)]
    if not unfinished:
        return
    # A score made by the user's own function cannot follow the run, so it is no longer complete.
    names = list(filter(is_built_in, record.scores))
    scorer = Scorer(ensemble.geography, len(record.chains[0].labels), names)
    _refuse_too_large(ensemble.geography, scorer, sum(wanted - chain.plans for chain in unfinished))
    ensembles.update(db.store, claim, status="running", settings=settings, scores=names)

    def jobs() -> Iterator[ChainJob]:
        for chain in unfinished:
            start, state = ensembles.read_chain(db.store, record.name, chain.number)
            begun = state if state.stream else None
            yield new_job(ensemble.geography, problem, scorer, chain.number, start, begun)

    reached = {chain.number: chain.steps for chain in unfinished}
    with (
        workers_for(Parallel(workers=options.workers, scheduler=options.scheduler)) as workers,
        db.reporter.progress("Sampling", len(reached) * steps - sum(reached.values())) as advance,
    ):

        def keep(parcel: Parcel) -> None:
            ensembles.append(db.store, claim, parcel)
            advance(parcel.state.steps - reached[parcel.chain])
            reached[parcel.chain] = parcel.state.steps

        run_chains(workers, jobs(), keep)


def _with_addresses(given: Mapping[str, Any]) -> Mapping[str, Any]:
    """Let a Plan stand for its address."""
    starts = given.get("start", [])
    starts = starts if isinstance(starts, list | tuple) else [starts]
    return {**given, "start": [getattr(each, "name", each) for each in starts if each is not None]}


def _given_starts(
    geography: Geography, options: SampleOptions
) -> Iterator[tuple[str | None, LabelledPlan]]:
    for name in options.start:
        plan = geography.db.plan(name) if is_plan_address(name) else geography.plan(name)
        if plan.geography.name != geography.name:
            raise GraphplanError(
                f"The start {plan.name} is a plan of {plan.geography.name!r}, not of "
                f"{geography.name!r}. Add it to this geography with `graphplan add-plan`."
            )
        yield plan.name, plan.labelled
    for labels in options.start_labels:
        if len(labels) != len(geography.graph):
            raise GraphplanError(
                f"start_labels has {count(len(labels), 'label')}, and {geography.name!r} has "
                f"{count(len(geography.graph), 'unit')}. Give one label a unit."
            )
        codes, names = values.read_categories(list(labels), "start_labels", geography.graph.ids)
        yield None, LabelledPlan(codes.astype(np.int16), names)


def _refuse_starts_against_python(options: SampleOptions, starts: list[Start]) -> None:
    for number, start in enumerate(starts):
        for constraint in options.constraints:
            if not constraint(start.plan.assignment.copy()):
                raise GraphplanError(
                    f"The start of chain {number} breaks the constraint "
                    f"{getattr(constraint, '__name__', constraint)}. Give a start that meets it."
                )


def _settled(problem: Problem, starts: list[Start]) -> SampleOptions:
    """The options with all that was left open now fixed, as they are recorded."""
    options = problem.options
    fixed: dict[str, Any] = {"max_cut_edges": problem.criteria.cut_edge_cap, "chains": len(starts)}
    if options.proposal == "reversible" and options.max_balanced_edges is None:
        stream = new_stream(options.seed or 0, Purpose.PILOT, 0)
        fixed["max_balanced_edges"] = pilot(problem.new_chain(starts[0].plan, stream))
    return options.model_copy(update=fixed)


def _provenance(problem: Problem, starts: list[Start]) -> dict[str, Any]:
    options, ids = problem.options, problem.graph.ids
    return {
        "purpose": "search" if options.objective else "sample",
        "starts": [
            start.origin or ("random" if options.districts else "given") for start in starts
        ],
        "repaired": {
            str(start.origin): [ids[unit] for unit in start.moved]
            for start in starts
            if len(start.moved)
        },
        "bounds": [each._asdict() for each in problem.bounds(problem.zones_of(starts[0].plan))],
        "cut_edge_multiple": options.max_cut_edges if options.cut_edge_multiple else None,
        "python_rules": options.uses_python,
        "fingerprint": problem.graph.fingerprint,
        "causes": causes(problem),
    }


def _announce(geography: Geography, problem: Problem, starts: list[Start]) -> None:
    options, ids, tell = problem.options, problem.graph.ids, geography.db.reporter.note
    for region, seats, ideal, least, most in problem.bounds(problem.zones_of(starts[0].plan)):
        tell(
            f"{f'{region}: ' if region else ''}{count(seats, 'district')} of {in_people(least)} to "
            f"{in_people(most)} people (ideal {in_people(ideal)} ±{options.tolerance}, an overall "
            f"range of up to {float(200 * options.exact_tolerance):g}%)."
        )
    if problem.criteria.cut_edge_cap is not None:
        tell(f"At most {problem.criteria.cut_edge_cap:,} cut edges.")
    for region in options.surcharges:
        tell(f"The surcharge on {region} is a preference, not a rule; --max-split-regions is one.")
    if options.objective:
        tell("Short bursts are a search, not a sample: do not read these plans as typical.")
    for origin, moved in {
        start.origin: start.moved for start in starts if len(start.moved)
    }.items():
        geography.db.reporter.notice(
            f"Repaired {origin or 'the start'} by moving {count(len(moved), 'unit')}: "
            f"{some(ids[unit] for unit in moved)}."
        )


def _refuse_too_large(geography: Geography, scorer: Scorer, plans: int) -> None:
    """Only the embedded server's disk can be seen from here."""
    numbers = sum(scorer.districts if score.per_district else 1 for score in scorer.scores)
    needed = plans * ensembles.bytes_a_plan(len(geography.graph), scorer.districts, numbers)
    embedded = server.status()
    if embedded.uri == geography.db.store.address.uri:
        free = shutil.disk_usage(embedded.folder).free
        if needed > 0.9 * free:
            raise GraphplanError(
                f"{plans:,} plans would take about {needed / 1e9:,.1f} GB, and the disk has "
                f"{free / 1e9:,.1f} GB free. Keep fewer with --thin, for instance 1 in "
                f"{10 ** len(str(needed // max(free // 2, 1))):,} of these, or free some space."
            )
    if needed > 1e9:
        geography.db.reporter.notice(
            f"These {plans:,} plans will take about {needed / 1e9:,.1f} GB."
        )
