import struct
from dataclasses import replace

import awkward as ak
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from scipy.stats import chisquare
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from studies import gaussians

import rootcv
from rootcv import BDT, Dataset, Folds, RootCVError
from rootcv.data.fingerprint import fingerprints, fold_of_new
from rootcv.model import prediction

KINDS = {
    "by event": (Folds.by_event(3), True),
    "stratified with ids": (Folds.stratified(3), True),
    "stratified": (Folds.stratified(3), False),
}


@pytest.fixture(scope="module", params=KINDS)
def cv(request):
    folds, ids = KINDS[request.param]
    return rootcv.cross_validate(BDT(10), gaussians(ids=ids), folds)


@pytest.fixture(scope="module")
def without_ids():
    return rootcv.cross_validate(BDT(10), gaussians(ids=False), 3)


def plain_fingerprint(row):
    h, multiplier = 0, 0x9E3779B97F4A7C15
    for x in row:
        bits = 0x7FC00000 if x != x else struct.unpack("I", struct.pack("f", x or 0.0))[0]
        h = (h + bits) * multiplier % 2**64
    for _ in range(2):
        h = (h ^ h >> 32) * multiplier % 2**64
    return h


@given(arrays(np.float32, st.tuples(st.integers(0, 5), st.integers(1, 40))), st.integers(2, 200))
def test_the_fingerprint_is_the_documented_function(X, k):
    expected = [plain_fingerprint(row) for row in X.tolist()]
    assert fingerprints(X).tolist() == expected
    assert fold_of_new(fingerprints(X), k).tolist() == [(h >> 32) % k for h in expected]


@pytest.mark.parametrize("k", [2, 5, 64])
def test_even_whole_numbers_are_shared_out_evenly(k):
    X = np.indices((30, 30, 30), np.float32).reshape(3, -1).T
    assert len(set(fingerprints(X))) == len(X)
    assert chisquare(np.bincount(fold_of_new(fingerprints(X), k))).pvalue > 1e-3


def test_shuffled_and_skimmed_rows_get_their_out_of_fold_scores(cv, tmp_path, monkeypatch):
    monkeypatch.setattr(prediction, "_BLOCK", 64)
    monkeypatch.setattr(prediction, "_LEAST_PER_FOLD", 1)
    data = cv.data
    rows = np.random.default_rng(0).permutation(len(data))[:400]
    ids = None if data.event_id is None else data.event_id[rows]
    for model in (cv.model, rootcv.read(cv.model.write(tmp_path / "model.root"))):
        assert_array_equal(model.predict(data.X[rows], ids), cv.scores[rows])
        assert_array_equal(model.predict(data.X[rows], ids, assume_new=True), cv.scores[rows])
        assert_array_equal(model.fold_of(data.X[rows].astype(float), ids), cv.fold[rows])
        assert_array_equal(model.predict(data), cv.scores)
        assert model.predict(data.subset(slice(0))).shape == (0,)


def test_a_new_event_gets_one_classifier_whatever_its_neighbours(cv):
    X, ids = gaussians(seed=1).X, np.arange(600)
    new = {"assume_new": cv.data.event_id is None}
    scores, fold = cv.model.predict(X, ids, **new), cv.model.fold_of(X, ids, **new)
    each = np.array([bdt.decision_function(X) for bdt in cv.model.classifiers])
    assert_array_equal(scores, each[fold, ids])
    assert np.bincount(fold).min() > 160
    assert_array_equal(cv.model.predict(X[::-7], ids[::-7], **new), scores[::-7])


@pytest.mark.parametrize("folds", [Folds.by_event(3), Folds.stratified(3)])
def test_event_ids_are_needed_and_suffice(folds):
    data = gaussians()
    data = replace(data, event_id=data.event_id.astype(np.uint64) + 2**63)
    cv = rootcv.cross_validate(BDT(5), data, folds)
    with pytest.raises(RootCVError, match=r"needs event ids.*assume_new"):
        cv.model.predict(data.X)
    assert set(cv.model.fold_of(data.X, assume_new=True)) == {0, 1, 2}
    assert_array_equal(cv.model.fold_of(data.X * 1.01, data.event_id.tolist()), cv.fold)
    # An unrelated sample that reuses the numbers is still shared out evenly.
    assert np.bincount(cv.model.fold_of(gaussians(seed=5).X, data.event_id)).min() > 160
    with pytest.raises(RootCVError, match="exact integers"):
        cv.model.predict(data.X, data.event_id.astype(float))
    with pytest.raises(RootCVError, match="5 event ids for 600 rows"):
        cv.model.predict(data.X, data.event_id[:5])


def test_signed_zeros_and_nan_payloads_do_not_hide_a_training_row():
    data = gaussians(ids=False)
    data.X[::2, 1], data.X[::3, 2] = -0.0, np.nan
    cv = rootcv.cross_validate(BDT(5), data, 5)
    X = data.X.copy()
    X[::2, 1] = 0.0
    X.view(np.uint32)[::3, 2] = 0xFF800123
    assert_array_equal(cv.model.predict(X[::-1]), cv.scores[::-1])


