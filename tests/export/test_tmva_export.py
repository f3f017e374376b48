import errno
from dataclasses import replace

import numpy as np
import pytest
import uproot
from exports import as_function, probes, python_scores, snippet, toy_model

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
