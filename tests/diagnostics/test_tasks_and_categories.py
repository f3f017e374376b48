"""The diagnostics of several classes, of a regression, and of categories."""

import numpy as np
import pytest
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import confusion_matrix, roc_auc_score

from rootcv import Dataset, Folds, RootCVError, compare, cross_validate, learning_curve

NAMES = ["a", "b", "noise"]


def study(kind, variables=NAMES, weighted=True, unit=1.0):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1500, 3)), np.arange(1500) % 3
    options = {"variables": variables, "weight": rng.lognormal(0, 0.4 * weighted, 1500)}
    columns = [NAMES.index(name) for name in variables]
    if kind == "classes":
        X += np.array([[0, 0, 0], [2, 0, 0], [2, 1, 0]])[y]
        data = Dataset.from_arrays(X[:, columns], y, classes=["ggH", "VBF", "top"], **options)
        return LogisticRegression(), data
    target = unit * (X @ [2, 1, 0] + rng.normal(size=1500))
    return LinearRegression(), Dataset.from_arrays(X[:, columns], target=target, **options)


tasks = pytest.mark.parametrize(("kind", "metric"), [("classes", "log_loss"), ("target", "rmse")])


def test_the_confusion_matrix_is_scikit_learns():
    cv = cross_validate(*study("classes"))
    found, data = cv.confusion(), cv.data
    judge = confusion_matrix(
        data.y, cv.scores.argmax(axis=1), sample_weight=data.weight, normalize="true"
    )
    np.testing.assert_allclose(found, judge)
    assert found.matrix.diagonal().mean() == pytest.approx(cv.metrics["accuracy"].pooled)
    binomial = np.sqrt(judge * (1 - judge) / (500 * np.exp(-0.16)))
    np.testing.assert_allclose(found.errors, binomial, rtol=0.2)
    assert "called VBF" in str(found) and "commonest mistake" in found.verdict
    pair = cv.versus("VBF", "ggH")
    error_rate = 1 - pair.confusion().matrix.diagonal().mean()
    assert error_rate == pytest.approx(pair.metrics["error_rate"].pooled)


@tasks
def test_a_lower_loss_wins_a_comparison(kind, metric):
    results = {"".join(v): cross_validate(*study(kind, v)) for v in (["a"], ["a", "b"], NAMES)}
    found = compare(results)
    assert found.metric == metric and found.ranking[-1] == "a"
    assert found.differ("ab", "a") and not found.differ("ab", "abnoise")
    assert found.differences["ab", "a"].event_error < results["a"].metrics[metric].error


def test_a_comparison_does_not_depend_on_the_targets_unit():
    found = [
        compare({v[-1]: cross_validate(*study("target", v, unit=unit)) for v in (["a"], NAMES)})
        for unit in (1, 1e-13)
    ]
    assert found[1].p_values == pytest.approx(found[0].p_values) and found[1].flagged


@tasks
def test_importance_is_scikit_learns(kind, metric):
    cv = cross_validate(*study(kind, weighted=False), 3)
    scoring = {"log_loss": "neg_log_loss", "rmse": "neg_root_mean_squared_error"}[metric]
    judge = [
        permutation_importance(
            model, cv.data.X[cv.fold == i], cv.data.y[cv.fold == i], scoring=scoring, random_state=0
        ).importances_mean
        for i, model in enumerate(cv.model.classifiers)
    ]
    found = cv.importance(repeats=10)
    assert found.variables == NAMES and found.metric == metric and "added" in str(found)
    np.testing.assert_allclose(found.mean, np.mean(judge, axis=0), rtol=0.06, atol=0.005)


@tasks
def test_a_learning_curve_ends_at_the_cross_validation(kind, metric):
    curve = learning_curve(*study(kind), fractions=[0.01, 1], n_jobs=1)
    assert curve.test[-1] == cross_validate(*study(kind)).metrics[metric]
    assert curve.gain.value < 0


def test_a_call_without_a_meaning_says_what_to_call():
    classes, target = (cross_validate(*study(kind)) for kind in ("classes", "target"))
    for cv, advice in (classes, r"\.versus\("), (target, r"\.metrics"):
        for call in cv.overtraining, cv.cut_scan, cv.binning, cv.by_sample:
            with pytest.raises(RootCVError, match=advice):
                call()
        with pytest.raises(RootCVError, match=advice):
            cv.sculpting("a")
    with pytest.raises(RootCVError, match="confusion"):
        target.confusion()
    with pytest.raises(RootCVError, match="different classes or tasks"):
        compare({"a": classes, "b": target})
    with pytest.raises(RootCVError, match="best at 0"):
        compare({"a": target, "b": target}, metric="bias")


def mirrored(ids=False, seed=0, **options):
    """The signal lies high in x where eta is positive, and low elsewhere."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(2000, 2)), np.arange(2000) % 2
    X[:, 0] += np.where(X[:, 1] > 0, 1.5, -0.5) * y
    event_id = np.arange(2000) // 2 if ids else None
    return Dataset.from_arrays(X, y, variables=["x", "eta"], event_id=event_id, **options)


@pytest.mark.parametrize("ids", [False, True])
@pytest.mark.parametrize("low", ["eta <= 0", "eta < -0.3"])
def test_categories_are_compared_with_an_inclusive_training_on_their_events(ids, low):
    line, categories = LogisticRegression(), {"low": low, "high": "eta > 0"}
    split = cross_validate(line, mirrored(ids, categories=categories))
    whole = cross_validate(line, mirrored(ids))
    found = compare({"whole": whole, "split": split})
    assert found.best == "split" and found.flagged
    rows = split.data.entry
    judge = roc_auc_score(whole.data.y[rows], whole.scores[rows])
    assert found.metrics["whole"].pooled == pytest.approx(judge)
    assert found.metrics["split"].pooled == pytest.approx(split.metrics["roc_integral"].pooled)
    assert (f"the {len(rows)} events that are in a category" in str(found)) == (len(rows) < 2000)
    for other, folds in (mirrored(ids, seed=1), 5), (mirrored(ids), Folds.stratified(4)):
        with pytest.raises(RootCVError, match=r"different (events|folds)"):
            compare({"split": split, "other": cross_validate(line, other, folds)})


def test_importance_and_the_learning_curve_honour_categories():
    data = mirrored(categories={"low": "eta <= 0", "high": "eta > 0"})
    cv = cross_validate(LogisticRegression(), data)
    found = cv.importance()
    assert found.variables == ["x", "eta"] and abs(found.mean[1]) < 0.01 < 0.2 < found.mean[0]
    curve = learning_curve(LogisticRegression(), data, n_jobs=1)
    assert curve.test[-1] == cv.metrics["roc_integral"]
