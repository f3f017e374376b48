"""The metrics of several classes and of a regression, on toy data with a fixed scorer."""

import numpy as np
import pytest
import sklearn.metrics as judge
from scipy.special import softmax

from rootcv import RootCVError
from rootcv.data.task import Task
from rootcv.metrics.tasks import measure_task, summarise_scores, summarise_task

CLASSES, TARGET = Task("multiclass", ("a", "b", "c")), Task("regression", ())
both = pytest.mark.parametrize("task", [CLASSES, TARGET], ids=lambda task: task.kind)


def toy(task, rng, n, folds=5, negative=0.03, candidates=2):
    """y, scores, weight, fold, the number of folds, and groups."""
    rows = np.arange(n).repeat(candidates)
    weight = rng.lognormal(0, 0.4, n) * np.where(rng.random(n) < negative, -1, 1)
    if task.classes:
        y = np.array([0, 0, 0, 1, 1, 2, 0])[np.arange(n) % 7]
        margins = rng.normal(np.eye(3)[y], 1)
        scores = softmax(rng.normal(margins[rows], 0.1), axis=1)
        weight *= np.array([1, 3, 0.5])[y]
    else:
        y = rng.normal(size=n)
        scores = rng.normal((y + 0.2 + rng.laplace(size=n) * np.abs(weight))[rows], 0.1)
    return y[rows], scores, weight[rows], rows % folds, folds, rows if candidates > 1 else None


@pytest.fixture
def rng():
    return np.random.default_rng(3)


def test_the_metrics_of_classes_are_scikit_learns(rng):
    y, scores, weight, *_ = toy(CLASSES, rng, 500, negative=0)
    balanced = weight / np.bincount(y, weight)[y]
    assert measure_task(CLASSES, y, scores, weight) == pytest.approx(
        {
            "log_loss": judge.log_loss(y, scores, sample_weight=balanced),
            "accuracy": judge.balanced_accuracy_score(y, scores.argmax(1), sample_weight=weight),
            "roc_integral": judge.roc_auc_score(y, scores, multi_class="ovr", sample_weight=weight),
        }
    )


def test_the_metrics_of_a_regression_are_scikit_learns_and_numpys(rng):
    y, scores, weight, *_ = toy(TARGET, rng, 500, negative=0)
    low, high = np.quantile(scores - y, [0.16, 0.84], weights=weight, method="inverted_cdf")
    assert measure_task(TARGET, y, scores, weight) == pytest.approx(
        {
            "rmse": judge.root_mean_squared_error(y, scores, sample_weight=weight),
            "mae": judge.mean_absolute_error(y, scores, sample_weight=weight),
            "bias": np.average(scores - y, weights=weight),
            "resolution": (high - low) / 2,
        }
    )


@both
def test_a_negative_weight_cancels_an_event_and_the_scale_is_free(task, rng):
    y, scores, weight, *_ = toy(task, rng, 400, negative=0, candidates=1)
    rows, signs = np.r_[:400, :100], np.repeat([1e-7, -1e-7], [400, 100])
    cancelled = measure_task(task, y[rows], scores[rows], weight[rows] * signs)
    assert cancelled == pytest.approx(measure_task(task, y[100:], scores[100:], weight[100:]))
    with pytest.raises(RootCVError, match="positive sum"):
        measure_task(task, y, scores, -weight)


@both
def test_copies_of_an_event_are_one_draw(task, rng):
    *events, k, _ = toy(task, rng, 1000, candidates=1)
    rows = np.arange(1000).repeat(3)
    once = summarise_scores(task, *events, k, None)
    thrice = summarise_scores(task, *(column[rows] for column in events), k, rows)
    for name, metric in once.items():
        assert (thrice[name].mean, thrice[name].error) == pytest.approx((metric.mean, metric.error))


@both
@pytest.mark.parametrize(("folds", "trials"), [(5, 200), (40, 60)])
def test_errors_cover_a_large_fresh_sample(task, rng, folds, trials):
    truth = measure_task(task, *toy(task, rng, 200_000, candidates=1)[:3])
    results = [summarise_scores(task, *toy(task, rng, 2800, folds)) for _ in range(trials)]
    for name, value in truth.items():
        covered = np.mean([abs(r[name].mean - value) < r[name].error for r in results])
        assert covered == pytest.approx(0.683, abs=3 * np.sqrt(0.683 * 0.317 / trials)), name


def test_small_folds_pool_the_widths_but_training_sets_need_not(rng):
    y, scores, weight, fold, k, groups = events = toy(TARGET, rng, 1000, 50, negative=0)
    found = summarise_scores(TARGET, *events)
    assert [name for name, one in found.items() if one.uses_pooled] == ["rmse", "resolution"]
    assert found["rmse"].mean == found["rmse"].pooled > found["rmse"].per_fold.mean()
    outside = [fold != i for i in range(k)]
    per_fold = [measure_task(TARGET, y[rows], scores[rows], weight[rows]) for rows in outside]
    training = summarise_task(TARGET, per_fold, y, scores, weight, fold, groups, training=True)
    assert not training["rmse"].uses_pooled


@both
def test_a_fold_without_events_gives_pooled_values(task, rng):
    y, scores, weight, fold, k, groups = toy(task, rng, 300)
    found = summarise_scores(task, y, scores, weight, fold, k + 1, groups)
    assert {name: one.mean for name, one in found.items()} == measure_task(task, y, scores, weight)
    assert all(one.uses_pooled and one.error > 0 for one in found.values())


def test_a_perfect_regression_and_tiny_units_print_well(rng):
    y, scores, *rest = toy(TARGET, rng, 300)
    perfect = summarise_scores(TARGET, y, y, *rest).values()
    assert all(str(one).startswith("0.0000 ± 0.0000") for one in perfect)
    assert "e-09 ± " in str(summarise_scores(TARGET, 1e-9 * y, 1e-9 * scores, *rest)["rmse"])
