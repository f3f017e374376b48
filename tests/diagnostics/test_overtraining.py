from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from studies import gaussians, rescaled

from rootcv import BDT, RootCVError, cross_validate
from rootcv.diagnostics.kolmogorov import ks_test
from rootcv.metrics.counting import Rows


def rows(weight, groups=None):
    return Rows(np.array(weight, float), groups)


@pytest.mark.parametrize("scale", [1, 1e-6, 40])
def test_ks_distance_is_weighted_and_ignores_the_scale(scale):
    scores = np.array([0.1, 0.9])
    found = ks_test(scores, rows([3 * scale, scale]), scores, rows([1, 1]))
    assert found.distance == pytest.approx(0.25)
    assert found.effective == pytest.approx((1.6, 2))


def test_unweighted_ks_is_scipys():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=3000).round(2), rng.normal(0.06, size=2000).round(2)
    found, judge = ks_test(a, rows(np.ones(3000)), b, rows(np.ones(2000))), stats.ks_2samp(a, b)
    assert found.distance == pytest.approx(judge.statistic)
    assert found.p_value == pytest.approx(judge.pvalue, rel=0.1)


def test_ks_is_calibrated_when_heavy_weights_sit_in_a_tail():
    rng = np.random.default_rng(1)

    def sample():
        values = np.r_[rng.random(3000) * 0.9, 0.9 + 0.1 * rng.random(rng.poisson(12))]
        return values, rows(np.where(values > 0.9, 30, 1))

    assert np.mean([ks_test(*sample(), *sample()).p_value < 0.05 for _ in range(300)]) <= 0.05


def test_variances_sum_the_rows_of_an_event_first():
    rng = np.random.default_rng(2)
    weight, groups, cell = rng.normal(1, 1, 60), rng.integers(25, size=60), rng.integers(4, size=60)
    table = np.zeros((25, 4))
    np.add.at(table, (groups, cell), weight)
    np.testing.assert_allclose(Rows(weight, groups).binned(cell, 4)[1], table.T @ table)
    running = [np.square(np.bincount(groups[:n], weight[:n])).sum() for n in range(1, 61)]
    np.testing.assert_allclose(Rows(weight, groups).variance_steps().cumsum(), running)


def test_a_deep_forest_is_flagged_and_a_straight_line_is_not():
    data = gaussians(2000, negative=0.05)
    deep = cross_validate(RandomForestClassifier(10), data).overtraining()
    assert deep.flagged and deep.gap > 0.2 and deep.signal.p_value < 1e-6
    assert "Overtrained" in str(deep) and "biases no held-out score" in deep.verdict
    assert "differ in shape" not in deep.verdict
    no_gap = replace(deep, train_roc=deep.test_roc)
    assert "the signal and background scores differ in shape" in no_gap.verdict
    line = cross_validate(LogisticRegression(), data).overtraining()
    assert not line.flagged and abs(line.gap) < 0.01
    assert line.verdict.startswith("No sign")


@pytest.mark.parametrize("folds", [2, 20])
def test_each_event_counts_once_whatever_the_number_of_folds(folds):
    cv = cross_validate(BDT(10), gaussians(800, weighted=False), folds)
    found = cv.overtraining()
    assert found.signal.effective_events == pytest.approx(400)
    judge = stats.ks_2samp(cv.scores[:400], cv.train_scores[:400], method="asymp")
    assert found.signal.distance == pytest.approx(judge.statistic)


def test_copies_of_an_event_and_rescaled_weights_change_nothing():
    cv = cross_validate(BDT(20), gaussians(600, negative=0.1))
    copies = np.arange(600).repeat(3)
    thrice = replace(
        cv,
        data=rescaled(cv.data, signal=1e-5).subset(copies),
        scores=cv.scores[copies],
        train_scores=cv.train_scores[copies],
    )
    a, b = cv.overtraining().signal, thrice.overtraining().signal
    assert b.distance == pytest.approx(a.distance)
    assert b.effective_events == pytest.approx(a.effective_events, rel=0.02)
    np.testing.assert_allclose(b.test.errors, a.test.errors, rtol=1e-6)


def test_the_histograms_are_numpys():
    cv = cross_validate(BDT(20), gaussians(600, negative=0.1))
    found, background = cv.overtraining(bins=12), cv.data.y == 0
    judge, _ = np.histogram(
        cv.train_scores[background], found.edges, weights=cv.data.weight[background], density=True
    )
    np.testing.assert_allclose(found.background.train.values, judge)
    with pytest.raises(RootCVError, match="bins"):
        cv.overtraining(bins=0)


def test_perfect_separation_is_not_overtraining():
    found = cross_validate(LogisticRegression(), gaussians(400, shift=20)).overtraining()
    assert found.gap == pytest.approx(0) and not found.flagged
