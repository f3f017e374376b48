import json
import subprocess
import sys

import pytest
import uproot
from numpy.testing import assert_array_equal

import rootcv
from rootcv.cli.parsing import make_space, split_list

SAMPLES = ["--signal", "toy.root:sig_tree", "--background", "toy.root:bkg_tree"]
STUDY = [*SAMPLES, "--variables", "m_bb, max(m_jj,m_wbb)"]


def test_cv_show_apply_export_and_report(run, tmp_path):
    options = ["--set", "n_trees=9,boost=ada", "--folds", "3", "--event-id", "Entry$"]
    status, printed, _ = run("cv", *STUDY, *options, "--output", "out.root")
    variables = ["m_bb", "max(m_jj,m_wbb)"]
    data = rootcv.load("toy.root:sig_tree", "toy.root:bkg_tree", variables, event_id="Entry$")
    expected = rootcv.cross_validate(rootcv.BDT(9, boost="ada"), data, 3)
    assert status == 0
    assert str(expected) in printed
    assert run("show", "out.root")[1] == printed
    record = json.loads(run("show", "out.root", "--json")[1])
    assert record["metrics"]["roc_integral"]["mean"] == expected.metrics["roc_integral"].mean

    applied = run("apply", "out.root", "toy.root:sig_tree", "--output", "s.root", "--json")
    assert json.loads(applied[1])["trees"][0]["scored"] == 300
    with uproot.open("s.root") as file:
        assert_array_equal(file["sig_tree/score"].array(library="np"), expected.scores[:300])
    assert run("export", "out.root", "--cpp", "bdt.h", "--tmva", "weights")[0] == 0
    assert (tmp_path / "bdt.h").exists()
    assert len(list(tmp_path.glob("weights/*fold*.xml"))) == 3
    assert run("report", "out.root")[0] == 0
    assert "ROC" in (tmp_path / "out.html").read_text(encoding="utf-8")


def test_tune_searches_the_given_space(run):
    space = ["--space", "C=0.1:10:log", "--space", "kernel=rbf,linear"]
    status, printed, _ = run(
        "tune", *STUDY, "--classifier", "svm", *space, "--trials", "3", "--json"
    )
    tuning = json.loads(printed)["tuning"]
    assert status == 0
    assert len(tuning["trials"]) == 15
    assert set(tuning["best_params"]) == {"C", "kernel"}


def test_tmva_options_start_from_tmvas_defaults(run):
    printed = run("cv", *STUDY, "--tmva-options", "!H:NTrees=7", "--json")[1]
    assert json.loads(printed)["classifier"].replace(" ", "") == "".join(
        repr(rootcv.tmva.method("BDT", "NTrees=7")).split()
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["cv", *SAMPLES, "--variables", "m_b"], "m_bb"),
        (["cv", *SAMPLES], "--variables"),
        (["cv", *STUDY, "--folds", "many"], "--folds"),
        (["cv", *STUDY, "--set", "ntrees=3"], "Did you mean 'n_trees'"),
        (["cv", *STUDY, "--classifier", "BTD"], "'BDT'"),
        (["cv", *STUDY, "--output", "toy.root", "--overwrite"], "is an input"),
        (["tune", *STUDY, "--space", "max_depth=1:2:3"], "LOW:HIGH"),
        (["cv", *STUDY, "--cut", "m_bb>1", "--cut=m_jj>1"], "Give --cut once"),
        (["cv", *STUDY, "--classifier", "MLP", "--classifier", "SVM"], "Give --classifier once"),
        (["tune", *STUDY, "--weight", "m_bb", "--weight", "2"], "Give --weight once"),
        (["cv", *STUDY, "m_jj"], "single quotes"),
        (["cv", *STUDY, "--cut", "m_bb = 1"], "to compare. m_bb = 1\n"),
        (["cv", *STUDY, "--cut", "m_bb"], "weight= is --weight"),
        (["cv", *STUDY, "--event-id", "m_bb"], "event_id= is --event-id"),
        (["cv", *STUDY, "--n-signal", "301"], "n_signal= is --n-signal"),
        (["cv", *STUDY, "--missing", "m_bb=1"], "--missing takes numbers"),
        (["cv", *STUDY, "--set", "n_trees={[]:1}"], "n_trees must be"),
        (["tune", *STUDY, "--checkpoint", "a.root", "-o", "./a.root"], "cannot both"),
        (["cv", "--variables", "m_bb"], "signal= is --signal"),
        (["cv", *STUDY, "--target", "m_jj"], "has signal and background and target"),
        (["cv", *STUDY, "--category", "m_jj>=1"], "--category takes NAME=VALUE"),
        (["cv", *STUDY, "--category", "m_jj==1"], "--category takes NAME=VALUE"),
        (
            ["cv", "--class", "a=toy.root", "--variables", "a", "--signal-cut", "1"],
            "needs --signal",
        ),
        (["cv", *STUDY, "--members", "BDT,SVM"], "no parameter 'members'"),
        (["cv", *STUDY, "-o", "a.root", "--report", "a.root"], "cannot both"),
        (["cv", *STUDY, "--bogus"], "--bogus"),
        (["export", "toy.root", "--cpp", "a.h", "--raw"], "--raw is for --tmva"),
        (["run", "absent.toml"], "absent.toml"),
        (["run", "toy.root"], "not text"),
        (["demo", "--trials", "0"], "trials"),
        (["demo", "--output", "."], "directory"),
        (["show", "toy.root"], "toy file"),
        (["export", "toy.root"], "--cpp"),
        (["demo", "--input", "absent.root"], "absent.root"),
        (["demo", "--output", "toy.root"], "--overwrite"),
    ],
)
def test_bad_input_gives_one_line_and_no_file(run, tmp_path, arguments, cause):
    status, printed, errors = run(*arguments)
    assert status in (1, 2)
    assert (printed, len(errors.splitlines())) == ("", 1)
    assert cause in errors
    assert [path.name for path in tmp_path.iterdir()] == ["toy.root"]


