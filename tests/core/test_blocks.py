"""Work in blocks gives what work on whole arrays gives, on any number of cores."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

import rootcv
from rootcv import metrics
from rootcv.core import blocks


@pytest.fixture
def small_blocks(monkeypatch):
    return lambda: monkeypatch.setattr(blocks, "_BLOCK", 97)


def toy_data(task, candidates):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3)).round(1)
    value = X[:, 0] + rng.normal(size=3000)
    options = {"weight": rng.normal(1, 0.6, 3000), "event_id": np.arange(3000) // candidates}
    if task == "regression":
        return rootcv.Dataset.from_arrays(X, target=value, **options)
    if task == "binary":
        return rootcv.Dataset.from_arrays(X, value > 0, **options)
    return rootcv.Dataset.from_arrays(X, np.digitize(value, [-1, 1]), classes=[*"abc"], **options)


def figures(cv):
    both = *cv.metrics.values(), *cv.train_metrics.values()
    return [[one.mean, one.error, one.pooled, *one.per_fold] for one in both]


@pytest.mark.parametrize("candidates", [1, 3])
@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_metrics_depend_on_neither_blocks_nor_cores(task, candidates, small_blocks):
    data = toy_data(task, candidates)
    bdt = rootcv.BDTRegressor if task == "regression" else rootcv.BDT
    whole = rootcv.cross_validate(bdt(10), data, 2)
    small_blocks()
    one, several = (rootcv.cross_validate(bdt(10), data, 2, n_jobs=n) for n in (1, 6))
    assert_array_equal(figures(several), figures(one))
    assert_allclose(figures(one), figures(whole), rtol=1e-9)


def test_scores_that_differ_in_their_last_bits_keep_their_order(small_blocks):
    small_blocks()
    rng = np.random.default_rng(1)
    score = rng.choice([-1.0, 0.3, 2.0], 2000) * (1 + 2e-16 * rng.integers(0, 5000, 2000))
    y = rng.random(2000) < 0.5
    ranking = metrics.Ranking(y, score)
    assert_array_equal(ranking.order, np.argsort(-score, kind="stable"))
    assert ranking.roc_integral() == pytest.approx(roc_auc_score(y, score), abs=1e-12)
