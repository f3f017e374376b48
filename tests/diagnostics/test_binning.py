from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from studies import gaussians, rescaled

from rootcv import BDT, RootCVError, cross_validate
from rootcv.metrics.discovery import asimov


@pytest.fixture(scope="module")
def line():
    return cross_validate(LogisticRegression(), rescaled(gaussians(4000, shift=1.3), signal=0.03))


def in_bins(cv, edges, uncertainty=0.0):
    """S, B, the effective background events, and the combined significance."""
    data, cell = cv.data, np.digitize(cv.scores, edges[1:-1])
    s, b = (np.bincount(cell, data.weight * (data.y == c), len(edges) - 1) for c in (1, 0))
    by_event = np.zeros((len(data), len(b)))
    np.add.at(by_event, (data.event_id % len(data), cell), data.weight * (data.y == 0))
    with np.errstate(all="ignore"):
        z = np.sqrt(np.square(asimov(np.maximum(s, 0), b, uncertainty)).sum())
        return s, b, np.maximum(b, 0) ** 2 / np.square(by_event).sum(axis=0), z


@pytest.mark.parametrize(("uncertainty", "floor"), [(0, 10), (0.2, 35)])
def test_the_bins_are_the_best_of_all(uncertainty, floor):
    data = rescaled(gaussians(700, shift=1.3, negative=0.1, ids=False), signal=0.05)
    cv = cross_validate(BDT(8), replace(data, event_id=np.arange(700) // 2), 4)
    cv = replace(cv, scores=(12 * cv.scores / cv.scores.max()).round() / 16)
    found = cv.binning(min_background=floor, background_uncertainty=uncertainty, max_bins=4)
    choices = (c for n in range(4) for c in combinations(np.unique(cv.scores)[1:], n))
    tried = [in_bins(cv, [-1, *inner, 1], uncertainty) for inner in choices]
    best = max(z for _, _, effective, z in tried if (effective >= floor).all())
    assert found.peak_significance == pytest.approx(best)
    s, b, effective, _ = in_bins(cv, found.edges, uncertainty)
    ours = found.signal_yield, found.background_yield, found.effective_background
    np.testing.assert_allclose(ours, [s, b, effective], atol=1e-9)
    np.testing.assert_allclose(found.background_error, b / np.sqrt(effective))
    assert found.edges[[0, -1]].tolist() == [-1, 1]
    assert ("independent in each bin" in str(found)) == bool(uncertainty)


@pytest.mark.filterwarnings("ignore:jsonschema.RefResolver:DeprecationWarning")
def test_pyhf_finds_the_same_significance(line):
    pyhf = pytest.importorskip("pyhf")
    found = line.binning(background_uncertainty=0.1, max_bins=5)
    s, b = found.signal_yield, found.background_yield
    model = pyhf.simplemodels.uncorrelated_background(s.tolist(), b.tolist(), (0.1 * b).tolist())
    config = model.config
    start = config.suggested_init(), config.suggested_bounds(), config.suggested_fixed()
    q0 = pyhf.infer.test_statistics.q0(0, model.expected_data(start[0]), model, *start)
    assert found.peak_significance == pytest.approx(np.sqrt(q0), rel=1e-3)


def test_the_quoted_figure_holds_on_fresh_events_and_beats_simpler_bins(line):
    rng, y, ratios, covered = np.random.default_rng(0), line.data.y, [], []
    weight = np.where(y, 50, 2000) / 2000
    for _ in range(50):
        data = replace(line.data, weight=weight * rng.lognormal(-0.045, 0.3, 4000))
        cv = replace(line, data=data, scores=norm.cdf(rng.normal(1.2 * y) / 2))
        found = cv.binning(background_uncertainty=0.05)
        x = 2 * norm.ppf(found.edges)
        true = asimov(50 * np.diff(norm.cdf(x - 1.2)), 2000 * np.diff(norm.cdf(x)), 0.05)
        ratios.append(found.significance / np.linalg.norm(true))
        covered.append(abs(found.significance - np.linalg.norm(true)) < found.significance_error)
        reach = found.significance + found.significance_error
        assert reach > cv.cut_scan(background_uncertainty=0.05).significance
        x = 2 * norm.ppf(np.linspace(0, 1, 11))
        equal = asimov(50 * np.diff(norm.cdf(x - 1.2)), 2000 * np.diff(norm.cdf(x)), 0.05)
        assert np.linalg.norm(true) > 0.95 * np.linalg.norm(equal)
    assert np.mean(ratios) == pytest.approx(1, abs=0.03)
    assert 0.5 < np.mean(covered) < 0.9


def test_one_bin_is_no_cut_and_too_little_background_gives_one(line):
    total = asimov(*np.bincount(line.data.y, line.data.weight)[::-1])
    for options in {"max_bins": 1}, {"min_background": 1e6}:
        found = line.binning(**options)
        assert found.edges.tolist() == [0, 1] and found.significance == pytest.approx(total)
    assert found.flagged and "more simulated background" in found.verdict


def test_the_edges_hold_every_score_and_no_bin_is_empty(line):
    for scores in line.scores.round(), 40 * line.scores - 20, line.data.y * 1.0, 0 * line.scores:
        found = replace(line, scores=scores).binning(min_background=0)
        assert found.edges[0] <= scores.min() and scores.max() < found.edges[-1]
        assert (found.background_yield > 0).all() and np.isfinite(found.significance)


def test_given_yields_and_a_window_count_as_in_the_cut_scan(line):
    options = {"signal_yield": 10, "background_yield": 500, "window": "c > 0"}
    found, scan = line.binning(**options), line.cut_scan(**options)
    assert found.assumption == scan.assumption
    assert found.signal_yield.sum() == pytest.approx(scan.signal_yield[0])
    assert found.peak_significance > scan.peak_significance


def test_bad_requests_are_refused(line):
    for options in {"max_bins": 0}, {"max_bins": 10**6}, {"min_background": -1}:
        with pytest.raises(RootCVError, match=next(iter(options))):
            line.binning(**options)
