import json
import re
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import sklearn
import uproot
from ntuples import write_tree
from numpy.testing import assert_allclose, assert_array_equal
from packaging.version import parse as parse_version
from stored.make import STORED, scores, stored_events
from studies import gaussians

import rootcv
from rootcv import BDT, Range, RootCVError
from rootcv.io.output import new_file
from rootcv.toy import VARIABLES, write_toy

EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.fixture(scope="module")
def tuned():
    data = gaussians(negative=0.1)
    data = replace(
        data,
        variables=["jet1_b-tag", "weight", "mu.pt"],
        event_id=data.event_id.astype(np.uint64) + 2**63,
        spectators={"mass": data.X[:, 0] * 2.0, "fold": data.y > 0, "tag": data.y.astype(str)},
    )
    space = {"n_trees": Range(5, 20), "max_depth": Range(2, 3), "boost": ["grad", "ada"]}
    return rootcv.tune(BDT(10), data, space, 3, trials=4)


def test_a_result_comes_back_whole(tuned, tmp_path):
    back = rootcv.read(tuned.write(tmp_path / "a:b.root"))
    assert str(back) == str(tuned)
    assert (back.trials, back.fold_params, back.space) == (
        tuned.trials,
        tuned.fold_params,
        tuned.space,
    )
    cv, data = tuned.cv, tuned.cv.data
    assert (back.cv.metrics, back.cv.train_metrics) == (cv.metrics, cv.train_metrics)
    assert str(back.cv.data) == str(data)
    for name in ("scores", "train_scores", "fold"):
        assert_array_equal(getattr(back.cv, name), getattr(cv, name), strict=True)
    for name in ("X", "y", "weight", "event_id", "sample", "file", "entry"):
        assert_array_equal(getattr(back.cv.data, name), getattr(data, name), strict=True)
    for name, column in data.spectators.items():
        assert_array_equal(back.cv.data.spectators[name], column)
    for i, bdt in enumerate(back.model.classifiers):
        assert bdt.get_params() == tuned.model.classifiers[i].get_params()
        assert_array_equal(back.model.scorers[i](data.X[cv.fold == i]), cv.scores[cv.fold == i])
    assert str(rootcv.read(back.cv.write(tmp_path / "cv.root"))) == str(cv)


@pytest.mark.root
def test_root_reads_what_we_write(tuned, tmp_path, run_root):
    tuned.write(tmp_path / "out.root")
    found = json.loads(
        run_root("""
import json
import re
import signal
import subprocess
import sys
f = ROOT.TFile("out.root")
tree, g = f.Get("dataset/TestTree"), f.Get("roc/pooled")
h = f.Get("dataset/Method_BDT/BDT/MVA_BDT_S")
assert tree.ClassName() == "TTree" and g.ClassName() == f.Get("roc/fold2").ClassName() == "TGraph"
drawn = h.Clone("drawn"); drawn.Reset(); drawn.SetDirectory(ROOT.gDirectory)
tree.Draw("BDT>>drawn", "weight*(classID==0)", "goff")
drawn.Scale(h.Integral(0, 41) / drawn.Integral(0, 41))
def bins(h):
    return [[h.GetBinContent(i), h.GetBinError(i)] for i in range(42)] + [
        [h.GetMean(), h.GetEffectiveEntries()]]
print(json.dumps({
    "events": [[e.BDT, e.classID, e.fold, e.jet1_b_M_tag, e.weight, e.weight_] for e in tree],
    "ids": [int(e.event_id) for e in tree],
    "stored": bins(h), "drawn": bins(drawn), "x": list(g.GetX()), "y": list(g.GetY()),
    "folds": [[e.roc_integral, e.max_depth] for e in f.Get("folds")],
    "trials": [e.value for e in f.Get("trials")],
    "metrics": {
        e.GetLeaf("name").GetValueString(): [e.mean, bool(e.uses_pooled)]
        for e in f.Get("metrics")
    },
    "summary": str(f.Get("summary").GetString()),
}))""")
    )
    cv, data = tuned.cv, tuned.cv.data
    columns = [cv.scores, 1 - data.y, cv.fold, data.X[:, 0], data.weight, data.X[:, 1]]
    assert_array_equal(np.transpose(found["events"]), columns)
    assert found["ids"] == data.event_id.tolist()
    assert_allclose(found["stored"], found["drawn"], atol=1e-9)
    roc = cv.metrics["roc_integral"]
    assert np.trapezoid(found["y"], found["x"]) == pytest.approx(roc.pooled)
    depths = [params["max_depth"] for params in tuned.fold_params]
    assert_array_equal(np.transpose(found["folds"]), [roc.per_fold, depths])
    assert found["trials"] == [trial.value for trial in tuned.trials]
    assert found["metrics"]["eff01"] == [cv.metrics["eff01"].mean, True]
    assert found["summary"] == str(tuned)


