from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier
from studies import gaussians, rescaled, tampered

from rootcv import BDT, Range, RootCVError, cross_validate, tune
from rootcv.bdt.booster import Booster
from rootcv.data.weights import training_weights
from rootcv.tuning.resolve import resolve_space

SPACE = {
    "n_trees": Range(5, 40),
    "max_depth": Range(1, 3),
    "learning_rate": Range(0.05, 0.5, log=True),
}
OPTIMIZERS = ["Minuit", "Scan", "FitGA", "Random"]


def quick(data, **options):
    return tune(BDT(10, learning_rate=0.1), data, SPACE, **{"folds": 3, "trials": 8} | options)


def test_each_fold_is_judged_with_its_own_parameters():
    data = gaussians()
    tuned = quick(data)
    assert len(tuned.trials) == 3 * 8
    for i, params in enumerate(tuned.fold_params):
        rows = tuned.cv.fold == i
        plain = cross_validate(BDT(**params), data, 3).scores[rows]
        assert_array_equal(tuned.model.classifiers[i].decision_function(data.X[rows]), plain)
        assert_array_equal(rankdata(tuned.cv.scores[rows]), rankdata(plain))
    assert tuned.trials[0].params["learning_rate"] == 0.1
    assert tuned.best_params in tuned.fold_params
    assert_allclose(tuned.held_out.per_fold, tuned.cv.metrics["roc_integral"].per_fold)
    assert tuned.held_out.error == pytest.approx(tuned.cv.metrics["roc_integral"].error)
    untuned = cross_validate(BDT(10, learning_rate=0.1), data, 3)
    assert_allclose(tuned.held_out.untuned, untuned.metrics["roc_integral"].per_fold)


@pytest.mark.parametrize("inner_folds", [1, 3])
def test_a_trial_is_an_inner_cross_validation(inner_folds):
    data = gaussians()
    trials = quick(data, inner_folds=inner_folds).trials[:8]
    trial = [trial for trial in trials if not trial.stopped][-1]
    training = data.event_id % 3 != 0
    inner = data.event_id // 3 % 3 if inner_folds == 3 else data.event_id % 3 - 1
    scores = np.full(len(data), np.nan)
    for j in range(inner_folds):
        weight = training_weights(data, training & (inner != j), "keep", "")
        rows = training & (inner == j)
        scores[rows] = (
            BDT(**trial.params).fit(data.X, data.y, weight).decision_function(data.X[rows])
        )
    rows = np.isfinite(scores)
    expected = roc_auc_score(data.y[rows], scores[rows], sample_weight=data.weight[rows])
    assert trial.value == pytest.approx(expected)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_no_leak_no_scale_and_no_dependence_on_workers(optimizer):
    data = gaussians(negative=0.1)
    before = quick(data, optimizer=optimizer, n_jobs=1)
    rows = before.cv.fold == 1
    after = quick(tampered(data, rows), optimizer=optimizer)
    assert [t for t in after.trials if t.fold == 1] == [t for t in before.trials if t.fold == 1]
    assert_array_equal(after.cv.scores[rows], before.cv.scores[rows])
    assert after.trials != before.trials
    assert quick(data, optimizer=optimizer, n_jobs=3).trials == before.trials
    scaled = quick(rescaled(data, 1e-4, 37), optimizer=optimizer)
    assert scaled.fold_params == before.fold_params
    assert_allclose(scaled.cv.scores, before.cv.scores, atol=1e-6)


def test_tuning_on_equal_distributions_gives_one_half():
    results = [quick(gaussians(300, shift=0, seed=seed)) for seed in range(40)]
    assert np.mean([t.held_out.mean for t in results]) == pytest.approx(0.5, abs=0.018)
    assert np.mean([t.inner.mean() for t in results]) > 0.5 + 0.015
    assert_allclose([t.optimism + t.held_out.mean - t.inner.mean() for t in results], 0, atol=1e-12)


