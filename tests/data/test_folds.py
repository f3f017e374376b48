import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedGroupKFold

from rootcv import Dataset, Folds, RootCVError
from rootcv.data.provenance import Recipe


def dataset(y, ids=None, formula="event", **fields):
    data = Dataset.from_arrays(np.zeros((len(y), 1)), y, event_id=ids)
    return replace(data, recipe=Recipe(("x0",), formula), **fields)


def both_classes(ids, formula="event"):
    return dataset(np.repeat([1, 0], len(ids)), np.tile(ids, 2), formula)


def spread(fold, k):
    return np.ptp(np.bincount(fold, minlength=k))


def splits_an_event(fold, ids):
    return len(set(zip(ids, fold, strict=True))) > len(set(ids))


@given(
    st.lists(st.integers(1, 30), min_size=1, max_size=4),
    st.lists(st.integers(1, 30), min_size=1, max_size=4),
    st.integers(2, 9),
    st.integers(0, 99),
)
def test_stratified_is_even_by_sample_by_class_and_overall(signal, background, k, seed):
    sizes = [k, *signal, k, *background]
    sample = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(sizes)), sizes))
    data = dataset(sample <= len(signal), sample=sample)
    fold = Folds.stratified(k, seed=seed).assign(data)
    assert fold.dtype == np.int32
    masks = [sample == i for i in range(len(sizes))] + [data.y == 0, data.y == 1, data.y >= 0]
    assert max(spread(fold[mask], k) for mask in masks) <= 1


def test_stratified_is_seeded_and_has_no_favourite_pairs():
    data = dataset(np.repeat([1, 0], 6))
    folds = np.array([Folds.stratified(2, seed=seed).assign(data) for seed in range(400)])
    np.testing.assert_array_equal(folds[7], Folds.stratified(2, seed=7).assign(data))
    together = (folds[:, :1] == folds[:, 1:6]).mean(axis=0)
    np.testing.assert_allclose(together, 2 / 5, atol=0.08)


@pytest.mark.parametrize("seed", range(5))
def test_stratified_keeps_events_whole_and_is_as_even_as_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    ids, y = rng.integers(150, size=400), rng.random(400) < 0.3
    fold = Folds.stratified(5, seed=seed).assign(dataset(y, ids))
    assert not splits_an_event(fold, ids)
    theirs = np.empty(400, int)
    for i, (_, test) in enumerate(StratifiedGroupKFold(5).split(y, y, ids)):
        theirs[test] = i
    for mask in (y, ~y):
        assert spread(fold[mask], 5) <= max(1, spread(theirs[mask], 5))


@given(st.lists(st.integers(-(2**63), 2**63 - 1)), st.lists(st.integers(0, 2**64 - 1)))
def test_by_event_is_exact(signed, unsigned):
    for ids in (np.array([*signed, -(2**63)]), np.array([*unsigned, 2**64 - 1], np.uint64)):
        assert Folds.by_event(7).of_ids(ids).tolist() == [abs(i) % 7 for i in ids.tolist()]


def test_ids_beyond_float32():
    data = dataset([1, 1, 0, 0], [16777217, 16777218, 16777219, 16777220])
    assert Folds.by_event(2).assign(data).tolist() == [1, 0, 1, 0]


def test_a_number_means_by_event_when_there_are_ids():
    assert Folds.resolve(3, dataset([0, 1])) == Folds.stratified(3)
    assert Folds.resolve(np.int64(3), dataset([0, 1], [1, 2])) == Folds.by_event(3)
    assert Folds.resolve(Folds.stratified(3), dataset([0, 1], [1, 2])).kind == "stratified"


@pytest.mark.parametrize(
    ("ids", "formula", "k", "empty", "remedy"),
    [
        (np.arange(30) % 3, "event % 3", 5, "folds 3, 4", 'event_id="event"'),
        (np.arange(30) * 2, "event", 2, "fold 1", 'event_id="event / 2"'),
        (np.arange(30) * 4 + 1, "evt", 2, "fold 0", 'event_id="(evt - 1) / 4"'),
        (np.zeros(30, int), "event", 2, "fold 1", "event_id=False"),
    ],
)
def test_empty_folds_are_named_with_a_remedy(ids, formula, k, empty, remedy):
    with pytest.raises(RootCVError, match=f"{empty} would be empty.*{re.escape(remedy)}"):
        Folds.by_event(k).assign(both_classes(ids, formula))


@pytest.mark.parametrize(
    ("folds", "data", "message"),
    [
        (Folds.stratified(3), dataset([1, 1, 0, 0, 0]), "only 2 signal"),
        (Folds.by_event(3), dataset([1, 1, 1, 0, 0], range(5)), "only 2 background"),
        (Folds.stratified(2), dataset([1, 1, 0, 0], [5, 5, 6, 7]), "only 1 signal"),
        (Folds.by_event(2), dataset([1, 1, 0, 0], [0, 2, 4, 5]), "fold 1 would have no signal"),
        (Folds.by_event(2), dataset([1, 1, 0, 0]), "need event ids"),
        (Folds.by_event(2), dataset([1, 1, 0, 0], range(4), entry=np.arange(4) // 2), "Copies"),
    ],
)
def test_impossible_folds_are_refused(folds, data, message):
    with pytest.raises(RootCVError, match=message):
        folds.assign(data)


@pytest.mark.parametrize("k", [1, 0, -2, 2.5, True, "5", None])
def test_bad_counts_are_refused(k):
    with pytest.raises(RootCVError, match="number of folds"):
        Folds.resolve(k, dataset([0, 1]))


def test_inner_folds_by_event_use_the_next_digit():
    data, folds = both_classes(np.arange(-45, 45)), Folds.by_event(3)
    rows = np.flatnonzero(folds.assign(data) != 0)
    expected = np.abs(data.event_id[rows]) // 3 % 3
    np.testing.assert_array_equal(folds.inner(data, rows, 0, 3, seed=0), expected)


def test_inner_folds_fall_back_when_the_rule_leaves_a_gap():
    data, folds = both_classes(np.arange(60) // 2 * 6 + np.arange(60) % 2), Folds.by_event(2)
    rows = np.flatnonzero(folds.assign(data) != 0)
    inner = folds.inner(data, rows, 0, 3, seed=0)
    assert np.bincount(inner).tolist() == [20, 20, 20]
    assert not splits_an_event(inner, data.event_id[rows])
    assert (inner != folds.inner(data, rows, 0, 3, seed=1)).any()


@pytest.mark.parametrize("folds", [Folds.stratified(4), Folds.by_event(4)])
def test_inner_folds_ignore_the_test_fold(folds):
    rng = np.random.default_rng(0)
    data = dataset(rng.integers(2, size=300), rng.integers(200, size=300))
    test = folds.assign(data) == 2
    rows = np.flatnonzero(~test)
    y = np.where(test, 1 - data.y, data.y)
    changed = dataset(y, np.where(test, -1, data.event_id))
    inner = folds.inner(data, rows, 2, 3, seed=5)
    np.testing.assert_array_equal(inner, folds.inner(changed, rows, 2, 3, seed=5))
    assert not splits_an_event(inner, data.event_id[rows])
    with pytest.raises(RootCVError, match="inner folds in the training events of fold 2"):
        folds.inner(data, rows, 2, 200, seed=5)
