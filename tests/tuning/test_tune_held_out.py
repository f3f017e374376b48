"""The figure of merit that a tuning quotes."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from studies import categorised, gaussians, rescaled

import rootcv
from rootcv import BDT, compare, cross_validate, metrics, tune

START = LogisticRegression(C=1e-4)


def tuned(data, fom, folds=5, **options):
    return tune(START, data, {"C": [1.0, 3.0]}, folds, fom=fom, **options)


@pytest.mark.parametrize(
    ("fom", "key"),
    [
        ("ROCIntegral", "roc_integral"),
        ("Separation", "separation"),
        ("Significance", "significance"),
        ("ErrorRate", "error_rate"),
        ("eff01", "eff01"),
        ("eff30", "eff30"),
        ("rej50", "rej50"),
    ],
)
def test_it_is_the_metric_of_the_result_and_the_gain_is_that_of_compare(fom, key):
    data = gaussians(1500, shift=1.8, negative=0.05)
    found = tuned(data, fom)
    held_out, metric = found.held_out, found.cv.metrics[key]
    assert (held_out.mean, held_out.error) == pytest.approx((metric.mean, metric.error))
    pair = {"tuned": found, "untuned": cross_validate(START, data)}
    gain = compare(pair, metric=key).differences["tuned", "untuned"]
    assert (held_out.difference, held_out.paired_error, held_out.p_value) == pytest.approx(
        (gain.value, gain.event_error, gain.p_value)
    )
    assert found.fold_table()[1][-1][-2] == f"{metric.mean:.4f}"


def test_the_floor_of_the_search_is_reported_and_is_not_taken_for_optimism():
    data = gaussians(1000, shift=2)
    efficiency, background = (
        tuned(data, fom) for fom in ("SigEffAtBkgEff0.002", "BkgEffAtSigEff03")
    )
    assert efficiency.inner.mean() > efficiency.held_out.mean + 0.15
    assert abs(efficiency.optimism) < 0.05
    assert background.held_out.mean == pytest.approx(1 - background.cv.rejection(0.3).mean)
    assert background.held_out.mean < 0.01 < background.inner.min()
    assert background.optimism == pytest.approx(0)
    for found in efficiency, background:
        assert any("no background efficiency below 0.03" in note for note in found.notes)


def test_a_best_cut_is_cross_fitted(tmp_path):
    found = tuned(rescaled(gaussians(1000, shift=1.5), signal=0.05), "Asimov")
    scan, held_out = found.cut_scan(), found.held_out
    assert (held_out.mean, held_out.error) == (scan.significance, scan.significance_error)
    assert held_out.per_fold.mean() == pytest.approx(held_out.mean)
    assert str(rootcv.read(found.write(tmp_path / "tuned.root"))) == str(found)


@pytest.mark.parametrize("weights", ["used", "ignored"])
def test_the_errors_of_a_function_are_the_analytic_ones(weights):
    data = gaussians(600, weighted=weights == "used").subset(np.arange(600).repeat(2))

    def integral(y, score, weight):
        assert np.isin(weight, data.weight).all()
        return metrics.roc_integral(y, score, weight if weights == "used" else None)

    exact, drawn = (
        tune(BDT(10), data, {"max_depth": [1, 2]}, 2, fom=fom).held_out
        for fom in ("ROCIntegral", integral)
    )
    assert drawn.error == pytest.approx(exact.error, rel=0.2)
    assert drawn.paired_error == pytest.approx(exact.paired_error, rel=0.2)


@pytest.mark.parametrize("inner_folds", [1, 3])
def test_a_function_of_the_yields_is_not_taken_for_optimism(inner_folds):
    def kept(y, score, weight):
        return weight[(y == 1) & (score > 0.5)].sum()

    found = tuned(gaussians(1000), kept, inner_folds=inner_folds)
    assert abs(found.optimism) < 0.05 * found.inner.mean()
    assert ("depends on the number of events" in str(found)) == (inner_folds > 1)


def test_a_gain_that_the_folds_do_not_share_is_doubted():
    found = tuned(gaussians(300), "ROCIntegral")
    for p_value in 0.01, 0.3:
        held_out = replace(found.held_out, difference=0.03, paired_error=0.01, p_value=p_value)
        sentence = replace(found, held_out=held_out).findings()[1]
        assert sentence.startswith("Tuning beat")
        assert ("may not repeat it" in sentence) == (p_value > 0.05)


@pytest.mark.parametrize(
    ("fom", "options"),
    [
        ("Asimov", {"background_uncertainty": 0.1}),
        ("Punzi", {"window": "abs(c) < 1"}),
        ("SOverSqrtSPlusB", {"signal_yield": 50, "background_yield": 2000}),
        (lambda S, B: S / np.sqrt(B + 3), {}),
    ],
)
def test_every_figure_of_a_cut_scan_can_be_tuned_for(fom, options):
    found = tuned(rescaled(gaussians(3000, shift=1.5), signal=0.05), fom, 3, **options)
    assert found.held_out.mean == pytest.approx(found.cut_scan(fom, **options).significance)
    assert found.inner.mean() == pytest.approx(found.held_out.mean, rel=0.15)
    assert all(option in found.fom for option in options)


def test_categories_share_the_given_yields():
    yields = {"signal_yield": 50, "background_yield": 2000}
    found = tuned(categorised(gaussians(3000, shift=1.5)), "Asimov", 3, **yields)
    half = found.category("low")
    assert found.inner.mean() == pytest.approx(found.held_out.mean, rel=0.15)
    for value in half.inner.mean(), half.held_out.mean:
        assert value == pytest.approx(found.held_out.mean / np.sqrt(2), rel=0.2)


@pytest.mark.parametrize("fom", ["ROCIntegral", "Asimov"])
def test_one_cut_keeps_as_much_in_every_fold(fom):
    data = rescaled(gaussians(6000, shift=1.5), signal=0.01)
    space = {"learning_rate": rootcv.Range(0.003, 0.3, log=True), "n_trees": [30]}
    found = tune(BDT(max_depth=3), data, space, fom=fom, trials=1, optimizer="Random")
    rates = [params["learning_rate"] for params in found.fold_params]
    assert max(rates) > 10 * min(rates)
    cv, signal = found.cv, data.y == 1
    roc = cv.metrics["roc_integral"]
    assert roc.pooled == pytest.approx(roc.mean, abs=0.002)
    for share in 0.9, 0.5, 0.2:
        passed = cv.scores > np.quantile(cv.scores[signal], 1 - share)
        kept = [passed[signal & (cv.fold == i)].mean() for i in range(5)]
        assert kept == pytest.approx([share] * 5, abs=0.06)
    assert cv.threshold == 0
    assert np.abs(cv.scores).max() <= 1
