import threading

import pytest

import rootcv
from rootcv.core.workers import check_interrupt, fit_threads, run_jobs
from rootcv.validation import loop, study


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


@pytest.mark.parametrize(("classifier", "most"), [("BDT", 1), ("Ensemble", 2), ("MLP", 3)])
def test_few_folds_of_a_large_sample_are_in_memory(classifier, most, monkeypatch):
    threads, train = set(), loop.train_fold

    def watched(*arguments):
        threads.add(threading.current_thread())
        return train(*arguments)

    monkeypatch.setattr(study, "_LARGE", 100)
    monkeypatch.setattr(loop, "train_fold", watched)
    rootcv.cross_validate(getattr(rootcv, classifier)(), rootcv.toy.toy_dataset(200), 5, n_jobs=8)
    assert len(threads) == most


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
