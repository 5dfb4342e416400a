"""How an ensemble was made, in words, from its recorded settings."""

from collections.abc import Iterator, Mapping
from typing import Any

from graphplan.model.errors import count, some
from graphplan.scores.catalogue import score_of

Record = Mapping[str, Any]

_SAMPLERS = {
    "recom": "Each step of ReCom merges two neighbouring districts, draws a random spanning tree "
    "of their units, and cuts it into two valid districts. It favours compact districts. The exact "
    "chance that it gives each plan in the long run is not known.",
    "flip": "Each step of Flip moves one unit on a boundary into the neighbouring district. It "
    "changes plans slowly and tends to make ragged districts. The exact chance that it gives each "
    "plan in the long run is not known.",
    "reversible": "Each step of reversible ReCom may merge two neighbouring districts and split "
    "them anew. In the long run, a reachable plan's chance is proportional to the product of its "
    "districts' numbers of spanning trees, which favours compact districts.",
    "metropolis": "Each step of Metropolis flip may move one unit on a boundary into the "
    "neighbouring district. At a fixed β, a reachable plan's chance in the long run is "
    "proportional to exp(−β × energy).",
}


def sampling(info: Record) -> str:
    settings = info["settings"]
    if not settings:
        return (
            f"Its {count(info['plans'], 'plan')} came from the file {info['file']}. How they were "
            "drawn, and under what rules, is not recorded."
        )
    starts = {"random": "a random valid plan of its own", "given": "a plan given in full"}
    began = " or ".join(starts.get(each, each) for each in dict.fromkeys(info["starts"]))
    kept = "Every step" if settings["thin"] == 1 else f"One step in {settings['thin']:,}"
    words = [
        _SAMPLERS[settings["proposal"]],
        f"The run has {count(info['chains'], 'chain')}, of {count(settings['steps'], 'step')}"
        f"{'' if info['status'] == 'complete' else ' when finished, which it is not'}.",
        f"{'Each' if info['chains'] > 1 else 'The'} chain began at {began}.",
        f"{kept} was kept, from step {settings['burn_in']:,}: {count(info['plans'], 'plan')}.",
    ]
    for start, units in info["repaired"].items():
        words.append(f"To meet the rules, {start} first had {count(len(units), 'unit')} moved.")
    return " ".join(words)


def rules(info: Record) -> Iterator[str]:
    if not (settings := info["settings"]):
        return
    yield "Each district is connected, and elects one member."
    for bounds in info["bounds"]:
        yield (
            f"{'In ' + bounds['region'] + ', each' if bounds['region'] else 'Each'} of the "
            f"{count(bounds['seats'], 'district')} has {bounds['least']:,.10g} to "
            f"{bounds['most']:,.10g} people: within {settings['tolerance']} of the ideal, "
            f"{bounds['ideal']:,.0f}."
        )
    for setting, sentence in {
        "within": "No district crosses a boundary of {}.",
        "max_cut_edges": "A plan has at most {:,} cut edges.",
        "min_polsby_popper": "Each redrawn district has a Polsby-Popper score of at least {:g}.",
        "incumbents": "No district holds two incumbents, as counted by the column {}.",
    }.items():
        if setting in settings:
            yield sentence.format(settings[setting])
    for setting, sentence in {
        "max_split_regions": "At most {1} regions ({0}) are divided.",
        "max_splits": "The regions ({0}) are split at most {1} times in all.",
        "surcharges": "Keeping regions ({0}) whole is a preference, not a rule (surcharge {1}).",
        "min_group_districts": "{0} is above {1[1]:.1%} in at least {1[0]} of the districts.",
    }.items():
        yield from (sentence.format(*item) for item in settings.get(setting, {}).items())
    for setting, sentence in {
        "keep_apart": "No two of these units share a district: {}.",
        "keep_together": "These units share a district: {}.",
    }.items():
        yield from (sentence.format(some(units, 30)) for units in settings.get(setting, []))
    if "redraw" in settings:
        yield f"Only these districts are redrawn: {some(settings['redraw'], 30)}."
    if "anneal" in settings:
        schedule = some(f"{beta:g} at step {step:,}" for step, beta in settings["anneal"])
        yield f"The energy is {settings['energy']}, and β is {schedule}."
    elif "energy" in settings:
        yield f"The energy is {settings['energy']}, and β is {settings['beta']:g}."
    for setting in {"maximise", "minimise"} & set(settings):
        yield f"The run is a search that tries to {setting} {settings[setting]}."
    if info["python_rules"]:
        yield "Further rules were written in Python, and are not recorded."


def race_and_party(info: Record) -> str:
    """Whether election results or groups' shares steered the sampling."""
    settings = info["settings"]
    if not settings:
        return "Whether race or party was used in drawing these plans is not known."
    used = {"group": list(settings.get("min_group_districts", {})), "election": [], "column": []}
    if objective := score_of(settings.get("maximise") or settings.get("minimise") or ""):
        for measure, subject in objective.measures:
            used.get(measure.subject_kind or "", []).append(subject)
    qualifier = "recorded " if info["python_rules"] else ""
    words = [
        f"{what} steered the sampling: {some(dict.fromkeys(used[kind]))}."
        if used[kind]
        else f"No {qualifier}rule or preference used {what.lower()}."
        for kind, what in (("election", "Election results"), ("group", "Race or group shares"))
    ]
    if not (used["election"] or used["group"]):
        words = [f"No {qualifier}rule or preference used election results, race or group shares."]
    if used["column"]:
        words.append(f"The search used the column {some(used['column'])}.")
    if info["python_rules"]:
        words.append("The rules written in Python may have used either.")
    if "incumbents" in settings:
        words.append("Where incumbents live was used.")
    if "redraw" in settings:
        words.append("The districts held fixed carry whatever went into drawing them.")
    return " ".join(words)
