import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from studies import gaussians, rescaled

import rootcv
from rootcv import BDT, RootCVError, compare, cross_validate

FORMULAS = {
    "Asimov": lambda s, b: np.sqrt(2 * ((s + b) * np.log(1 + s / b) - s)),
    "SOverSqrtSPlusB": lambda s, b: s / np.sqrt(s + b),
}


@pytest.fixture(scope="module")
def cv():
    """Signed weights, tied scores, and events of two rows whose scores differ."""
    data = rescaled(gaussians(700, shift=1.3, negative=0.1, ids=False), signal=0.05)
    return cross_validate(BDT(8, max_depth=3), replace(data, event_id=np.arange(700) // 2), 4)


def yields(cv, passed):
    return [cv.data.weight[passed & (cv.data.y == label)].sum() for label in (1, 0)]


def brute_force(cv, rows, formula, scale, floor):
    """The best cut and its value, from `rows` scaled up to the whole."""
    data, found = cv.data, {}
    factors = scale * np.divide(yields(cv, True), yields(cv, rows))
    for cut in np.unique(cv.scores[rows])[::-1]:
        passed = rows & (cv.scores >= cut)
        s, b = yields(cv, passed)
        events = np.bincount(data.event_id, data.weight * passed * (data.y == 0))
        if b > 0 and b**2 / np.square(events).sum() >= floor:
            found[cut] = formula(*(factors * [s, b]))
    return max(found.items(), key=lambda item: item[1])


@pytest.mark.parametrize(
    ("fom", "scale", "floor"), [("Asimov", 1, 10), ("Asimov", 3, 40), ("SOverSqrtSPlusB", 50, 0)]
)
def test_the_scan_matches_brute_force(cv, fom, scale, floor):
    found, formula = cv.cut_scan(fom, scale=scale, min_background=floor), FORMULAS[fom]
    cut, peak = brute_force(cv, cv.fold >= 0, formula, scale, floor)
    assert found.peak_significance == pytest.approx(peak)
    typed = float(re.search(r">= (\S+),", found.verdict)[1])
    assert typed == found.best_cut
    np.testing.assert_array_equal(cv.scores.astype(np.float32) >= typed, cv.scores >= cut)
    cuts = np.array([brute_force(cv, cv.fold != i, formula, scale, floor)[0] for i in range(4)])
    np.testing.assert_array_equal(found.fold_cuts, cuts)
    counted = scale * np.array(yields(cv, cv.scores >= cuts[cv.fold]))
    assert found.significance == pytest.approx(formula(*counted))

    along = scale * np.array([yields(cv, cv.scores >= cut) for cut in found.cuts]).T
    np.testing.assert_allclose([found.signal_yield, found.background_yield], along, atol=1e-9)
    assert np.isnan(found.asimov[found.effective_background < floor - 1e-6]).all()
    assert f"folds keep {100 * found.fold_signal_efficiency.values.min():.3g}% to" in found.notes[0]
    for i in range(4):
        passing = yields(cv, (cv.fold == i) & (cv.scores >= found.best_cut))
        shares = found.fold_signal_efficiency.values[i], found.fold_background_efficiency.values[i]
        assert shares == pytest.approx(np.divide(passing, yields(cv, cv.fold == i)))


def test_the_error_is_that_of_a_bootstrap_of_events(cv):
    found, rng = cv.cut_scan(min_background=40), np.random.default_rng(0)
    passed = cv.scores >= found.fold_cuts[cv.fold]
    weights = (cv.data.weight * passed * rng.poisson(1, 350).repeat(2) for _ in range(1000))
    judge = [FORMULAS["Asimov"](*np.bincount(cv.data.y, weight)[::-1]) for weight in weights]
    assert found.significance_error == pytest.approx(np.std(judge), rel=0.15)


def test_choosing_the_cut_on_noise_gains_nothing():
    cv = cross_validate(LogisticRegression(), gaussians(600, shift=0))
    rng, uncut = np.random.default_rng(0), FORMULAS["Asimov"](*yields(cv, True))
    scans = [replace(cv, scores=rng.random(600)).cut_scan() for _ in range(100)]
    assert np.mean([s.significance for s in scans]) < uncut
    assert np.mean([s.peak_significance for s in scans]) > 1.002 * uncut


def test_a_cut_held_by_the_floor_is_flagged(cv):
    assert not cv.cut_scan("S/sqrt(S+B)", scale=100).flagged
    for floor in 100, 10_000:
        found = cv.cut_scan(min_background=floor)
        assert found.flagged and "more simulated background" in found.verdict
    assert found.best_cut < cv.scores.min() and "(best)" in str(found)


@pytest.mark.parametrize(("n", "folds"), [(200, 100), (40, 2)])
def test_tiny_folds_and_two_scores_give_finite_answers(n, folds):
    data = gaussians(n, shift=1.5, ids=False)
    stump, deeper = (cross_validate(BDT(trees, max_depth=1), data, folds) for trees in (1, 5))
    found = stump.overtraining(), stump.importance(), stump.sculpting("a"), stump.cut_scan()
    for one in (*found, compare({"stump": stump, "deeper": deeper})):
        assert "nan" not in str(one) and one.title in str(one)


def test_bad_requests_are_refused(cv):
    for options in {"fom": "ROCIntegral"}, {"fom": "Asimof"}, {"scale": 0}, {"min_background": -1}:
        with pytest.raises(RootCVError):
            cv.cut_scan(**options)


def test_a_result_from_a_file_gives_the_same_answers(cv, tmp_path):
    def answers(r):
        return list(map(str, [r.overtraining(), r.importance(), r.sculpting("a"), r.cut_scan()]))

    assert answers(rootcv.read(cv.write(tmp_path / "cv.root"))) == answers(cv)
