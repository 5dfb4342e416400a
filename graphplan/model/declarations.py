"""What a geography's columns mean: elections, regions and groups."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator

from graphplan.model.options import Flag, Options, Several


class Election(NamedTuple):
    """Two vote columns. Signed scores favour the first party when positive."""

    first: str
    second: str


class Group(NamedTuple):
    """A share of each district: one sum of columns over another."""

    numerator: Several[str]
    denominator: Several[str]


def _election(text: str) -> list[str]:
    columns = [column.strip() for column in text.split(",")]
    if len(columns) != 2:
        raise ValueError("write an election as NAME=COLUMN_A,COLUMN_B")
    return columns


def _group(text: str) -> list[list[str]]:
    sides = text.split("/")
    if len(sides) != 2:
        raise ValueError("write a group with its denominator, as in BLACK=BVAP/VAP")
    return [[column.strip() for column in side.split("+")] for side in sides]


def named(read: Callable[[str], Any]) -> BeforeValidator:
    """Let a mapping be given as ``NAME=TEXT`` items, and its values as text for `read`."""

    def to_mapping(given: Any) -> Any:
        if isinstance(given, str):
            given = [given]
        if isinstance(given, list | tuple):
            pairs = [str(item).partition("=") for item in given]
            if not all(name and equals for name, equals, _ in pairs):
                raise ValueError("write each as NAME=...")
            given = {name.strip(): text for name, _, text in pairs}
            if len(given) < len(pairs):
                raise ValueError("a name is given twice; give each once")
        if isinstance(given, dict):
            return {name: read(it) if isinstance(it, str) else it for name, it in given.items()}
        return given

    return BeforeValidator(to_mapping)


class Declarations(Options):
    """The elections, regions and groups of a geography."""

    elections: Annotated[
        dict[str, Election],
        named(_election),
        Flag("--election", "NAME=COL_A,COL_B", repeatable=True),
    ] = {}
    """An election and its two vote columns. Scores favour the first party when positive."""

    regions: Annotated[Several[str], Flag("--region", "COL", repeatable=True)] = []
    """A column that groups units, such as counties."""

    groups: Annotated[
        dict[str, Group],
        named(_group),
        Flag("--group", "NAME=COL[+COL]/COL[+COL]", repeatable=True),
    ] = {}
    """A group's share of each district, as numerator over denominator."""

    @property
    def number_columns(self) -> list[str]:
        """The columns that the elections and groups add up."""
        votes = [column for election in self.elections.values() for column in election]
        people = [column for group in self.groups.values() for side in group for column in side]
        return list(dict.fromkeys(votes + people))
