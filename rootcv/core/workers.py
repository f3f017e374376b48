"""Running folds side by side, on threads or on the joblib back end that the user has chosen."""

import math
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle
from queue import Empty, SimpleQueue
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import joblib

from .errors import RootCVError, whole_number

T = TypeVar("T")


@dataclass
class _Run:
    """What the jobs of one call share."""

    cores: float = 1  # per job
    tick: Callable[[], object] | None = None
    stop: threading.Event = field(default_factory=threading.Event)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Run, ()  # a worker process has its own core and cannot reach the caller


_current: ContextVar[_Run | None] = ContextVar("run", default=None)


class _Stopped(BaseException):
    """Ends a job after Ctrl-C or another job's failure."""


def check_interrupt() -> None:
    """Long jobs call this often, since Ctrl-C reaches the main thread alone."""
    if (run := _current.get()) and run.stop.is_set():
        raise _Stopped


def report_step() -> None:
    """Move the progress bar by one of the job's `steps`."""
    if (run := _current.get()) and run.tick:
        run.tick()


def fit_cores() -> float:
    """The cores of one fit: its share inside a job, else all."""
    run = _current.get()
    return run.cores if run else joblib.cpu_count()


def fit_threads() -> int:
    """Enough threads to leave none of them idle, for kernels that give way while they wait."""
    return math.ceil(fit_cores())


def job_threads() -> int:
    """The same, but one outside a job, where nobody has said how many cores may be used."""
    return fit_threads() if _current.get() else 1


def count_workers(n_jobs: int | None) -> int:
    """As in scikit-learn: -1 is all cores, -2 all but one, None is one."""
    if n_jobs is None:
        return 1
    if whole_number("n_jobs", n_jobs, -4096, 4096) == 0:
        raise RootCVError("n_jobs must not be 0: give the number of workers, or -1 for all cores.")
    return n_jobs if n_jobs > 0 else max(1, joblib.cpu_count() + 1 + n_jobs)


class Bulky:
    """Marks an argument of jobs that each cluster worker should receive only once."""


_on_cluster: WeakKeyDictionary[Bulky, Any] = WeakKeyDictionary()


def _job(run: _Run, work: Callable[..., T], index: int, *shared: Any) -> tuple[int, T]:
    token = _current.set(run)
    try:
        check_interrupt()
        return index, work(index, *shared)
    finally:
        _current.reset(token)


def run_jobs(
    work: Callable[..., T],
    count: int,
    *shared: Any,
    n_jobs: int | None = -1,
    progress: bool | None = False,
    label: str = "",
    unit: str = "fold",
    steps: int = 1,
    at_once: int | None = None,
) -> list[T]:
    """`[work(i, *shared) for i in range(count)]`, in parallel.

    `at_once` limits the jobs in memory; spare cores then go to `fit_threads`. Even a single job
    gets a thread, so that Ctrl-C returns at once from code that never checks for it.
    """
    workers = count_workers(n_jobs)
    if _current.get():  # the job that asks has its share of the cores already
        return [work(index, *shared) for index in range(count)]
    side_by_side = min(workers, count, at_once or count)
    backend, _ = joblib.parallel.get_active_backend(prefer="threads")
    results: dict[int, T] = {}
    with _progress_bar(progress, label, unit, count * steps) as bar:
        run = _Run(workers / side_by_side, lambda: bar.update(1))
        jobs = [partial(_job, run, work, index) for index in range(count)]
        if n_jobs in (1, None) or getattr(backend, "supports_sharedmem", False):
            # Five folds on two cores take 2.5 rounds on three threads, and 3 rounds on two.
            width = side_by_side + count % side_by_side
            finished = _on_threads(jobs, shared, min(width, at_once or width))
        elif hasattr(backend, "client"):
            finished = _on_dask(jobs, shared, backend)
        else:
            parallel = joblib.Parallel(n_jobs, batch_size=1, return_as="generator_unordered")
            finished = parallel(joblib.delayed(job)(*shared) for job in jobs)
        try:
            for index, result in finished:
                results[index] = result
                bar.update(max(0, len(results) * steps - bar.n))
        finally:
            run.stop.set()
    return [results[index] for index in range(count)]


def _on_threads(jobs: list[Any], shared: tuple[Any, ...], width: int) -> Iterator[Any]:
    """Results as they finish. joblib looks for them only every 10 ms, which short runs feel.

    The threads are daemons, unlike an executor's, so that none holds up the exit after Ctrl-C.
    """
    waiting, outcomes = iter(jobs), SimpleQueue[tuple[Any, BaseException | None]]()

    def serve() -> None:
        for job in waiting:
            try:
                outcomes.put((job(*shared), None))
            except BaseException as error:
                outcomes.put((None, error))

    for _ in range(width):
        threading.Thread(target=serve, daemon=True).start()
    for _ in jobs:
        outcome = None
        while outcome is None:
            # An endless wait would miss a Ctrl-C that came just before it, or on Windows.
            with suppress(Empty):
                outcome = outcomes.get(timeout=0.1)
        result, failure = outcome
        if failure is not None:
            raise failure
        yield result


def _on_dask(jobs: list[Any], shared: tuple[Any, ...], backend: Any) -> Iterator[Any]:
    """Results as they finish, from the client of joblib's Dask back end.

    joblib would scatter the arguments. Scattered data needs a running worker, and dies with it,
    since Dask's memory manager drops spare copies. What a task returns, the scheduler makes again.
    """
    import cloudpickle
    import dask
    from distributed import as_completed

    submit = partial(backend.client.submit, pure=False, **backend.submit_kwargs)

    def shipped(argument: Any) -> Any:
        sent = _on_cluster if isinstance(argument, Bulky) else None
        if sent is not None and argument in sent:
            return sent[argument]
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
            # As bytes, which Dask neither searches for tasks nor unpacks on the scheduler.
            future = submit(cloudpickle.loads, cloudpickle.dumps(argument))
        return future if sent is None else sent.setdefault(argument, future)

    arguments = list(map(shipped, shared))
    # Left alone, Dask would queue all jobs where the arguments were made. Idle workers still steal.
    threads = {} if backend.submit_kwargs else backend.client.nthreads()
    seats = [worker for worker, count in threads.items() for _ in range(count)]
    wishes = [{"workers": [worker], "allow_other_workers": True} for worker in seats] or [{}]
    futures = [submit(job, *arguments, **wish) for job, wish in zip(jobs, cycle(wishes))]
    try:
        for future in as_completed(futures, loop=backend.client.loop):
            yield future.result()
    finally:
        backend.client.cancel(futures)


@contextmanager
def _progress_bar(progress: bool | None, label: str, unit: str, total: int) -> Iterator[Any]:
    from tqdm import tqdm

    if progress is None:
        progress = "ipykernel" in sys.modules or sys.stderr.isatty()
    with tqdm(total=total, desc=label, unit=unit, disable=not progress, leave=False) as bar:
        yield bar
