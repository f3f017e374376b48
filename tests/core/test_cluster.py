"""The same calls on a Dask cluster of worker processes on loopback."""

import os
import signal

import joblib
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from studies import gaussians

from rootcv import BDT, Range, cross_validate, metrics, tune
from rootcv.validation.loop import Study

# Dask's shutdown leaves its own sockets and coroutines to the garbage collector.
pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")

SPACE = {"n_trees": Range(5, 30), "max_depth": Range(1, 5)}


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


def test_results_are_identical_and_the_dataset_is_sent_once(client, monkeypatch):
    data, pickled = gaussians(3000, ids=False), []
    expected = cross_validate(BDT(30), data), tune(BDT(10), data, SPACE, trials=3)

    def counted(study):
        pickled.append(1)
        return Study, (study.data, study.folds, study.fold, study.policy)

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
