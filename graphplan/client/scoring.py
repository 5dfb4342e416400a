"""Scoring stored plans."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from graphplan.client.geography import Geography


def score_references(geography: "Geography") -> None:
    """Store the headline scores on each of the geography's reference plans."""
