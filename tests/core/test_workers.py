import threading

import pytest

from rootcv.core.workers import check_interrupt, fit_threads, run_jobs


def test_the_odd_fold_joins_the_last_round():
    rounds = [threading.Barrier(2, timeout=30)] * 2 + [threading.Barrier(3, timeout=30)] * 3
    finished = []

    def work(i):
        before = len(finished)
        rounds[i].wait()
        finished.append(i)
        return before

    finished_before = run_jobs(work, 5, n_jobs=2)
    assert finished_before[:2] == [0, 0]
    assert min(finished_before[2:]) >= 1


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
