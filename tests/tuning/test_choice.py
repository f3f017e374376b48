"""Which parameters a search ends with."""

import math

import numpy as np
import pytest
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from studies import gaussians, tampered, with_mass

import rootcv
from rootcv import BDT, Range, cross_validate, metrics, tune
from rootcv.metrics.merit import resolve_fom
from rootcv.tuning.inner import Validation
from rootcv.tuning.outcome import Outcome, Reading, choose, stands_out
from rootcv.validation.study import Study


def outcome(value, gap, noise):
    return Outcome(Reading(value, [noise]), main=value, gap=gap)


def test_among_ties_the_less_overtrained_wins():
    best, tie, worse = outcome(0.8, 0.05, 0), outcome(0.799, 0.02, 0.01), outcome(0.79, 0.01, 0.01)
    failed = Outcome(failure="no")
    assert choose([failed, best, tie, worse], math.inf) is tie
    assert choose([best, tie, worse], 0.015) is worse
    assert choose([best, tie, worse], 0.001) is worse
    assert choose([failed], math.inf) is None


def test_lumpy_scores_win_only_if_they_are_clearly_better():
    smooth = outcome(0.8, 0.05, 0)
    slightly, clearly = (outcome(v, 0.01, 0.01)._replace(lumpy=True) for v in (0.81, 0.83))
    assert choose([slightly, smooth], math.inf) is smooth
    assert choose([slightly, clearly, smooth], math.inf) is clearly
    assert choose([slightly], math.inf) is slightly


def test_a_forest_grows_until_a_cut_can_part_its_scores():
    # One cut says all that there is to say, so more trees gain nothing.
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 3))
    data = rootcv.Dataset.from_arrays(X, rng.random(6000) < np.where(X[:, 0] > 0, 0.8, 0.2))
    cv = tune(BDT(learning_rate=0.1), data, {"max_depth": [3]}, folds=3).cv
    for fold in range(3):
        scores = cv.scores[(cv.fold == fold) & (data.y == 1)]
        assert np.unique(scores, return_counts=True)[1].max() < 0.1 * len(scores)


def test_a_gain_must_exceed_two_paired_errors():
    start = outcome(0.8, 0, 0.05)
    assert stands_out(outcome(0.805, 0, 0.052), start)
    assert not stands_out(outcome(0.803, 0, 0.052), start)
    assert not stands_out(outcome(0.803, 0, 0.054), start)
    assert not stands_out(start, start)


@pytest.mark.parametrize("fom", ["ROCIntegral", lambda y, s, w: metrics.roc_integral(y, s, w)])
def test_the_noise_of_two_trials_gives_their_paired_error(fom):
    data = gaussians(1500).subset(np.arange(1500).repeat(3))
    study = Study.of(BDT(), data, 3, "auto")
    events = Validation(study, np.arange(len(data)), len(data), resolve_fom(fom), None)
    scores = data.X[:, 0], data.X[:, 0] + data.X[:, 1] / 2
    one, other = (metrics.roc_influence(data.y, s, data.weight, data.groups) for s in scores)
    found = math.dist(*(events.noise(events.scored(s, 0)) for s in scores))
    assert found == pytest.approx(metrics.standard_error(one - other, data.groups), rel=0.3)


def test_a_start_that_is_as_good_as_any_is_mostly_kept():
    start, space = LogisticRegression(C=1.0), {"C": Range(0.1, 10, log=True)}
    results = [tune(start, gaussians(seed=seed), space, 3, trials=4) for seed in range(4)]
    choices = [(c, tuned.fold_params[c.fold]) for tuned in results for c in tuned.choices]
    assert np.mean([choice.kept_start for choice, _ in choices]) > 0.6
    assert all((params == {"C": 1.0}) == choice.kept_start for choice, params in choices)


def test_a_kept_start_is_the_untuned_classifier(monkeypatch):
    monkeypatch.setattr("rootcv.tuning.outcome._GAIN", 1e9)
    data = gaussians()
    tuned, plain = tune(BDT(), data, folds=3, trials=2), cross_validate(BDT(), data, 3)
    assert tuned.fold_params == [bdt.size_ for bdt in plain.model.classifiers]
    assert_allclose(tuned.held_out.per_fold, plain.metrics["roc_integral"].per_fold)
    assert "every fold kept the classifier as given" in tuned.findings()[1]


