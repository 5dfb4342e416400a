"""How kernels are compiled and cached.

Kernels allocate nothing and check no bounds: their Python wrappers settle types, shapes and
ranges, and hand them scratch arrays. That lets Numba's reference counting be switched off, which
would otherwise cost two atomic operations an array each time a tuple of arrays is passed on.

Numba fails to infer types across some uses of `:=`, so kernels do without it.
"""

import ast
import hashlib
import os
import re
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, cast

import numba
import platformdirs

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SECONDS_KEPT_UNUSED = 30 * 24 * 3600


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a part of a kernel. It can be called from compiled code only."""
    compile_part = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
    return cast(Function, compile_part(function))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    folder = _cache_folder(function.__module__)
    others_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = others_folder


def has_cached_kernels(module: str) -> bool:
    return any(_cache_folder(module).rglob(f"{module.rpartition('.')[2]}.*.nbi"))


def _cache_folder(module: str) -> Path:
    """The folder for a module's kernels, marked as in use."""
    # Numba would keep running a cached kernel after a function or a constant changed in another
    # file, so the folder is named after every source that the kernel can reach.
    sources: dict[str, bytes] = {}
    _add_sources(module, sources)
    digest = hashlib.sha256(b"".join(sources[name] for name in sorted(sources)))
    cache = os.environ.get("GRAPHPLAN_KERNELS") or platformdirs.user_cache_path("graphplan/kernels")
    folder = Path(cache) / digest.hexdigest()[:16]
    with suppress(OSError):  # The cache may be read-only, or not made yet.
        if folder.exists():
            os.utime(folder)
        else:
            _delete_unused_folders(folder.parent)
    return folder


def _add_sources(name: str, sources: dict[str, bytes]) -> None:
    """Add the module's source, and that of every module of ours which it imports, however far."""
    module = sys.modules[name]
    sources[name] = Path(str(module.__file__)).read_bytes()
    for imported in _imported_names(sources[name], module.__package__):
        is_our_module = imported.startswith("graphplan.") and imported in sys.modules
        if is_our_module and imported not in sources:
            _add_sources(imported, sources)


@lru_cache(maxsize=256)
def _imported_names(source: bytes, package: str | None) -> list[str]:
    """The full names of all that a module imports at its top level, modules or not."""
    names = []
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            origin = resolve_name("." * statement.level + (statement.module or ""), package)
            names += [origin, *(f"{origin}.{alias.name}" for alias in statement.names)]
    return names


def _delete_unused_folders(cache: Path) -> None:
    """Delete the kernels that no process, of any installed version, has used for a month."""
    long_ago = time.time() - _SECONDS_KEPT_UNUSED
    for folder in cache.iterdir():
        with suppress(OSError):  # Another process may be deleting the same folder.
            if re.fullmatch("[0-9a-f]{16}", folder.name) and folder.stat().st_mtime < long_ago:
                files = [path for path in folder.rglob("*") if path.is_file()]
                # The user may have named a folder that holds other things than Numba's files.
                are_kernels = all({".nbi", ".nbc"} & set(file.suffixes) for file in files)
                if are_kernels and all(file.stat().st_atime < long_ago for file in files):
                    shutil.rmtree(folder)
