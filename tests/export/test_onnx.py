import json
import sys
from dataclasses import replace

import numpy as np
import pytest
from exports import probes, python_scores, toy_model
from zoo import ZOO, events_for, zoo_model

import rootcv

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")


def scorer_of(model, path):
    onnx.checker.check_model(model.to_onnx(path, assume_new=True), full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)

    def scores(X, ids):
        has_ids = model.folds.kind == "by_event"
        return session.run(["score"], {"X": X} | ({"event_id": ids} if has_ids else {}))[0]

    return scores


@pytest.mark.parametrize("kind", ["grad", "ada", "stratified"])
def test_onnxruntime_gives_a_bdts_scores(kind, tmp_path):
    model = toy_model(kind)
    X, ids = probes(model)
    found = scorer_of(model, tmp_path / "model.onnx")(X, ids)
    np.testing.assert_allclose(found, python_scores(model, X, ids), rtol=0, atol=1e-12, strict=True)


@pytest.mark.parametrize("name", ZOO)
def test_onnxruntime_gives_every_models_scores(name, tmp_path):
    X, ids, expected = events_for(zoo_model(name))
    scores = scorer_of(zoo_model(name), tmp_path / "model.onnx")
    # One event leaves most folds without any.
    for rows in (slice(None), slice(1), slice(0)):
        found = scores(X[rows], None if ids is None else ids[rows])
        np.testing.assert_allclose(found, expected[rows], rtol=1e-12, atol=1e-9, strict=True)


def test_the_file_says_what_its_columns_are(tmp_path):
    path = zoo_model("mixed_classes").to_onnx(tmp_path / "model.onnx")
    found = {one.key: json.loads(one.value) for one in onnx.load(path).metadata_props}
    assert list(found["columns"]) == ["a", "b", "c", "category"]
    assert found["categories"] == {"low": "m < 95", "high": "m > 96"}
    assert found["classes"] == ["top", "gg H", "<VBF>"]


def test_only_a_rerun_replaces_a_file(tmp_path):
    path, model = tmp_path / "model.onnx", toy_model("ada")
    path.write_text("mine")
    with pytest.raises(rootcv.RootCVError, match="overwrite=True"):
        model.to_onnx(path)
    first = model.to_onnx(path, overwrite=True).read_bytes()
    assert replace(model, name="other").to_onnx(path).read_bytes() != first


def test_a_missing_onnx_is_named(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "rootcv.export.onnx", raising=False)
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(rootcv.RootCVError, match="pip install onnx"):
        toy_model("ada").to_onnx(tmp_path / "model.onnx")
