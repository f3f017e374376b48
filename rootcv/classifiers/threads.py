"""Keeping other libraries' fits to their share of the cores, and stopping them on Ctrl-C."""

import contextvars
import ctypes
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from ..core.workers import check_interrupt, fit_cores

T = TypeVar("T")

_POLL_SECONDS = 0.1
_FORESTS = ("RandomForestClassifier", "ExtraTreesClassifier")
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
    forest = library == "sklearn" and type(estimator).__name__ in _FORESTS
    histograms = library == "xgboost" and all(
        settings.get(name) in plain for name, plain in _XGBOOST_HISTOGRAMS.items()
    )
    if fit_cores() < 2 or not (forest or histograms):
        yield
        return
    estimator.set_params(n_jobs=int(fit_cores()))
    yield
    estimator.set_params(n_jobs=settings["n_jobs"])


def interruptible(work: Callable[[], T], *, abort: bool) -> T:
    """`work()`, on a thread of its own, so that a long compiled call cannot hold up Ctrl-C.

    If the run stops, `abort` raises SystemExit in that thread. Otherwise it is left to end.
    """
    outcome: Future[T] = Future()
    released = threading.Event()

    def run() -> None:
        try:
            with _pools(len(sys.modules)).select(user_api="openmp").limit(limits=1):
                found = work()
            outcome.set_result(found)
        except BaseException as error:
            outcome.set_exception(error)
        released.wait()  # until then, no other thread can get this one's id

    thread = threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True)
    try:
        thread.start()
        while not wait([outcome], _POLL_SECONDS).done:
            check_interrupt()
        return outcome.result()
    finally:
        if abort and thread.ident is not None and not outcome.done():
            # It arrives when the thread next runs Python, as Ctrl-C does on the main thread.
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread.ident), ctypes.py_object(SystemExit)
            )
        released.set()


@contextmanager
def checking_each_round(library: str, estimator: Any, prefix: str) -> Iterator[dict[str, Any]]:
    """Makes a booster look for Ctrl-C after every tree. Yields keywords for `fit`."""
    if library != "xgboost":
        lightgbm = {f"{prefix}callbacks": [lambda _: check_interrupt()]}
        yield lightgbm if library == "lightgbm" else {}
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