def test_equal_rows_in_different_folds_are_refused_out_of_order():
    data = gaussians(ids=False)
    data.X[:30] = 0.5
    cv = rootcv.cross_validate(BDT(5), data, 3)
    assert_array_equal(cv.model.predict(data.X), cv.scores)
    assert_array_equal(cv.model.predict(data.X[30:]), cv.scores[30:])
    with pytest.raises(RootCVError, match=r"several folds.*assume_new"):
        cv.model.predict(data.X[::-1])
    assert_array_equal(cv.model.predict(data.X[1:], assume_new=True)[29:], cv.scores[30:])


def test_changing_the_training_arrays_afterwards_changes_nothing(cv):
    data = gaussians(ids=cv.data.event_id is not None)
    model = rootcv.cross_validate(BDT(10), data, cv.folds).model
    data.X[:] = 0
    if data.event_id is not None:
        data.event_id[:] = 0
    assert_array_equal(model.predict(cv.data), cv.scores)


def test_named_columns_are_picked_by_name(without_ids):
    cv = without_ids
    a, b, c = cv.data.X.T
    columns = {"c": c, "other": a * 2, "a": a, "b": b}
    frame = pd.DataFrame(columns).assign(label="text")
    as_dataset = Dataset.from_arrays(pd.DataFrame(columns), cv.data.y)
    for X in (frame, columns, ak.Array(columns), frame.to_records(), as_dataset):
        assert_array_equal(cv.model.predict(X), cv.scores)
    with pytest.raises(RootCVError, match=r"needs the column 'b'. Did you mean 'B'"):
        cv.model.predict(frame.rename(columns={"b": "B"}))
    for X in (cv.data.X[:, :2], cv.data.X[0], "data.root", [[1, 2, 3], [1]]):
        with pytest.raises(RootCVError, match=r"shape \(events, 3\), with the columns a, b, c"):
            cv.model.predict(X)


def test_formulas_are_computed_from_named_columns():
    data = gaussians()
    pt, jets = np.exp(data.X[:, 0].astype(float)), ak.Array(data.X[:, 1:].tolist())
    X = np.column_stack([np.log(pt), data.X[:, 1]])
    data = Dataset.from_arrays(X, data.y, variables=["log(pt)", "jets[0]"])
    cv = rootcv.cross_validate(BDT(5), data, 3)
    for columns in ({"pt": pt, "jets": jets}, ak.Array({"pt": pt, "jets": jets})):
        assert_array_equal(cv.model.predict(columns), cv.scores)
    with pytest.raises(RootCVError, match=r"needs the column 'log\(pt\)'.*'pt'"):
        cv.model.predict({"eta": pt, "jets": jets})


def test_a_classifier_that_refuses_missing_values_is_named():
    model = rootcv.cross_validate(LogisticRegression(), gaussians(ids=False), 2).model
    with pytest.raises(RootCVError, match=r"LogisticRegression of fold . cannot score.*NaN"):
        model.predict([[np.nan, 0, 0]], assume_new=True)


def test_evaluate_measures_an_independent_sample(cv):
    fresh = gaussians(2000, seed=3)
    fresh = replace(fresh, event_id=fresh.event_id + 10_000)
    found = cv.model.evaluate(fresh, assume_new=cv.data.event_id is None)
    assert_array_equal(found.scores, cv.model.predict(fresh.X, fresh.event_id, assume_new=True))
    roc = found.metrics["roc_integral"]
    events = fresh.y, found.scores, fresh.weight
    for rows, value in [(slice(None), roc.pooled), (found.fold == 1, roc.per_fold[1])]:
        y, score, weight = (column[rows] for column in events)
        assert value == pytest.approx(roc_auc_score(y, score, sample_weight=weight))
    assert 0.005 < roc.error < 0.03
    assert found["roc_integral"] is roc and not found.notes
    assert f"{roc.mean:.4f}" in str(found)


def test_evaluate_on_the_training_events_repeats_the_cross_validation(cv):
    found = cv.model.evaluate(cv.data)
    assert found.metrics == cv.metrics
    if cv.folds.kind == "stratified":
        assert "600 of these events" in str(found)


def test_evaluate_pools_a_sample_that_is_too_small_for_the_folds(without_ids):
    few = gaussians(4, seed=2, ids=False)
    roc = without_ids.model.evaluate(few, assume_new=True)["roc_integral"]
    scores = without_ids.model.predict(few, assume_new=True)
    assert roc.uses_pooled
    assert roc.mean == pytest.approx(roc_auc_score(few.y, scores, sample_weight=few.weight))
    with pytest.raises(RootCVError, match="takes a Dataset"):
        without_ids.model.evaluate(few.X)
