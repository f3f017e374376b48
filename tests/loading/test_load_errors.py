import shutil
from pathlib import Path

import numpy as np
import pytest
import uproot
from ntuples import write_tree

from rootcv import RootCVError, Sample, load
from rootcv.io.tree import Tree

GOOD = {"mass": [1.0, 2, 3], "all": [1, 1, 1], "last": [0, 0, 1], "none": [0, 0, 0]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    odd = {"nan": [1, 1, np.nan], "half": [1, 0.5, 1], "signed": [5, -1, -1], "xyz": np.eye(3)}
    for name in ("sig", "bkg"):
        write_tree(folder / f"{name}.root", **GOOD, **odd)
    write_tree(write_tree(folder / "two.root", "muons", **GOOD), "taus", **GOOD)
    write_tree(folder / "lacks.root", other=[1])
    write_tree(folder / "empty.root", mass=np.ones(0))
    for name, ids in {"id": [1, 2, -3], "huge": np.uint64([2**63] * 3), "real": [0.5] * 3}.items():
        write_tree(folder / f"{name}.root", **GOOD, event=ids)
    write_tree(folder / "ids.root", **GOOD, event=[1, 2, 3], evt=[1, 2, 3])
    shutil.copy(folder / "sig.root", folder / "copy.root")
    (folder / "text.root").write_text("mass\n1\n")
    (folder / "short.root").write_bytes((folder / "sig.root").read_bytes()[:-100])

    path = write_tree(folder / "damaged.root", mass=np.arange(5000.0))
    with uproot.open(path) as file:
        basket = int(file["t"]["mass"].member("fBasketSeek")[0])
    with path.open("r+b") as stream:
        stream.seek(basket + 200)
        stream.write(bytes(500))
    return folder


@pytest.fixture
def attempt(folder, monkeypatch):
    monkeypatch.chdir(folder)

    def run(options, message):
        with pytest.raises(RootCVError, match=message):
            load(**{"signal": "sig.root", "background": "bkg.root", "variables": "mass"} | options)

    return run


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"background": "bgk.root:t"}, "no file .*bgk.root.*'bkg.root'"),
        ({"background": ["bkg.root", "z*.root"]}, "No file matches"),
        ({"background": Path()}, "is a directory"),
        ({"background": "text.root"}, "text.root is not a ROOT file"),
        ({"background": "short.root"}, "short.root is truncated"),
        ({"background": "two.root"}, "2 trees.*'muons', 'taus'"),
        ({"background": "two.root:muon"}, "no tree 'muon'. Did you mean 'muons'"),
        ({"background": "two.root:muons;7"}, "no tree"),
        ({"background": Sample("two.root:muons", "taus")}, "names the tree"),
        ({"background": Sample(["bkg.root", "lacks.root"])}, "lacks.root:t has no branch 'mass'"),
        ({"background": "empty.root"}, "no background events"),
        ({"background": "file:///nowhere/a.root"}, "no file /nowhere/a.root"),
        ({"background": []}, "background must be"),
        ({"background": "sig.root"}, "used twice"),
        ({"background": Sample("sig.root:t;1", scale=2)}, "used twice"),
        ({"background": "copy.root"}, "a copy of"),
        ({"background": ["bkg.root", "./bkg.root:t"]}, "used twice"),
        ({"background": Sample(["bkg.root", "bk*.root"])}, "listed twice"),
        ({"background": [Sample("bkg.root", name="a"), Sample("id.root", name="a")]}, "2 times"),
        ({"background": "id.root"}, "id.root:t has the event number.*sig.root:t does not"),
        ({"background": "ids.root"}, "Several branches.*'event', 'evt'"),
        ({"variables": ["Mass"]}, "Did you mean 'mass'"),
        ({"variables": ["xyz"]}, "not one number per event"),
        ({"variables": []}, "variables is empty"),
        ({"cut": "mass > > 1"}, "Syntax error"),
        ({"weight": 2}, "scale"),
        ({"event_id": "evnt"}, "no branch 'evnt'"),
        ({"missing": {"mas": 0}}, "Did you mean 'mass'"),
        ({"missing": "-999"}, "must be a number"),
        ({"n_signal": 0}, "n_signal must be"),
        ({"n_signal": 4}, "only 3 events"),
    ],
)
def test_faults_found_before_any_entry_is_read(attempt, monkeypatch, options, message):
    monkeypatch.delattr(Tree, "chunks")
    attempt(options, message)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cut": "none"}, "no signal events.*'none'"),
        ({"cut": "half"}, "0.5 at entry 1 .*weight="),
        ({"weight": "nan"}, "nan at entry 2 of .*sig.root"),
        ({"signal": Sample("sig.root", train_weight="signed")}, "negative at entry 1"),
        ({"background": Sample("sig.root", cut="last")}, "Entry 2 .* used twice"),
        ({"background": "damaged.root"}, "Cannot read .*damaged.root"),
        ({"signal": "id.root", "background": "huge.root"}, "negative and above"),
        ({"signal": "id.root", "background": "real.root"}, "real.root.*exact integers"),
        ({"weight": "signed", "n_signal": 1}, "Draw more events"),
    ],
)
def test_faults_in_the_entries(attempt, options, message):
    attempt(options, message)


@pytest.mark.parametrize(
    "options",
    [
        {"scale": np.nan},
        {"train_weight": -1},
        {"cut": 1},
        {"friends": 1},
        {"aliases": {"a": 1}},
    ],
)
def test_bad_samples_are_refused(options):
    with pytest.raises(RootCVError):
        Sample("sig.root", **options)
