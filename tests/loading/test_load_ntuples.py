"""Friends, aliases, formats and places: the ntuples that people have."""

import asyncio
import os
import threading

import awkward as ak
import numpy as np
import pytest
import uproot
from aiohttp import web
from ntuples import computed, write_arrays, write_tree

import rootcv
from rootcv import BDT, Dataset, Folds, RootCVError, RootCVWarning, Sample, cross_validate, load
from rootcv.io import tree
from rootcv.io.branches import Branch
from rootcv.io.columns import stream
from rootcv.io.files import tree_names
from rootcv.io.paths import Location


def events(seed, n=50):
    rng = np.random.default_rng(seed)
    counts = rng.integers(0, 4, n)
    return {
        "x": rng.normal(size=n),
        "event": np.arange(n) + 1000 * seed,
        "pt": ak.unflatten(rng.exponential(30, counts.sum()), counts),
    }


@pytest.fixture
def pair(tmp_path):
    return [write_arrays(tmp_path / f"{seed}.root", **events(seed)) for seed in (0, 1)]


@pytest.mark.parametrize("kind", ["TTree", "RNTuple"])
@pytest.mark.parametrize("chunk", [4, 11, 1000])
def test_formats_baskets_and_chunks_change_nothing(tmp_path, monkeypatch, kind, chunk):
    monkeypatch.setattr(tree, "CHUNK_ENTRIES", chunk)
    raw = events(0)
    main = write_arrays(tmp_path / "main.root", kind, 7, **raw)
    friend = write_arrays(tmp_path / "friend.root", kind, 9, eta=raw["pt"] / 10, w=raw["x"] ** 2)
    data = load(
        Sample(main, friends=friend, weight="w"),
        Sample(main, friends=friend),
        ["lead := pt[0]", "Sum$(pt*eta)", "Entry$"],
        cut="x > -0.5",
    )
    keep = raw["x"] > -0.5
    lead = ak.fill_none(ak.firsts(raw["pt"]), np.nan)
    expected = np.float32([lead, ak.sum(raw["pt"] ** 2 / 10, axis=1), np.arange(50)]).T[keep]
    assert data.variables == ["lead", "Sum$(pt*eta)", "Entry$"]
    np.testing.assert_allclose(data.X[data.y == 1], expected, rtol=1e-6)
    np.testing.assert_array_equal(data.weight[data.y == 1], raw["x"][keep] ** 2)
    assert [source.path for source in data.friends] == [str(friend)]


@pytest.mark.parametrize("codec", [None, *(getattr(uproot, c)(1) for c in ("LZ4", "LZMA", "ZSTD"))])
def test_every_type_and_compression(tmp_path, codec):
    types = ["?", "f4", "f8", *(f"{sign}{size}" for sign in "iu" for size in (1, 2, 4, 8))]
    columns = {np.dtype(kind).name: (np.arange(999) % 2).astype(kind) for kind in types}
    with uproot.recreate(tmp_path / "a.root", compression=codec) as file:
        file.mktree("t", {name: v.dtype for name, v in columns.items()}).extend(columns)
    for values in computed(tmp_path / "a.root", [f"{name}*200-300" for name in columns]).values():
        np.testing.assert_array_equal(values, np.arange(999) % 2 * 200 - 300)


def test_rntuple_records_options_and_strings(tmp_path):
    path = write_arrays(
        tmp_path / "a.root",
        "RNTuple",
        jets=[[{"pt": 5.0}, {"pt": 7.0}], []],
        met={"x": [1, 2], "y": [3, 4]},
        maybe=[None, 2.5],
        nested=[[[1, 2], [3]], [[]]],
        label=["a", "b"],
    )
    expected = {
        "jets[1].pt": [7, np.nan],
        "Sum$(jets.pt) + @jets.size()": [14, 0],
        "met.x + met.y": [4, 6],
        "maybe": [np.nan, 2.5],
        "Alt$(maybe, -1)": [-1, 2.5],
        "Sum$(nested) + Alt$(nested[1][0], 9)": [9, 9],
    }
    np.testing.assert_equal(computed(path, list(expected)), expected)
    for text, message in {"label": "a.root.* holds std::string", "met": "'met.x'"}.items():
        with pytest.raises(RootCVError, match=message):
            computed(path, [text])


def test_only_the_branches_in_use_are_read(pair, monkeypatch):
    read, original = set(), Branch.read
    monkeypatch.setattr(Branch, "read", lambda b, *span: read.add(b.name) or original(b, *span))
    load(Sample(pair[0], aliases={"unused": "x"}), pair[1], "Sum$(pt)", event_id=False)
    assert read == {"pt"}


