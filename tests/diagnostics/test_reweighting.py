import numpy as np
import pytest
import uproot
from scipy.stats import ks_2samp, norm
from sklearn.linear_model import LogisticRegression

import rootcv
from rootcv.io.objects import write_tree

NAMES = ["a", "b"]


def samples(n=4000, shift=0.5):
    """The true factor is exp(shift·a − shift²/2)."""
    original, target = np.random.default_rng(0).normal(size=(2, n, 2)).astype(np.float32)
    target[:, 0] += shift
    return original, target


def reweight(original, target, **options):
    return rootcv.reweight(original, target, NAMES, **{"folds": 3, "n_jobs": 1} | options)


@pytest.mark.parametrize("classifier", [None, LogisticRegression()])
def test_the_factors_are_the_ratio_of_the_densities(classifier):
    original, target = samples()
    own = np.random.default_rng(1).uniform(1, 3, len(original))
    found = reweight(original, target, original_weight=own, classifier=classifier)
    assert np.abs(np.log(found.factors) - (0.5 * original[:, 0] - 0.125)).mean() < 0.17
    np.testing.assert_allclose(found.weights, own * found.factors)
    assert found.weights.sum() == pytest.approx(own.sum(), rel=1e-12)
    assert found.effective_events[1] == pytest.approx(own.sum() ** 2 / (found.weights**2).sum())
    assert found.closure["a"].after < 0.02 < 0.15 < found.closure["a"].before
    assert not found.flagged


def test_equal_samples_keep_their_effective_events():
    original, target = samples(shift=0)
    found = reweight(original, target)
    assert found.effective_events[1] > 0.97 * len(original)
    judge = ks_2samp(np.float64(original[:, 1]), np.float64(target[:, 1])).statistic
    assert found.closure["b"].before == pytest.approx(judge)


def test_correlations_and_missing_values_are_matched():
    original, target = samples(10_000, shift=0)
    target[:, 1] = 0.4 * target[:, 0] + 0.84**0.5 * target[:, 1]
    weights = reweight(original, target).weights
    assert np.average(original.prod(axis=1), weights=weights) == pytest.approx(0.4, abs=0.06)
    original[:1000, 1], target[:3000, 1], original[-1, 0] = np.nan, np.nan, np.inf
    assert reweight(original, target).weights[:1000].sum() == pytest.approx(3000, rel=0.1)


def test_sweights_take_the_background_out_of_the_target():
    rng, (original, signal) = np.random.default_rng(2), samples()
    target = np.r_[signal, rng.normal(-1, 1, signal.shape)]
    mass = np.r_[rng.normal(size=len(signal)), rng.uniform(-8, 8, len(signal))]
    shapes = np.c_[norm.pdf(mass), np.full(len(mass), 1 / 16)]
    shares = shapes / (len(signal) * shapes.sum(axis=1, keepdims=True))
    found = reweight(original, target, target_weight=shares @ np.linalg.inv(shares.T @ shares)[0])
    assert np.average(original, 0, found.weights) == pytest.approx([0.5, 0], abs=0.07)


def test_a_target_out_of_reach_is_capped_and_flagged():
    found = reweight(*samples(shift=2.5), max_factor=5)
    assert found.flagged
    assert found.still_different == ["a"]
    assert np.count_nonzero(found.factors == found.factors.max()) > 20
    assert "would need a factor above max_factor=5" in found.notes[0]


def write(path, X, **more):
    with uproot.recreate(path) as file:
        write_tree(file, "t", {"a": X[:, 0], "b": X[:, 1], "event": np.arange(len(X))} | more)
    return path


def test_a_folds_own_weights_move_its_factors_by_one_constant_only(tmp_path):
    original, target = samples(1500)
    in_fold = np.arange(1500) % 3 == 0
    factors = []
    for odd in (np.ones(1500), np.where(in_fold, np.exp(target[:, 1]), 1.0)):
        paths = (
            write(tmp_path / "o.root", original, w=odd),
            write(tmp_path / "t.root", target, w=odd),
        )
        factors.append(reweight(*(rootcv.Sample(path, weight="w") for path in paths)).factors)
    ratio = factors[1] / factors[0]
    assert np.ptp(ratio[in_fold]) < 1e-12
    assert np.ptp(ratio[~in_fold]) > 0.1


@pytest.mark.parametrize("event_id", ["event", False])
def test_apply_and_the_stored_model_give_the_out_of_fold_factors(event_id, tmp_path):
    original, target = samples(1500)
    paths = write(tmp_path / "o.root", original), write(tmp_path / "t.root", target)
    found = reweight(*paths, cut="b > -1", event_id=event_id, spectators=["sum := a + b"])
    assert list(found.closure) == ["a", "b", "sum"]
    found.apply(paths[0], tmp_path / "one.root")
    stored = rootcv.read(found.model.write(tmp_path / "model.root"))
    stored.apply(paths[0], tmp_path / "two.root", branch="reweight")
    for name in ("one.root", "two.root"):
        with uproot.open(tmp_path / name) as file:
            written = file["t/reweight"].array(library="np")
        np.testing.assert_allclose(written[original[:, 1] > -1], found.factors, rtol=1e-12)
        assert written.min() > 0


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"classifier": rootcv.SVM()}, "needs probabilities"),
        ({"classifier": rootcv.BDT(boost="ada")}, "needs probabilities"),
        ({"target_weight": -np.ones(100)}, "signal weights.*the signal is the target"),
        ({"max_factor": 1}, "max_factor"),
        ({"cut": "a > 0"}, "no cut="),
        ({"target_weight": [1, 2]}, "target_weight must hold one number"),
        ({"target": "data.root"}, "both be files"),
        ({"original": "a.root", "target": "b.root", "target_weight": "w"}, r"Sample\(path"),
    ],
)
def test_bad_input_is_refused(options, cause):
    original, target = samples(100)
    with pytest.raises(rootcv.RootCVError, match=cause):
        reweight(**{"original": original, "target": target} | options)


def test_a_classifier_that_would_drop_sweights_is_refused():
    original, target = samples(shift=0)
    weight = np.where(np.arange(len(target)) % 5, 1, -1)
    with pytest.raises(rootcv.RootCVError, match="weights are negative"):
        reweight(original, target, target_weight=weight, classifier=LogisticRegression())
