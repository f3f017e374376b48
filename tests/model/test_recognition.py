"""Ways in which a training event can come back in disguise."""

from dataclasses import replace

import numpy as np
import pytest
import uproot
from hypothesis import given, settings
from hypothesis import strategies as st
from ntuples import write_tree
from numpy.testing import assert_array_equal

import rootcv
from rootcv import BDT, RootCVError, Sample

VARIABLES = ["a", "b"]


def events(n, shift, seed):
    rng = np.random.default_rng(seed)
    columns = {name: rng.normal(shift, 1, n).astype(np.float32) for name in VARIABLES}
    return columns | {"number": 7 * rng.permutation(n)}


SIGNAL, BACKGROUND = events(300, 0.8, 0), events(400, 0, 1)


def skimmed(columns):
    return {name: column[::2] for name, column in columns.items()}


def shifted(columns):
    return columns | {"a": columns["a"] * np.float32(1.05)}


def write(path, **trees):
    path.unlink(missing_ok=True)
    for name, columns in trees.items():
        write_tree(path, name, **columns)
    return path


@pytest.fixture
def training(tmp_path):
    return write(tmp_path / "train.root", sig=SIGNAL, bkg=BACKGROUND)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "scores.root"


def loaded(path, **options):
    return rootcv.load(f"{path}:sig", f"{path}:bkg", VARIABLES, **options)


def train(path, **options):
    return rootcv.cross_validate(BDT(3), loaded(path, **options), 3)


def folds(path, tree):
    with uproot.open(path) as file:
        return file[tree]["score_fold"].array(library="np")


REFUSAL = r"shifted copy.*assume_new=True.*event_id="


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train(write(tmp_path_factory.mktemp("trained") / "t.root", sig=SIGNAL, bkg=BACKGROUND))


@settings(max_examples=20)
@given(
    seed=st.integers(0, 999),
    share=st.sampled_from([1, 0.98, 0.3, 0.02]),
    shuffled=st.booleans(),
    shift=st.sampled_from([1e-6, 1e-3, 0.03, "rounded", "one row"]),
    tree=st.sampled_from(["sig", "other"]),
)
def test_an_exact_copy_is_scored_out_of_fold_and_any_other_is_refused(
    trained, tmp_path_factory, seed, share, shuffled, shift, tree
):
    folder, rng = tmp_path_factory.mktemp("copy"), np.random.default_rng(seed)
    rows = rng.permutation(300 if share == 1 else 700)[: int(700 * share)]
    rows = rows if shuffled else np.sort(rows)
    copy = {name: np.r_[SIGNAL[name], BACKGROUND[name]][rows] for name in VARIABLES}
    trained.model.apply(write(folder / "exact.root", **{tree: copy}), folder / "out.root")
    with uproot.open(folder / "out.root") as file:
        assert_array_equal(file[tree]["score"].array(library="np"), trained.scores[rows])

    if shift == "rounded":
        copy["a"] = copy["a"].astype(np.float16).astype(np.float32)
    elif shift == "one row":
        copy["a"][-1] += 0.01
    else:
        copy["a"] *= np.float32(1 + shift)
    with pytest.raises(RootCVError, match=REFUSAL):
        trained.model.apply(write(folder / "up.root", **{tree: copy}), folder / "up_out.root")
    with pytest.raises(RootCVError, match=REFUSAL):
        trained.model.predict(copy)
    assert not (folder / "up_out.root").exists()


def test_new_events_are_scored_once_vouched_for(trained, out, tmp_path):
    fresh = events(300, 0.8, 5)
    trained.model.apply(write(tmp_path / "new.root", sig=fresh), out, assume_new=True)
    assert_array_equal(folds(out, "sig"), trained.model.fold_of(fresh, assume_new=True))


