"""Means and errors over folds, on toy data with a fixed scorer."""

import numpy as np
import pytest

from rootcv import RootCVError, metrics


def toy(rng, per_class, folds, *, weighted=False, candidates=1):
    """y, score, weight, fold and groups."""
    event = np.arange(2 * per_class)
    y = event < per_class
    x = rng.normal(0.9 * (y - 0.5))
    weight = np.ones(len(y))
    if weighted:
        weight = rng.lognormal(0.2 * np.tanh(x), 0.4) * rng.choice([1, -1], len(y), p=[0.97, 0.03])
    rows = event.repeat(candidates)
    score = np.tanh(rng.normal(x[rows], 0.1) / 2)
    return y[rows], score, weight[rows], rows % folds, rows if candidates > 1 else None


def summarise(y, score, weight, fold, groups, training=False):
    chosen = [(fold == number) != training for number in range(fold.max() + 1)]
    per_fold = [metrics.measure(y[rows], score[rows], weight[rows]) for rows in chosen]
    return metrics.summarise(per_fold, y, score, weight, fold, groups, 0.0, training=training)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def test_small_folds_give_the_pooled_value_and_say_so(rng):
    events = toy(rng, 10_000, 100)
    summary, whole = summarise(*events), metrics.measure(*events[:3])
    for name in "separation", "eff01":
        metric = summary[name]
        assert metric.uses_pooled
        assert metric.mean == metric.pooled == whole[name]
        assert metric.per_fold.mean() > metric.mean + 3 * metric.error
        assert "100 signal and 100 background" in metric.note
    for name in "roc_integral", "error_rate":
        metric = summary[name]
        assert not metric.uses_pooled
        assert (metric.mean, metric.std) == (metric.per_fold.mean(), metric.per_fold.std(ddof=1))


def test_large_folds_and_training_sets_keep_their_mean(rng):
    events = toy(rng, 10_000, 100)
    test, training = summarise(*events), summarise(*events, training=True)
    large = summarise(*toy(rng, 10_000, 5))
    for name in test:
        assert not large[name].uses_pooled
        assert not training[name].uses_pooled
        # An event counts once, however many training sets hold it.
        assert training[name].error == pytest.approx(test[name].error, rel=0.02)


def test_fold_size_counts_effective_events(rng):
    y, score, weight, fold, _ = toy(rng, 10_000, 5)
    assert summarise(y, score, rng.lognormal(0, 1.5, len(y)), fold, None)["eff01"].uses_pooled
    assert summarise(y, score, weight, fold, np.arange(len(y)) // 50 * 5 + fold)[
        "eff01"
    ].uses_pooled


def test_significance_of_a_useless_score_is_not_inflated(rng):
    y, score, *rest = toy(rng, 10_000, 100)
    metric = summarise(y, rng.permutation(score), *rest)["significance"]
    assert metric.mean < 3 * metric.error < metric.per_fold.mean()


@pytest.mark.parametrize("folds", [3, 40])
def test_copies_of_an_event_are_one_draw(rng, folds):
    *events, _ = toy(rng, 3000, folds, weighted=True)
    rows = np.arange(6000).repeat(3)
    once, thrice = summarise(*events, None), summarise(*(a[rows] for a in events), rows)
    for name in once:
        assert thrice[name].error == pytest.approx(once[name].error)
        assert thrice[name].note == once[name].note


def test_folds_need_no_common_score_scale(rng):
    y, score, weight, fold, _ = toy(rng, 1000, 5)
    plain = summarise(y, score, weight, fold, None)["roc_integral"]
    shifted = summarise(y, score + 3 * fold, weight, fold, None)["roc_integral"]
    assert (shifted.mean, shifted.error) == pytest.approx((plain.mean, plain.error))


def test_one_pair_per_fold_has_a_binomial_error(rng):
    metric = summarise(*toy(rng, 200, 200))["roc_integral"]
    assert metric.error == pytest.approx(np.sqrt(metric.mean * (1 - metric.mean) / 199))


@pytest.mark.parametrize(("per_class", "folds", "trials"), [(6000, 5, 200), (3000, 100, 120)])
def test_errors_cover_a_large_fresh_sample(rng, per_class, folds, trials):
    settings = {"weighted": True, "candidates": 2}
    truth = metrics.measure(*toy(rng, 400_000, 2, **settings)[:3])
    results = [summarise(*toy(rng, per_class, folds, **settings)) for _ in range(trials)]
    for name, value in truth.items():
        covered = np.mean([abs(r[name].mean - value) < r[name].error for r in results])
        assert covered == pytest.approx(0.683, abs=3 * np.sqrt(0.683 * 0.317 / trials)), name


@pytest.mark.parametrize("folds", [2, 50])
def test_working_points_match_the_standard_ones(rng, folds):
    events = toy(rng, 2000, folds, weighted=True, candidates=2)
    summary = summarise(*events)
    assert metrics.working_point(*events, background=0.1) == summary["eff10"]
    assert metrics.working_point(*events, signal=0.8) == summary["rej80"]
    assert metrics.working_point(*events, background=1).mean == pytest.approx(1, abs=0.01)


def test_bad_folds_are_refused(rng):
    y, score, weight, fold, _ = toy(rng, 100, 5)
    with pytest.raises(RootCVError, match="fold 3: The background weights sum to -20"):
        metrics.working_point(y, score, np.where(~y & (fold == 3), -1, 1), fold, background=0.1)
    with pytest.raises(RootCVError, match="either background="):
        metrics.working_point(y, score, weight, fold)
    with pytest.raises(RootCVError, match="two or more folds"):
        metrics.working_point(y, score, weight, 0 * fold, signal=0.5)
    with pytest.raises(RootCVError, match="1 entries for 5 folds"):
        metrics.summarise([metrics.measure(y, score)], y, score, weight, fold)
