"""Running a whole study from a settings file. What an earlier run stored is used again."""

import filecmp
import itertools
from collections.abc import Callable, Mapping
from importlib.resources import as_file, files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from graphplan.dualgraph.values import find_column
from graphplan.formats.inputs import provenance
from graphplan.formats.settings import read_settings
from graphplan.handles.ensembles import StoredEnsemble
from graphplan.handles.geography import StoredGeography
from graphplan.handles.handle import Connection
from graphplan.handles.lookup import find_ensemble, find_geography
from graphplan.ingest.adding import add_columns
from graphplan.ingest.adding_plans import add_plan
from graphplan.ingest.exporting import export_geography
from graphplan.ingest.fetching import cached_package
from graphplan.ingest.loading import load
from graphplan.ingest.recounting import is_recount_of, recount
from graphplan.model.analysis import ReportOptions
from graphplan.model.declarations import Declarations
from graphplan.model.errors import GraphplanError
from graphplan.model.loading import ColumnOptions, LoadOptions, PlanOptions
from graphplan.model.names import FilePath, check_name
from graphplan.model.options import Options
from graphplan.model.states import find_state
from graphplan.runs.advancing import resume
from graphplan.runs.chambers import for_chamber
from graphplan.runs.sampling import first_other_start, sample
from graphplan.sampling.options import ResumeOptions, SampleOptions
from graphplan.store import catalogue
from graphplan.studies.outputs import Folder, write_outputs
from graphplan.studies.precompiling import compiling
from graphplan.studies.settings import EnsemblePart, GeographyPart, PublishedStudy, Study


def run(db: Connection, path: FilePath, out: FilePath, overwrite: bool) -> dict[str, Any]:
    return run_into(db, Path(path), Folder(Path(out), overwrite, db.reporter))


def run_into(db: Connection, path: Path, folder: Folder) -> dict[str, Any]:
    settings, published = read_settings(path), None
    if settings.keys() & PublishedStudy.model_fields.keys():
        published = PublishedStudy.parse(settings)
        settings = published.as_study()
    runner = Runner(db, Study.parse(settings), path.parent, names_are_ours=bool(published))
    geography = runner.geography()
    if published and (found := geography.reference("CD").districts) != published.num_dist:
        raise GraphplanError(
            f"num_dist is {published.num_dist}, but column CD has {found} districts. Correct it."
        )
    return runner.finish(geography, folder)


def demo(db: Connection, out: FilePath, seed: int | None, overwrite: bool) -> dict[str, Any]:
    with as_file(files("graphplan.example") / "iowa.yaml") as path:
        settings = read_settings(path)
        if seed is not None:
            for ensemble in settings["ensembles"].values():
                ensemble["seed"] = seed
        runner = Runner(db, Study.parse(settings), path.parent, names_are_ours=True)
        return runner.finish(runner.geography(), Folder(Path(out), overwrite, db.reporter))