def test_only_a_rerun_replaces_a_file(tuned, tmp_path):
    path = tmp_path / "out.root"
    tuned.write(path)
    tuned.write(path)
    with pytest.raises(RootCVError, match="is a tuning file"):
        tuned.cv.write(path)
    path.write_text("notes")
    with pytest.raises(RootCVError, match="rootcv did not write it"):
        tuned.write(path)
    assert path.read_text() == "notes"
    assert rootcv.read(tuned.write(path, overwrite=True)).trials == tuned.trials
    with pytest.raises(RootCVError, match="no directory"):
        tuned.write(tmp_path / "nowhere" / "out.root")
    assert list(tmp_path.iterdir()) == [path]


def test_an_input_is_never_replaced(tmp_path):
    path = write_toy(tmp_path / "toy.root", 100)
    cv = rootcv.cross_validate(
        BDT(3), rootcv.load(f"{path}:sig_tree", f"{path}:bkg_tree", VARIABLES)
    )
    (tmp_path / "link.root").symlink_to(path)
    with pytest.raises(RootCVError, match="is an input"):
        cv.write(tmp_path / "link.root", overwrite=True)


def test_what_the_user_added_or_protected_is_kept(tuned, tmp_path):
    path = tuned.model.write(tmp_path / "out.root")
    with uproot.update(path) as file:
        file["model/mine"] = np.histogram([1.0, 2.0])
    with pytest.raises(RootCVError, match="holds 'model/mine', which was added"):
        tuned.model.write(path)
    path.chmod(0o444)
    with pytest.raises(RootCVError, match="write-protected"):
        tuned.model.write(path, overwrite=True)
    path.chmod(0o660)
    assert tuned.model.write(path, overwrite=True).stat().st_mode & 0o777 == 0o660


@pytest.mark.root
def test_a_branch_that_root_added_is_kept(tuned, tmp_path, run_root):
    paths = [tuned.write(tmp_path / name) for name in ("changed.root", "opened.root")]
    run_root("""
import array
ROOT.TFile("opened.root", "UPDATE").Close()
f = ROOT.TFile("changed.root", "UPDATE"); tree = f.Get("folds"); value = array.array("d", [1])
branch = tree.Branch("mine", value, "mine/D")
for _ in range(tree.GetEntries()):
    branch.Fill()
tree.Write("", ROOT.TObject.kOverwrite); f.Close()""")
    with pytest.raises(RootCVError, match="holds 'folds', which was added or changed"):
        tuned.write(paths[0])
    tuned.write(paths[1])


def test_a_file_that_appears_during_the_write_is_kept(tmp_path):
    path = tmp_path / "out.root"
    with pytest.raises(RootCVError, match="did not write it"), new_file(path, "score"):
        path.write_text("notes")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["notes"]