@pytest.mark.parametrize("rule", [3, rootcv.Folds.stratified(3)])
def test_unshifted_values_as_ids_follow_a_variation(rule, out, tmp_path):
    def with_angles(columns, seed):
        eta, phi = np.random.default_rng(seed).uniform(-3, 3, (2, len(columns["a"])))
        return columns | {"eta": eta, "phi": phi}

    signal = with_angles(SIGNAL, 0)
    path = write(tmp_path / "t.root", sig=signal, bkg=with_angles(BACKGROUND, 1))
    cv = rootcv.cross_validate(BDT(3), loaded(path, event_id=["eta", "phi"]), rule)
    model = rootcv.read(cv.model.write(tmp_path / "model.root"))
    as_floats = {name: np.float32(one) for name, one in skimmed(shifted(signal)).items()}
    model.apply(write(tmp_path / "up.root", sig=as_floats), out)
    assert_array_equal(folds(out, "sig"), cv.fold[:300:2])
    assert_array_equal(model.fold_of(as_floats), cv.fold[:300:2])
    X, ids = cv.data.X[:300] * 1.01, [signal["eta"], signal["phi"]]
    for given_ids in (ids, np.transpose(ids), {"phi": ids[1], "eta": ids[0]}):
        assert_array_equal(model.fold_of(X, given_ids), cv.fold[:300])
    with pytest.raises(RootCVError, match="has 2 parts, but event_id has 1"):
        model.fold_of(X, ids[0])


def test_equal_rows_share_a_fold_and_a_skim_of_them_is_scored():
    data = rootcv.toy.toy_dataset(2000)
    data.X[1:41:2] = data.X[0:40:2]
    cv = rootcv.cross_validate(BDT(3), data, 5)
    assert_array_equal(cv.fold[1:41:2], cv.fold[0:40:2])
    assert_array_equal(cv.model.predict(data.X[:40]), cv.scores[:40])


def test_a_training_file_made_anew_must_have_the_same_values(training, out):
    cv = train(training)
    cv.model.apply(write(training, sig=skimmed(SIGNAL)), out)
    assert_array_equal(folds(out, "sig"), cv.fold[:300:2])
    write(training, sig=skimmed(shifted(SIGNAL)), bkg=BACKGROUND)
    for use in (
        lambda: cv.model.apply(f"{training}:sig", out),
        lambda: cv.model.predict(loaded(training)),
    ):
        with pytest.raises(RootCVError, match=REFUSAL):
            use()


def test_training_files_with_one_uuid_are_told_apart(training):
    rule = train(training).model.rule
    twins = (rule.sources[0], replace(rule.sources[0], path="twin.root"))
    assert replace(rule, sources=twins).index_of(twins[1]) == 1


def test_a_training_file_cannot_be_given_other_ids(training, out):
    cv = train(training, event_id="number")
    with pytest.raises(RootCVError, match="trained on with the event id 'number'"):
        cv.model.apply(f"{training}:sig", out, event_id="Entry$")
    cv.model.apply(f"{training}:sig", out, event_id=" number ")
    assert_array_equal(folds(out, "sig"), cv.fold[:300])


@pytest.mark.parametrize(
    "aliases", [({"id": "number"}, {"id": "Entry$"}), ({"id": "n + 1", "n": "Entry$"},) * 2]
)
def test_entry_numbers_behind_an_alias_do_not_survive_a_skim(aliases, training, out, tmp_path):
    def samples(path):
        return [Sample(path, t, aliases=a) for t, a in zip(("sig", "bkg"), aliases, strict=True)]

    data = rootcv.load(*samples(training), VARIABLES, event_id="id")
    model = rootcv.cross_validate(BDT(3), data, 3).model
    model.apply(samples(training)[1], out)
    skim = samples(write(tmp_path / "skim.root", sig=skimmed(SIGNAL), bkg=skimmed(BACKGROUND)))
    with pytest.raises(RootCVError, match="counts entries"):
        model.apply(skim[1], out, overwrite=True)
    with pytest.raises(RootCVError, match="counts entries"):
        model.evaluate(rootcv.load(*skim, VARIABLES, event_id="id"))
