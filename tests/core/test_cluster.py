"""The same calls on a Dask cluster of worker processes on loopback."""

import os
import signal
import time
from dataclasses import fields

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster, get_client
from numpy.testing import assert_array_equal
from studies import gaussians

from rootcv import BDT, Range, cross_validate, metrics, tune
from rootcv.core.workers import run_jobs
from rootcv.validation.loop import Study

# Dask's shutdown leaves its own sockets and coroutines to the garbage collector.
pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")

LOOPBACK = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
SPACE = {"n_trees": Range(5, 30), "max_depth": Range(1, 5)}


@pytest.fixture(scope="module")
def client():
    with LocalCluster(n_workers=2, **LOOPBACK) as cluster, Client(cluster) as client:
        yield client


def test_results_are_identical_and_the_dataset_is_sent_once(client, monkeypatch):
    data, pickled = gaussians(3000, ids=False), []
    expected = cross_validate(BDT(30), data), tune(BDT(10), data, SPACE, trials=3)

    def counted(study):
        pickled.append(1)
        return Study, tuple(getattr(study, field.name) for field in fields(study))

    monkeypatch.setattr(Study, "__reduce__", counted)
    with joblib.parallel_config(backend="dask"):
        cv = cross_validate(BDT(30), data)
        assert len(pickled) == 1
        tuned = tune(BDT(10), data, SPACE, trials=3)
        assert len(pickled) == 2
        assert_array_equal(cv.importance().per_fold, expected[0].importance(n_jobs=1).per_fold)
        assert_array_equal(cv.model.predict(data.X), cv.scores)
    assert_array_equal(cv.scores, expected[0].scores)
    assert_array_equal(tuned.cv.scores, expected[1].cv.scores)
    assert tuned.trials == expected[1].trials
    assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_a_worker_killed_in_mid_run_changes_nothing(client, tmp_path):
    data, caller, marker = gaussians(), os.getpid(), tmp_path / "killed"

    def deadly(y, score, weight):
        if os.getpid() != caller:
            try:
                marker.touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)
            except FileExistsError:
                pass
        return metrics.roc_integral(y, score, weight)

    expected = tune(BDT(10), data, SPACE, trials=3, fom=deadly)
    assert not marker.exists()
    with joblib.parallel_config(backend="dask"):
        tuned = tune(BDT(10), data, SPACE, trials=3, fom=deadly)
    assert marker.exists()
    assert tuned.trials == expected.trials
    assert_array_equal(tuned.cv.scores, expected.cv.scores)


def test_the_last_fold_outlives_the_only_worker_that_holds_the_data(tmp_path):
    marker = tmp_path / "killed"

    def work(i, events):
        if i == 3 and not marker.exists():
            client = get_client()
            # The memory manager leaves one copy, here, where the last job needs it.
            for _ in range(600):
                copies = [len(held) for key, held in client.who_has().items() if "loads" in key]
                if copies == [1]:
                    break
                client.amm.run_once()
                time.sleep(0.05)
            assert copies == [1]
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return events[i]

    cluster = LocalCluster(n_workers=3, **LOOPBACK)
    with cluster, Client(cluster), joblib.parallel_config(backend="dask"):
        assert run_jobs(work, 4, np.arange(10_000)) == [0, 1, 2, 3]
    assert marker.exists()


def test_an_adaptive_cluster_starts_from_no_workers():
    data = gaussians()
    with (
        LocalCluster(n_workers=0, processes=False, protocol="tcp", **LOOPBACK) as cluster,
        Client(cluster),
    ):
        cluster.adapt(minimum=0, maximum=1, interval="100ms")
        with joblib.parallel_config(backend="dask"):
            found = cross_validate(BDT(10), data)
        assert cluster.scheduler.n_tasks >= 5
    assert_array_equal(found.scores, cross_validate(BDT(10), data).scores)
