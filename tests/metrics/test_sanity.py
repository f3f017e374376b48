"""Results that cannot be true open with their likely cause."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from studies import gaussians

from rootcv import BDT, Dataset, cross_validate
from rootcv.metrics.sanity import likely_faults


def faults(cv):
    return likely_faults(cv.data, cv.metrics)


def sweighted(variables):
    """Each event twice, as signal and as background, with the sWeights of a fit to `mass`."""
    rng, is_signal = np.random.default_rng(0), np.arange(4000) < 1000
    mass = np.where(is_signal, rng.normal(5.3, 0.03, 4000), rng.uniform(5, 5.6, 4000))
    densities = np.array([norm.pdf(mass, 5.3, 0.03), np.full(4000, 1 / 0.6)])
    shares = densities / ([1000, 3000] @ densities)
    columns = {"pt": np.tile(rng.normal(is_signal), 2), "mass": np.tile(mass, 2)}
    return Dataset.from_arrays(
        {name: columns[name] for name in variables},
        np.repeat([1, 0], 4000),
        weight=np.linalg.solve(shares @ shares.T, shares).ravel(),
        event_id=np.tile(np.arange(4000), 2),
        spectators={} if "mass" in variables else {"mass": columns["mass"]},
    )


def test_training_on_the_mass_behind_sweights_is_named_first():
    cv = cross_validate(BDT(30), sweighted(["pt", "mass"]))
    (fault,) = faults(cv)
    assert cv.metrics["roc_integral"].mean > 1.05
    assert "outside 0 to 1" in fault and "leave out mass" in fault
    assert str(cv).index("outside 0 to 1") < str(cv).index("roc_integral")


def test_sweights_are_fine_without_their_mass_whose_sculpting_gets_no_verdict():
    cv = cross_validate(BDT(30), sweighted(["pt"]))
    assert not faults(cv)
    found = cv.sculpting("mass")
    assert not found.flagged and np.isnan(found.p_value)
    assert found.verdict.startswith("No verdict") and "no valid sum" in found.verdict
    assert 5.2 < found.negative[0] < 5.3 < found.negative[1] < 5.4
    assert cv.sculpting("pt").flagged


@pytest.mark.parametrize("kind", ["above", "sidebands", "missing"])
def test_a_variable_with_disjoint_ranges_is_named(kind):
    data, rng = gaussians(1200), np.random.default_rng(0)
    sides = {"above": 1, "sidebands": rng.choice([-1, 1], 1200), "missing": np.nan}[kind]
    data.X[:, 2] = rng.uniform(-0.5, 0.5, 1200) + np.where(data.y, 0, sides)
    (fault,) = faults(cross_validate(BDT(5), data))
    assert fault.startswith("c alone tells signal")


def test_twins_in_the_other_class_make_a_score_worse_than_guessing():
    rng = np.random.default_rng(0)
    X = np.tile(rng.normal(size=(300, 3)), (2, 1)) + rng.normal(0, 1e-3, (600, 3))
    twins = Dataset.from_arrays(X, np.repeat([1, 0], 300))
    (fault,) = faults(cross_validate(KNeighborsClassifier(1), twins))
    assert "worse than guessing" in fault and "event_id=" in fault


@pytest.mark.parametrize("shift", [0, 1.5])
def test_ordinary_results_have_no_fault(shift):
    for seed in range(8):
        data = gaussians(800, shift=shift, seed=seed, negative=0.3)
        assert not faults(cross_validate(LogisticRegression(), data))
