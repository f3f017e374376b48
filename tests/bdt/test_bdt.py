import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import AdaBoostClassifier, HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from rootcv import BDT, RootCVError, RootCVWarning
from rootcv.bdt import booster
from rootcv.bdt.estimator import BDTRegressor
from rootcv.core.workers import run_jobs


def toy(n, p=4, seed=0, levels=None):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    y = X[:, 0] + X[:, 1] * X[:, -1] + rng.normal(size=n) > 0
    X = X if levels is None else np.round(X * levels / 8)
    return X.astype(np.float32), y.astype(int), rng.lognormal(0, 0.5, n)


@parametrize_with_checks([BDT(), BDTRegressor(), BDT(20, boost="ada", learning_rate=0.5)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def slow_gradient_boosting(X, y, w, n_trees, depth, rate, fraction):
    margin = np.full(len(y), round(np.log(w[y == 1].sum() / w[y == 0].sum()) / 2, 4))

    def grow(rows, levels):
        best, passing = 0.0, None
        for column in X.T if levels else ():
            for cut in np.unique(column[rows]):
                sides = rows & (column < cut), rows & (column >= cut)
                if min(h[side].sum() for side in sides) >= fraction * h.sum():
                    gain = sum(g[side].sum() ** 2 / h[side].sum() for side in sides)
                    best, passing = (gain, sides) if gain > best else (best, passing)
        if passing is None:
            margin[rows] += rate / 2 * g[rows].sum() / h[rows].sum()
        for side in passing or ():
            grow(side, levels - 1)

    for _ in range(n_trees):
        p = 1 / (1 + np.exp(-2 * margin))
        g, h = w * (y - p), abs(w) * p * (1 - p)
        grow(np.ones(len(y), bool), depth)
    return np.tanh(margin)


@pytest.mark.parametrize("p", [4, 11])
def test_gradient_boosting_matches_brute_force_with_signed_weights(p):
    X, y, w = toy(600, p, levels=60)
    w[::9] *= -1
    assert len(np.unique(X, axis=0)) == len(X)
    bdt = BDT(6, max_depth=4, learning_rate=0.3, min_leaf_fraction=0.04, subsample=1)
    expected = slow_gradient_boosting(X, y, w, 6, 4, 0.3, 0.04)
    assert_allclose(bdt.fit(X, y, w).decision_function(X), expected, atol=1e-5)


def test_adaboost_matches_scikit_learn():
    X, y, w = toy(2000, levels=40)
    settings = {"max_depth": 3, "learning_rate": 0.5, "min_leaf_fraction": 0.05, "subsample": 1}
    ours = BDT(25, boost="ada", n_cuts=None, **settings).fit(X, y, w)
    tree = DecisionTreeClassifier(max_depth=3, min_weight_fraction_leaf=0.05)
    judge = AdaBoostClassifier(tree, n_estimators=25, learning_rate=0.5).fit(X, y, w)
    assert_allclose(ours.decision_function(X), judge.decision_function(X) / 2, atol=1e-5)


def test_carrying_the_root_over_changes_no_tree(monkeypatch):
    monkeypatch.setattr(booster, "SEGMENT_CELLS", 1000)
    X, y, w = toy(4500, 9, levels=40)

    def scores(subsample, threads):
        bdt = BDT(80, subsample=subsample, **ADABOOST)
        return run_jobs(lambda _: bdt.fit_and_score(X, y, w), 1, n_jobs=threads)[0]

    assert_array_equal(scores(1, 1), scores(1, 3))
    # A bag that leaves out nothing has every root filled anew.
    assert_allclose(scores(1, 1), scores(1 - 1e-9, 1), atol=1e-4)


def test_bagged_adaboost_boosts_only_the_bag():
    X, y, w = toy(3000)
    bdt = BDT(subsample=0.3, **ADABOOST)
    cells = bdt.prepare(X, y, w)
    fit = bdt.start(cells)
    fit.grow_to(1)
    factor = (fit._shared.weights[y, cells.of_event] / cells.weights[y, cells.of_event]).round(3)
    wrong, boosted = (fit.scores() > 0) != y, factor > 1.1 * factor.min()
    assert not boosted[~wrong].any()
    assert boosted[wrong].mean() == pytest.approx(0.3, abs=0.05)


def test_as_good_as_scikit_learn_on_fresh_events():
    (X, y, _), (fresh_X, fresh_y, _) = toy(8000, 10), toy(8000, 10, seed=1)
    ours = BDT().fit(X, y).decision_function(fresh_X)
    judge = HistGradientBoostingClassifier(random_state=0).fit(X, y).decision_function(fresh_X)
    assert roc_auc_score(fresh_y, ours) > roc_auc_score(fresh_y, judge) - 0.002


@pytest.mark.parametrize("boost", ["grad", "ada"])
def test_missing_values_are_learned_and_sort_lowest(boost):
    X, y, _ = toy(1000)
    X[y == 1, 2] = np.nan
    bdt = BDT(20, boost=boost).fit(X, y)
    assert_array_equal(bdt.predict(X), y)
    missing, lowest = X.copy(), X.copy()
    missing[:, 0], lowest[:, 0] = np.nan, -np.inf
    assert_array_equal(bdt.decision_function(missing), bdt.decision_function(lowest))


@pytest.mark.parametrize("boost", ["grad", "ada"])
def test_scores_stay_in_range_with_wild_signed_weights(boost):
    X, y, w = toy(500)
    w = w**8 * np.where(w < 0.9, -1, 1)
    bdt = BDT(600, boost=boost, learning_rate=2, min_leaf_fraction=0, max_depth=10)
    assert (abs(bdt.fit(X, y, w).decision_function(X)) <= 1).all()


@pytest.mark.parametrize("boost", ["grad", "ada"])
def test_scores_from_training_equal_those_of_the_forest(boost):
    X, y, w = toy(6000)
    w[::5] = 0
    bdt = BDT(5, boost=boost, max_depth=14, min_leaf_fraction=0)
    scores = bdt.fit_and_score(X, y == 1, w)
    assert bdt.forest_.n_splits.max() > 256
    assert_array_equal(scores, bdt.decision_function(X))


def test_the_seed_matters_and_the_order_of_events_does_not():
    X, y, w = toy(1000)
    order = np.random.default_rng(1).permutation(1000)
    scores = BDT(30).fit(X, y, w).decision_function(X)
    assert_allclose(BDT(30).fit(X[order], y[order], w[order]).decision_function(X), scores)
    assert not np.allclose(BDT(30, random_state=1).fit(X, y, w).decision_function(X), scores)


@pytest.mark.parametrize("boost", ["grad", "ada"])
def test_threads_within_a_fit_change_nothing(boost, monkeypatch):
    monkeypatch.setattr(booster, "SEGMENT_CELLS", 1000)
    X, y, w = toy(12_000, 9)
    w[::4] = 0

    def fit(_):
        return BDT(8, boost=boost).fit_and_score(X, y == 1, w)

    one, two, three = (run_jobs(fit, 1, n_jobs=threads)[0] for threads in (1, 2, 3))
    assert_array_equal(one, two)
    assert_array_equal(one, three)
    assert roc_auc_score(y, one) > 0.75


@pytest.mark.parametrize(
    "bad",
    [
        {"n_trees": 0},
        {"max_depth": 2.5},
        {"min_leaf_fraction": 5},
        {"boost": "AdaBoost"},
        {"subsample": "Auto"},
        {"cut_grid": "rank"},
        {"min_leaf_events": -1},
    ],
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(RootCVError, match=next(iter(bad))):
        BDT(**bad).fit(*toy(50))


ADABOOST = {"boost": "ada", "max_depth": 3, "learning_rate": 0.5, "min_leaf_fraction": 0.05}


def with_markers(X):
    marked = X.copy()
    marked[:4] = -999
    return marked


@pytest.mark.parametrize("spoil", [with_markers, lambda X: np.exp(3 * X)])
def test_only_the_even_grid_minds_outliers_and_skew_and_it_says_so(spoil):
    (X, y, _), (fresh_X, fresh_y, _) = toy(10_000), toy(10_000, seed=1)

    def roc(change, **options):
        bdt = BDT(100, **ADABOOST, **options).fit(change(X), y)
        return roc_auc_score(fresh_y, bdt.decision_function(change(fresh_X)))

    plain = roc(np.asarray, cut_grid="even")
    assert roc(np.asarray) > plain - 0.003
    assert roc(spoil) == pytest.approx(roc(np.asarray), abs=0.003)
    with pytest.warns(RootCVWarning, match=r"spoiled for the variables at positions \[0, 1, 2, 3"):
        assert roc(spoil, cut_grid="even") < plain - 0.02


def test_a_least_number_of_events_is_a_share_of_those_that_train():
    X, y, w = toy(1200)
    w[::2] = 0
    by_events = BDT(10, min_leaf_events=60, min_leaf_fraction=0).fit_and_score(X, y, w)
    assert_array_equal(by_events, BDT(10, min_leaf_fraction=0.1).fit_and_score(X, y, w))
