import sys
from dataclasses import replace

import joblib
import numpy as np
import pytest
import uproot
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from studies import gaussians, rescaled, tampered

import rootcv
from rootcv import BDT, Folds, RootCVError, cross_validate
from rootcv.toy import VARIABLES

boosts = st.sampled_from(["grad", "ada"])


def test_scores_and_metrics_come_from_the_right_models():
    data = gaussians(3000)
    cv = cross_validate(BDT(30), data, 3)
    assert_array_equal(cv.fold, data.event_id % 3)
    for i, bdt in enumerate(cv.model.classifiers):
        scores, test = bdt.decision_function(data.X), cv.fold == i
        assert_array_equal(cv.scores[test], scores[test])
        assert_array_equal(cv.train_scores[cv.fold == (i - 1) % 3], scores[cv.fold == (i - 1) % 3])
        for metrics, rows in ((cv.metrics, test), (cv.train_metrics, ~test)):
            y, weight = data.y[rows], data.weight[rows]
            roc = roc_auc_score(y, scores[rows], sample_weight=weight)
            right = balanced_accuracy_score(y, scores[rows] > 0, sample_weight=weight)
            assert metrics["roc_integral"].per_fold[i] == pytest.approx(roc)
            assert metrics["error_rate"].per_fold[i] == pytest.approx(1 - right)
    assert cv.metrics["error_rate"].mean == pytest.approx(cv.metrics["error_rate"].per_fold.mean())
    assert cv.efficiency(0.1) == cv.metrics["eff10"]
    assert cv.rejection(0.8) == cv.metrics["rej80"]
    assert f"{cv.metrics['roc_integral'].mean:.4f}" in str(cv)


@settings(max_examples=10)
@given(st.integers(0, 1000), st.integers(0, 3), boosts)
def test_a_folds_labels_and_weights_do_not_reach_its_scores(seed, i, boost):
    data = gaussians(seed=seed, negative=0.1)
    before = cross_validate(BDT(15, boost=boost), data, 4)
    rows = before.fold == i
    after = cross_validate(BDT(15, boost=boost), tampered(data, rows, seed), 4)
    assert_array_equal(after.scores[rows], before.scores[rows])
    assert not np.allclose(after.scores[~rows], before.scores[~rows])


def test_equal_distributions_give_one_half():
    results = [cross_validate(BDT(20), gaussians(shift=0, seed=s, ids=False)) for s in range(30)]
    rocs = [cv.metrics["roc_integral"].mean for cv in results]
    assert np.mean(rocs) == pytest.approx(0.5, abs=0.015)
    assert min(cv.train_metrics["roc_integral"].mean for cv in results) > 0.75


@settings(max_examples=15)
@given(st.floats(-12, 12), st.floats(-12, 12), boosts, st.booleans())
def test_the_scale_of_a_class_changes_no_score(signal, background, boost, weighted):
    data, bdt = gaussians(1020, weighted=weighted, negative=0.1 * weighted), BDT(20, boost=boost)
    scaled = cross_validate(bdt, rescaled(data, 10**signal, 10**background), 2)
    assert_allclose(scaled.scores, cross_validate(bdt, data, 2).scores, atol=1e-6)


@pytest.mark.parametrize(("policy", "change"), [("abs", np.abs), ("drop", lambda w: w.clip(0))])
def test_policies_change_training_weights_alone(policy, change):
    data = gaussians(negative=0.15)
    cv = cross_validate(BDT(20), data, negative_weights=policy)
    same = cross_validate(BDT(20), replace(data, weight=change(data.weight)))
    assert_array_equal(cv.scores, same.scores)
    assert not np.allclose(cv.scores, cross_validate(BDT(20), data).scores)
    signed = rootcv.metrics.roc_integral(data.y, cv.scores, data.weight)
    assert cv.metrics["roc_integral"].pooled == pytest.approx(signed)
    assert f"{(data.weight < 0).sum()} events of negative weight" in str(cv)


def test_train_weight_acts_on_training_alone():
    data = gaussians()
    factor = np.exp(data.X[:, 2], dtype=float)
    cv = cross_validate(BDT(20), replace(data, train_weight=factor))
    same = cross_validate(BDT(20), replace(data, weight=data.weight * factor))
    assert_array_equal(cv.scores, same.scores)
    unchanged = roc_auc_score(data.y, cv.scores, sample_weight=data.weight)
    assert cv.metrics["roc_integral"].pooled == pytest.approx(unchanged)


def test_workers_and_back_ends_change_nothing():
    data, bdt = gaussians(ids=False), BDT(20, random_state=None)
    serial = cross_validate(bdt, data, n_jobs=1)
    results = [cross_validate(bdt, data, n_jobs=n) for n in (2, 7)]
    with joblib.parallel_config(backend="loky"):
        results.append(cross_validate(bdt, data, n_jobs=2))
    for cv in results:
        assert_array_equal(cv.scores, serial.scores)
        assert cv.metrics == serial.metrics
    assert not hasattr(bdt, "forest_")


def test_small_folds_give_the_pooled_value_and_say_so():
    cv = cross_validate(BDT(10), gaussians(2000, weighted=False), Folds.stratified(10))
    for name in ("separation", "eff01"):
        assert cv.metrics[name].mean == cv.metrics[name].pooled
    assert not cv.metrics["roc_integral"].uses_pooled
    assert "Pooled value in place of the mean" in " ".join(str(cv).split())


def test_a_class_without_yield_is_named_with_its_fold():
    data = gaussians()
    in_fold = (data.event_id % 5 == 3) & (data.y == 0)
    with pytest.raises(RootCVError, match="background weights in fold 3"):
        cross_validate(BDT(), replace(data, weight=np.where(in_fold, -0.1, 1)))
    with pytest.raises(RootCVError, match="signal weights in the whole dataset"):
        cross_validate(BDT(), rescaled(data, signal=0))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"classifier": BDT}, r"BDT\(\)"),
        ({"classifier": "BDT"}, "not a scikit-learn classifier"),
        ({"classifier": BDT(max_bins=1000)}, "max_bins"),
        ({"data": np.zeros((3, 3))}, "from_arrays"),
        ({"folds": 301}, "only 300 signal events"),
        ({"negative_weights": "dorp"}, "Did you mean 'drop'"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    with pytest.raises(RootCVError, match=cause):
        cross_validate(**{"classifier": BDT(), "data": gaussians()} | arguments)


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_on_terminals(capsys, monkeypatch, terminal):
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr("sys.stderr.isatty", lambda: terminal)
    cross_validate(BDT(5), gaussians())
    assert ("0/5" in capsys.readouterr().err) == terminal


@pytest.mark.parametrize(("everything", "floor"), [(False, 0.741), (True, 0.796)])
def test_the_default_on_real_higgs_events(real_data, everything, floor):
    path = real_data / "Higgs_data.root"
    with uproot.open(path) as file:
        variables = file["sig_tree"].keys() if everything else VARIABLES
    data = rootcv.load(f"{path}:sig_tree", f"{path}:bkg_tree", variables)
    assert cross_validate(BDT(), data).metrics["roc_integral"].mean >= floor