def test_friends_pair_with_files_in_order_and_may_have_a_prefix(tmp_path, pair):
    for seed in (0, 1):
        write_tree(tmp_path / f"f{seed}.root", "dir/sf", x=np.full(50, seed), only=np.ones(50))
    for friends, prefix in ((tmp_path / "f?.root", "sf"), ({"up": tmp_path / "f?.root"}, "up")):
        samples = (Sample(pair, friends=friends, cut=cut) for cut in ("Entry$<1", "Entry$==1"))
        data = load(*samples, ["x", f"{prefix}.x", "only"])
        expected = [[events(seed)["x"][0], seed, 1] for seed in (0, 1)]
        np.testing.assert_array_equal(data.X[:2], np.float32(expected))


def test_friends_that_do_not_fit_are_refused(tmp_path, pair):
    short = write_tree(tmp_path / "short.root", y=np.ones(49))
    shuffled = write_tree(tmp_path / "mixed.root", y=np.ones(50), event=np.r_[:48, 49, 48])
    for sample, message in [
        (Sample(pair[0], friends=short), "short.root:t has 49 entries, but .*0.root:t has 50"),
        (Sample(pair, friends=shuffled), "has 1 files, but .* has 2"),
        (Sample(pair[0], friends=shuffled, weight="y"), "mixed.root:t is not in step.*entry 48"),
    ]:
        with pytest.raises(RootCVError, match=message):
            load(sample, pair[1], "x")


def test_friends_of_a_glob_are_paired_by_name(tmp_path, pair):
    """In sorted order, job1 would get the friend of job10, and of the same length."""
    for job in (1, 2, 10):
        write_tree(tmp_path / f"job{job}.root", x=[job])
        write_tree(tmp_path / f"sf_{job}_v2.root", y=[job])
    listed = [tmp_path / f"job{job}.root" for job in (2, 10, 1)]
    for files in (tmp_path / "job*.root", listed):
        samples = (Sample(files, friends=tmp_path / "sf_*.root", weight=w) for w in "12")
        np.testing.assert_array_equal(*load(*samples, ["x", "y"]).X.T)
    chosen = Sample([tmp_path / f"sf_{job}_v2.root" for job in (1, 2, 10)])
    samples = (Sample(listed, friends=chosen, weight=w) for w in "12")
    assert load(*samples, "y").X[:3, 0].tolist() == [1, 2, 10]


def test_the_trees_own_name_goes_before_a_friends(tmp_path, pair):
    friend = write_tree(tmp_path / "friend.root", x=np.zeros(50), y=np.ones(50))
    samples = (Sample(pair[0], friends=friend, weight=w) for w in "12")
    data = load(*samples, ["x", "t.x", "t.y"])
    np.testing.assert_array_equal(data.X.T[1:], [data.X[:, 0], np.ones(100)])


@pytest.mark.parametrize(
    "typed",
    [
        *("{}/0.root\n", " {}/0.root: t\u00a0", "“{}/0.root:t”", '"{}/0.root"', "\u202a{}/0.root"),
        *("{}/0.root/t", "{}/0*.root/t", "{}/0.root?#t", "$NTUPLES/0.root", "$(NTUPLES)/0.root:t"),
    ],
)
def test_file_names_as_pasted(tmp_path, pair, monkeypatch, typed):
    monkeypatch.setenv("NTUPLES", str(tmp_path))
    assert str(load(typed.format(tmp_path), pair[1], "x").sources[0]) == f"{pair[0]}:t"


def test_a_directory_may_end_in_root(tmp_path, pair):
    (tmp_path / "user.me.root").mkdir()
    path = pair[0].rename(tmp_path / "user.me.root" / "part.root.1")
    for typed in (path, tmp_path / "user*.root" / "*"):
        assert load(typed, pair[1], "x").sources[0].path == str(path)


def test_entries_beyond_the_recorded_end_are_not_dropped(pair):
    """A job that dies leaves baskets after its last AutoSave; deleting a tree leaves a gap."""
    whole = pair[0].read_bytes()
    with uproot.open(pair[0]) as file:
        basket = whole[int(file["t"]["x"].member("fBasketSeek")[0]) :][:200]
    pair[0].write_bytes(whole + b"\xff\xff\xff\x38" + basket[4:])
    assert len(load(*pair, "x")) == 100
    pair[0].write_bytes(whole + basket)
    with pytest.raises(RootCVError, match=r"0\.root was never closed"):
        load(*pair, "x")


def replayed(data, sample):
    (location,) = sample.locate()
    with tree.open_tree(location, data.recipe) as opened:
        (chunk,) = stream(opened, data.recipe)
        X = np.empty((len(chunk.entries), len(data.variables)), np.float32)
        chunk.fill(X, data.recipe, slice(None))
    return X


