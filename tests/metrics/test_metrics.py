"""The metrics on one set of events."""

import json

import numpy as np
import pytest
import sklearn.metrics
from hypothesis import given
from hypothesis import strategies as st

from rootcv import RootCVError, metrics

seeds = st.integers(0, 2**32 - 1)


def toy(seed, n=300, *, ties=False, negative=False):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % 2)
    score = rng.normal(y - 0.5)
    weight = rng.uniform(0.2, 2, n)
    if negative:
        weight[rng.random(n) < 0.15] *= -1
    return y, score.round(1) if ties else score, weight


def pair_outcomes(y, score):
    return (np.sign(score[y == 1, None] - score[y == 0]) + 1) / 2


def test_roc_integral_with_a_negative_weight():
    y, score, weight = [1, 1, 0, 0, 0], [0.9, 0.5, 0.7, 0.6, 0.1], [1, 1, 2, -1, 3]
    assert metrics.roc_integral(y, score, weight) == pytest.approx(0.875, abs=1e-15)


@given(seeds, st.booleans())
def test_roc_integral_counts_weighted_pairs(seed, ties):
    y, score, weight = toy(seed, ties=ties, negative=True)
    signal, background = weight[y == 1], weight[y == 0]
    expected = signal @ pair_outcomes(y, score) @ background / signal.sum() / background.sum()
    assert metrics.roc_integral(y, score, weight) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "shape",
    [
        lambda s: s,
        lambda s: s.round(1),
        lambda s: np.tanh(6 * s),
        lambda s: np.exp(8 * s),
        lambda s: s * 1e-35,
        lambda s: s * 1e36,
        lambda s: 1000 + s / 100,
    ],
)
def test_agrees_with_scikit_learn(shape, dtype):
    y, score, weight = toy(1, 3000)
    score = shape(score).astype(dtype)
    expected = sklearn.metrics.roc_curve(y, score, sample_weight=weight, drop_intermediate=False)
    for ours, theirs in zip(metrics.roc_curve(y, score, weight), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-12)
    background, signal, _ = expected
    measured = metrics.measure(y, score, weight)
    accuracy = sklearn.metrics.balanced_accuracy_score(y, score > 0, sample_weight=weight)
    assert measured["roc_integral"] == pytest.approx(sklearn.metrics.auc(background, signal))
    assert measured["error_rate"] == pytest.approx(1 - accuracy)
    assert measured["eff10"] == pytest.approx(np.interp(0.1, background, signal))
    assert measured["rej80"] == pytest.approx(1 - np.interp(0.8, signal, background))


@pytest.mark.parametrize("sample", ["unweighted", "weighted", "negative_weights"])
def test_agrees_with_values_recorded_from_tmva(reference, sample):
    expected = json.loads((reference / "metrics.json").read_text())["samples"][sample]
    with np.load(reference / "metrics.npz") as stored:
        events = [stored[f"{sample}_test_{key}"] for key in ("is_signal", "score", "weight")]
    tolerances = {"roc_integral": 1e-4, "separation": 1e-5, "significance": 1e-12}
    tolerances |= dict.fromkeys(["eff01", "eff10", "eff30"], 1e-3)
    measured = metrics.measure(*events)
    for name, tolerance in tolerances.items():
        assert round(abs(measured[name] - expected[name]), 14) <= tolerance, name
        assert getattr(metrics, name)(*events) == measured[name]


@pytest.mark.root
def test_separation_agrees_with_tmva_on_awkward_shapes(run_root, tmp_path):
    y, score, weight = toy(2, 4000)
    shapes = np.array([score, np.tanh(3 * score), score.round(), np.sign(score), abs(score) + y])
    np.savez(tmp_path / "toy.npz", y=y, shapes=shapes, weight=weight)
    printed = run_root("""
import numpy as np
toy = np.load("toy.npz")
ROOT.TH1.AddDirectory(False)
for score in toy["shapes"]:
    pdfs = []
    for chosen in toy["y"] == 1, toy["y"] == 0:
        hist = ROOT.TH1D("h", "", 40, score.min(), score.max() + 1e-5)
        hist.FillN(int(chosen.sum()), score[chosen], toy["weight"][chosen])
        pdfs.append(ROOT.TMVA.PDF("pdf", hist, ROOT.TMVA.PDF.kSpline2, 0, 0))
    print("separation", ROOT.TMVA.Tools.Instance().GetSeparation(*pdfs))
""")
    expected = [float(x.split()[1]) for x in printed.splitlines() if x.startswith("separation")]
    assert [metrics.separation(y, s, weight) for s in shapes] == pytest.approx(expected, abs=5e-4)


def test_separation_and_significance_of_two_gaussians():
    y, score, weight = toy(3, 200_000)
    x = np.linspace(-8, 8, 2001)
    signal, background = (np.exp(-((x - m) ** 2) / 2) / np.sqrt(2 * np.pi) for m in (0.5, -0.5))
    expected = np.trapezoid((signal - background) ** 2 / (signal + background), x) / 2
    for scale in 1, 1e-9:
        assert metrics.separation(y, scale * score, weight) == pytest.approx(expected, abs=0.005)
        assert metrics.significance(y, scale * score, weight) == pytest.approx(0.5**0.5, abs=0.01)


