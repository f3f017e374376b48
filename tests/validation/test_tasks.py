"""Several classes, regression and categories in the one fold loop."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from studies import categorised, gaussians, regression, three_classes

import rootcv
from rootcv import BDT, Dataset, RootCVError
from rootcv.data.task import Task
from rootcv.tmva import Fisher

STUDIES = {
    "classes": lambda: (BDT(10), three_classes()),
    "classes, scikit-learn": lambda: (LogisticRegression(), three_classes()),
    "classes, MLP": lambda: (rootcv.MLP((8,), n_steps=40), three_classes()),
    "regression": lambda: (rootcv.BDTRegressor(10), regression()),
    "regression, scikit-learn": lambda: (LinearRegression(), regression()),
    "regression, MLP": lambda: (rootcv.MLPRegressor((8,), n_steps=40), regression()),
    "categories": lambda: (BDT(10), categorised(gaussians())),
    "categories, Fisher": lambda: (Fisher(), categorised(gaussians())),
    "categories of classes": lambda: (BDT(10), categorised(three_classes())),
    "categories of a regression": lambda: (rootcv.BDTRegressor(10), categorised(regression())),
}


@pytest.mark.parametrize("kind", STUDIES)
def test_the_promises_hold(kind):
    estimator, data = STUDIES[kind]()
    cv = rootcv.cross_validate(estimator, data, 3)
    own, y, weight = cv.fold == 1, data.y.copy(), data.weight.copy()
    y[own], weight[own] = np.random.default_rng(0).permutation(y[own]), 9 * weight[own] ** 2
    changed = rootcv.cross_validate(estimator, replace(data, y=y, weight=weight), 3)
    assert_array_equal(changed.scores[own], cv.scores[own])
    assert (changed.scores[~own] != cv.scores[~own]).any()

    scaled = replace(data, weight=data.weight * np.where(data.labels == 0, 2.0**-20, 4))
    assert_allclose(rootcv.cross_validate(estimator, scaled, 3).scores, cv.scores, atol=1e-9)
    assert_array_equal(rootcv.cross_validate(estimator, data, 3, n_jobs=1).scores, cv.scores)
    assert_allclose(cv.model.predict(data.X[::-2], data.event_id[::-2]), cv.scores[::-2], 1e-12)
    for name, metric in cv.model.evaluate(data).items():
        assert metric.mean == pytest.approx(cv.metrics[name].mean)
    assert next(iter(cv.metrics)) in str(cv)


def test_classes_with_one_distribution_give_one_half():
    found = []
    for seed in range(8):
        data = replace(three_classes(), X=gaussians(shift=0, seed=seed + 1).X)
        found.append(rootcv.cross_validate(BDT(10), data, 3).metrics["roc_integral"].mean)
    assert np.mean(found) == pytest.approx(0.5, abs=0.025)


@pytest.mark.parametrize("classifier", [BDT(10), LogisticRegression()])
def test_two_named_classes_are_signal_and_background(classifier):
    data = gaussians(ids=False)
    names = np.where(data.y, "higgs", "top")
    named = Dataset.from_arrays(data.X, names, classes=["higgs", "top"], weight=data.weight)
    plain, cv = (rootcv.cross_validate(classifier, one, 3) for one in (data, named))
    signal = plain.scores if plain.threshold else (1 + plain.scores) / 2
    assert_array_equal(cv.scores, np.column_stack([signal, 1 - signal]))
    assert_allclose(cv.model.predict(data.X), cv.scores)


@pytest.mark.parametrize("other", [None, "top"])
def test_versus_is_a_whole_two_class_result(other):
    data = three_classes()
    cv = rootcv.cross_validate(BDT(10), data, 3)
    assert_allclose(cv.scores.sum(axis=1), 1)
    view, rows = cv.versus("VBF", other), data.y != (1 if other else 9)
    p = cv.scores[rows]
    assert_allclose(view.scores, p[:, 2] / (p[:, 2] + p[:, 0] if other else 1))
    expected = roc_auc_score(data.y[rows] == 2, view.scores, sample_weight=data.weight[rows])
    assert view.metrics["roc_integral"].pooled == pytest.approx(expected)
    assert_array_equal(view.model.predict(view.data), view.scores)
    assert view.importance().variables[0] == "b"
    assert view.cut_scan().verdict and view.overtraining().verdict
    with pytest.raises(RootCVError, match=r"\.versus\('top'\)"):
        cv.cut_scan()
    with pytest.raises(RootCVError, match="Did you mean 'VBF'"):
        cv.versus("vbf")


@pytest.mark.parametrize("classifier", [BDT(60, max_depth=2, learning_rate=0.1), Fisher()])
def test_one_cut_means_the_same_purity_in_every_category(classifier):
    data = gaussians(8000)
    data.X[:, 2] += 2 * data.y - 1  # one category is mostly signal, and the other background
    split = Dataset.from_arrays(
        data.X[:, :2],
        data.y,
        spectators={"c": data.X[:, 2]},
        categories={"low": "c<0", "high": "c>=0"},
    )
    cv = rootcv.cross_validate(classifier, split, 3)
    for name in split.categories:
        part = cv.category(name)
        near = np.abs(part.scores) < 0.4
        assert part.data.y[near].mean() == pytest.approx(
            (1 + part.scores[near].mean()) / 2, abs=0.08
        )
        assert name in str(cv)
    inclusive = rootcv.cross_validate(classifier, Dataset.from_arrays(data.X[:, :2], data.y), 3)
    assert cv.metrics["roc_integral"].mean > inclusive.metrics["roc_integral"].mean + 0.1


def test_events_in_no_category_are_counted_and_get_no_score():
    whole = gaussians()
    data, outside = categorised(whole, low="c < -0.2", high="c > 0.2"), abs(whole.X[:, 2]) <= 0.2
    assert f"{outside.sum()} events are in no category" in str(data)
    cv = rootcv.cross_validate(BDT(5), data, 3)
    scores = cv.model.predict(whole)
    assert_array_equal(scores[~outside], cv.scores)
    assert (scores[outside] == -999).all()
    assert cv.model.evaluate(whole).metrics == cv.metrics
    assert set(cv.model.classifiers[0]) == {"low", "high"}
    with pytest.raises(RootCVError, match="must be an index into"):
        cv.model.predict(np.column_stack([data.X, data.category + 1]), data.event_id)


def test_bad_categories_are_refused_before_any_training():
    with pytest.raises(RootCVError, match="'low' and 'high' overlap"):
        categorised(gaussians(), low="c < 0.1", high="c > 0")
    with pytest.raises(RootCVError, match=r"category 'high' has no .* too small for 5 folds"):
        rootcv.cross_validate(BDT(5), categorised(gaussians(), low="c < 2.4", high="c > 2.4"))


def test_a_dict_of_classifiers_gives_results_to_compare():
    data = gaussians(ids=False)
    results = rootcv.cross_validate({"trees": BDT(5), "line": Fisher()}, data, 3)
    assert [cv.name for cv in results.values()] == list(results) == ["trees", "line"]
    assert_array_equal(results["line"].scores, rootcv.cross_validate(Fisher(), data, 3).scores)
    assert "line" in str(rootcv.compare(results))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "Give y"),
        ({"y": [0, 1, 1], "target": [1, 2, 3]}, "Give y"),
        ({"y": [0, 1, 2]}, "classes="),
        ({"y": [0, 1, 1], "classes": list("abc")}, "no c events"),
        ({"y": list("abB"), "classes": list("ab")}, "unknown class 'B'"),
        ({"target": [1, np.nan, 3]}, "row 1"),
    ],
)
def test_bad_truth_is_refused(options, cause):
    with pytest.raises(RootCVError, match=cause):
        Dataset.from_arrays(np.eye(3), **options)


def test_tables_show_a_target_in_tiny_units():
    data = categorised(regression())
    data = replace(data, y=data.y * 1e-12)
    cv = rootcv.cross_validate(LinearRegression(), data, 3)
    for text in (str(cv), str(cv.model.evaluate(data))):
        assert f"{cv.metrics['rmse'].mean:.3g}" in text
        assert "0.0000" not in text


def test_two_named_classes_need_probabilities_and_are_tuned_onto_one_scale():
    data, space = gaussians(), {"n_trees": [5], "max_depth": [2]}
    named = replace(data, y=1 - data.y, task=Task.of_classes(["higgs", "top"]))
    with pytest.raises(RootCVError, match="needs probabilities"):
        rootcv.cross_validate(Fisher(), named)
    plain, pair = (rootcv.tune(BDT(), one, space, 2, fom="ROCIntegral") for one in (data, named))
    assert_allclose(pair.cv.scores[:, 0], (1 + plain.cv.scores) / 2)


def test_bins_of_one_class_against_the_rest_start_at_zero():
    assert rootcv.cross_validate(BDT(10), three_classes(), 2).versus("VBF").binning().edges[0] == 0
