"""Geographies in the tests' database."""

import signal
import subprocess
import sys
import time
from importlib.resources import files

import numpy as np

from tests.grids import grid_network, stripes

IOWA = files("graphplan.example") / "iowa.geojson"


def load_iowa(db, name="iowa"):
    return db.load(IOWA, name=name, id="GEOID10", population="TOTPOP", plans=["CD"])


def load_grid(db, rows=6, columns=6, districts=3, name="grid", **options):
    """A grid with the plan `rows`, counties of two columns each, and votes that lean by row."""
    row, column = np.divmod(np.arange(rows * columns), columns)
    network = grid_network(
        rows,
        columns,
        rows_plan=stripes(rows, columns, districts) + 1,
        county=column // 2,
        red=10.1 + 3 * row,
        blue=20.3 - column,
    )
    geography = db.load(network, name=name, population="people", **options)
    geography.add_plan(name="rows", column="rows_plan")
    return geography


def interrupt_once(is_time, *arguments):
    """Run a command in a process of its own, and press Ctrl-C when `is_time()` says so."""
    # A shell's background job, and so its children, would ignore the signal.
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "import graphplan.__main__"
    )
    command = [sys.executable, "-c", program, *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            deadline = time.monotonic() + 120
            while run.poll() is None and not is_time() and time.monotonic() < deadline:
                time.sleep(0.1)
            run.send_signal(signal.SIGINT)
            stdout, stderr = run.communicate(timeout=60)
        finally:
            run.kill()
    return run.returncode, stdout, stderr
