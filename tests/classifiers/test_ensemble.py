import re
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit, softmax
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks
from studies import gaussians, regression, three_classes

from rootcv import (
    BDT,
    MLP,
    SVM,
    BDTRegressor,
    Dataset,
    Ensemble,
    EnsembleRegressor,
    MLPRegressor,
    Range,
    RootCVError,
    cross_validate,
    tune,
)
from rootcv.classifiers.mixing import fit_weights

NET = MLP((8,), n_steps=100, batch_size=64)
NET_REGRESSOR = MLPRegressor((8,), n_steps=100, batch_size=64)
MIX = Ensemble([BDT(10, learning_rate=0.3), NET])
MIX_REGRESSOR = EnsembleRegressor([BDTRegressor(10, learning_rate=0.3), NET_REGRESSOR])
each_task = pytest.mark.parametrize(
    ("estimator", "data"),
    [
        *((e, data) for e in (NET, MIX) for data in (gaussians(negative=0.1), three_classes())),
        *((e, regression()) for e in (NET_REGRESSOR, MIX_REGRESSOR)),
    ],
    ids=lambda value: value.task.kind if isinstance(value, Dataset) else type(value).__name__,
)


@parametrize_with_checks(
    [
        Ensemble([BDT(10, learning_rate=0.3)]),
        EnsembleRegressor([BDTRegressor(10, learning_rate=0.3)]),
    ],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "repeated rows are held out one by one"
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@each_task
def test_a_folds_labels_and_weights_do_not_reach_its_scores(estimator, data):
    before = cross_validate(estimator, data, 2)
    rows, y, weight = before.fold == 0, data.y.copy(), data.weight.copy()
    y[rows], weight[rows] = y[rows][::-1], np.arange(rows.sum()) + 1
    after = cross_validate(estimator, replace(data, y=y, weight=weight), 2)
    assert_array_equal(after.scores[rows], before.scores[rows])
    assert not np.allclose(after.scores[~rows], before.scores[~rows])


@each_task
def test_weights_count_but_neither_their_scale_nor_the_workers(estimator, data):
    def scores(weight, n_jobs=2):
        return cross_validate(estimator, replace(data, weight=weight), 2, n_jobs=n_jobs).scores

    expected = scores(data.weight, n_jobs=1)
    assert_array_equal(scores(data.weight, n_jobs=7), expected)
    assert_allclose(
        scores(data.weight * np.array([1e-7, 3, 1e4])[data.labels]), expected, atol=1e-9
    )
    assert not np.allclose(scores(np.ones(len(data))), expected)


@each_task
def test_the_model_gives_the_scores_of_the_result(estimator, data):
    cv = cross_validate(estimator, data, 2)
    assert_array_equal(cv.model.predict(data), cv.scores)


@pytest.mark.parametrize("estimator", [NET, MIX], ids=["MLP", "Ensemble"])
def test_noise_gives_one_half(estimator):
    results = [cross_validate(estimator, gaussians(shift=0, seed=seed), 2) for seed in range(10)]
    assert abs(np.mean([cv.metrics["roc_integral"].mean for cv in results]) - 0.5) < 0.025


def test_the_score_is_the_weighted_sum_of_log_odds():
    data = gaussians()
    mix = Ensemble([BDT(10), LogisticRegression(), SVM()]).fit(data.X, data.y, data.weight)
    bdt, line, svm = mix.members_
    terms = [logit(one.predict_proba(data.X)[:, 1].astype(float)) for one in (bdt, line)]
    total = mix.weights_ @ [*terms, svm.decision_function(data.X)] + mix.intercept_
    assert_allclose(logit(mix.predict_proba(data.X)[:, 1]), total, atol=1e-9)
    alone = BDT(10).fit(data.X, data.y, data.weight)
    assert_array_equal(bdt.decision_function(data.X), alone.decision_function(data.X))


@pytest.mark.parametrize("outputs", [0, 1, 3], ids=["target", "two classes", "three"])
def test_the_fit_finds_the_weights_that_made_the_data(outputs):
    rng, n = np.random.default_rng(0), 20_000
    terms = rng.normal(size=(3, max(outputs, 1), n))
    sums = 0.9 * terms[0] + 0.3 * terms[1] - 0.5 * terms[2] * (outputs == 0)
    sums[0] += 0.5
    if outputs == 0:
        terms, y = 1e6 + terms, 1e6 + sums[0] + rng.normal(size=n)
    else:
        p = softmax(np.r_[np.zeros((1, n)), sums] if outputs == 1 else sums, axis=0)
        y = (rng.random(n) > p.cumsum(axis=0)).sum(axis=0)
    weights, intercept = fit_weights(terms, y, rng.uniform(1e-6, 2e-6, n), outputs == 0)
    assert_allclose(weights, [0.9, 0.3, 0], atol=0.05)
    offset = intercept[0] - intercept[1:].sum() / 2 + 1e6 * (weights.sum() - 1) * (outputs == 0)
    assert offset == pytest.approx(0.5, abs=0.05)


def test_a_member_that_memorises_gets_no_weight_even_from_candidates_of_one_event():
    events, rows = gaussians(), np.repeat(np.arange(600), 3)
    X = events.X[rows] + np.random.default_rng(0).normal(0, 1e-3, (1800, 3))
    data = Dataset.from_arrays(X, events.y[rows], event_id=rows)
    mix = Ensemble([("tree", DecisionTreeClassifier()), ("line", LogisticRegression())])
    cv = cross_validate(mix, data, 3)
    tree, line = np.array([fitted.weights_ for fitted in cv.model.classifiers]).T
    assert tree.max() < 0.03 < 0.6 < line.min()
    (note,) = [note for note in cv.notes if "members" in note]
    assert f"line {line.mean():.2f} ({line.min():.2f} to {line.max():.2f})" in note
    assert re.search(r"tree\s+0\.0\d", str(cv))
    piped = cross_validate(make_pipeline(StandardScaler(), mix), data, 3)
    assert max(fitted[-1].weights_[0] for fitted in piped.model.classifiers) < 0.03


def test_members_keep_their_own_rules_for_weights():
    signed = gaussians(negative=0.1)
    assert cross_validate(MIX, signed, 2).negative_weights == "keep"
    assert cross_validate(Ensemble([NET, SVM()]), signed, 2).negative_weights == "drop"
    with pytest.raises(RootCVError, match="KNeighborsClassifier cannot be given event weights"):
        cross_validate(Ensemble([NET, KNeighborsClassifier()]), signed, 2)
    cv = cross_validate(Ensemble([DummyClassifier(), SVM("linear", max_exact=0)]), gaussians(), 2)
    assert "smoothed hinge" in " ".join(cv.notes)


def test_members_are_reached_by_name():
    assert Ensemble().get_params()["mlp__layers"] == (64, 64)
    changed = clone(Ensemble().set_params(bdt__max_depth=2, mlp=SVM()))
    assert repr(changed.members) == "[('bdt', BDT(max_depth=2)), ('mlp', SVM())]"
    assert Ensemble([SVM(), SVM()]).set_params(svm2__C=3).members[1].C == 3
    tuned = tune(MIX, gaussians(), {"mlp__weight_decay": Range(0.1, 1)}, 2, trials=2)
    for params, fitted in zip(tuned.fold_params, tuned.model.classifiers, strict=True):
        assert fitted.members_[1].weight_decay == params["mlp__weight_decay"]


@pytest.mark.parametrize(
    ("estimator", "data", "cause"),
    [
        (Ensemble([]), gaussians, "members must be a list"),
        (Ensemble(BDT()), gaussians, "members must be a list"),
        (Ensemble([BDT]), gaussians, "not its class"),
        (Ensemble(["BDT"]), gaussians, "not a scikit-learn classifier"),
        (Ensemble([("a", NET), ("a", NET)]), gaussians, "'a' cannot name"),
        (Ensemble([MLP(n_steps=0)]), gaussians, "n_steps"),
        (Ensemble([LinearRegression()]), regression, "EnsembleRegressor takes regressors"),
        (Ensemble(), regression, "EnsembleRegressor"),
        (Ensemble([NET, SVM()]), three_classes, "SVM takes two classes"),
    ],
)
def test_wrong_members_are_refused(estimator, data, cause):
    with pytest.raises(RootCVError, match=cause):
        cross_validate(estimator, data())
