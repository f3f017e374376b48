"""Figures of merit, and the formulas of S and B."""

import math

import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from rootcv import RootCVError
from rootcv.data.task import Task
from rootcv.metrics import standard_error
from rootcv.metrics.discovery import asimov
from rootcv.metrics.merit import BestCut, Custom, Scored, resolve_fom

CLASSES, TARGET = Task("multiclass", ("a", "b", "c")), Task("regression", ())


def cowan(s, b, sigma):
    first = (s + b) * math.log((s + b) * (b + sigma**2) / (b**2 + (s + b) * sigma**2))
    second = b**2 / sigma**2 * math.log1p(sigma**2 * s / (b * (b + sigma**2)))
    return math.sqrt(2 * (first - second))


def test_the_significance_with_an_uncertainty_is_cowans():
    assert asimov(50.0, 100.0, 0.1) == pytest.approx(3.17, abs=0.005)
    for s, b, share in (3, 0.1, 0.5), (1e3, 1e5, 0.01), (1e4, 1, 1):
        assert asimov(s, b, share) == pytest.approx(cowan(s, b, share * b))
    # Where his form loses every digit.
    assert asimov(1e-9, 1e6, 0.1) == pytest.approx(1e-9 / math.sqrt(1e6 + 1e10))
    assert asimov(50.0, 100.0, 1e-12) == pytest.approx(math.sqrt(2 * (150 * math.log(1.5) - 50)))


@pytest.fixture(scope="module")
def events():
    rng = np.random.default_rng(0)
    y = np.arange(1200) % 2
    weight = rng.lognormal(0, 0.3, 1200) * np.where(y, 0.05, 1)
    return Scored(y, rng.normal(1.2 * y).round(1), weight, 0.0, 2.0, None, rng.random(1200) < 0.7)


def brute_force(events, formula, totals=None):
    whole = np.bincount(events.y, events.weight)
    factors = events.scale if totals is None else totals / whole
    found = []
    for cut in np.unique(events.score):
        weight = events.weight * events.inside * (events.score >= cut)
        sums = np.bincount(events.y, weight)
        if sums[0] > 0 and sums[0] ** 2 >= 10 * np.square(weight[events.y == 0]).sum():
            found.append(formula(*(factors * sums)[::-1]))
    return max(found)


def test_every_figure_of_a_cut_can_be_followed(events):
    def value(fom, **options):
        return resolve_fom(fom, window="anything", **options).evaluate(events)[0]

    def for_numbers(s, b):
        return s / math.sqrt(b) if b > 100 else 0

    signal = 2 * events.weight[events.y == 1].sum()
    for fom, options, formula in [
        ("Asimov", {"background_uncertainty": 0.2}, lambda s, b: cowan(s, b, 0.2 * b)),
        ("S/sqrt(B)", {"background_uncertainty": 0.1}, lambda s, b: s / np.sqrt(b + b * b / 100)),
        ("Punzi", {}, lambda s, b: s / signal / (1.5 + np.sqrt(b))),
        ("punzi5", {}, lambda s, b: s / signal / (2.5 + np.sqrt(b))),
        (lambda S, B: S**2 / (S + B) ** 1.5, {}, lambda s, b: s**2 / (s + b) ** 1.5),
        (for_numbers, {}, for_numbers),
    ]:
        assert value(fom, **options) == pytest.approx(brute_force(events, formula)), fom
    given = value("SOverSqrtSPlusB", signal_yield=300, background_yield=40)
    assert given == pytest.approx(brute_force(events, lambda s, b: s / np.sqrt(s + b), [40, 300]))


@pytest.mark.parametrize(
    ("fom", "options"),
    [
        ("ROCIntegral", {}),
        ("eff30", {}),
        ("BkgEffAtSigEff0.5", {}),
        ("SOverSqrtSPlusB", {"signal_yield": 3000, "background_yield": 3000}),
    ],
)
def test_influences_foretell_how_a_figure_moves(events, fom, options):
    merit, rng = resolve_fom(fom, **options), np.random.default_rng(1)
    influence, draws = merit.influence(events), rng.poisson(1, (200, 1200))
    values = [merit.evaluate(events._replace(weight=events.weight * n))[0] for n in draws]
    assert standard_error(influence) == pytest.approx(np.std(values), rel=0.2)
    assert np.corrcoef(draws @ influence, values)[0, 1] > 0.8


def test_functions_of_counts_are_told_from_functions_of_scores():
    for function in (lambda a, c: a), (lambda n_sig, n_bkg, sigma=0.1: 0), (lambda S, B, a=3: S):
        assert isinstance(resolve_fom(function), BestCut)
    for function in (lambda y, s, w: 0), (lambda y, score, weight=None: 0), (lambda *arrays: 0):
        assert isinstance(resolve_fom(function), Custom)
    with pytest.raises(RootCVError, match=r"must take \(y, score, weight\)"):
        resolve_fom(roc_auc_score)


def test_each_task_has_its_own_figures():
    defaults = [resolve_fom(None, task) for task in (Task(), CLASSES, TARGET)]
    names = [(one.name, one.sign) for one in defaults]
    assert names == [("ROCIntegral", 1), ("LogLoss", -1), ("RMSE", -1)]
    y, scores = np.arange(30) % 3, np.random.default_rng(0).dirichlet([1, 1, 1], 30)
    found = resolve_fom("accuracy", CLASSES).evaluate(Scored(y, scores, np.ones(30), 0.0, 1.0))
    assert found == pytest.approx((np.mean(scores.argmax(axis=1) == y), -log_loss(y, scores)))
    for fom, task in ("Asimov", CLASSES), ("bias", TARGET), ("RMSE", Task()):
        with pytest.raises(RootCVError, match="figure of merit"):
            resolve_fom(fom, task)


def test_options_show_in_the_label_and_are_never_ignored():
    merit = resolve_fom("asimov", background_uncertainty=0.1, window="m > 1")
    assert merit.label == "Asimov (background_uncertainty=0.1, window='m > 1')"
    assert resolve_fom("auc", background_uncertainty=0, window=None).label == "ROCIntegral"
    for fom, options, message in [
        ("ROCIntegral", {"signal_yield": 0}, "would not change ROCIntegral"),
        (lambda S, B: S, {"background_uncertainty": 0.1}, "Write it into the function"),
        ("Asimov", {"background_uncertainty": 10}, "10% is 0.1"),
        ("Asimov", {"background_yield": 0}, "above 0"),
        ("Asimov", {"window": (120, 130)}, "must be a cut"),
    ]:
        with pytest.raises(RootCVError, match=message):
            resolve_fom(fom, **options)
