from dataclasses import replace

import numpy as np
import pytest
import uproot
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import rootcv
from rootcv import RootCVError, Sample

SHIFTS = {"higgs": 1, "top": 0.5, "w": -1, "rare": -9}


@pytest.fixture(scope="module")
def cv(tmp_path_factory):
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("samples") / "toy.root"
    with uproot.recreate(path) as file:
        for name, shift in SHIFTS.items():
            columns = {"x": rng.normal(shift, size=600), "w": rng.lognormal(0, 0.5, 600)}
            file[name] = columns | {"event": np.arange(600) // 2}
    signal, *backgrounds = (Sample(path, name, name=name) for name in SHIFTS)
    data = rootcv.load(signal, backgrounds, ["x"], weight="w")
    return rootcv.cross_validate(LogisticRegression(), data)


def test_each_sample_is_set_against_the_other_class(cv):
    found, data = cv.by_sample(cut=0.6), cv.data
    assert list(found) == list(SHIFTS) and found["higgs"].is_signal
    for i, one in enumerate(found.values()):
        own, passed = data.sample == i, cv.scores >= 0.6
        rows = own | (data.y != one.is_signal)
        judge = roc_auc_score(data.y[rows], cv.scores[rows], sample_weight=data.weight[rows])
        assert one.roc_integral == pytest.approx(judge)
        assert one.efficiency == pytest.approx(np.average(passed[own], weights=data.weight[own]))
        by_event = (data.weight * passed)[own].reshape(-1, 2).sum(axis=1)
        expected = by_event.sum(), np.linalg.norm(by_event)
        assert (one.passing_yield, one.yield_error) == pytest.approx(expected)
    assert "after the cut is top" in found.verdict and "also the hardest" in found.verdict
    assert "No simulated event of rare passes" in str(found)
    assert cv.by_sample().cut == cv.threshold


def test_the_errors_are_those_of_a_bootstrap_of_events(cv):
    rng, top = np.random.default_rng(1), cv.by_sample()["top"]
    weights = (cv.data.weight * rng.poisson(1, 1200).repeat(2) for _ in range(150))
    draws = [replace(cv, data=replace(cv.data, weight=w)).by_sample()["top"] for w in weights]
    spread = np.std([(one.roc_integral, one.efficiency) for one in draws], axis=0)
    assert (top.roc_error, top.efficiency_error) == pytest.approx(spread, rel=0.15)


def test_a_subtracted_sample_has_a_yield_but_no_shape(cv):
    weight = cv.data.weight * np.where(cv.data.sample == 2, -0.1, 1)
    found = replace(cv, data=replace(cv.data, weight=weight)).by_sample()
    assert found["w"].passing_yield < 0 and np.isnan(found["w"].roc_integral)
    assert "do not sum above 0" in str(found) and "nan" not in str(found)
    assert cv.by_sample(cut=2).verdict.startswith("No positive background")
    with pytest.raises(RootCVError, match="cut must be a finite number"):
        cv.by_sample("score > 0.5")
