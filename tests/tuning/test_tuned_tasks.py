"""One tuner for several classes, regression and categories, and for our other classifiers."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression, Ridge
from studies import categorised, gaussians, regression, three_classes

import rootcv
from rootcv import BDT, Dataset, RootCVError, tune
from rootcv.bdt.estimator import BDTRegressor
from rootcv.classifiers.ensemble import Ensemble, EnsembleRegressor
from rootcv.mlp.estimator import MLP, MLPRegressor
from rootcv.tuning.resolve import resolve_space

SHORT = {"n_steps": [20, 60], "weight_decay": [0.01, 1.0]}
STUDIES = {
    "classes": (BDT(3), three_classes(), None, "log_loss"),
    "regression": (BDTRegressor(3), regression(), None, "rmse"),
    "categories": (BDT(), categorised(gaussians()), None, "roc_integral"),
    "classes in categories": (LogisticRegression(), categorised(three_classes()), None, "log_loss"),
    "regression in categories": (Ridge(), categorised(regression()), None, "rmse"),
    "MLP": (MLP((8,)), gaussians(), SHORT, "roc_integral"),
    "MLP regression": (MLPRegressor((8,)), regression(), SHORT, "rmse"),
    "Ensemble": (
        Ensemble([BDT(5), MLP((8,), n_steps=20)]),
        gaussians(),
        {"bdt__max_depth": [1, 3]},
        "roc_integral",
    ),
}


def scrambled(data, rows):
    """Other truths and weights in `rows`."""
    random, y, weight = np.random.default_rng(0), data.y.copy(), data.weight.copy()
    y[rows], weight[rows] = random.permutation(y[rows]), random.lognormal(2, 1, rows.sum())
    sample = data.sample.copy()
    for label in np.unique(data.labels) if data.classes else ():
        sample[y == label] = data.sample[data.y == label][0]
    return replace(data, y=y, weight=weight, sample=sample)


@pytest.mark.parametrize("study", STUDIES)
def test_no_leak_no_dependence_on_workers_and_nothing_lost_in_a_file(study, tmp_path):
    classifier, data, space, metric = STUDIES[study]
    options = {"space": space, "folds": 3, "trials": 3}
    before = tune(classifier, data, **options, n_jobs=1, checkpoint=tmp_path / "trials.db")
    own = before.cv.metrics[metric]
    assert (before.held_out.mean, before.held_out.error) == pytest.approx((own.mean, own.error))
    assert before.maximised == (metric == "roc_integral")
    assert before.inner.mean() == pytest.approx(own.mean, rel=0.3)

    rows = before.cv.fold == 1
    after = tune(classifier, scrambled(data, rows), **options)
    assert [t for t in after.trials if t.fold == 1] == [t for t in before.trials if t.fold == 1]
    assert after.fold_params[1] == before.fold_params[1]
    assert_array_equal(after.cv.scores[rows], before.cv.scores[rows])
    assert after.trials != before.trials

    resumed = tune(classifier, data, **options, n_jobs=2, checkpoint=tmp_path / "trials.db")
    for again in resumed, rootcv.read(before.write(tmp_path / "tuned.root")):
        assert (again.trials, again.choices) == (before.trials, before.choices)
        assert (again.fold_params, str(again)) == (before.fold_params, str(before))
        assert_array_equal(again.cv.scores, before.cv.scores)


@pytest.mark.parametrize("study", ["classes", "regression"])
def test_a_poor_start_is_left_for_a_lower_loss(study):
    classifier, data, *_ = STUDIES[study]
    tuned = tune(classifier, data, folds=3, trials=4)
    assert tuned.held_out.difference < -3 * tuned.held_out.paired_error
    assert "Tuning beat" in str(tuned)


def test_each_category_gets_what_suits_it():
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 3))
    rule = np.where(X[:, 2] < 0, X[:, 0] * X[:, 1], X[:, 0])
    y = (rule + 0.3 * random.normal(size=3000) > 0).astype(int)
    data = categorised(Dataset.from_arrays(X, y, variables=list("abc")))
    tuned = tune(BDT(30, max_depth=1, learning_rate=0.2), data, {"max_depth": [1, 4]}, 3)
    assert tuned.categories == ["low", "high"]
    assert {name: best["max_depth"] for name, best in tuned.best_params.items()} == {
        "low": 4,
        "high": 1,
    }
    low = tuned.category("low")
    assert (len(tuned.trials), len(low.trials)) == (12, 6)
    assert low.held_out.mean == tuned.cv.category("low").metrics["roc_integral"].mean
    assert "Tuning beat" in str(low)
    with pytest.raises(RootCVError, match="Did you mean 'low'"):
        tuned.category("lo")


def test_two_named_classes_are_tuned_as_signal_and_background():
    data = gaussians()
    named = Dataset.from_arrays(
        data.X, 1 - data.y, classes=["s", "b"], weight=data.weight, event_id=data.event_id
    )
    one, other = (
        tune(BDT(), events, {"max_depth": [1, 3], "n_trees": [30]}, 3, fom="ROCIntegral")
        for events in (data, named)
    )
    assert one.fold_params == other.fold_params
    assert_allclose(one.inner, other.inner)


def test_a_function_and_a_gap_for_other_tasks():
    def worst(y, score, weight):
        return -np.quantile(np.abs(score - y), 0.9)

    tuned = tune(Ridge(1e4), regression(), {"alpha": [1, 1e4]}, 2, fom=worst)
    assert tuned.best_params == {"alpha": 1}
    assert 0 < tuned.held_out.paired_error < tuned.held_out.difference
    with pytest.raises(RootCVError, match="regression has none"):
        tune(Ridge(), regression(), max_gap=0.01)
    bounded = tune(BDT(), three_classes(), {"max_depth": [1, 6]}, 2, max_gap=0.15)
    assert all(choice.gap <= 0.15 for choice in bounded.choices)


@pytest.mark.parametrize(
    ("estimator", "names"),
    [
        (MLP(), {"weight_decay", "n_steps"}),
        (MLPRegressor(), {"weight_decay", "n_steps"}),
        (Ensemble(), {"bdt__n_trees", "bdt__max_depth", "mlp__weight_decay"}),
        (EnsembleRegressor(), {"bdt__n_trees", "mlp__weight_decay"}),
    ],
)
def test_default_spaces(estimator, names):
    axes = {axis.name: axis for axis in resolve_space(estimator, None, ["a"]).axes}
    assert names <= set(axes)
    for name, axis in axes.items():
        assert axis.values.integer == name.endswith(("n_steps", "n_trees", "max_depth"))