def test_each_class_takes_its_own_weight_and_sentinels_come_as_a_list(run):
    weights = ["--weight", "2", "--signal-weight", "0.01", "--background-weight", "3"]
    sentinels = ["--variables", "m_jj > 1 ? -1 : m_jj < 0.5 ? -999 : m_jj", "--missing", "-999,-1"]
    status, _, said = run("cv", *STUDY, *weights, *sentinels, "--set", "n_trees=3", "-o", "w.root")
    assert status == 0 and "Wrote w.root" in said
    data = rootcv.read("w.root").data
    assert_array_equal(data.weight, [0.02] * 300 + [6] * 300)
    assert not (data.X[:, 2] < 0).any()


def test_a_failed_write_still_prints_the_numbers(run, monkeypatch):
    def full(*_):
        raise rootcv.RootCVError("No space left on device.")

    monkeypatch.setattr(rootcv.CVResult, "write", full)
    status, printed, errors = run("cv", *STUDY, "--set", "n_trees=3", "--output", "out.root")
    assert status == 1 and "roc_integral" in printed and "No space" in errors


def test_the_demo_finds_a_page_in_its_way_before_any_work(run, tmp_path):
    (tmp_path / "rootcv_demo.html").write_text("mine")
    status, printed, errors = run("demo")
    assert (status, printed) == (1, "") and "not a rootcv report" in errors


def test_a_mapped_model_goes_to_onnx_and_only_raw_to_tmva(run, tmp_path):
    options = ["--set", "n_trees=5", "--folds", "2", "--event-id", "Entry$", "--flat", "signal"]
    assert run("cv", *STUDY, *options, "-o", "flat.root")[0] == 0
    status, _, errors = run("export", "flat.root", "--onnx", "a.onnx", "--tmva", "weights")
    assert status == 1 and "raw= is --raw" in errors and not (tmp_path / "a.onnx").exists()
    assert run("export", "flat.root", "--onnx", "a.onnx", "--tmva", "weights", "--raw")[0] == 0
    assert (tmp_path / "a.onnx").exists() and len(list(tmp_path.glob("weights/*fold*.xml"))) == 2


def test_help_loads_nothing_heavy():
    script = "import sys, rootcv.cli; assert not {'numpy', 'cattrs'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_version(run):
    assert run("--version") == (0, f"rootcv {rootcv.__version__}\n", "")


def test_lists_and_spaces_as_they_are_typed():
    assert split_list(["a, Alt$(x[0],1),", "`p,t`"]) == ["a", "Alt$(x[0],1)", "`p,t`"]
    assert make_space(["a = 1:5", "b=1e-3:1:LOG", "c=(8,),(8,8),none,ada"]) == {
        "a": {"low": 1, "high": 5},
        "b": {"low": 1e-3, "high": 1, "log": True},
        "c": [(8,), (8, 8), None, "ada"],
    }


def test_the_demo_runs_from_toy_file_to_report(tmp_path):
    command = [sys.executable, "-m", "rootcv", "demo", "--trials", "2"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    result = rootcv.read(tmp_path / "rootcv_demo.root")
    assert "toy data" in done.stdout
    assert str(result) in done.stdout
    assert result.cv.metrics["roc_integral"].mean > 0.74
    assert (tmp_path / "rootcv_demo.html").exists()
