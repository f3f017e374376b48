import threading

import pytest

from rootcv.core.workers import check_interrupt, fit_threads, run_jobs


def test_the_odd_fold_leaves_no_core_idle():
    rounds = [threading.Barrier(3, timeout=30)] * 3 + [threading.Barrier(2, timeout=30)] * 2
    assert sorted(run_jobs(lambda i: rounds[i].wait(), 5, n_jobs=2)) == [0, 0, 1, 1, 2]


def test_a_job_has_a_daemon_thread_and_keeps_its_own_jobs_on_it():
    def work(_):
        return threading.current_thread(), *run_jobs(lambda _: threading.current_thread(), 2)

    ((outer, *inner),) = run_jobs(work, 1, n_jobs=1)
    assert outer.daemon
    assert inner == [outer, outer]


def test_spare_cores_go_to_the_fits():
    assert run_jobs(lambda _: fit_threads(), 2, n_jobs=8) == [4, 4]
    assert run_jobs(lambda _: fit_threads(), 3, n_jobs=2, at_once=1) == [2, 2, 2]
    assert run_jobs(lambda _: fit_threads(), 3, n_jobs=2) == [1, 1, 1]


def test_a_failure_stops_the_other_jobs():
    started, stopped = threading.Event(), threading.Event()

    def work(i):
        if i == 0:
            started.wait(30)
            raise ZeroDivisionError
        started.set()
        try:
            while True:
                check_interrupt()
        finally:
            stopped.set()

    with pytest.raises(ZeroDivisionError):
        run_jobs(work, 2, n_jobs=2)
    assert stopped.wait(30)
