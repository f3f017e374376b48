import json
import tracemalloc

import numpy as np
import pytest
import uproot
from hypothesis import given
from hypothesis import strategies as st
from ntuples import write_tree

from rootcv import Dataset, Folds, Sample, load
from rootcv.io import tree
from rootcv.loading import inputs
from rootcv.loading.buffer import Buffer
from rootcv.loading.subset import random_subset
from rootcv.resultfile.schema import from_record, to_record

FIELDS = ("X", "y", "weight", "event_id", "train_weight", "sample", "file", "entry")


def columns(seed, n=200):
    rng = np.random.default_rng(seed)
    return {
        "x": rng.normal(size=n),
        "n": rng.integers(-5, 5, n, np.int8),
        "w": rng.normal(2, 1.5, n),
        "sf": rng.uniform(0.5, 1.5, n).astype(np.float32),
        "ok": rng.random(n) < 0.7,
        "event": np.arange(n, dtype=np.uint64) + 2**60 + 1000 * seed,
    }


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("input")
    return [write_tree(folder / f"part{seed}.root", **columns(seed)) for seed in range(4)]


def mixed(files, **options):
    return load(
        Sample(files[0], cut="n", weight="sf", scale=0.5, train_weight=3),
        [Sample(files[0].parent / "part[12].root", name="top", train_weight="sf"), files[3]],
        ["n", "x"],
        cut="ok",
        weight="w",
        spectators=["event", "ok"],
        **options,
    )


def test_rows_are_the_selected_entries(files):
    data = mixed(files)
    assert [sample.name for sample in data.samples] == ["signal", "top", "part3"]
    assert (np.diff(data.file) >= 0).all()
    for file, sample in enumerate([0, 1, 1, 2]):
        raw, rows = columns(file), data.subset(data.file == file)
        keep = raw["ok"] & ((raw["n"] != 0) | (file > 0))
        assert data.sources[file].path == str(files[file])
        np.testing.assert_array_equal(rows.entry, np.flatnonzero(keep))
        np.testing.assert_array_equal(rows.X.T, np.float32([raw["n"], raw["x"]])[:, keep])
        factor = 0.5 * raw["sf"] if file == 0 else 1
        np.testing.assert_allclose(rows.weight, (raw["w"] * factor)[keep], rtol=1e-15)
        np.testing.assert_array_equal(rows.train_weight, [3, raw["sf"][keep], 1][sample])
        assert rows.event_id.tolist() == raw["event"][keep].tolist()
        assert rows.spectators["event"].tolist() == rows.event_id.tolist()
        assert set(rows.y) == {file == 0}
        assert set(rows.sample) == {sample}
    assert (data.samples[1].read, data.samples[1].selected) == (400, (data.sample == 1).sum())
    assert "from the branch 'event'" in str(data)


def test_a_draw_keeps_each_yield(files):
    whole, part = mixed(files), mixed(files, n_signal=20, n_background=90)
    assert np.bincount(part.y).tolist() == [90, 20]
    np.testing.assert_allclose(*(np.bincount(d.sample, d.weight) for d in (whole, part)))
    rows = np.flatnonzero(np.isin(whole.event_id, part.event_id))
    np.testing.assert_array_equal(whole.X[rows], part.X)
    rescale = np.array([sample.rescale for sample in part.samples])
    np.testing.assert_array_equal(whole.weight[rows] * rescale[part.sample], part.weight)
    assert "Drew 20 of" in str(part)
    for seed, same in ((0, True), (1, False)):
        other = mixed(files, n_signal=20, seed=seed)
        assert np.array_equal(other.entry[:20], part.entry[:20]) == same


@given(st.lists(st.integers(0, 300), min_size=1, max_size=6).filter(any), st.data())
def test_draws_have_the_size_asked_and_miss_no_sample(sizes, data):
    n = data.draw(st.integers(np.count_nonzero(sizes), sum(sizes)))
    drawn = random_subset("n_signal", n, sizes, np.random.default_rng(0))
    assert sum(len(set(positions)) for positions in drawn) == n
    for size, positions in zip(sizes, drawn, strict=True):
        assert bool(size) == bool(len(positions))
        assert abs(len(positions) - n * size / sum(sizes)) < len(sizes)


