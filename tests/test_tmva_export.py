import errno
import json
from dataclasses import replace

import numpy as np
import pytest
import uproot
from exports import as_function, probes, python_scores, snippet, toy_model

import rootcv
from rootcv.tmva import export, read_weights

KINDS = ["grad", "ada", "stratified"]
JUDGE = """
import json
import numpy as np

ROOT.EnableImplicitMT(2)
for kind, (functions, definition) in json.load(open("snippets.json")).items():
    assert ROOT.gInterpreter.Declare(functions)
    ROOT.gInterpreter.ProcessLine(definition[0])
    frame = f'''ROOT::RDF::RNode define_{kind}(ROOT::RDF::RNode df) {{
        {definition[1]} return scored; }}'''
    assert ROOT.gInterpreter.Declare(frame)
    df = ROOT.RDF.AsRNode(ROOT.RDataFrame("events", kind + ".root"))
    found = getattr(ROOT, "define_" + kind)(df).AsNumpy()
    order = np.argsort(found["row"])
    columns = [found[name][order].tolist() for name in ("a", "log_b", "fold", "evt")]
    readers = [getattr(ROOT, f"{name}_{kind}") for name in ("reader", "rreader")]
    scores = [found["score"][order], *(list(map(reader, *columns)) for reader in readers)]
    np.save(kind, scores)
"""


@pytest.mark.root
def test_python_rdataframe_reader_and_rreader_agree(run_root, tmp_path):
    snippets, expected = {}, {}
    for kind in KINDS:
        model = toy_model(kind)
        header = model.to_cpp(tmp_path / f"header_{kind}.h", assume_new=True)
        usage = model.to_tmva(tmp_path, assume_new=True) / f"rootcv_{kind}_usage.C"
        functions = as_function(f"reader_{kind}", snippet(usage, "With TMVA::Reader"))
        functions += as_function(f"rreader_{kind}", snippet(usage, "With RReader"))
        snippets[kind] = functions, snippet(header, "In RDataFrame")
        X, ids = probes(model)
        expected[kind] = python_scores(model, X, ids)
        columns = dict(zip(model.variables, X.T, strict=True), evt=ids, row=np.arange(len(X)))
        with uproot.recreate(tmp_path / f"{kind}.root") as file:
            file.mktree("events", {name: a.dtype for name, a in columns.items()}).extend(columns)
    (tmp_path / "snippets.json").write_text(json.dumps(snippets))
    assert "ERROR" not in run_root(JUDGE)
    for kind in KINDS:
        for found in np.load(tmp_path / f"{kind}.npy"):
            np.testing.assert_allclose(found, expected[kind], rtol=0, atol=1e-6)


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

    def no_room(*_):
        yield "<?xml"
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(export, "_envelope", no_room)
    with pytest.raises(rootcv.RootCVError, match="No space left"):
        replace(toy_model("grad"), name="ada").to_tmva(tmp_path)
    assert contents(tmp_path) == before
