import errno
import itertools
from dataclasses import replace

import numpy as np
import pytest
import uproot
from exports import as_function, probes, python_scores, snippet, toy_model
from zoo import events_for, zoo_model

import rootcv
from rootcv.export import tmva as export
from rootcv.export.source import render
from rootcv.io.objects import write_tree
from rootcv.tmva import read_weights

KINDS = ["grad", "ada", "stratified"]
JUDGE = """
import numpy as np

events = np.load("events.npy").tolist()
ROOT.gInterpreter.AddIncludePath("w")
for line in open("declarations.C"):
    ROOT.gInterpreter.ProcessLine(line)
assert ROOT.gInterpreter.Declare(open("snippets.C").read())
np.save("header", np.reshape(ROOT.defined(), (3, -1)))
for name in ("reader", "rreader"):
    readers = [getattr(ROOT, f"{name}_{kind}") for kind in ("grad", "ada", "stratified")]
    np.save(name, [[reader(*event) for event in events] for reader in readers])
"""
DEFINED = """
std::vector<double> defined() {{
  ROOT::RDataFrame df("events", "events.root");
  std::vector<ROOT::RDF::RResultPtr<std::vector<double>>> booked;
  {}
  std::vector<double> all;
  for (auto& scores : booked) all.insert(all.end(), scores->begin(), scores->end());
  return all;
}}
"""


@pytest.mark.root
def test_python_rdataframe_reader_and_rreader_agree(run_root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    models = list(map(toy_model, KINDS))
    X, ids = map(np.concatenate, zip(*map(probes, models), strict=True))
    events = np.rec.fromarrays([*X.T, ids], names=[*models[0].variables, "evt"])
    np.save(tmp_path / "events.npy", events)
    with uproot.recreate(tmp_path / "events.root") as file:
        write_tree(file, "events", {name: events[name] for name in events.dtype.names})
    declarations = functions = definitions = ""
    for kind, model in zip(KINDS, models, strict=True):
        declare, define = snippet(
            model.to_cpp(tmp_path / f"{kind}_.h", assume_new=True), "In RData"
        )
        declarations += f"{declare}\n"
        definitions += f'{{ {define} booked.push_back(scored.Take<double>("score")); }}'
        # ROOT stumbles over a directory with a one-letter name.
        usage = model.to_tmva("w", assume_new=True) / f"rootcv_{kind}_usage.C"
        functions += as_function(f"reader_{kind}", snippet(usage, "With TMVA::Reader"))
        functions += as_function(f"rreader_{kind}", snippet(usage, "With RReader"))
    (tmp_path / "declarations.C").write_text(declarations)
    (tmp_path / "snippets.C").write_text(functions + DEFINED.format(definitions))
    assert "ERROR" not in run_root(JUDGE)
    expected = [python_scores(model, X, ids) for model in models]
    for name in ("header", "reader", "rreader"):
        found = np.load(tmp_path / f"{name}.npy")
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-6, err_msg=name)


ZOO_JUDGE = """
import numpy as np

for name in NAMES:
    assert ROOT.gInterpreter.Declare(f'#include "w/rootcv_{name}_usage.C"')
    X, ids = np.load(f"{name}.npz").values()
    for kind in ("Reader", "RReader"):
        reader = getattr(getattr(ROOT, f"rootcv_{name}"), kind)("w")
        scores = [np.array(reader.score(*x, *id)) for x, id in zip(X.tolist(), ids.tolist())]
        np.save(f"{name}_{kind}", scores)

assert ROOT.gInterpreter.Declare('#include "mixed.h"')
call = "rootcv_mixed::score(0.5, -1, 2, int(rdfentry_ % 3) - 1, rdfentry_ / 3)"
df = ROOT.RDataFrame(9).Define("score", call).Define("last", "score[2]")
np.save("mixed", df.AsNumpy(["last"])["last"])
"""


def unmapped_scores(model, X, ids):
    folds = model.fold_of(X, ids, assume_new=True)
    return np.choose(folds, [one.decision_function(X[:, :3]) for one in model.classifiers])


