"""Flat scores, and one scale for all folds."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import RegularGridInterpolator
from sklearn.linear_model import LogisticRegression
from studies import categorised, gaussians, rescaled, tampered, with_mass

import rootcv
from rootcv import BDT, RootCVError
from rootcv.model.score_map import ScoreMap
from rootcv.tmva import Fisher
from rootcv.validation import training
from rootcv.validation.loop import validate
from rootcv.validation.study import Study

DATA = with_mass()


def passing(cv, rows, cut):
    return np.average(cv.scores[rows] > cut, weights=cv.data.weight[rows])


@given(st.integers(0, 2), st.integers(0, 999))
def test_a_map_interpolates_as_scipy_does(n_grids, seed):
    rng = np.random.default_rng(seed)
    *grids, knots = axes = [np.sort(rng.normal(size=n)) for n in (2, 5, 9)[2 - n_grids :]]
    values, points = rng.random(list(map(len, axes))), rng.normal(size=(50, n_grids + 1))
    points[:2, :-1] = [[np.nan], [np.inf]]
    ends = [axis[0] for axis in axes], [axis[-1] for axis in axes]
    expected = RegularGridInterpolator(axes, values)(np.clip(np.nan_to_num(points, nan=-9), *ends))
    found = ScoreMap(knots, values, tuple(grids), tuple(range(n_grids)))(points[:, -1], points)
    assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("classifier", [BDT(30, max_depth=3), Fisher(), LogisticRegression()])
@pytest.mark.parametrize(("flat", "label"), [("signal", 1), ("background", 0)])
def test_a_flat_score_is_uniform_and_ranks_as_before(classifier, flat, label):
    plain, cv = (rootcv.cross_validate(classifier, DATA, 3, flat=one) for one in (None, flat))
    assert 0 <= cv.scores.min() < cv.scores.max() <= 1
    for cut in (0.1, 0.5, 0.9):
        assert passing(cv, DATA.y == label, cut) == pytest.approx(1 - cut, abs=0.025)
    assert_allclose(*(one.metrics["roc_integral"].per_fold for one in (cv, plain)), atol=1e-9)
    assert_array_equal(cv.model.predict(DATA.X, DATA.event_id), cv.scores)


@pytest.mark.parametrize("names", [["m"], ["m", "p"], ["c", "m"]])
def test_a_cut_keeps_the_same_background_at_every_mass(names):
    data = with_mass(30_000)
    plain, cv = (rootcv.cross_validate(Fisher(), data, 2, flat_in=one) for one in (None, names))
    assert plain.sculpting("m").flagged
    for name in names:
        background = np.flatnonzero(data.y == 0)
        for rows in np.split(background[np.argsort(data.column(name)[background])], 5):
            assert passing(cv, rows, 0.8) == pytest.approx(0.2, abs=0.03)
    X = np.column_stack([data.column(name) for name in cv.model.columns])
    for given_as in (data, X, data.named_columns()):
        assert_array_equal(cv.model.predict(given_as, data.event_id), cv.scores)


def test_a_small_sample_is_flat_too():
    cv, fresh = rootcv.cross_validate(Fisher(), DATA, 2, flat_in="m"), with_mass(40_000, seed=9)
    passed, background = cv.model.predict(fresh) > 0.8, np.flatnonzero(fresh.y == 0)
    for rows in np.split(background[np.argsort(fresh.column("m")[background])], 10):
        assert passed[rows].mean() == pytest.approx(0.2, abs=0.07)


def test_beyond_a_sideband_the_nearest_map_holds_and_the_summary_says_so():
    data = DATA.subset((DATA.y == 1) | (DATA.column("m") > 100))
    cv = rootcv.cross_validate(Fisher(), data, 2, flat_in="m")
    assert "No background covers m below 100" in " ".join(str(cv).split())
    low, lower = (np.column_stack([data.X, np.full(len(data), m)]) for m in (99, 20))
    assert_array_equal(*(cv.model.predict(X, data.event_id) for X in (low, lower)))
    assert "covers" not in str(rootcv.cross_validate(Fisher(), DATA, 2, flat_in="c"))


def on_one_scale(data, classifiers):
    study = Study.of(classifiers[0], data, len(classifiers), "auto")
    return validate(study, classifiers, "mapped", 1, False, one_scale=True)


@pytest.mark.parametrize("enough", [training._ENOUGH, 2000])  # the second spares inner fits
def test_unlike_folds_come_onto_one_scale(enough, monkeypatch):
    monkeypatch.setattr(training, "_ENOUGH", enough)
    unlike = [BDT(n, max_depth=3, learning_rate=rate) for n, rate in [(20, 0.01), (99, 0.1)] * 2]
    data = gaussians(12_000)
    cv = on_one_scale(data, unlike)
    roc = cv.metrics["roc_integral"]
    assert roc.pooled == pytest.approx(roc.mean, abs=0.002)
    for kept in (0.9, 0.5, 0.1):
        cut = np.quantile(cv.scores[data.y == 1], 1 - kept)
        shares = [passing(cv, (data.y == 1) & (cv.fold == i), cut) for i in range(4)]
        assert np.ptp(shares) < 0.09
    assert cv.threshold == 0 and -1 <= cv.scores.min() < -0.3 and cv.scores.max() <= 1
    probabilities = on_one_scale(DATA, [LogisticRegression()] * 2)
    assert probabilities.threshold == 0.5 and 0 <= probabilities.scores.min() < 0.3


MAPPED = {
    "flat": lambda data: rootcv.cross_validate(BDT(10), data, 3, flat="signal"),
    "flat_in": lambda data: rootcv.cross_validate(BDT(10), data, 3, flat_in="m"),
    "one scale": lambda data: on_one_scale(data, [BDT(10)] * 3),
    "categories": lambda data: rootcv.cross_validate(Fisher(), categorised(data), 3, flat_in="m"),
}


@pytest.mark.parametrize("kind", MAPPED)
def test_a_map_knows_nothing_of_its_fold_nor_of_the_weights_scale(kind):
    data = with_mass(900)
    cv = MAPPED[kind](data)
    own = cv.fold == 1
    changed = MAPPED[kind](tampered(data, own))
    assert_array_equal(changed.scores[own], cv.scores[own])
    assert (changed.scores[~own] != cv.scores[~own]).any()
    assert_allclose(MAPPED[kind](rescaled(data, 2**-13, 8)).scores, cv.scores, atol=1e-9)


def test_signed_weights_leave_a_map_rising():
    cv = rootcv.cross_validate(Fisher(), gaussians(3000, negative=0.3), 2, flat="background")
    assert (np.diff(cv.model.scorers[0].parts[0].maps[0].values) > 0).all()
    assert passing(cv, cv.data.y == 0, 0.7) == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"flat": "m"}, "flat_in= names a mass"),
        ({"flat_in": "M"}, "Did you mean 'm'"),
        ({"flat_in": ["m", "p", "a"]}, "one or two"),
        ({"flat_in": "same"}, "does not vary"),
    ],
)
def test_bad_options_are_refused(options, cause):
    data = replace(DATA, spectators=DATA.spectators | {"same": np.ones(len(DATA))})
    with pytest.raises(RootCVError, match=cause):
        rootcv.cross_validate(Fisher(), data, 2, **options)


@pytest.mark.parametrize("lump", [np.nan, np.inf, -999, 7])
def test_a_value_that_a_few_events_share_is_flat_too(lump):
    data, rng = gaussians(12_000, weighted=False), np.random.default_rng(1)
    odd = rng.random(len(data)) < 0.05
    data.X[odd, 0] += 2
    data = replace(data, spectators={"m": np.where(odd, lump, rng.integers(0, 5, len(data)))})
    cv = rootcv.cross_validate(LogisticRegression(), data, 3, flat_in="m")
    for rows in (odd, data.column("m") == 0, data.column("m") == 4):
        assert np.mean(cv.scores[rows & (data.y == 0)] > 0.8) == pytest.approx(0.2, abs=0.04)
    beyond = [np.c_[data.X[:50], np.full(50, m)] for m in (0, -1e-9)]
    assert_allclose(*(cv.model.predict(X, data.event_id[:50]) for X in beyond), atol=1e-9)


def test_a_mass_is_unsculpted_in_each_category():
    data = with_mass(12_000)
    mass = np.where(data.X[:, 2] < 0, 200 - data.column("m"), data.column("m"))
    data = categorised(replace(data, spectators={"m": mass}))
    cv = rootcv.cross_validate(Fisher(), data, 2, flat_in="m")
    for category in (0, 1):
        for half in (mass < 100, mass > 100):
            rows = half & (data.y == 0) & (data.category == category)
            assert passing(cv, rows, 0.8) == pytest.approx(0.2, abs=0.04)
