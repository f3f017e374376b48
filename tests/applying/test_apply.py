import json
import shutil
from dataclasses import replace

import awkward as ak
import numpy as np
import pytest
import uproot
from ntuples import write_tree
from numpy.testing import assert_array_equal

import rootcv
from rootcv import BDT, Dataset, Folds, RootCVError, Sample

VARIABLES = ["jet1_b-tag", "mu.pt", "x"]
CLASSES = {"sig": 0.8, "bkg": 0.0}


def toy_events(n=300, shift=0.0, seed=0):
    """Three candidates per event, with -999 for a missing x."""
    rng = np.random.default_rng(seed)
    columns = {name: rng.normal(shift, 1, n).astype(np.float32) for name in VARIABLES}
    columns["x"][::7] = -999
    return columns | {"eventNumber": 2**40 + 1000 * seed + np.arange(n) // 3, "i": np.arange(n)}


TRAINING = {
    tree: toy_events(300, shift, seed) for seed, (tree, shift) in enumerate(CLASSES.items())
}


def picked(columns, rows):
    return {name: column[rows] for name, column in columns.items()}


def shifted(columns):
    scaled = {name: np.where(columns[name] == -999, 1, 1.01) * columns[name] for name in VARIABLES}
    return columns | scaled


def branches(path, tree="t"):
    with uproot.open(path) as file:
        assert file.classname_of(tree) == "TTree"
        return {branch.name: branch.array() for branch in file[tree].branches}


def scores(path, tree="t"):
    return branches(path, tree)["score"].to_numpy()


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    path = tmp_path_factory.mktemp("training") / "train.root"
    for tree, columns in TRAINING.items():
        write_tree(path, tree, **columns)
    return write_tree(path, "sig_up", **shifted(TRAINING["sig"]))


def train(path, folds=3, variables=VARIABLES, **options):
    data = rootcv.load(f"{path}:sig", f"{path}:bkg", variables, missing=-999, **options)
    return rootcv.cross_validate(BDT(10), data, folds)


@pytest.fixture(scope="module")
def by_event(training):
    return train(training)


@pytest.fixture(scope="module")
def by_row(training):
    return train(training, event_id=False)


@pytest.fixture(scope="module")
def by_stored_id(training):
    return train(training, Folds.stratified(3))


@pytest.fixture(params=["by_event", "by_stored_id", "by_row"])
def cv(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "scores.root"


@pytest.fixture
def fresh(tmp_path):
    return write_tree(tmp_path / "data.root", **toy_events(10, seed=7))


def test_the_training_file_gets_its_out_of_fold_scores(cv, training, out, tmp_path):
    model = rootcv.read(cv.write(tmp_path / "cv.root")).model
    done = model.apply(training, out, trees=["sig", "bkg"])
    for name, expected in {"score": cv.scores, "score_fold": cv.fold}.items():
        assert_array_equal(np.concatenate([branches(out, t)[name] for t in CLASSES]), expected)
    assert [(t.entries, t.scored, t.incomplete) for t in done.trees] == [(300, 300, 43)] * 2
    assert done.trees[0].recognised == (300 if cv.folds.kind == "stratified" else 0)
    assert str(out) in str(done)


def test_so_does_a_shuffled_skim_with_its_branches_reordered(cv, out, tmp_path, monkeypatch):
    monkeypatch.setattr("rootcv.io.tree.CHUNK_ENTRIES", 64)
    rows = np.random.default_rng(0).permutation(600)[:350]
    merged = {k: np.r_[TRAINING["sig"][k], TRAINING["bkg"][k]] for k in reversed(TRAINING["sig"])}
    cv.model.apply(write_tree(tmp_path / "skim.root", **picked(merged, rows)), out, keep=VARIABLES)
    assert_array_equal(scores(out), cv.scores[rows])
    for name in VARIABLES:
        assert_array_equal(branches(out)[name], merged[name][rows])


def test_predict_replays_the_sentinels_on_a_copy(cv):
    columns = TRAINING["sig"]
    X = np.column_stack([columns[name] for name in VARIABLES])
    assert_array_equal(cv.model.predict(X, columns["eventNumber"]), cv.scores[:300])
    assert_array_equal(cv.model.predict(columns), cv.scores[:300])
    assert (X[::7, 2] == -999).all()


@pytest.mark.parametrize("kind", ["by_event", "by_stored_id"])
def test_a_shifted_copy_goes_to_the_classifier_that_did_not_see_it(kind, request, training, out):
    cv = request.getfixturevalue(kind)
    fold = cv.fold[:300]
    assert (fold.reshape(-1, 3) == fold[::3, None]).all()
    cv.model.apply(training, out, trees="sig*")
    X = (cv.data.X[:300].astype(float) * 1.01).astype(np.float32)
    each = np.array([bdt.decision_function(X) for bdt in cv.model.classifiers])
    assert_array_equal(scores(out, "sig_up"), each[fold, np.arange(300)])
    assert_array_equal(scores(out, "sig"), cv.scores[:300])


def test_without_ids_another_tree_of_a_training_file_is_refused(by_row, training, out, tmp_path):
    moved = shutil.copy(training, tmp_path / "moved.root")
    skim = write_tree(tmp_path / "skim.root", "sig", **picked(TRAINING["sig"], slice(50)))
    write_tree(skim, "sig_up", **picked(shifted(TRAINING["sig"]), slice(50)))
    for path in (training, moved, skim):
        with pytest.raises(RootCVError, match=r"sig_up.*shifted copy.*assume_new"):
            by_row.model.apply(path, out, trees="sig*")
        assert not out.exists()
    variation = rootcv.load(f"{training}:sig_up", f"{training}:bkg", VARIABLES, event_id=False)
    with pytest.raises(RootCVError, match="shifted copy"):
        by_row.model.evaluate(variation)
    by_row.model.apply(training, out, trees="sig*", assume_new=True)
    assert_array_equal(scores(out, "sig"), by_row.scores[:300])


def test_the_entry_tells_equal_rows_apart_unless_they_are_shuffled(training, out, tmp_path):
    cv = train(training, variables=["`mu.pt` > 0.4", "x > 0.4"], event_id=False)
    cv.model.apply(f"{training}:bkg", out)
    assert_array_equal(scores(out, "bkg"), cv.scores[300:])
    assert_array_equal(cv.model.predict(cv.data.subset(slice(9, 99))), cv.scores[9:99])
    copy = write_tree(tmp_path / "copy.root", **TRAINING["bkg"])
    cv.model.apply(copy, out, overwrite=True)
    assert_array_equal(scores(out), cv.scores[300:])
    turned = write_tree(tmp_path / "turned.root", **picked(TRAINING["bkg"], slice(None, None, -1)))
    with pytest.raises(RootCVError, match=r"turned.root.*several folds"):
        cv.model.apply(turned, tmp_path / "2.root")


@pytest.mark.parametrize("event_id", [None, False])
def test_entries_that_were_cut_or_not_drawn_are_scored_too(event_id, training, out):
    cv = train(training, Folds.stratified(3), cut="i >= 40", n_signal=100, event_id=event_id)
    cv.model.apply(f"{training}:sig", out)
    assert_array_equal(scores(out, "sig")[cv.data.entry[:100]], cv.scores[:100])
    assert (np.abs(scores(out, "sig")) < 1).all()


def test_aliases_are_replayed_and_may_shift_a_training_tree(training, out, tmp_path):
    samples = [Sample(training, tree, aliases={"pt": "2 * `mu.pt`"}) for tree in CLASSES]
    data = rootcv.load(*samples, ["pt", "twice := 2 * x"], event_id=False)
    cv = rootcv.cross_validate(BDT(10), data, 3)
    model = rootcv.read(cv.model.write(tmp_path / "model.root"))
    model.apply(f"{training}:sig", out)
    assert_array_equal(scores(out, "sig"), cv.scores[:300])
    model.apply(Sample(training, "sig", aliases={"pt": "2.2 * `mu.pt`"}), out)
    assert_array_equal(branches(out, "sig")["score_fold"], cv.fold[:300])
    assert (scores(out, "sig") != cv.scores[:300]).any()


def test_a_model_with_ids_asks_for_them(by_event, training, out, tmp_path):
    columns = dict(TRAINING["sig"])
    columns["number"] = columns.pop("eventNumber")
    renamed = write_tree(tmp_path / "renamed.root", **columns)
    data = by_event.data
    arrays = Dataset.from_arrays(data.X, data.y, variables=VARIABLES, event_id=data.event_id)
    for model in (by_event.model, rootcv.cross_validate(BDT(10), arrays, 3).model):
        with pytest.raises(RootCVError, match=r"needs event ids.*event_id=.*assume_new"):
            model.apply(renamed, out)
        model.apply(renamed, out, event_id="number")
        assert_array_equal(branches(out)["score_fold"], by_event.fold[:300])
        summary = str(model.apply(renamed, out, assume_new=True))
        assert "has no event ids" in " ".join(summary.split())  # the path decides where it wraps
        with pytest.raises(RootCVError, match="nmber"):
            model.apply(renamed, out, event_id="nmber", assume_new=True)
    other = rootcv.load(f"{training}:sig", f"{training}:bkg", VARIABLES, event_id="i")
    with pytest.raises(RootCVError, match="event id is 'eventNumber', but the dataset's is 'i'"):
        by_event.model.evaluate(other)
    assert "600 of these events come from trees" in str(by_event.model.evaluate(data))


def test_entry_numbers_as_ids_hold_only_in_the_training_trees(training, fresh, out):
    cv = train(training, event_id="Entry$")
    cv.model.apply(f"{training}:bkg", out)
    assert_array_equal(scores(out, "bkg"), cv.scores[300:])
    with pytest.raises(RootCVError, match=r"counts entries.*assume_new"):
        cv.model.apply(fresh, out, overwrite=True)
    cv.model.apply(fresh, out, overwrite=True, assume_new=True)
    assert_array_equal(branches(out)["score_fold"], np.arange(10) % 3)


def test_entries_that_fail_a_cut_keep_their_row(by_event, fresh, out):
    expected = by_event.model.predict(toy_events(10, seed=7))
    done = by_event.model.apply(Sample(fresh, cut="i > 1"), out, cut="i % 2 == 0", keep="i")
    passed = np.isin(np.arange(10), [2, 4, 6, 8])
    assert_array_equal(scores(out), np.where(passed, expected, -999))
    assert_array_equal(branches(out)["score_fold"] == -1, ~passed)
    assert_array_equal(branches(out)["i"], np.arange(10))
    assert (done.trees[0].entries, done.trees[0].scored) == (10, 4)
    by_event.model.apply(fresh, out, cut="i < 0")
    assert_array_equal(scores(out), np.full(10, -999))


def test_kept_branches_keep_their_type(by_event, out, tmp_path):
    columns = toy_events(3) | {
        "jets": ak.Array([[1.5, 2.5], [], [3.5]]),
        "p": np.arange(6, dtype=np.int16).reshape(3, 2),
        "tag": ak.Array(["a", "", "<b>"]),
        "big": np.arange(3, dtype=np.uint64) + 2**63,
        "good": np.array([True, False, True]),
    }
    with uproot.recreate(tmp_path / "in.root") as file:
        file.mktree("sub/t", columns)
    names = ["jets", "njets", "p", "tag", "big", "good"]
    by_event.model.apply(tmp_path / "in.root", out, keep=[*names, "lead := jets[0]", "i*2"])
    found, given = branches(out, "sub/t"), branches(tmp_path / "in.root", "sub/t")
    for name in names:
        assert (found[name].type, found[name].tolist()) == (given[name].type, given[name].tolist())
    assert_array_equal(found["lead"], [1.5, np.nan, 3.5])
    assert found["i_T_2"].tolist() == [0, 2, 4]
    summary = str(by_event.model.apply(tmp_path / "in.root", out, cut="jets[0] / i >= 0"))
    assert "1 entries failed because a cut had no value" in summary
    assert "hit guarded arithmetic in 1 entries" in summary


def test_friends_and_rntuples_are_read(by_event, out, tmp_path):
    columns = dict(TRAINING["sig"])
    with uproot.recreate(tmp_path / "ntuple.root") as file:
        file.mkrntuple("t", {"x": columns["x"], "i": columns["i"]})
    del columns["x"], columns["i"]
    friend = write_tree(tmp_path / "friend.root", **columns)
    sample = Sample(tmp_path / "ntuple.root", friends=[friend])
    by_event.model.apply(sample, out, keep=["i", "eventNumber"])
    assert_array_equal(scores(out), by_event.scores[:300])
    with pytest.raises(RootCVError, match="is an input"):
        by_event.model.apply(sample, friend, overwrite=True)
    halves = (replace(sample, cut=cut) for cut in ("i < 150", "i >= 150"))
    cv = rootcv.cross_validate(BDT(2), rootcv.load(*halves, VARIABLES))
    for study in (cv, cv.model):
        with pytest.raises(RootCVError, match="is an input"):
            study.write(friend, overwrite=True)


def parts(directory, sizes=(4, 0, 3)):
    ends = np.cumsum([0, *sizes])
    return [
        write_tree(directory / f"part{i}.root", **picked(TRAINING["sig"], slice(*ends[i : i + 2])))
        for i in range(len(sizes))
    ]


def test_several_files_give_one_chain_or_a_file_each(by_event, out, tmp_path):
    files = parts(tmp_path)
    by_event.model.apply(files[::-1], out)
    assert_array_equal(scores(out), by_event.scores[[4, 5, 6, 0, 1, 2, 3]])
    done = by_event.model.apply(tmp_path / "part*.root", tmp_path / "each")
    assert done.files == [tmp_path / "each" / file.name for file in files]
    assert [len(scores(path)) for path in done.files] == [4, 0, 3]
    assert_array_equal(np.concatenate(list(map(scores, done.files))), by_event.scores[:7])


def test_outputs_in_a_directory_are_named_as_the_inputs_were(by_event, tmp_path):
    for name, file in zip("cba", parts(tmp_path), strict=True):
        (tmp_path / f"link_{name}.root").symlink_to(file)
    done = by_event.model.apply(tmp_path / "link*.root", tmp_path / "new" / "each")
    found = [(path.name, len(scores(path))) for path in done.files]
    assert found == [("link_a.root", 3), ("link_b.root", 0), ("link_c.root", 4)]
    done = by_event.model.apply(tmp_path / "part0*.root", tmp_path / "one")
    assert done.files == [tmp_path / "one" / "part0.root"]


def test_a_second_score_joins_the_first(by_event, by_stored_id, out, tmp_path, monkeypatch):
    monkeypatch.setattr("rootcv.io.tree.CHUNK_ENTRIES", 2)
    files = parts(tmp_path)
    by_event.model.apply(files, out, branch="one", keep=["i", "twice := 2 * i"])
    for cut in ("i > 3", None):  # a rerun replaces its own score alone
        by_stored_id.model.apply(files, out, branch="two", keep="i", cut=cut)
    found = branches(out)
    assert set(found) == {"one", "one_fold", "two", "two_fold", "i", "twice"}
    assert_array_equal(found["one"], by_event.scores[:7])
    assert_array_equal(found["two"], by_stored_id.scores[:7])
    assert_array_equal(found["twice"], 2 * np.arange(7))
    with pytest.raises(RootCVError, match="has the branch 'one_fold' already"):
        by_event.model.apply(files, out, branch="one_fold")

    files[0].unlink()
    write_tree(files[0], **picked(TRAINING["sig"], slice(3, None, -1)))
    with pytest.raises(RootCVError, match="holds the score 'one', whose input files cannot"):
        by_stored_id.model.apply(files, out, branch="two")
    by_stored_id.model.apply(files, out, branch="two", overwrite=True)
    assert set(branches(out)) == {"two", "two_fold"}


def test_wildcards_keep_the_matching_branches(by_event, fresh, out):
    by_event.model.apply(fresh, out, keep="*")
    assert set(branches(out)) == {*branches(fresh), "score", "score_fold"}
    by_event.model.apply(fresh, out, keep="mu.*")
    assert set(branches(out)) == {"mu.pt", "score", "score_fold"}


def test_clashes_are_found_before_anything_is_written(by_event, tmp_path):
    apply, files, each = by_event.model.apply, parts(tmp_path), tmp_path / "each"
    (tmp_path / "more").mkdir()
    each.mkdir()
    with pytest.raises(RootCVError, match="would both be scored into"):
        apply([*files, *parts(tmp_path / "more")], each)
    with pytest.raises(RootCVError, match="is an input"):
        apply(files, tmp_path, overwrite=True)
    with pytest.raises(RootCVError, match="listed twice"):
        apply([*files, files[0]], each)
    with pytest.raises(RootCVError, match=r"bare.root"):
        apply([*files, write_tree(tmp_path / "bare.root", x=[1.0])], each)
    (each / "part2.root").write_text("notes")
    with pytest.raises(RootCVError, match="rootcv did not write it"):
        apply(files, each)
    assert list(each.iterdir()) == [each / "part2.root"]


def test_only_a_rerun_replaces_scores(by_event, training, out, tmp_path):
    result = by_event.write(tmp_path / "cv.root")
    model, before = rootcv.read(result).model, result.read_bytes()
    model.apply(f"{training}:sig", out)
    model.apply(f"{training}:sig", out, keep="i")
    with pytest.raises(RootCVError, match="trees="):
        model.apply(f"{training}:bkg", out)
    assert "i" in branches(out, "sig")
    model.apply(f"{training}:bkg", out, overwrite=True)
    with pytest.raises(RootCVError, match="is a cross-validation file"):
        by_event.model.apply(f"{training}:sig", result)
    for protected in (result, training):
        with pytest.raises(RootCVError, match="is an input"):
            model.apply(parts(tmp_path)[0], protected, overwrite=True)
    assert result.read_bytes() == before
    with pytest.raises(RootCVError, match="score file"):
        rootcv.read(out)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"branch": "x"}, "already has a branch 'x', which would hide"),
        ({"branch": "bdt-1"}, "such as 'bdt_M_1'"),
        ({"keep": "eventNumbr"}, "Did you mean 'eventNumber'"),
        ({"keep": "score := i"}, "which is taken"),
        ({"trees": "nominal*"}, "no tree 'nominal"),
        ({"trees": []}, "trees is empty"),
        ({"cut": "x"}, "weight"),
    ],
)
def test_bad_options_are_refused(options, cause, by_event, fresh, out):
    with pytest.raises(RootCVError, match=cause):
        by_event.model.apply(fresh, out, **options)
    assert list(out.parent.iterdir()) == [fresh]