@pytest.mark.root
def test_root_agrees_on_classes_regression_fisher_and_raw_scores(run_root, tmp_path):
    names, expected = ["classes", "pair", "regression", "whole_fisher", "flat_in_two"], {}
    for name in names:
        model = zoo_model(name)
        X, ids, scores = events_for(model)
        if name == "flat_in_two":
            X[np.isin(X[:, 2], [-999, 0]), 2] = np.nan
            scores = unmapped_scores(model, X, ids)
        if name == "whole_fisher":
            scores[~np.isfinite(X).all(axis=1)] = -999
        model.to_tmva(tmp_path / "w", raw=name == "flat_in_two")
        # PyROOT cannot pass the most negative id.
        np.savez(tmp_path / name, X[1:, :3], ids[1:].reshape(len(X) - 1, -1))
        expected[name] = scores[1:]
    zoo_model("mixed_classes").to_cpp(tmp_path / "mixed.h")
    run_root(f"NAMES = {names}{ZOO_JUDGE}")
    event, category = np.divmod(np.arange(9), 3)
    mixed = zoo_model("mixed_classes").predict([[0.5, -1, 2, c - 1] for c in category], event)
    np.testing.assert_allclose(np.load(tmp_path / "mixed.npy"), mixed[:, 2], rtol=0, atol=1e-9)
    for name, kind in itertools.product(names, ["Reader", "RReader"]):
        found = np.load(tmp_path / f"{name}_{kind}.npy")
        np.testing.assert_allclose(found, expected[name], rtol=2e-7, atol=2e-7, err_msg=name + kind)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("mlp", "MLP"),
        ("ensemble", "Ensemble"),
        ("mixed_regression", "EnsembleRegressor"),
        ("fisher", "Fisher that was trained with missing values"),
        ("mixed_classes", "categories"),
        ("one_versus_rest", "versus"),
        ("flat_in_two", "map"),
    ],
)
def test_what_the_reader_cannot_do_is_refused_by_name(name, cause, tmp_path):
    with pytest.raises(rootcv.RootCVError, match=rf"(?s){cause}.*to_cpp \w+ to_onnx"):
        zoo_model(name).to_tmva(tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", ["grad", "ada"])
def test_each_fold_file_reads_back_as_its_classifier(kind, tmp_path):
    model = toy_model(kind)
    assert model.to_tmva(tmp_path / "new" / "weights") == tmp_path / "new" / "weights"
    X = probes(model)[0]
    for number, bdt in enumerate(model.classifiers, 1):
        found = read_weights(tmp_path / f"new/weights/rootcv_{kind}_fold{number}.weights.xml")
        assert found.variables == ["a", 'log(b)*(b<9&&s=="x")', "fold"]
        scores = found.predict(np.fmax(X, -np.inf))
        np.testing.assert_allclose(scores, bdt.decision_function(X), rtol=0, atol=1e-7)


def contents(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_a_clash_is_found_before_any_file_is_written(tmp_path):
    (tmp_path / "rootcv_ada_fold3.weights.xml").write_text("mine")
    with pytest.raises(rootcv.RootCVError, match=r"fold3.*overwrite=True"):
        toy_model("ada").to_tmva(tmp_path)
    assert list(contents(tmp_path).values()) == [b"mine"]
    with pytest.raises(rootcv.RootCVError, match="Cannot make the directory"):
        toy_model("ada").to_tmva(tmp_path / "rootcv_ada_fold3.weights.xml")
    toy_model("ada").to_tmva(tmp_path, overwrite=True)
    assert len(contents(tmp_path)) == 5


def test_a_rerun_leaves_no_fold_rule_of_the_earlier_model(tmp_path):
    toy_model("ada").to_tmva(tmp_path)
    toy_model("grad").to_tmva(tmp_path)
    (tmp_path / "rootcv_ada_fold9.weights.xml").write_text("mine")
    before = contents(tmp_path)
    replace(toy_model("stratified"), name="ada").to_tmva(tmp_path, assume_new=True)
    assert before.keys() - contents(tmp_path).keys() == {"rootcv_ada.weights.xml"}


def test_a_full_disk_leaves_the_earlier_export_whole(tmp_path, monkeypatch):
    toy_model("ada").to_tmva(tmp_path)
    before = contents(tmp_path)

    def no_room(template, **values):
        yield from render(template, **values)
        if template == "tmva_folds.jinja":
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(export, "render", no_room)
    with pytest.raises(rootcv.RootCVError, match="No space left"):
        replace(toy_model("grad"), name="ada").to_tmva(tmp_path)
    assert contents(tmp_path) == before
