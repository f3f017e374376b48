"""Keeping other libraries' fits to their share of the cores, and stopping them on Ctrl-C."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController

from ..core.workers import check_interrupt, fit_cores

_FORESTS = ("RandomForest", "ExtraTrees")
_XGBOOST_HISTOGRAMS = {"booster": (None, "gbtree"), "tree_method": (None, "auto", "hist")}
_blas = threading.Lock()


@lru_cache(maxsize=1)
def _pools(n_modules: int) -> ThreadpoolController:
    """Finding the pools takes longer than a small fit, so it waits for another import."""
    return ThreadpoolController()


@contextmanager
def limited() -> Iterator[None]:
    """One thread for OpenMP, which counts per thread, and for BLAS, which counts per process.

    Only the first caller touches BLAS. After Ctrl-C the jobs leave later, and would restore a 1.
    """
    pools = _pools(len(sys.modules))
    with ExitStack() as stack:
        if _blas.acquire(blocking=False):
            stack.callback(_blas.release)
            stack.enter_context(pools.select(user_api="blas").limit(limits=1))
        stack.enter_context(pools.select(user_api="openmp").limit(limits=1))
        yield


@contextmanager
def spare_cores(library: str, estimator: Any) -> Iterator[None]:
    """Lends the fold's cores to a fit whose trees do not depend on the number of threads.

    LightGBM is not one: all its fits in a process share one thread count.
    """
    settings = estimator.get_params()
    forest = library == "sklearn" and type(estimator).__name__.startswith(_FORESTS)
    histograms = library == "xgboost" and all(
        settings.get(name) in plain for name, plain in _XGBOOST_HISTOGRAMS.items()
    )
    if fit_cores() < 2 or not (forest or histograms):
        yield
        return
    estimator.set_params(n_jobs=int(fit_cores()))
    yield
    estimator.set_params(n_jobs=settings["n_jobs"])


@contextmanager
def checking_each_round(library: str, estimator: Any) -> Iterator[dict[str, Any]]:
    """Makes a booster look for Ctrl-C after every tree. Yields keywords for `fit`."""
    if library != "xgboost":
        yield {"callbacks": [lambda _: check_interrupt()]} if library == "lightgbm" else {}
        return
    from xgboost.callback import TrainingCallback

    class Check(TrainingCallback):
        def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
            check_interrupt()
            return False

    given = estimator.callbacks
    estimator.callbacks = [*(given or ()), Check()]
    try:
        yield {}
    finally:
        estimator.callbacks = given
