import json
from dataclasses import fields, make_dataclass

import numpy as np
import pytest

import rootcv
from rootcv.classifiers.storage.tags import fields_by_key
from rootcv.data.provenance import Recipe, SampleInfo, Source
from rootcv.metrics import Metric
from rootcv.resultfile import schema
from rootcv.tuning.space import Axis

ELSEWHERE = {
    "Dataset": "X y weight event_id spectators train_weight sample file entry run category",
    "CVResult": "data fold scores train_scores model",
    "TuneResult": "cv",
    "Scorer": "parts",
}


def through_json(value):
    return schema.from_record(type(value), json.loads(json.dumps(schema.to_record(value))))


@pytest.mark.parametrize("kind", schema.KEYS)
def test_every_field_is_stored(kind):
    stored = [*fields_by_key(schema.KEYS[kind]).values(), *ELSEWHERE.get(kind.__name__, "").split()]
    assert sorted(stored) == sorted(field.name for field in fields(kind))


@pytest.mark.parametrize(
    "value",
    [
        Recipe(("a", "b[0]"), "event", {"a": "x"}, {"a": (-999.0, np.inf)}, {"b": ("u", "v")}),
        SampleInfo("top", 0, 9, 8, 7, ("a>0",), ("w",), 2.0, "1/w", guarded={"log(a)": 1}),
        SampleInfo("top", 0, np.int64(9), 8, 7, train_weight=0.5),
        Axis("layers", "layers", ((8, 8), None, "auto", True)),
        Axis("gamma[0]", "gamma", rootcv.Range(1, 2.5, log=True), 0),
    ],
)
def test_a_value_comes_back_as_it_was(value):
    assert through_json(value) == value


def test_nan_survives():
    back = through_json(Metric(np.array([np.nan, 1]), np.nan, np.inf, 0.0, 1.0))
    np.testing.assert_array_equal(
        [*back.per_fold, back.mean, back.std], [np.nan, 1, np.nan, np.inf]
    )


def test_a_renamed_field_keeps_its_key(monkeypatch):
    renamed = make_dataclass("Renamed", [("url", str), ("tree", str)])
    monkeypatch.setitem(schema.KEYS, renamed, "path=url tree")
    record = schema.to_record(Source("a.root", "t", "", 0))
    assert schema.from_record(renamed, record) == renamed("a.root", "t")
    assert schema.to_record(renamed("a.root", "t")) == {"path": "a.root", "tree": "t"}


def test_no_module_path_of_ours_is_in_an_archive():
    from sklearn.ensemble import VotingClassifier
    from studies import gaussians

    from rootcv.classifiers.storage.archive import to_bytes

    members = [("a", rootcv.BDT(2)), ("b", rootcv.SVM()), ("c", rootcv.tmva.Fisher())]
    data = gaussians(100)
    assert b"rootcv." not in to_bytes(VotingClassifier(members).fit(data.X, data.y))
