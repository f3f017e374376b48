"""Several classes and regression."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.tree import DecisionTreeRegressor

from rootcv import RootCVError
from rootcv.bdt import booster
from rootcv.bdt.estimator import BDT, BDTRegressor
from rootcv.core.workers import run_jobs

EXACT = {"max_depth": 3, "learning_rate": 0.3, "min_leaf_fraction": 0.05, "subsample": 1}


def toy(n, seed=0):
    """Variables with few enough values for a bin each, four classes, a target and weights."""
    rng = np.random.default_rng(seed)
    X = np.round(rng.normal(size=(n, 4)) * 20).astype(np.float32)
    classes = (X / 20 + rng.gumbel(size=X.shape) + [0, 0, 1, -1]).argmax(axis=1)
    target = X[:, 0] / 20 + np.sin(X[:, 1] / 10) + rng.normal(0, 0.3, n)
    return X, classes, target, rng.lognormal(0, 0.5, n)


def test_softmax_matches_newton_steps_on_scikit_learn_trees():
    X, y, _, w = toy(1500)
    w[::9] *= -1
    margin = np.tile(np.log(np.bincount(y, w)), (len(y), 1))
    for _ in range(4):
        for k, p in enumerate(softmax(margin, axis=1).T):
            g, h = w * ((y == k) - p), abs(w) * p * (1 - p)
            tree = DecisionTreeRegressor(max_depth=3, min_weight_fraction_leaf=0.05)
            margin[:, k] += 0.3 * 3 / 4 * tree.fit(X, g / h, h).predict(X)
    ours = BDT(4, **EXACT).fit(X, y, w).predict_proba(X)
    assert_allclose(ours, softmax(margin, axis=1), atol=1e-4)


def test_regression_matches_scikit_learn():
    X, _, y, w = toy(1500)
    judge = GradientBoostingRegressor(
        n_estimators=10, max_depth=3, learning_rate=0.3, min_weight_fraction_leaf=0.05
    )
    ours = BDTRegressor(10, **EXACT).fit(X, y, w)
    assert_allclose(ours.predict(X), judge.fit(X, y, w).predict(X), atol=1e-5)


@pytest.mark.parametrize(
    ("scale", "offset"), [(1e-200, 0), (1e-9, 1e-6), (1e-3, 91), (1, 1e7), (-7, 0), (1e200, 0)]
)
def test_the_units_of_the_target_do_not_matter(scale, offset):
    X, _, y, w = toy(1500)
    plain = BDTRegressor(20, **EXACT).fit(X, y, w).predict(X)
    changed = BDTRegressor(20, **EXACT).fit(X, y * scale + offset, w).predict(X)
    assert_allclose((changed - offset) / scale, plain, atol=1e-5)


def test_a_constant_target_is_predicted():
    X, _, _, w = toy(100)
    for value in (0, 0.1):
        assert_allclose(BDTRegressor(5).fit(X, np.full(100, value), w).predict(X), value)


def test_negative_weights_cancel_in_regression():
    X, _, y, _ = toy(6000)
    extra, _, other, _ = toy(2000, seed=1)
    # Two thousand events with a shifted target, half of them with negative weights.
    weight = np.r_[np.ones(7000), -np.ones(1000)]
    signed = BDTRegressor().fit(np.r_[X, extra], np.r_[y, other + 1], weight)
    fresh, _, truth, _ = toy(4000, seed=2)
    residual = signed.predict(fresh) - truth
    assert abs(residual.mean()) < 0.05
    assert residual.std() < 0.45


def test_wild_settings_stay_finite():
    X, classes, target, w = toy(500)
    w = w**8 * np.where(w < 0.7, -1, 1)
    wild = {"learning_rate": 5, "min_leaf_fraction": 0, "max_depth": 10}
    assert np.isfinite(BDTRegressor(300, **wild).fit(X, target, w).predict(X)).all()
    assert_allclose(BDT(100, **wild).fit(X, classes, w).predict_proba(X).sum(axis=1), 1)


def test_variables_that_tell_nothing_leave_the_classes_shares():
    _, y, _, w = toy(500)
    found = BDT(3).fit(np.zeros((500, 1)), y, w).predict_proba([[0]])
    assert_allclose(found[0], np.bincount(y, w) / w.sum(), rtol=1e-3)


@pytest.mark.parametrize(("kind", "column"), [(BDT, 1), (BDTRegressor, 2)])
def test_scores_depend_on_neither_threads_nor_stages_nor_held_out_labels(kind, column, monkeypatch):
    monkeypatch.setattr(booster, "SEGMENT_CELLS", 1000)
    X, *_, w = events = toy(8000)
    y, estimator = events[column], kind(6)
    w[::4] = 0
    scores = estimator.fit_and_score(X, y, w)
    outputs = estimator.predict_proba if kind is BDT else estimator.predict
    assert_array_equal(scores, outputs(X))
    assert_array_equal(scores[:1], outputs(X[:1]))

    def in_stages(_):
        fit = estimator.start(estimator.prepare(X, np.where(w == 0, 1, y), w))
        fit.grow_to(2)
        fit.grow_to(6)
        return fit.scores()

    for threads in (1, 3):
        assert_array_equal(run_jobs(in_stages, 1, n_jobs=threads)[0], scores)


def test_what_cannot_be_trained_is_refused():
    X, y, target, w = toy(200)
    with pytest.raises(RootCVError, match="AdaBoost takes two classes, not 4"):
        BDT(boost="ada").fit_and_score(X, y, w)
    with pytest.raises(RootCVError, match="class 2 sum to zero or less"):
        BDT().fit(X, y, np.where(y == 2, -w, w))
    with pytest.raises(RootCVError, match="sum to zero or less"):
        BDTRegressor().fit(X, target, -w)
