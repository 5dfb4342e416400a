"""A 6×6 town whose east votes for the first party, and plans of three districts on it."""

import numpy as np

from tests.grids import grid_network

ROWS, COLUMNS = np.divmod(np.arange(36), 6)
FIRST = 20 + 11 * COLUMNS + (7 * np.arange(36)) % 5


def load_town(db, name="town", *, split=1, first=FIRST, **options):
    """With `split`, each unit is that many side by side, which share its people and votes."""
    rows, columns = np.divmod(np.arange(36 * split), 6 * split)
    columns //= split
    unit = 6 * rows + columns
    network = grid_network(
        6,
        6 * split,
        people=np.full(len(unit), 100 / split),
        yes=first[unit] / split,
        no=(100 - first[unit]) / split,
        county=rows // 3,
        across=rows // 2,
        down=columns // 2,
        halves=columns // 3,
        uneven=np.digitize(columns, [1, 3]),
    )
    declared = {"elections": {"E": ("yes", "no")}, "regions": ["county"]} | options
    plans = ["across", "down", "halves", "uneven"]
    return db.load(network, name=name, population="people", plans=plans, **declared)


def sample_town(town, name="well", **options):
    """By default, long enough to converge."""
    usual = {"districts": 3, "chains": 2, "steps": 12_000, "thin": 10, "seed": 1}
    settings = usual | {"tolerance": "10%", "workers": 1} | options
    return town.sample(name, **{key: it for key, it in settings.items() if it is not None})
