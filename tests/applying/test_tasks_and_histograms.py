"""Every kind of model on files, into friend trees and into histograms."""

import numpy as np
import pytest
import uproot
from ntuples import write_tree
from numpy.testing import assert_allclose, assert_array_equal

import rootcv
from rootcv import BDT, RootCVError, Sample

NAMES = ["higgs", "top quark", "zz"]
JETS = {"0j": "njets == 0", "1j": "njets == 1"}


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    path, rng = tmp_path_factory.mktemp("mc") / "mc.root", np.random.default_rng(0)
    for i in range(3):
        a, b, m, w = rng.normal([[i], [i % 2], [5], [1]], 1, (4, 400))
        columns = {"njets": rng.integers(0, 3, 400), "event": np.arange(400)}
        write_tree(path, f"t{i}", a=a, b=b, m=m, w=w, **columns)
    return {name: Sample(path, f"t{i}", scale=i + 0.5) for i, name in enumerate(NAMES)}


def two_classes(samples, **options):
    signal, *background = samples.values()
    return rootcv.load(signal, background, ["a", "b"], weight="w", **options)


def applied(cv, sample, tmp_path):
    model = rootcv.read(cv.write(tmp_path / "cv.root", overwrite=True)).model
    done = model.apply(sample, tmp_path / "out.root")
    with uproot.open(tmp_path / "out.root") as file:
        return done, file[sample.tree].arrays(library="np")


def test_each_class_gets_a_branch(samples, tmp_path):
    cv = rootcv.cross_validate(BDT(5), rootcv.load(classes=samples, variables=["a", "b"]), 3)
    _, found = applied(cv, samples["higgs"], tmp_path)
    assert list(found) == ["score_higgs", "score_top_quark", "score_zz", "score_fold"]
    assert_array_equal(np.transpose(list(found.values())[:3]), cv.scores[:400])
    view = cv.versus("higgs", "zz")
    assert_array_equal(applied(view, samples["higgs"], tmp_path)[1]["score"], view.scores[:400])
    with pytest.raises(RootCVError, match="versus"):
        cv.model.histograms(samples, [0, 1])


def test_a_regression_needs_no_target_to_be_applied(samples, tmp_path):
    data = rootcv.load(samples=samples["zz"], target="a + m", variables=["a", "b"])
    cv = rootcv.cross_validate(rootcv.BDTRegressor(5), data, 3)
    write_tree(tmp_path / "data.root", a=data.X[:, 0], b=data.X[:, 1], event=data.event_id)
    assert_array_equal(
        applied(cv, Sample(tmp_path / "data.root", "t"), tmp_path)[1]["score"], cv.scores
    )


def test_entries_are_routed_and_their_mass_is_read(samples, tmp_path):
    data = two_classes(samples, categories=JETS, spectators="mass := 2 * m")
    cv = rootcv.cross_validate(BDT(5), data, 3, flat_in="mass")
    done, found = applied(cv, samples["higgs"], tmp_path)
    expected = np.full(400, -999.0)
    expected[data.entry[data.y == 1]] = cv.scores[data.y == 1]
    assert_array_equal(found["score"], expected)
    assert_array_equal(found["score_fold"] == -1, expected == -999)
    assert f"{(expected == -999).sum()} entries are in no category" in str(done)


@pytest.mark.parametrize("options", [{}, {"event_id": False}, {"categories": JETS}])
def test_histograms_of_the_training_samples_are_those_of_the_scores(samples, options, monkeypatch):
    monkeypatch.setattr("rootcv.io.tree.CHUNK_ENTRIES", 150)
    data = two_classes(samples, cut="m > 4", **options)
    cv = rootcv.cross_validate(BDT(20), data, 3)
    edges = [cv.scores.min(), -0.1, 0, 0.1, cv.scores.max()]
    found = cv.model.histograms(samples, edges, cut="m > 4", weight="w")
    for i, name in enumerate(NAMES):
        scores, weight = cv.scores[data.sample == i], data.weight[data.sample == i]
        assert_allclose(found[name].values(), np.histogram(scores, edges, weights=weight)[0])
        assert_allclose(found[name].variances(), np.histogram(scores, edges, weights=weight**2)[0])


