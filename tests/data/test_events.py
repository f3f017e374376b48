"""Which rows are one event, and which share a fold."""

from dataclasses import replace

import awkward as ak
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


def test_ids_that_samples_share_do_not_chain_copies_out_of_the_training():
    whole, rng = gaussians(3000, shift=2), np.random.default_rng(0)
    rows = rng.integers(0, 1500, 6000) + np.repeat([0, 1500], 3000)
    data = Dataset.from_arrays(whole.X[rows], whole.y[rows], event_id=np.arange(6000) % 3000)
    cv = rootcv.cross_validate(BDT(5), data, 5)
    alone = [~np.isin(rows, rows[cv.fold == i]) for i in range(5)]
    assert f"trains on only {min(map(sum, alone))} of the 6000 rows" in cv.notes[0]
    assert not rootcv.cross_validate(BDT(5), replace(whole, event_id=rows[:3000] // 4), 5).notes


def test_an_id_may_be_a_spectator_but_may_not_be_missing():
    X, y, ids = np.eye(3), [0, 1, 1], np.arange(3) + 2**53
    data = Dataset.from_arrays(X, y, spectators={"event": ids}, event_id="event")
    assert_array_equal(data.event_id, ids)
    with pytest.raises(RootCVError, match="no column 'x0'"):
        Dataset.from_arrays(X, y, event_id="x0")
    for bad in (np.ma.masked_equal([1, 2, 3], 2), ak.Array([1, None, 3]), ak.Array([[1], [], [3]])):
        for event_id in (bad, [ids, bad]):
            with pytest.raises(RootCVError, match="event_id must hold"):
                Dataset.from_arrays(X, y, event_id=event_id)
