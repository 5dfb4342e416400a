import os
import subprocess
import sys

import pytest

STUDY = """
from graphplan.sampling.kernels.recom import _run_recom
from graphplan.studies.precompiling import compiling
from tests.grids import InMemory, grid, stripes
from tests.sampling.walking import walk

with compiling(["recom", "flip"]) as wait_for:
    wait_for("flip")
    wait_for("recom")
walk(InMemory(grid(4, 4)), stripes(4, 4, 4), steps=5, max_cut_edges=14)
print(len(_run_recom.stats.cache_hits), len(_run_recom.stats.cache_misses))
"""


@pytest.mark.slow
def test_a_run_finds_the_kernel_that_the_helper_compiled(tmp_path, pytestconfig):
    done = subprocess.run(
        [sys.executable, "-c", STUDY],
        cwd=pytestconfig.rootpath,
        env=os.environ | {"GRAPHPLAN_KERNELS": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.split() == ["1", "0"]