@pytest.mark.root
def test_root_befriends_and_merges_the_scores(by_row, training, fresh, out, tmp_path, run_root):
    model, files = by_row.model, parts(tmp_path)
    model.apply(fresh, out, cut="i >= 6", assume_new=True)
    model.apply(files, tmp_path / "chain.root")
    model.apply(files, tmp_path / "each", keep="mu.pt")
    printed = run_root(f"""
import json, subprocess
def taken(tree, name):
    return list(ROOT.RDataFrame(tree).Take["double"](name).GetValue())
data = ROOT.TFile("data.root"); tree = data.Get("t"); tree.AddFriend("t", "scores.root")
n = tree.Draw("score", "", "goff")
found = {{"drawn": [tree.GetV1()[i] for i in range(n)], "frame": taken(tree, "score")}}
found["cut"] = tree.GetEntries("score == -999 && score_fold == -1 && i < 6")
for name, friends in [("chain", "chain.root"), ("each", "each/part*.root")]:
    chain, friend = ROOT.TChain("t"), ROOT.TChain("t")
    chain.Add("part*.root"); friend.Add(friends); chain.AddFriend(friend, "s")
    found[name] = taken(chain, "s.score")
found["empty"] = ROOT.RDataFrame("t", "each/part1.root").Count().GetValue()
subprocess.run(["hadd", "merged.root", "each/part1.root", "each/part2.root"], check=True)
merged = ROOT.TFile("merged.root")
found["merged"] = taken(merged.Get("t"), "score")
subprocess.run(["hadd", "twice.root", "{training}", "{training}"], check=True)
ROOT.RDataFrame("bkg", "{training}").Filter("i % 3 == 1").Snapshot("skim", "skim.root", ".*")
print(json.dumps(found))""")
    found = json.loads(printed.splitlines()[-1])
    assert found["drawn"] == found["frame"] == scores(out).tolist()
    assert (found["cut"], found["empty"]) == (6, 0)
    assert found["chain"] == found["each"] == by_row.scores[:7].tolist()
    assert found["merged"] == by_row.scores[4:7].tolist()
    for part in files[1:]:
        with pytest.raises(RootCVError, match="rootcv did not write it"):
            model.apply(part, tmp_path / "merged.root")
    model.apply(f"{tmp_path}/twice.root:sig", out, overwrite=True)
    assert_array_equal(scores(out, "sig"), np.tile(by_row.scores[:300], 2))
    skim = Sample(tmp_path / "skim.root", aliases={"mu.pt": "mu_pt"})
    model.apply(skim, out, overwrite=True)
    assert_array_equal(scores(out, "skim"), by_row.scores[301::3])