@pytest.mark.parametrize("options", [{}, {"n_signal": 20, "n_background": 90}])
def test_chunk_size_changes_no_bit(files, monkeypatch, options):
    expected = mixed(files, **options)
    monkeypatch.setattr(tree, "CHUNK_ENTRIES", 7)
    monkeypatch.setattr(inputs, "_KEPT_BRANCHES", 40)
    data = mixed(files, **options)
    for name in FIELDS:
        np.testing.assert_array_equal(getattr(data, name), getattr(expected, name), strict=True)


def test_description_survives_json(files):
    data = mixed(files, missing={"n": [-1, -2]}, n_signal=20)
    arrays = {name: getattr(data, name) for name in (*FIELDS, "spectators")}
    back = from_record(Dataset, json.loads(json.dumps(to_record(data))), **arrays)
    assert (back.samples, back.sources, back.recipe) == (data.samples, data.sources, data.recipe)
    assert str(back) == str(data)


def test_memory_follows_the_selected_events(tmp_path, monkeypatch):
    monkeypatch.setattr(tree, "CHUNK_ENTRIES", 10_000)
    names, path = list("abcdefgh"), tmp_path / "big.root"
    chunk = dict.fromkeys(names, np.ones(10_000, "f4")) | {"ok": np.arange(10_000) % 2 == 0}
    with uproot.recreate(path) as file:
        for name in "sb":
            file.mktree(name, {branch: values.dtype for branch, values in chunk.items()})
            for _ in range(30):
                file[name].extend(chunk)
    load(f"{path}:s", f"{path}:b", names[0])  # leaves first-use imports out of the count
    peaks, resize = [], Buffer._resize

    def counted_once(buffer, rows):  # numpy 2.5 traces both the old and the new size of a realloc
        peaks.append(tracemalloc.get_traced_memory()[1])
        resize(buffer, rows)
        tracemalloc.reset_peak()

    monkeypatch.setattr(Buffer, "_resize", counted_once)
    tracemalloc.start()
    data = load(f"{path}:s", f"{path}:b", names, cut="ok")
    peak = max(*peaks, tracemalloc.get_traced_memory()[1])
    tracemalloc.stop()
    assert peak < 1.4 * sum(np.asarray(getattr(data, name)).nbytes for name in FIELDS)


def test_sentinels_become_missing(tmp_path):
    paths = [write_tree(tmp_path / name, a=[-999.9, 1], b=np.float32([2, -999.9])) for name in "sb"]
    assert np.isnan(load(*paths, ["a", "b"], missing=-999.9).X[:2]).tolist() == [[1, 0], [0, 1]]
    assert np.isnan(load(*paths, ["a", "b"], missing={"b": 2}).X[:2]).tolist() == [[0, 1], [0, 0]]


def test_odd_names_are_only_names(tmp_path):
    names = ["jet1_b-tag", "mu.pt", "x", "x*", "x+1", "m/GeV", "x.tofile('made')"]
    branches = {name: [i] for i, name in enumerate(names)}
    paths = [write_tree(tmp_path / "plain.root", "dir/t", **branches), tmp_path / "c[1]::d.root"]
    paths[0].rename(paths[1])
    write_tree(paths[0], **branches)
    data = load(paths[0], f"{paths[1]}:dir/t", names[::-1])
    assert data.X.tolist() == [[6, 5, 4, 3, 2, 1, 0]] * 2
    assert load(paths[0], paths[1], "x*").X.tolist() == [[3], [3]]


def test_only_the_newest_cycle_counts(tmp_path):
    path = tmp_path / "cycles.root"
    for n in (100, 150):
        write_tree(path, x=np.ones(n))
    other = write_tree(tmp_path / "other.root", x=[1.0])
    assert load(path, other, "x").y.sum() == 150
    assert load(f"{path}:t;1", other, "x").y.sum() == 100


def test_an_empty_file_is_noted(tmp_path):
    for name, n in (("s1", 100), ("s2", 0), ("b", 1)):
        write_tree(tmp_path / f"{name}.root", x=np.ones(n))
    data = load(f"{tmp_path}/s*.root:t", tmp_path / "b.root", "x")
    assert data.y.sum() == 100
    assert "s2.root:t has no entries" in str(data)