def test_training_files_out_of_reach_do_not_stop_a_rerun(tuned, tmp_path):
    model = replace(tuned.model, training_files=["/" + "x" * 999])
    model.write(model.write(tmp_path / "model.root"))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("out.root:tree", "without a tree"), ("root://host//out.root", "local path"), (None, "path")],
)
def test_an_output_is_a_local_file(name, cause, tuned, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(RootCVError, match=cause):
        tuned.write(name)


def test_a_result_is_read_from_a_url(tuned, tmp_path):
    assert str(rootcv.read(tuned.write(tmp_path / "out.root").as_uri())) == str(tuned)


def test_a_failed_write_leaves_the_earlier_file(tuned, tmp_path, monkeypatch):
    path = tuned.write(tmp_path / "out.root")
    before = path.read_bytes()
    monkeypatch.setattr(uproot, "as_TGraph", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        tuned.write(path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_files_that_are_not_results_are_refused(tuned, tmp_path):
    path = tuned.write(tmp_path / "out.root")
    for content, cause in [(path.read_bytes()[:-20], "truncated"), (b"x" * 999, "not a ROOT file")]:
        path.write_bytes(content)
        with pytest.raises(RootCVError, match=cause):
            rootcv.read(path)
    with pytest.raises(RootCVError, match="toy file"):
        rootcv.read(write_toy(tmp_path / "toy.root", 10))
    with pytest.raises(RootCVError, match="no file"):
        rootcv.read(tmp_path / "absent.root")
    with pytest.raises(RootCVError, match="rootcv did not write it"):
        rootcv.read(write_tree(tmp_path / "foreign.root", "rootcv", x=[1.0]))
    for record, cause in [
        ("not JSON", "rootcv did not write it"),
        ('{"kind": "model", "format": 1}', "damaged"),
        ('{"kind": "model", "format": 3, "rootcv": "9.1"}', "format 3, from rootcv 9.1.*Upgrade"),
    ]:
        with uproot.recreate(path) as file:
            file["rootcv"] = record
        with pytest.raises(RootCVError, match=cause):
            rootcv.read(path)


def test_a_damaged_model_file_is_refused_or_scores_as_before(tuned, tmp_path):
    path = tuned.model.write(tmp_path / "model.root")
    intact = path.read_bytes()
    with uproot.open(path) as file:
        branches = [file[name] for name in ("model/int32/value", "model/float32/value")]
        vital = [
            int(b.member("fBasketSeek")[0]) + b.basket_compressed_bytes(0) - 9 for b in branches
        ]
    for place in [*vital, *np.random.default_rng(0).integers(0, len(intact), 60)]:
        path.write_bytes(intact[:place])
        with pytest.raises(
            RootCVError,
            match=r"Cannot read .*model\.root|model\.root is (truncated|not a ROOT file)",
        ):
            rootcv.read(path)
        path.write_bytes(intact[:place] + bytes([intact[place] ^ 0x10]) + intact[place + 1 :])
        try:
            model = rootcv.read(path)
        except RootCVError:
            continue
        assert place not in vital
        assert_array_equal(model.predict(tuned.cv.data), tuned.cv.scores)


# A size limit fails a write as a full disk does, or kills the process in the middle of one.
STARVED = """
import resource, signal, sys, rootcv
cv = rootcv.read("cv.root")
writes = [
    lambda: cv.model.apply("toy.root:sig_tree", "scores.root"),
    lambda: cv.write("cv.root"),
    lambda: cv.model.write("model.root"),
]
cv.model.predict(cv.data)
for size in (100, 3000, 6000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    for write in writes:
        try:
            write()
        except rootcv.RootCVError as error:
            print(error, flush=True)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
writes[int(sys.argv[1])]()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits")
@pytest.mark.parametrize(("last", "name"), [(0, "scores.root"), (1, "cv.root")])
def test_a_full_disk_or_a_kill_leaves_the_earlier_files(last, name, tmp_path):
    toy = write_toy(tmp_path / "toy.root", 1000)
    cv = rootcv.cross_validate(BDT(9), rootcv.load(f"{toy}:sig_tree", f"{toy}:bkg_tree", VARIABLES))
    cv.write(tmp_path / "cv.root")
    cv.model.write(tmp_path / "model.root")
    cv.model.apply(f"{toy}:sig_tree", tmp_path / "scores.root")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    command = [sys.executable, "-c", STARVED, str(last)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (-signal.SIGXFSZ, "")
    assert len(re.findall(r"^Cannot write .*root: File too large", done.stdout, re.M)) == 9
    assert {path: path.read_bytes() for path in before} == before
    (left,) = set(tmp_path.iterdir()) - set(before)
    assert left.match(f".{name}.*.partial")


@pytest.mark.parametrize("name", EXPECTED)
def test_files_of_earlier_releases_still_open(name, tmp_path):
    found = rootcv.read(STORED / name)
    assert type(found).__name__ == EXPECTED[name]["type"]
    model, data = getattr(found, "model", found), stored_events()
    if "sklearn" in name and parse_version(sklearn.__version__) >= parse_version("1.10"):
        with pytest.raises(rootcv.RootCVError, match="cannot be restored"):  # its trees changed
            model.predict(data)
        return
    for X, key in [(data.X, "training"), (data.X + 1, "new")]:
        assert_allclose(scores(model, X), EXPECTED[name][key], atol=1e-6)
    if model is not found:
        cv = getattr(found, "cv", found)
        assert_allclose(model.predict(cv.data), cv.scores, atol=1e-12)
        assert f"{next(iter(cv.metrics.values())).mean:.4f}" in str(found)
        again = rootcv.read(found.write(tmp_path / name))
        assert str(again) == str(found)
        assert_array_equal(again.model.predict(cv.data), model.predict(cv.data))


def test_format_1_keeps_its_parameters_and_has_no_maps():
    tuned = rootcv.read(STORED / "format1_tuning.root")
    old = {"learning_rate": 0.02, "min_leaf_fraction": 0.005, "subsample": 0.6, "cut_grid": "even"}
    for scorer, params in zip(tuned.model.scorers, tuned.fold_params, strict=True):
        (part,) = scorer.parts
        assert part.estimator.get_params() == BDT(**old, **params).get_params()
        assert (part.maps, scorer.threshold) == ((), 0)
    assert tuned.held_out.mean == 0.743125
    stack = rootcv.read(STORED / "format1_model_nested.root").classifiers[0][-1]
    assert stack.estimators[1][1].cut_grid == stack.estimators_[1].cut_grid == "even"
