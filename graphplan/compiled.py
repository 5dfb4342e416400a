"""How kernels are compiled and cached.

Kernels allocate nothing and check no bounds: their Python wrappers settle types, shapes and
ranges, and hand them scratch arrays. That lets Numba's reference counting be switched off, which
would otherwise cost two atomic operations an array each time a tuple of arrays is passed on.

Numba fails to infer types across some uses of `:=`, so kernels do without it.
"""

import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def inlined(function: Function) -> Function:
    """Compile a part of a kernel. It can be called from compiled code only."""
    compile_part = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
    return cast(Function, compile_part(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    # Numba would keep running a cached kernel after a part of it changed in another file, so the
    # cache's folder is named after every source that the kernel can reach.
    sources = hashlib.sha256()
    for module in sorted(_own_modules_behind(function.__module__, set())):
        sources.update(Path(str(sys.modules[module].__file__)).read_bytes())
    cache = os.environ.get("GRAPHPLAN_KERNELS") or platformdirs.user_cache_path("graphplan/kernels")
    folder = Path(cache) / sources.hexdigest()[:16]
    others_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = others_folder


def _own_modules_behind(module: str, found: set[str]) -> set[str]:
    """Add the module, and those of ours whose functions and classes it imports, to `found`."""
    found.add(module)
    for value in list(vars(sys.modules[module]).values()):
        home = str(getattr(value, "__module__", ""))
        if home.startswith("graphplan.") and home not in found:
            _own_modules_behind(home, found)
    return found