def test_the_recipe_replays_shared_aliases_and_asks_about_the_others(pair):
    aliases = [{"ht": "Sum$(pt)/unit", "unit": "1000", "y": text} for text in ("x", "-x")]
    samples = [Sample(path, aliases=given) for path, given in zip(pair, aliases, strict=True)]
    data = load(*samples, ["ht", "y"])
    assert data.recipe.aliases == {"ht": "Sum$(pt)/unit", "unit": "1000"}
    np.testing.assert_array_equal(replayed(data, Sample(pair[1], aliases={"y": "-x"})), data.X[50:])
    with pytest.raises(RootCVError, match="alias for 'x' or '-x'"):
        replayed(data, Sample(pair[1]))


def test_a_branch_wins_over_an_alias_but_not_in_silence(pair):
    with pytest.warns(RootCVWarning, match="in place of the alias x = 5"):
        data = load(Sample(pair[0], aliases={"x": "5"}), pair[1], "x")
    assert data.X[0, 0] == np.float32(events(0)["x"][0])


def test_samples_may_share_a_tree_through_different_aliases(pair):
    samples = (Sample(pair[0], aliases={"mine": text}) for text in ("x>0", "x<=0"))
    assert len(load(*samples, "x", cut="mine")) == 50


def test_the_summary_counts_guards_and_undecided_cuts(tmp_path):
    path = write_arrays(tmp_path / "a.root", n=[0, 0, 1, 2, 0], pt=[[1], [2], [3], [4], []])
    data = load(
        Sample(path, weight="1+1/n"),
        path,
        ["ratio := 1/n", "safe := n>0 ? 1/n : 0", "both := n>0 && 1/n>0", "Sum$(log(2-pt))"],
        cut="pt[0] > 0",
    )
    lines = {line.split()[0]: line.split()[1:] for line in str(data).splitlines() if line}
    assert [lines[name][4] for name in data.variables] == ["4", "0", "0", "6"]
    assert "1 entries of 'signal' failed because a cut had no value" in str(data)
    assert "'1+1/n' hit guarded arithmetic in 2 entries of 'signal'" in str(data)


def test_a_missing_weight_is_an_error_unless_it_is_cut(pair):
    with pytest.raises(RootCVError, match=r"'pt\[0\]' has no value at entry \d+ of .*0.root"):
        load(*pair, "x", weight="pt[0]")
    assert (load(*pair, "x", weight="pt[0]", cut="npt > 0").weight > 0).all()


def test_names_sentinels_and_blank_options(pair):
    variables = ["lead := Alt$(pt[0], -999)", "pt[0]"]
    data = load(*pair, variables, missing={"lead": -999}, cut=" ", weight="", spectators="n:=npt")
    np.testing.assert_array_equal(*data.X.T)
    np.testing.assert_array_equal(np.isnan(data.X[:, 0]), data.spectators["n"] == 0)
    for bad in (["a := x", "a := 2*x"], [":= x"], ["a :="]):
        with pytest.raises(RootCVError, match=r"2 times|a name before"):
            load(*pair, bad)


@pytest.mark.parametrize("classifier", ["BDT", "SVM"])
def test_sentinels_score_as_nan_does(pair, classifier):
    datasets = load(*pair, ["x", "pt[0]"]), load(*pair, ["x", "Alt$(pt[0],-999)"], missing=-999)
    runs = [rootcv.cross_validate(getattr(rootcv, classifier)(), d, 2, n_jobs=1) for d in datasets]
    np.testing.assert_array_equal(runs[0].scores, runs[1].scores)


def test_dataframe_round_trip(pair):
    data = load(*pair, ["weight := x", "pt[0]"], weight="2", spectators=["npt"])
    frame = data.to_dataframe()
    assert frame["sample"].tolist() == ["signal"] * 50 + ["background"] * 50
    assert frame["file"].iloc[-1] == f"{pair[1]}:t"
    back = Dataset.from_arrays(
        frame,
        frame["is_signal"],
        variables=data.variables,
        weight=frame["weight_"],
        event_id=frame["event_id"],
    )
    for name in ("X", "y", "weight", "event_id"):
        np.testing.assert_array_equal(getattr(back, name), getattr(data, name), strict=True)
    assert back.to_dataframe()["file"].isna().all()


def test_a_file_that_changes_under_us_is_noticed(pair):
    with tree.open_tree(Location(str(pair[0]))) as opened:
        os.utime(pair[0], (0, 0))
        with pytest.raises(RootCVError, match="changed while"):
            list(stream(opened, None, ["x"]))


@pytest.fixture
def server(tmp_path):
    """The address at which the test's directory is served, on the loopback interface."""
    app, loop = web.Application(), asyncio.new_event_loop()
    app.router.add_static("/", tmp_path, show_index=True)
    runner = web.AppRunner(app, shutdown_timeout=0.1)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


