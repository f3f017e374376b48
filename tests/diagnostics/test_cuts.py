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
    assert not cv.cut_scan("S/sqrt(S+B)", signal_yield=1000).flagged
    for floor in 100, 10_000:
        found = cv.cut_scan(min_background=floor)
        assert found.flagged and "more simulated background" in found.verdict
    assert found.best_cut < cv.scores.min() and "(best)" in str(found)


@pytest.mark.parametrize(("n", "folds"), [(200, 100), (40, 2)])
def test_tiny_folds_and_two_scores_give_finite_answers(n, folds):
    data = gaussians(n, shift=1.5, ids=False)
    stump, deeper = (cross_validate(BDT(trees, max_depth=1), data, folds) for trees in (1, 5))
    found = stump.overtraining(), stump.importance(), stump.sculpting("a"), stump.cut_scan()
    found += stump.binning(), stump.by_sample(), stump.confusion()
    for one in (*found, compare({"stump": stump, "deeper": deeper})):
        assert "nan" not in str(one) and one.title in str(one)


def test_an_uncertain_background_moves_the_cut(cv):
    def formula(s, b):
        return s / np.sqrt(s + b + (0.3 * b) ** 2)

    found = cv.cut_scan("SOverSqrtSPlusB", background_uncertainty=0.3, scale=100)
    cut, peak = brute_force(cv, cv.fold >= 0, formula, 100, 10)
    assert found.peak_significance == pytest.approx(peak)
    np.testing.assert_array_equal(cv.scores >= found.best_cut, cv.scores >= cut)
    assert found.best_cut > cv.cut_scan("SOverSqrtSPlusB", scale=100).best_cut
    own = cv.cut_scan(formula, scale=100)
    assert (own.best_cut, own.significance) == pytest.approx((found.best_cut, found.significance))
    uncut = cv.cut_scan(background_uncertainty=0.1, signal_yield=50, background_yield=100).figure[0]
    assert uncut == pytest.approx(3.17, abs=0.005)


def test_yields_are_those_of_whole_classes_and_a_window_selects_from_them(cv):
    mass = np.where(np.arange(700) % 9, cv.data.X[:, 2], np.nan)
    cv = replace(cv, data=replace(cv.data, spectators={"mass": mass}))
    found = cv.cut_scan(signal_yield=8, background_yield=900, window="abs(mass) < 1 && b > -1")
    inside = (np.abs(mass) < 1) & (cv.data.X[:, 1] > -1)
    data = rescaled(cv.data, *np.divide([8, 900], yields(cv, True))).subset(inside)
    judge = replace(cv, data=data, scores=cv.scores[inside], fold=cv.fold[inside]).cut_scan()
    assert found.significance == pytest.approx(judge.significance)
    np.testing.assert_allclose(found.figure, judge.figure)
    assert found.notes == judge.notes


def test_it_always_says_what_the_weights_were_taken_for(cv):
    counts = replace(cv, data=replace(cv.data, weight=np.ones(700)))
    for result, options, said in [
        (cv, {}, "background events (the sum of weights). The background is known exactly."),
        (cv, {"scale": 2, "signal_yield": 3}, "6 signal (as given times 2)"),
        (cv, {"background_uncertainty": 0.1}, "known to 10%"),
        (cv, {"window": "a > 0"}, "with a > 0 count"),
        (counts, {"signal_yield": 3}, "(a count of unweighted events). Unless your data hold"),
    ]:
        assert said in " ".join(str(result.cut_scan(**options)).split())


def test_bad_requests_are_refused(cv):
    for options, message in [
        ({"window": "aa > 0"}, "Did you mean 'a'"),
        ({"window": "a > 100"}, "holds no background"),
        ({"fom": lambda y, score, weight: 0}, r"must take \(S, B\)"),
        ({"fom": lambda S, B: np.log(-B)}, "not finite at any cut"),
        ({"fom": lambda S, B: S.sum()}, "one number"),
    ]:
        with pytest.raises(RootCVError, match=message):
            cv.cut_scan(**options)
    for options in {"fom": "ROCIntegral"}, {"fom": "Asimof"}, {"scale": 0}, {"min_background": -1}:
        with pytest.raises(RootCVError):
            cv.cut_scan(**options)


def test_a_result_from_a_file_gives_the_same_answers(cv, tmp_path):
    def answers(r):
        return list(map(str, [r.overtraining(), r.importance(), r.sculpting("a"), r.cut_scan()]))

    assert answers(rootcv.read(cv.write(tmp_path / "cv.root"))) == answers(cv)