class Runner:
    def __init__(self, db: Connection, study: Study, home: Path, *, names_are_ours: bool) -> None:
        """Paths are relative to `home`. A name that the user did not choose may get a number."""
        self._db, self._study, self._home, self._names_are_ours = db, study, home, names_are_ours
        for name in [study.geography.name, *study.ensembles]:
            check_name(name)
        if study.report is not None:
            ReportOptions.parse(study.report)

    def geography(self) -> StoredGeography:
        """The study's geography, with its columns, population and plans."""
        geography = self._loaded()
        self._add_columns(geography)
        geography = self._recounted(geography)
        for name, plan in self._study.add_plans.items():
            file, options = self._home / plan.file, self._options(plan, PlanOptions)
            if not has_plan_from(geography, name, file, options):
                add_plan(geography, file, name, options)
        return geography

    def _loaded(self) -> StoredGeography:
        part, db = self._study.geography, self._db
        if part.state:
            geography = self._from(cached_package(find_state(part.state).code, db.reporter))
        elif part.file:
            geography = self._from(self._home / part.file.expanduser())
        else:
            geography = find_geography(db, part.name)
        if part.fingerprint not in (None, geography.graph.fingerprint):
            raise GraphplanError(
                f"{part.file or part.name} gives other units, populations or edges than the "
                "settings' fingerprint. Use the file that came with them."
            )
        return geography

    def _from(self, file: Path) -> StoredGeography:
        part = self._study.geography
        options = self._options(part, LoadOptions)
        if not file.exists():
            raise GraphplanError(f"There is no file {file}. Paths start at the settings' folder.")

        def is_same(stored: Any) -> bool:
            return isinstance(stored, StoredGeography) and (
                self._is_as_loaded(stored.info(), file, options)
                or _was_exported_as(stored, file, part)
            )

        return self._found_or_made(
            part.name,
            is_same,
            lambda name: load(self._db, file, name, options),
            may_number=self._names_are_ours,
        )

    def _recounted(self, geography: StoredGeography) -> StoredGeography:
        own = geography.header.properties["population_column"]
        column = find_column(self._study.population or own, [own, *geography.column_names])
        if column == own:
            return geography
        return self._found_or_made(
            f"{geography.name}-recounted",
            lambda it: isinstance(it, StoredGeography) and is_recount_of(it, geography, column),
            lambda name: recount(geography, name, column),
            may_number=True,
        )

    def finish(self, geography: StoredGeography, folder: Folder) -> dict[str, Any]:
        study, ensembles = self._study, []
        later = [part.proposal for part in study.ensembles.values()][1:]
        is_mapped = study.ensembles and (study.distances or study.report is not None)
        with compiling([*later, "distances"] if is_mapped else later) as wait_for:
            for name, part in study.ensembles.items():
                wait_for(part.proposal)
                ensembles.append(self._ensemble(geography, name, part))
            wait_for("distances")
        for ensemble, part in zip(ensembles, self._study.ensembles.values(), strict=True):
            if part.export:
                folder.export(ensemble, self._home / part.export.expanduser())
        return write_outputs(self._study, geography, ensembles, folder)

    def _is_as_loaded(self, info: Mapping[str, Any], file: Path, options: LoadOptions) -> bool:
        """Whether a geography came from this file, and has lost nothing that the study gives it."""
        own = [
            (self._home / it.file, self._options(it, ColumnOptions))
            for it in self._study.add_columns
        ]
        removed = [
            item
            for addition in info["additions"]
            if not any(_came_from(addition, *each) for each in own)
            for item in addition.get("removed", [])
        ]
        is_whole = all(kind == "plan" and name not in options.plans for kind, name in removed)
        return is_whole and _came_from(info, file, options)

    def _add_columns(self, geography: StoredGeography) -> None:
        additions = geography.info()["additions"]
        for columns in self._study.add_columns:
            file, options = self._home / columns.file, self._options(columns, ColumnOptions)
            if not any(_came_from(each, file, options) for each in additions):
                add_columns(geography, file, options)

    def _ensemble(
        self, geography: StoredGeography, name: str, part: EnsemblePart
    ) -> StoredEnsemble:
        options = for_chamber(geography, self._options(part, SampleOptions))

        def is_same(stored: Any) -> bool:
            is_here = isinstance(stored, StoredEnsemble) and stored.geography.name == geography.name
            return is_here and _was_sampled_with(stored, options)

        self._db.reporter.note(f"Ensemble {name}:")
        ensemble = self._found_or_made(
            name,
            is_same,
            lambda name: sample(geography, name, options),
            may_number=self._names_are_ours,
        )
        # A run that was stopped between two of its stages is complete, and yet has not converged.
        if ensemble.record.status != "complete" or part.until_converged:
            going_on = part.model_dump(include={"workers", "scheduler", "until_converged"})
            resume(ensemble, ResumeOptions.parse(going_on))
        if part.digests not in (None, [chain.digest for chain in ensemble.record.chains]):
            raise GraphplanError(
                f"{ensemble.name!r} does not have the digests that the settings give, so it is not "
                "the ensemble that they record. Check the settings and graphplan's version."
            )
        return ensemble

    def _found_or_made[Stored: (StoredGeography, StoredEnsemble)](
        self,
        name: str,
        is_same: Callable[[Any], bool],
        make: Callable[[str], Stored],
        *,
        may_number: bool,
    ) -> Stored:
        kinds = {entry["name"]: entry["kind"] for entry in catalogue.entries(self._db.store)}
        for candidate in itertools.chain([name], (f"{name}-{n}" for n in itertools.count(2))):
            if candidate not in kinds:
                return make(candidate)
            find = {"Geography": find_geography, "Ensemble": find_ensemble}.get(kinds[candidate])
            if find and is_same(stored := find(self._db, candidate)):
                self._db.reporter.note(f"Using {candidate!r}, stored with the same settings.")
                return stored  # type: ignore[return-value]
            if not may_number:
                break
        raise GraphplanError(
            f"The name {name!r} is taken by something made from other data or settings. Change the "
            f"name in the settings file, or run `graphplan delete {name}` first."
        )

    def _options[Declared: Options](self, part: Options, declared: type[Declared]) -> Declared:
        """One workflow's options, from a part of the settings file."""
        given = part.model_dump(include=set(declared.model_fields), exclude_unset=True)
        return declared.parse({key: self._located(value) for key, value in given.items()})

    def _located(self, value: Any) -> Any:
        """A setting, with its paths taken from the settings' folder."""
        if isinstance(value, list):
            return list(map(self._located, value))
        return self._home / value if isinstance(value, Path) else value


