"""Keeping other libraries' fits to one core each, and stopping them on Ctrl-C."""

import contextvars
import ctypes
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from ..workers import check_interrupt

T = TypeVar("T")

_POLL_SECONDS = 0.1
_lock = threading.Lock()
_blas_limits = ExitStack()
_users = 0


@contextmanager
def limited() -> Iterator[None]:
    """One thread for OpenMP, which counts per thread, and for BLAS, which counts per process.

    The last to leave restores BLAS, since after Ctrl-C the jobs leave later than their caller.
    """
    global _users
    pools = ThreadpoolController()
    with _lock:
        _blas_limits.enter_context(pools.select(user_api="blas").limit(limits=1))
        _users += 1
    try:
        with pools.select(user_api="openmp").limit(limits=1):
            yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _blas_limits.close()


def interruptible(work: Callable[[], T]) -> T:
    """`work()`, on a thread of its own that is told to exit if the run stops.

    Foreign code never calls `check_interrupt`. It would keep the main thread from seeing Ctrl-C
    during a long compiled call, and on any other thread it would train on to the end.
    """
    outcome: Future[T] = Future()
    released = threading.Event()

    def run() -> None:
        try:
            with ThreadpoolController().select(user_api="openmp").limit(limits=1):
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
        if thread.ident is not None and not outcome.done():
            # It arrives when the thread next runs Python, as Ctrl-C does on the main thread.
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(thread.ident), ctypes.py_object(SystemExit)
            )
        released.set()