@given(seeds, st.booleans())
def test_whole_weights_equal_copies(seed, ties):
    y, score, _ = toy(seed, ties=ties)
    copies = np.random.default_rng(seed).integers(0, 4, len(y))
    repeated = metrics.measure(y.repeat(copies), score.repeat(copies))
    assert metrics.measure(y, score, copies) == pytest.approx(repeated, abs=1e-12)


@given(seeds, st.sampled_from([1e-200, 1e-4, 0.1, 7.0]))
def test_order_and_scale_of_a_class_change_nothing(seed, factor):
    y, score, _ = toy(seed, 2000)
    scaled = metrics.measure(y[::-1], score[::-1], np.where(y, factor, 1 / factor)[::-1])
    assert scaled == pytest.approx(metrics.measure(y, score), abs=1e-10)


def test_working_points_take_the_best_corner_and_interpolate_ties():
    y, score = [1, 0, 1, 1, 0, 0, 1, 0], [5, 4, 3, 2, 2, 2, 1, 0]
    points = {0: 0.25, 0.2: 0.25, 0.25: 0.5, 0.5: 0.625, 0.75: 1, 1: 1}
    assert {b: metrics.signal_efficiency(y, score, background=b) for b in points} == points
    points = {0: 1, 0.25: 1, 0.5: 0.75, 0.625: 0.5, 1: 0.25}
    assert {s: metrics.background_rejection(y, score, signal=s) for s in points} == points


def test_a_curve_that_turns_back_counts_the_signal_within_the_target():
    y, score = [1, 0, 1, 0, 1, 0, 1], [7, 6, 5, 4, 3, 2, 1]
    weight = [1, 6, 2, -5, 3, 9, 4]  # the signal lies at background 0, 0.6, 0.1 and 1
    assert metrics.signal_efficiency(y, score, weight, background=0.3) == pytest.approx(0.4)


def test_scores_that_differ_in_their_last_bits_keep_their_order():
    rng = np.random.default_rng(0)
    score = rng.choice([-1.0, -0.0, 0.0, 1.0], 3000) * (1 + rng.integers(0, 99, 3000) * 2.0**-52)
    order = metrics.Ranking(np.arange(3000) % 2, score).order
    assert order.tolist() == np.argsort(-score, kind="stable").tolist()


def test_constant_scores_carry_no_information():
    measured = metrics.measure([1, 0, 1, 0], [0.3] * 4)
    expected = {"roc_integral": 0.5, "separation": 0, "significance": 0, "eff10": 0.1}
    assert {name: measured[name] for name in expected} == pytest.approx(expected)


def test_a_score_on_the_threshold_is_background():
    assert metrics.error_rate([1, 0, 0], [0.6, 0.5, 0.5], threshold=0.5) == 0


def test_effective_events():
    assert metrics.effective_events([2, -1, 3]) == pytest.approx(16 / 14)
    assert metrics.effective_events([1e-200] * 5) == 5
    assert metrics.effective_events([]) == 0


@given(seeds, st.booleans())
def test_unweighted_influence_is_delong(seed, ties):
    y, score, _ = toy(seed, ties=ties)
    pairs = pair_outcomes(y, score)
    variance = sum(pairs.mean(axis).var(ddof=1) / pairs.shape[1 - axis] for axis in (0, 1))
    assert metrics.standard_error(metrics.roc_influence(y, score)) == pytest.approx(variance**0.5)


def test_influence_is_the_change_from_an_events_weight():
    y, score, weight = toy(5, 3000, ties=True, negative=True)
    weight[3] = 0
    influence, before = (
        metrics.roc_influence(y, score, weight),
        metrics.roc_integral(y, score, weight),
    )
    for row in range(20):
        nudged = weight * (1 + 1e-3 * (np.arange(len(y)) == row))
        change = (metrics.roc_integral(y, score, nudged) - before) / 1e-3
        assert influence[row] == pytest.approx(change, rel=0.005)


@pytest.mark.parametrize(
    ("events", "message"),
    [
        (([1, 1], [1, 2]), "no background events"),
        (([], []), "no signal events"),
        (([1, 0], [1, 2], [0, 1]), "no signal events, or their weights sum to 0"),
        (([1, 0, 0], [1, 2, 3], [1, 1, -2]), "background weights sum to -1"),
        (([1, 0, 0, 0], [4, 3, 2, 1], [1, 0.1, 0.2, -0.3]), "background weights sum to"),
        (([1, 0], [1, np.nan]), "score is not finite for 1 of 2 events.*row 1"),
        (([1, 0], [np.inf, 1]), "score is not finite"),
        (([1, 0], [1, 2], [1, np.nan]), "weight is not finite"),
        (([1, -1], [1, 2]), "1 for signal and 0 for background, not -1"),
        ((["s", "b"], [1, 2]), "y must hold numbers"),
        (([1, 0], [1, 2, 3]), "score has 3 values for 2 events"),
        (([1, 0], [[0.1, 0.9], [0.8, 0.2]]), "one value per event"),
    ],
)
def test_bad_events_are_refused(events, message):
    with pytest.raises(RootCVError, match=message):
        metrics.roc_integral(*events)


def test_bad_settings_are_refused():
    with pytest.raises(RootCVError, match="background must be an efficiency from 0 to 1"):
        metrics.signal_efficiency([1, 0], [1, 0], background=5)
    with pytest.raises(RootCVError, match="threshold must be a number"):
        metrics.error_rate([1, 0], [1, 0], threshold=np.nan)
