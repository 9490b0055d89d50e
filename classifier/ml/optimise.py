"""SciPy's L-BFGS, as the small fits of ensembles and calibration use it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

from classifier.ml.arrays import Array

Objective = Callable[[Array], tuple[float, Array]]  # a point's loss and gradient

_thread_pools = cache(ThreadpoolController)
_limiting = threading.Lock()  # BLAS's thread limit is process-wide, so fits take turns


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """OpenBLAS would wake its threads for a small matrix. On a busy machine, each step waits."""
    with _limiting, _thread_pools().limit(limits=1, user_api="blas"):
        yield


def minimise(
    objective: Objective, start: Array, steps: int = 25, *, has_logs: bool = False
) -> Array:
    """The first step has length 1, so give parameters of about that scale.

    With `has_logs`, no parameter rises so far that its exponential would overflow.
    """
    from scipy import optimize  # 0.2 s, which loading a model and answering need not wait for

    options = {"maxiter": steps, "ftol": 1e-5, "maxls": 8}
    bounds = optimize.Bounds(ub=10) if has_logs else None
    with one_blas_thread():
        return optimize.minimize(
            objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        ).x