def test_a_poor_start_is_left():
    data = gaussians(2000)
    data = replace(data, X=(data.X * np.sign(data.X[:, 2:])).astype("f4"))
    data.X[:, 2] = gaussians(2000).X[:, 2]
    poor = BDT(max_depth=1, n_trees=3)
    tuned = tune(poor, data, folds=3, trials=10)
    assert all(p["max_depth"] > 1 and p["n_trees"] > 3 for p in tuned.fold_params)
    assert tuned.held_out.difference > 0.05
    assert "Tuning beat the untuned classifier" in str(tuned)
    assert poor.get_params() == clone(BDT(max_depth=1, n_trees=3)).get_params()


def test_a_scan_of_the_default_space_fits_the_default_budget():
    tuned = tune(BDT(), gaussians(200, shift=0), folds=2, optimizer="Scan", inner_folds=2)
    assert len(tuned.trials) == 2 * 27
    assert {trial.params["max_depth"] for trial in tuned.trials} == {2, 5, 8}


def test_the_number_of_trees_keeps_to_its_space():
    data = gaussians()
    listed = tune(BDT(), data, {"n_trees": [7, 13]}, 3)
    assert len(listed.trials) == 3
    assert {trial.params["n_trees"] for trial in listed.trials} <= {7, 13}
    assert all(5 <= trial.params["n_trees"] <= 40 for trial in quick(data).trials)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"fom": "ROCIntegrl"}, "Did you mean 'ROCIntegral'"),
        ({"optimizer": "Minuet"}, "Did you mean 'Minuit'"),
        ({"space": {"maxdepth": [2]}}, "Did you mean 'max_depth'"),
        ({"space": {"max_depth": []}}, "empty"),
        ({"space": {"max_depth": (2, 5)}}, r"Range\(low, high\) or a list"),
        ({"space": {"max_depth": Range(2.2, 2.8)}}, "no integer"),
        ({"space": {"subsample": Range(0.5, 2)}}, "subsample must be"),
        ({"space": {"n_trees": Range(0, 10)}}, "n_trees must be"),
        ({"space": {"boost": ["grad", "adda"]}}, "Did you mean 'ada'"),
        ({"space": {}}, "at least one"),
        ({"optimizer": "Scan", "trials": 7}, "8 points or more"),
        ({"optimizer": "Scan", "space": {"max_bins": Range(3, 58)}}, "56 points or more"),
        ({"fom": roc_auc_score}, r"must take \(y, score, weight\)"),
        ({"trials": 0}, "trials"),
        ({"trials": 10**9}, "trials.*100"),
        ({"max_gap": 0}, "max_gap"),
        ({"background_uncertainty": 0.1}, "would not change ROCIntegral"),
        ({"fom": "Asimov", "window": "mass > 1"}, "mass"),
        ({"flat_in": "mass"}, "mass"),
        ({"inner_folds": 1, "folds": 2}, "3 folds or more"),
        ({"inner_folds": 500}, "500 inner folds"),
    ],
)
def test_bad_settings_are_refused_before_training(options, cause, monkeypatch):
    monkeypatch.delattr(Booster, "grow_to")
    with pytest.raises(RootCVError, match=cause):
        tune(BDT(), gaussians(), **options)


@pytest.mark.parametrize(
    ("ends", "cause"), [((2, 1), "reversed"), ((1, 1), "empty"), ((-1, 1), "positive")]
)
def test_bad_ranges_are_refused(ends, cause):
    with pytest.raises(RootCVError, match=cause):
        Range(*ends, log=True)


def test_the_diagnostics_show_in_dir():
    tuned = quick(gaussians(), trials=1)
    assert {"overtraining", "importance", "sculpting", "cut_scan", "cv"} <= set(dir(tuned))
    assert all(hasattr(tuned, name) for name in dir(tuned))


def test_scikit_learn_says_which_parameters_are_whole_numbers():
    space = {"max_depth": Range(2.0, 9.0), "ccp_alpha": Range(0, 1)}
    depth, alpha = resolve_space(DecisionTreeClassifier(), space, ["a"]).axes
    assert (depth.values.integer, alpha.values.integer) == (True, False)
