"""Each state's chambers: the time to a valid start, and to a passing `diagnose`."""

import os
import time

from benchmarks.bench import Bench, table
from graphplan import GraphplanError
from graphplan.client.geography import Geography
from graphplan.client.plans import Ensemble
from graphplan.model.analysis import Thresholds
from graphplan.model.states import STATES

SECONDS = {"congress": 120, "senate": 600, "house": 600}
MOST_SECONDS = float(os.environ.get("MOST_SECONDS", 600))
"""Giving every chamber its full time takes many hours."""
ONLY = os.environ.get("ONLY", "").split()
"""Chambers to time in this order, such as `AL-senate HI-house`. By default, all."""
_LAW = {"proposal": "forest", "region_weights": "COUNTY=0.05", "seed": 1, "chains": 4}
_THIN_A_DISTRICT, _FIRST_PLANS = 200, 300
_WORTH_NEEDED = Thresholds().min_ess


def run(bench: Bench) -> None:
    title = "Seconds to load, to find four starts, and then to pass `diagnose`"
    row = table(title, "State", "Units", "Load", *(it.capitalize() for it in SECONDS))
    folder = bench.data / "states" / "packages"
    packages = {
        path.name.removeprefix("Geojson_")[:2]: path for path in folder.glob("Geojson_*.zip")
    }
    every = [(state, *SECONDS) for state in sorted(packages)]
    for state, *chambers in [each.split("-") for each in ONLY] or every:
        loading, _ = bench.command("load", packages[state], "--name", "state")
        geography = bench.db.geography("state")
        info = geography.info()
        assert info["components"] == 1
        cells = [_measure(bench, geography, it) if it in chambers else "" for it in SECONDS]
        row(info["state"], info["units"], loading, *cells)
        bench.db.delete("state")


def _measure(bench: Bench, geography: Geography, chamber: str) -> str:
    districts = getattr(STATES[geography.info()["state"]], chamber) or 0
    if districts < 2:
        return ""
    thin, began = _THIN_A_DISTRICT * districts, time.perf_counter()
    try:
        ensemble = geography.sample("run", chamber=chamber, steps=0, thin=thin, **_LAW)
    except GraphplanError as error:
        outcome = "not found" if "was found" in str(error) else "impossible"
        return f"{outcome}, {time.perf_counter() - began:.1f}"
    found = time.perf_counter() - began
    outcome = _converge(ensemble, _FIRST_PLANS * thin, min(SECONDS[chamber], MOST_SECONDS))
    bench.db.delete("run")
    return f"{found:.1f} → {outcome}"


def _converge(ensemble: Ensemble, steps: int, allowed: float) -> str:
    """Lengthen the run until it passes, or its slowest score shows that it cannot in time."""
    began = time.perf_counter()
    while not (diagnosis := ensemble.resume(steps=steps).diagnose()).passed:
        waited = time.perf_counter() - began
        worth = (diagnosis.slowest and diagnosis.slowest.ess) or 1
        if waited * max(_WORTH_NEEDED / worth, 1.2) > allowed:
            return f"*{worth:.0f} in {waited:.0f}*"
        # R-hat seldom passes before the effective size is half as large again as it need be.
        steps = int(steps * min(max(1.5 * _WORTH_NEEDED / worth, 1.4), 4, allowed / waited))
    return f"{time.perf_counter() - began:.0f}"