def test_histograms_keep_what_lies_outside_and_are_written_by_uproot(samples, tmp_path):
    cv = rootcv.cross_validate(BDT(20), two_classes(samples), 3)
    found = cv.model.histograms({"all": list(samples.values())}, [-0.01, 0.01])["all"]
    assert found.values(flow=True).sum() == 400 * 4.5
    with uproot.recreate(tmp_path / "shapes.root") as file:
        file["all"] = found
        assert_allclose(file["all"].variances(), found.variances())
    binning = cv.binning()
    assert_array_equal(cv.model.histograms(samples, binning)["zz"].axes[0].edges, binning.edges)
    for arguments, cause in [((samples, 10), "rising edges"), ((samples["zz"], [0, 1]), "dict")]:
        with pytest.raises(RootCVError, match=cause):
            cv.model.histograms(*arguments)


def test_histograms_take_the_event_id_and_no_tree_twice(samples):
    data, higgs = two_classes(samples), samples["higgs"]
    arrays = rootcv.Dataset.from_arrays(
        data.X, data.y, variables=["a", "b"], event_id=data.event_id
    )
    cv, edges = rootcv.cross_validate(BDT(5), arrays, 3), np.linspace(-1, 1, 41)
    found = cv.model.histograms({"h": higgs}, edges, event_id="event")["h"]
    assert_allclose(found.values(), np.histogram(cv.scores[data.y == 1], edges)[0] * higgs.scale)
    with pytest.raises(RootCVError, match="listed twice in the sample 'h'"):
        cv.model.histograms({"h": [higgs, higgs]}, edges, event_id="event")


@pytest.mark.parametrize("parts", [["m", "w"], ["njets", "event"]])
def test_the_parts_of_an_id_count_in_the_order_of_the_training(samples, tmp_path, parts):
    cv = rootcv.cross_validate(BDT(5), two_classes(samples, event_id=parts), 3)
    columns = uproot.open(f"{samples['higgs'].files[0]}:t0").arrays(library="np")
    copy = write_tree(tmp_path / "copy.root", **columns)
    cv.model.apply(copy, tmp_path / "out.root", event_id=parts[::-1])
    assert_array_equal(uproot.open(tmp_path / "out.root")["t/score_fold"].array(), cv.fold[:400])
    assert_array_equal(cv.model.fold_of(columns, parts[::-1]), cv.fold[:400])


def test_a_second_score_does_not_replace_what_was_kept_with_the_first(samples, tmp_path):
    model = rootcv.cross_validate(BDT(5), two_classes(samples), 3).model
    files = samples["higgs"], tmp_path / "out.root"
    model.apply(*files, branch="one", keep="z := a + b")
    model.apply(*files, branch="two", keep="z := a + b")
    model.apply(*files, branch="one")
    with pytest.raises(RootCVError, match=r"'z' already, with other contents.*'two'"):
        model.apply(*files, branch="one", keep="z := m")
    model.apply(*files, branch="two", keep="z := m")


def test_a_variable_named_after_its_branch_is_never_taken_for_it(samples):
    signal, *background = samples.values()
    cuts, variables = {"low": "m < 5", "high": "m >= 5"}, ["a", "m := m / 1000"]
    data = rootcv.load(signal, background, variables, categories=cuts)
    cv = rootcv.cross_validate(BDT(5), data, 3)
    with pytest.raises(RootCVError, match="'m' may be the branch or the result"):
        cv.model.predict(uproot.open(f"{signal.files[0]}:t0").arrays())
    for given in (rootcv.load(signal, background, variables), data.X):
        with pytest.raises(RootCVError, match="categories cannot be told"):
            cv.model.predict(given, data.event_id)
    assert_array_equal(cv.model.predict(data.select(["m", "a"])), cv.scores)


def test_a_variable_with_sentinels_is_never_taken_for_its_branch(samples):
    signal, *background = samples.values()
    options = {"variables": ["a", "njets"], "missing": {"njets": 0}}
    data = rootcv.load(signal, background, categories=JETS, **options)
    model = rootcv.cross_validate(BDT(5), data, 3).model
    with pytest.raises(RootCVError, match="categories cannot be told"):
        model.predict(rootcv.load(signal, background, **options))
    with pytest.raises(RootCVError, match="load it among the spectators"):
        rootcv.cross_validate(BDT(5), data.select("a"), 3, flat_in="njets")


def test_a_branch_that_some_files_lack_is_explained_for_weights_too(samples, tmp_path):
    model = rootcv.cross_validate(BDT(5), two_classes(samples), 3).model
    row = {"a": [0.0], "b": [0.0], "event": [1]}
    runs = Sample(
        [write_tree(tmp_path / "1.root", **row, sf=[2.0]), write_tree(tmp_path / "2.root", **row)]
    )
    with pytest.raises(RootCVError, match=r"2.root:t has no branch 'sf'.*aliases="):
        model.histograms({"runs": runs}, [-1, 1], weight="sf")