def test_one_tree_can_hold_both_classes(tmp_path):
    truth = np.arange(40) % 2 == 0
    path = write_tree(tmp_path / "a.root", x=np.arange(40), s=truth, b=~truth)
    assert load(Sample(path, cut="s"), Sample(path, cut="b"), "x").groups is None
    data = load(Sample(path, weight="s"), Sample(path, weight="b"), "x")
    assert len(data.sources) == 1
    np.testing.assert_array_equal(*Folds.stratified(5).assign(data).reshape(2, 40))


def test_candidates_of_one_event_share_a_fold(tmp_path):
    ids = np.arange(60).reshape(2, 30) // 3
    paths = [write_tree(tmp_path / f"{i}.root", x=ids[i], eventNumber=ids[i]) for i in (0, 1)]
    data = load(*paths, "x")
    np.testing.assert_array_equal(Folds.resolve(5, data).assign(data), ids.ravel() % 5)
    assert load(*paths, "x", event_id=False).event_id is None


@pytest.mark.parametrize("order", [1, -1])
def test_trees_may_differ_in_types(tmp_path, order):
    small = write_tree(tmp_path / "a.root", x=np.int16([3]), event=np.int32([5]))
    large = write_tree(tmp_path / "b.root", x=[0.5], event=np.uint64([2**64 - 1]))
    data = load(*[small, large][::order], "x", spectators=["x", "event"])
    assert data.event_id.tolist() == data.spectators["event"].tolist() == [5, 2**64 - 1][::order]
    assert data.spectators["x"].tolist() == [3, 0.5][::order]


def test_real_nanoaod_event_numbers(real_data):
    path = real_data / "nanoAOD_2015_CMS_Open_Data_ttbar.root"
    data = load(Sample(path, weight="genWeight"), path, "MET_pt")
    assert np.bincount(Folds.by_event(4).assign(data)[:200]).tolist() == [51, 51, 52, 46]


def test_real_weights_and_split_objects(real_data):
    paths = [f"{real_data}/zv_{name}.root:mumu" for name in ("signal", "bkg_top")]
    data = load(*paths, "ZCand_pt", weight="evtWeight_Final")
    np.testing.assert_allclose(np.bincount(data.sample, data.weight), [106.029, 433.314], atol=1e-3)
    paths = ["uproot-small-evnt-tree-fullsplit.root", "uproot-nesteddirs.root:three/tree"]
    data = load(*(real_data / path for path in paths), ["I32", "P3.Py"])
    np.testing.assert_array_equal(data.X[:100].T, [np.arange(100)] * 2)


@pytest.mark.root
def test_selection_and_yield_agree_with_root(tmp_path, run_root):
    printed = run_root("""
from array import array
for name, tree_weight in (("s1", 1), ("s2", 0.5), ("b", 1)):
    file, tree = ROOT.TFile(name + ".root", "recreate"), ROOT.TTree("t", "")
    x, w, ok = array("f", [0]), array("d", [0]), array("i", [0])
    tree.Branch("x", x, "x/F"), tree.Branch("w", w, "w/D"), tree.Branch("ok", ok, "ok/I")
    tree.SetWeight(tree_weight), tree.SetAlias("x", "w"), tree.SetAutoFlush(64)
    for i in range(500):
        x[0], w[0], ok[0] = i, ROOT.gRandom.Gaus(1, 1), ROOT.gRandom.Integer(3) - 1
        tree.Fill()
    tree.Write()
    tree.Draw("0.5>>h(1,0,1)", "w*(ok!=0)", "goff")
    print(tree.GetEntries("ok"), ROOT.gDirectory.Get("h").Integral())
    file.Close()
""")
    data = load(tmp_path / "s?.root", tmp_path / "b.root", "x", cut="ok", weight="w")
    ours = np.transpose([np.bincount(data.file), np.bincount(data.file, data.weight)])
    np.testing.assert_allclose(ours.ravel(), np.array(printed.split(), float), rtol=1e-5)
    np.testing.assert_array_equal(data.X[:, 0], data.entry)


def test_numpys_choice_of_pages_is_left_as_it_was(files):
    switch = np._core.multiarray._set_madvise_hugepage
    before = switch(True)
    load(*files[:2], "x")
    assert switch(before)
