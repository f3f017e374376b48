"""Several classes, a target, categories and wildcards."""

import numpy as np
import pytest
from ntuples import write_arrays, write_tree

from rootcv import RootCVError, Sample, load
from rootcv.io import tree


def columns(seed, n=90):
    rng = np.random.default_rng(seed)
    return {"x": rng.normal(size=n), "e": rng.normal(size=n), "njets": np.arange(n) % 3}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks")
    return [write_tree(folder / f"part{seed}.root", **columns(seed)) for seed in range(4)]


def test_classes_keep_the_order_given(files):
    data = load(classes={"top": files[0], "ggH": files[1:3], "VBF": files[3]}, variables="x")
    assert data.classes == ["top", "ggH", "VBF"]
    assert [sample.name for sample in data.samples] == ["top", "part1", "part2", "VBF"]
    np.testing.assert_array_equal(data.y, np.repeat([0, 1, 1, 2], 90))


def test_a_target_keeps_its_precision(files):
    data = load(samples=files[:2], target="1e9 + e", variables="x", cut="njets > 0")
    expected = [(1e9 + own["e"])[own["njets"] > 0] for own in map(columns, (0, 1))]
    np.testing.assert_array_equal(data.target, np.concatenate(expected), strict=True)


@pytest.mark.parametrize("n_signal", [None, 10])
def test_events_go_to_their_category_or_are_counted(files, monkeypatch, n_signal):
    monkeypatch.setattr(tree, "CHUNK_ENTRIES", 7)
    samples = (Sample(file, aliases={"two": "njets == 2"}) for file in files[:2])
    categories = {"2j": "two", "0j": "njets == 0"}
    data = load(*samples, ["njets", "x"], categories=categories, n_signal=n_signal)
    assert data.categories == ["2j", "0j"]
    np.testing.assert_array_equal(data.category, data.X[:, 0] == 0)
    assert np.bincount(data.y).tolist() == [60, n_signal or 60]
    np.testing.assert_allclose(np.bincount(data.y, data.weight), 60)
    assert "30 events of 'signal' are in no category" in str(data)
    assert data.recipe.aliases == {"two": "njets == 2"}


def test_categories_may_overlap_only_in_entries_that_are_cut(files):
    categories = {"few": "njets <= 1", "many": "njets >= 1"}
    with pytest.raises(RootCVError, match=r"'few' and 'many' overlap.*entry 1 of .*part0"):
        load(*files[:2], "x", categories=categories, cut="Entry$ > 0")
    assert len(load(*files[:2], "x", categories=categories, cut="njets != 1")) == 120


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "has none"),
        ({"signal": "part0.root"}, "has signal=\\."),
        ({"samples": "part0.root"}, "samples= and target="),
        ({"signal": "part0.root", "background": "part1.root", "target": "e"}, "Give either"),
        ({"classes": ["part0.root", "part1.root"]}, "must be a dict"),
        ({"classes": {"a": "part0.root"}}, "from 2"),
        ({"classes": {"a": "part0.root", "b": "part0.root"}}, "used twice: as a .* as b"),
        ({"classes": {"a": "part0.root", "b": "part1.root"}, "n_signal": 5}, "go with signal="),
        ({"classes": {"a": "part0.root", "b": {"part1.root": 0.1}}}, r"Sample\(\.\.\., scale=\)"),
        ({"samples": {"part0.root": "t"}, "target": "e"}, "not as the dict"),
        ({"samples": "part0.root", "target": "x "}, "among the variables"),
        ({"samples": "part0.root", "target": "TMath::Log(njets)"}, "target .* -inf at entry 0"),
        ({"samples": "part0.root", "target": "e", "categories": ["x>0"]}, "names to cuts"),
        ({"samples": "part0.root", "target": "e", "categories": {"a": "0"}}, "in a category"),
        ({"samples": "part0.root", "target": "e", "spectators": {"n": "njets"}}, "not a dict"),
    ],
)
def test_calls_that_make_no_sense(files, monkeypatch, options, message):
    monkeypatch.chdir(files[0].parent)
    with pytest.raises(RootCVError, match=message):
        load(variables="x", **options)


@pytest.mark.parametrize("kind", ["TTree", "RNTuple"])
def test_wildcards_stand_for_branches_unless_they_multiply(tmp_path, kind):
    own = {"mu_PT": [1], "K_PT": [2], "a": [4], "b": [5], "a_b": [6]}
    own["jet_PT"] = np.ones((1, 2))
    paths = [
        write_arrays(tmp_path / "s.root", kind, **own),
        write_arrays(tmp_path / "b.root", kind, **own, pi_PT=[7]),
    ]
    data = load(*paths, ["*_PT", "a*b", "mu_PT", "v : = b"], spectators="a*_?")
    assert data.variables == ["K_PT", "a*b", "mu_PT", "v"]
    assert data.X[0].tolist() == [2, 20, 1, 5]
    assert list(data.spectators) == ["a_b"]
    assert "Wildcards left out 'jet_PT', 'pi_PT'" in str(data)
    assert load(*paths, "m*PT").variables == ["mu_PT"]
    faults = {"*_ETA": "No branch matches", "jet*": "only arrays", "a*_b": "no branch '_b'"}
    for text, message in faults.items():
        with pytest.raises(RootCVError, match=message):
            load(*paths, text)
    with pytest.raises(RootCVError, match=r"s\.root:t has no branch 'pi_PT'"):
        load(*paths[::-1], "*_PT")