def test_the_default_search_is_hasty_and_its_finish_is_not():
    tuned = tune(BDT(1, max_depth=1, learning_rate=1), gaussians(2000), folds=3, trials=12)
    assert {trial.params["learning_rate"] for trial in tuned.trials} == {0.12}
    assert {params["learning_rate"] for params in tuned.fold_params} == {0.02}
    assert any(trial.stopped for trial in tuned.trials)
    for i, trial in enumerate(tuned.trials):
        before = [t.value for t in tuned.trials[:i] if t.fold == trial.fold and not t.stopped]
        assert not trial.stopped or trial.value < max(before)


def test_max_gap_bounds_the_overtraining_and_says_what_that_cost():
    data = gaussians(4000)
    options = {"folds": 3, "trials": 6}
    free, bounded = (tune(BDT(), data, **options, max_gap=gap) for gap in (None, 0.02))

    def gap(tuned):
        return tuned.cv.train_metrics["roc_integral"].mean - tuned.cv.metrics["roc_integral"].mean

    assert gap(bounded) < 0.02 < gap(free)
    assert all(choice.gap <= 0.02 for choice in bounded.choices)
    cost, error = bounded.gap_cost
    assert cost == pytest.approx(free.held_out.mean - bounded.held_out.mean)
    assert f"The bound cost {cost:.4f} ± {error:.4f}" in bounded.findings()[2]
    rows = bounded.cv.fold == 1
    after = tune(BDT(), tampered(data, rows), **options, max_gap=0.02)
    assert_array_equal(after.cv.scores[rows], bounded.cv.scores[rows])


def test_a_bound_that_is_idle_or_out_of_reach_is_reported():
    def said(max_gap):
        space = {"max_depth": [5, 6], "n_trees": [50]}
        return tune(BDT(), gaussians(), space, 3, max_gap=max_gap).findings()[2]

    assert "cost nothing" in said(0.9)
    assert "In 3 of 3 searches NO trial kept to it" in said(0.001)


@pytest.mark.parametrize(
    ("given", "inert"),
    [
        ({"min_data_in_leaf": 30}, {"min_child_samples": Range(5, 100)}),
        ({}, {"subsample": Range(0.3, 0.9)}),
    ],
)
def test_a_parameter_that_changes_no_score_is_not_reported_as_tuned(given, inert):
    start, (name,) = LGBMClassifier(n_estimators=5, **given), inert
    tuned = tune(start, gaussians(), inert | {"num_leaves": [2, 4]}, 2, trials=3)
    assert [set(params) for params in (*tuned.fold_params, tuned.best_params)] == [
        {"num_leaves"}
    ] * 3
    assert [text for text in tuned.findings() if name in text] == [
        f"{name} changes no score, so it was not tuned (2 of 2 searches). Another parameter may "
        "override it, or switch it off."
    ]


def test_a_range_that_is_level_but_not_the_given_value_is_tuned():
    tuned = tune(BDT(max_depth=1), gaussians(200), {"max_depth": [40, 50], "n_trees": [5]}, 2)
    assert tuned.best_params["max_depth"] in (40, 50)


def test_the_search_judges_the_flat_score():
    data = with_mass()
    tuned = tune(BDT(), data, {"n_trees": [20, 40]}, 3, flat_in="m")
    plain = cross_validate(BDT(40), data, 3).metrics["roc_integral"].mean
    assert tuned.inner.mean() == pytest.approx(tuned.held_out.mean, abs=0.012)
    assert tuned.inner.mean() < plain - 0.03
    assert abs(tuned.held_out.difference) < 0.02
    background = (data.y == 0) & (data.spectators["m"] > 110)
    assert np.mean(tuned.cv.scores[background] > 0.8) == pytest.approx(0.2, abs=0.05)
    rows = tuned.cv.fold == 1
    after = rootcv.tune(BDT(), tampered(data, rows), {"n_trees": [20, 40]}, 3, flat_in="m")
    assert_array_equal(after.cv.scores[rows], tuned.cv.scores[rows])


def test_a_noisy_figure_does_not_pick_the_length_by_chance():
    data, space = gaussians(1500), {"learning_rate": [0.05], "max_depth": [2]}
    steady, noisy = (
        [params["n_trees"] for params in tune(BDT(3000), data, space, fom=fom).fold_params]
        for fom in ("ROCIntegral", "eff10")
    )
    assert np.count_nonzero(np.equal(steady, noisy)) >= 4