def _was_exported_as(geography: StoredGeography, file: Path, part: GeographyPart) -> bool:
    """Whether these are the settings and the graph that `export` writes for this geography."""
    declared = Declarations.parse(part.model_dump(include=set(Declarations.model_fields)))
    if part.fingerprint != geography.graph.fingerprint or declared != geography.declarations:
        return False
    with TemporaryDirectory() as folder:
        export_geography(geography, exported := Path(folder) / "graph.json", False)
        return filecmp.cmp(exported, file, shallow=False)


def _was_sampled_with(ensemble: StoredEnsemble, options: SampleOptions) -> bool:
    record = ensemble.record
    asked = options.record() | {"chains": options.chain_count}
    recorded = record.settings_as_given
    if not (recorded.get("beta") or recorded.get("anneal")):  # Such an energy is not in force.
        recorded = {key: it for key, it in recorded.items() if key not in ("energy", "beta")}
    # What a fit filled in may be asked for as it was typed, or as it was fitted.
    typed = record.provenance.get("like", {}).get("typed", {})
    recorded |= {key: it for key, it in typed.items() if asked.get(key) == it}
    settled = {"seed", "max_balanced_edges", "moves", "forest_steps", "until_converged"}
    settled |= {"members", "districts"} if "members" in recorded else set()
    settled -= asked.keys()
    if options.until_converged and recorded.get("steps", 0) > options.steps:
        settled.add("steps")
    if options.until_converged and options.until_converged >= recorded.get("until_converged", 0):
        settled.add("until_converged")  # A higher cap carries the same run on.
    return (
        all(asked.get(key) == recorded.get(key) for key in {*asked, *recorded} - settled)
        and not record.provenance["python_rules"]
        # An address may have come to mean another plan.
        and first_other_start(ensemble, record) is None
    )


def has_plan_from(geography: StoredGeography, name: str, file: Path, options: PlanOptions) -> bool:
    """Whether the reference plan of this name was read from the same bytes in the same way."""
    last = [each for each in geography.info()["additions"] if each.get("name") == name][-1:]
    is_stored = name in geography.reference_names
    return is_stored and any(_came_from(each, file, options) for each in last)


def _came_from(record: Mapping[str, Any], file: Path, given: Options) -> bool:
    """Whether a load or an addition read the same bytes with the same options."""
    options = given.model_dump(mode="json", exclude_defaults=True)
    named_files = record.get("option_files", {})
    return bool(
        record.get("sha256") == provenance(file)["sha256"]
        and record["options"].keys() == options.keys()
        and all(
            provenance(value)["sha256"] == named_files[key]["sha256"]
            if key in named_files
            else value == record["options"][key]
            for key, value in options.items()
        )
    )
