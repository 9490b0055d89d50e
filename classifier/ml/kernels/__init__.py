"""The compiled loops. Each is imported when it is first called, as Numba is slow to import.

They check no bounds, allocate nothing and release the interpreter's lock. Each has one signature,
so `warm_up` compiles them all. Numba's cache notices a change only in a kernel's own file: after
changing `layout.py` or `simd.py`, delete this folder's `__pycache__`.
"""

from importlib import import_module
from typing import Any

MODULES = {
    "split_units": "text",
    "hash_features": "text",
    "count_keys": "text",
    "weigh": "scoring",
    "add_scores": "scoring",
    "add_up": "scoring",
    "count_columns": "scoring",
    "add_sparse_scores": "scoring",
    "take": "solver",
    "add_by_fold": "solver",
    "tally": "solver",
    "emphasise": "solver",
    "log_shares": "solver",
    "multiply": "solver",
    "descend": "solver",
}


def __getattr__(name: str) -> Any:
    if name not in MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{MODULES[name]}"), name)
    return globals()[name]