def test_urls(tmp_path, pair, server):
    write_arrays(tmp_path / "new.root", "RNTuple", **events(1))
    local = load(*pair, ["x", "Max$(pt)"])
    for urls in (("0.root:t", "1.root"), ("0*.root:t", "new.root?token=a:b")):
        remote = load(*(f"{server}/{url}" for url in urls), local.variables)
        np.testing.assert_array_equal(remote.X, local.X)
    assert len(load(pair[0].as_uri() + ":t", pair[1], "x")) == 100

    (tmp_path / "short.root").write_bytes(pair[1].read_bytes()[:-100])
    (tmp_path / "text.root").write_text("text " * 200)
    faults = {
        "short": "truncated",
        "text": "not a ROOT file",
        "absent": "404|no such",
        "z*": "No file",
    }
    for name, message in faults.items():
        with pytest.raises(RootCVError, match=message) as caught:
            load(pair[0], f"{server}/{name}.root", "x")
        assert f"{server}/{name}.root" in str(caught.value)


def test_no_password_or_token_reaches_a_result(tmp_path, pair, server):
    address = server.replace("://", "://user:hunter2@")
    urls = [f"{address}/{n}.root?token=sesame.{n}" for n in (0, 1)]
    data = load(*urls, "x")
    cv = cross_validate(BDT(3), data)
    texts = [str(data), cv.report(tmp_path / "page.html").read_text(encoding="utf-8")]
    cv.model.apply(urls, tmp_path / "scores.root")
    for path in (cv.write(tmp_path / "cv.root"), tmp_path / "scores.root"):
        with uproot.open(path) as file:
            texts.append(str(file["rootcv"]))
    assert all("1.root" in text for text in texts[1:])
    assert not any(secret in text for text in texts for secret in ("hunter2", "sesame"))


def test_every_public_file_loads(real_data):
    for path in sorted(real_data.glob("*.root")):
        for name in tree_names(str(path)):
            with tree.open_tree(Location(str(path), name)) as opened, uproot.open(path) as file:
                names = list(opened.branches)[:: 1 + len(opened.branches) // 50]
                names = [n for n in names if not opened.objection(n)] or ["leaflist.x", "y"]
                sums = computed(path, [f"Sum$(`{n}`)" for n in names], name)
                for branch, found in zip(names, sums.values(), strict=True):
                    if branch in opened.branches:
                        array = ak.values_astype(file[name][branch].array(), np.float64)
                        expected = ak.sum(array, axis=1) if array.ndim > 1 else array
                    else:
                        expected = file[name]["leaflist"].array()[branch[-1]]
                    np.testing.assert_allclose(found, expected, atol=1e-9, err_msg=branch)
                samples = (Sample(path, name, weight=w) for w in "12")
                assert len(load(*samples, next(iter(sums)))) == 2 * opened.source.entries


def test_spellings_of_split_objects(real_data):
    path = real_data / "uproot-small-evnt-tree-fullsplit.root"
    spellings = [
        "evt.P3.Py",
        "P3.Py",
        "ArrayI32[3]",
        "evt.ArrayF64[9]",
        "Alt$(StlVecI16[0], Entry$)",
    ]
    for values in computed(path, spellings).values():
        np.testing.assert_array_equal(values, np.arange(100))
    for text, message in {
        "Str": "holds TString",
        "evt": "such as 'evt.",
        "SliceI16": "array",
    }.items():
        with pytest.raises(RootCVError, match=f"fullsplit.root.*{message}"):
            computed(path, [text])


@pytest.mark.parametrize(
    ("files", "variables", "weight", "tmva"),
    [
        (
            ["zv_signal.root:mumu", "zv_bkg_top.root:mumu"],
            "ZCand_pt VCand_pt VCand_deepTagMD_WvsQCD ZCand_eta",
            "evtWeight_Final",
            0.9200,
        ),
        (
            ["heptut_single_top.root", "heptut_ww.root"],
            "NJet Alt$(Jet_E[0],0) Sum$(Jet_E) Max$(Jet_btag) sqrt(MET_px^2+MET_py^2) NMuon",
            "EventWeight",
            0.8843,
        ),
    ],
    ids=["zv", "heptut"],
)
def test_default_bdt_keeps_up_with_tmva(real_data, files, variables, weight, tmva):
    """The figures are the mean ROC integrals of TMVA 4.2.1's default BDT on the same folds."""
    paths = [real_data / file for file in files]
    data = load(*paths, variables.split(), weight=weight, event_id="Entry$")
    cv = rootcv.cross_validate(rootcv.BDT(), data, Folds.by_event(5))
    print(cv.metrics["roc_integral"].mean)
    assert cv.metrics["roc_integral"].mean >= tmva - 0.002
