"""What names an event, and input that would give a wrong number in silence."""

import numpy as np
import pytest
from ntuples import write_tree

from rootcv import Folds, RootCVError, Sample, load
from rootcv.io.columns import stream
from rootcv.io.tree import open_tree

N = 600
ENTRY = np.arange(N)


@pytest.fixture
def write(tmp_path):
    """Writes a tree with these branches and an `x` of its own."""
    rng = np.random.default_rng(0)
    return lambda name, **columns: write_tree(
        tmp_path / f"{name}.root", **{"x": rng.normal(size=N)} | columns
    )


def ids_when_applied(data, path):
    with open_tree(*Sample(path).locate(), data.recipe) as tree:
        (chunk,) = stream(tree, data.recipe)
        return chunk.event_ids(data.recipe, slice(None))


def test_the_run_joins_the_event_number(write):
    paths = [write(name, __run__=ENTRY // 20, __event__=ENTRY % 20 // 2) for name in "sb"]
    for event_id in (None, ["__run__", "__event__"]):
        data = load(*paths, "x", event_id=event_id)
        assert len(set(data.groups)) == N
        np.testing.assert_array_equal(Folds.by_event(5).assign(data)[:N], ENTRY % 20 // 2 % 5)
    assert ids_when_applied(data, write("no_run", __event__=ENTRY)).tolist() == ENTRY.tolist()
    assert load(paths[0], write("c", __event__=ENTRY), "x").run is None


def test_real_values_can_name_an_event(write):
    eta, phi = np.random.default_rng(1).normal(size=(2, N // 2)).repeat(2, axis=1)
    paths = write("s", eta=eta, phi=phi), write("b", eta=-eta, phi=phi)
    data = load(*paths, "x", event_id=["eta", "phi"])
    assert len(set(data.event_id)) == N
    skim = write("skim", x=np.zeros(9), eta=np.float32(eta[:9]), phi=np.float32(phi[:9]))
    np.testing.assert_array_equal(ids_when_applied(data, skim), data.event_id[:9])


def test_lhcb_candidates_share_a_fold(write):
    counters = {"nCandidate": ENTRY % 3, "totCandidates": np.full(N, 3)}
    data = load(*(write(name, **counters, EventInSequence=ENTRY // 3) for name in "sb"), "x")
    np.testing.assert_array_equal(Folds.resolve(5, data).assign(data)[:N], ENTRY // 3 % 5)
    both = (write(name, EventInSequence=ENTRY, eventNumber=ENTRY + 7) for name in "tc")
    assert load(*both, "x").event_id[0] == 7

    paths = [write(name, **counters) for name in "ud"]
    with pytest.raises(RootCVError, match=r"'nCandidate' shows .*several candidates"):
        load(*paths, "x")
    assert load(*paths, "x", event_id=False).event_id is None
    alone = (write(name, nCandidate=0 * ENTRY, totCandidates=np.ones(N)) for name in "ve")
    assert load(*alone, "x").event_id is None


def test_an_event_number_that_was_never_filled(write):
    good, other = write("good", event=ENTRY), write("other", event=ENTRY)
    unset, mostly = write("unset", event=0 * ENTRY), write("mostly", event=ENTRY * (ENTRY < 99))
    for event_id in (None, "event"):
        with pytest.raises(RootCVError, match=r"'event' is the same in all 600 rows .* 'unset'"):
            load(good, [other, unset], "x", event_id=event_id)
    for bad in (unset, mostly):
        with pytest.raises(RootCVError, match=rf"'event' is the same in .*{bad.name}.* 'top'"):
            load(good, Sample([other, bad], name="top"), "x")
    assert len(load(good, Sample([other, unset]), "x", event_id="event")) == 3 * N


@pytest.mark.parametrize(
    ("jobs", "size", "repeats", "options"),
    [
        (4, 500, 1, {}),
        (60, 5, 1, {}),
        (2, 300, 3, {"event_id": "id"}),
        (3, 4000, 1, {"n_background": 6000}),
    ],
)
def test_job_files_beside_their_merged_copy(tmp_path, write, jobs, size, repeats, options):
    x = np.random.default_rng(2).normal(size=jobs * size).repeat(repeats)
    ids = np.arange(jobs * size).repeat(repeats)
    parts = [
        write(f"b_job{job}", x=x[rows], id=ids[rows])
        for job, rows in enumerate(np.split(np.arange(len(x)), jobs))
    ]
    signal, merged = write("s", id=ENTRY), write("b_all", x=x, id=ids)
    load(signal, parts, "x", **options)
    for background in (tmp_path / "b_*.root", [Sample(parts), Sample(merged, scale=0.3)]):
        with pytest.raises(RootCVError, match="hold the same events") as caught:
            load(signal, background, "x", **options)
        assert "b_all.root" in str(caught.value)
        assert "b_job" in str(caught.value)


@pytest.mark.parametrize("values", [2, 30, 1000, 10_000, 100_000])
def test_rows_that_are_equal_by_chance_are_no_copies(write, values):
    rng = np.random.default_rng(values)
    sizes = [20, 300, 300, 2000, 30_000]
    paths = [write(f"b{i}", x=rng.integers(values, size=n)) for i, n in enumerate(sizes)]
    assert len(load(write("s"), paths, "x")) == N + sum(sizes)


@pytest.mark.parametrize(
    "stamp", [1.7e9 + ENTRY / 10, 1.7e9 + ENTRY, 1_700_000_000 + ENTRY, -1 - ENTRY * 1e-10]
)
def test_a_variable_that_float32_would_flatten(write, stamp):
    paths = [write(name, time=np.r_[-999, stamp[1:]]) for name in "sb"]
    with pytest.raises(RootCVError, match=r"'time' runs only from .* offset") as caught:
        load(*paths, ["x", "time"], missing=-999)
    advised = str(caught.value).split('"')[1]
    assert len(set(load(*paths, advised, cut="Entry$ > 0").X[:, 0])) == N - 1


def test_narrow_variables_that_lose_nothing(write):
    paths = [write(name, n=16_000_000 + ENTRY % 2, time=1.7e9 + 1e4 * ENTRY) for name in "sb"]
    assert len(load(*paths, ["n", "time", "0.1", "sin(x)^2 + cos(x)^2"])) == 2 * N


def test_a_branch_that_some_files_lack(write):
    signal = write("s", HLT=ENTRY % 2)
    paths = [write("b0", HLT=ENTRY % 2), write("b1"), write("b2", HLT=ENTRY % 2), write("b3")]
    message = r"b1.root:t, \S*b3.root:t have no branch 'HLT'.* aliases=\{\"HLT\": \"0\"\}"
    with pytest.raises(RootCVError, match=message):
        load(signal, Sample(paths), "x", cut="HLT")
    data = load(signal, Sample(paths, aliases={"HLT": "0"}), "x", cut="HLT")
    assert np.bincount(data.file).tolist() == [300, 300, 0, 300]


def test_values_that_are_mostly_a_default_name_no_event(write):
    eta = np.where(ENTRY % 3, -999, ENTRY / 7)
    paths = [write(name, eta=eta, phi=eta / 2) for name in "sb"]
    with pytest.raises(RootCVError, match="'eta', 'phi' is the same in 400 of the 600 rows"):
        load(*paths, "x", event_id=["eta", "phi"])


def test_a_usual_event_branch_must_be_whole_beside_a_run_too(write):
    paths = [write(name, run=ENTRY // 100, evt=ENTRY / 7) for name in "sb"]
    with pytest.raises(RootCVError, match=r"'evt' of .*s.root.* exact integers"):
        load(*paths, "x")
