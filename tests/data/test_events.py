"""Which rows are one event, and which share a fold."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.tree import DecisionTreeClassifier
from studies import gaussians

import rootcv
from rootcv import BDT, Dataset, Folds, RootCVError
from rootcv.data.fingerprint import fingerprints
from rootcv.data.grouping import copies


def test_samples_that_each_count_from_one_are_different_events():
    data = gaussians(700)
    numbered = replace(data, event_id=np.arange(700) % 100, file=np.arange(700) // 100)
    unique = replace(numbered, event_id=np.arange(700))
    assert numbered.groups is None
    results = [rootcv.cross_validate(BDT(5), one, 5) for one in (numbered, unique)]
    assert results[0].metrics == results[1].metrics
    fold = Folds.stratified(5).assign(numbered).reshape(7, 100)
    assert (fold == fold[0]).all()


def test_the_last_integer_gives_the_fold_and_all_parts_the_event():
    data, run, event = gaussians(), np.arange(600) // 100, np.arange(600) % 100 // 2 + 2**53
    table = {"a": data.X[:, 0], "run": run, "event": event}
    for event_id in ([run, event], ["run", "event"], np.column_stack([run, event])):
        joint = Dataset.from_arrays(table, data.y, variables="a", event_id=event_id)
        assert_array_equal(Folds.by_event(3).assign(joint), event % 3)
        assert np.bincount(joint.groups).tolist() == [2] * 300


def test_other_values_give_the_fold_by_their_float32_bits():
    data = gaussians()
    angles = np.random.default_rng(0).uniform(-3, 3, (600, 2))
    joint = Dataset.from_arrays(data.X, data.y, event_id=list(angles.T))
    assert_array_equal(
        Folds.by_event(5).assign(joint), (fingerprints(np.float32(angles)) >> 32) % 5
    )
    angles[7, 0] = np.nan
    with pytest.raises(RootCVError, match="finite"):
        Dataset.from_arrays(data.X, data.y, event_id=list(angles.T))


def test_equal_rows_are_one_event_unless_chance_explains_them():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3)).astype(np.float32)
    drawn = rng.integers(0, 60, 3000)
    groups = copies(np.r_[X[drawn], X[60:]])[:3000]
    assert_array_equal(groups[:, None] == groups, drawn[:, None] == drawn)
    assert copies(X.round()) is None
    assert copies(X[:, :1].round(3)) is None
    X[:200] = -999
    assert copies(X) is None


@pytest.mark.parametrize("ids", [False, True])
def test_copies_of_noise_teach_nothing(ids):
    noise = gaussians(1000, shift=0, weighted=False)
    X, y = np.tile(noise.X, (2, 1)), np.tile(noise.y, 2)
    data = Dataset.from_arrays(X, y, event_id=np.arange(2000) if ids else None)
    roc = rootcv.cross_validate(DecisionTreeClassifier(), data, 3).metrics["roc_integral"]
    assert abs(roc.mean - 0.5) < 0.05


def test_a_selection_keeps_the_other_variables_as_spectators():
    data = gaussians()
    fewer = data.select(["c", "a"])
    assert_array_equal(fewer.X, data.X[:, [2, 0]])
    assert_array_equal(fewer.spectators["b"], data.X[:, 1])
    assert fewer.recipe.variables == ("c", "a")
    with pytest.raises(RootCVError, match="Did you mean 'a'"):
        data.select("A")
