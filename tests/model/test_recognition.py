"""Ways in which a training event can come back in disguise."""

from dataclasses import replace

import numpy as np
import pytest
import uproot
from ntuples import write_tree
from numpy.testing import assert_array_equal

import rootcv
from rootcv import BDT, RootCVError, Sample
from rootcv.model.recognition import _lie_close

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


def test_a_variation_in_a_file_of_its_own_is_refused(training, out, tmp_path):
    model = rootcv.read(train(training, cut="b > -1").model.write(tmp_path / "model.root"))
    variation = write(tmp_path / "up.root", sig=shifted(SIGNAL), bkg=BACKGROUND)
    for use in (
        lambda: model.apply(f"{variation}:sig", out, cut="a > 9"),
        lambda: model.evaluate(loaded(variation, cut="b < 1")),
    ):
        with pytest.raises(RootCVError, match=r"up.root:sig follows .*train.root:sig.*assume_new"):
            use()
    model.apply(f"{variation}:sig", out, assume_new=True)


def test_new_events_in_a_tree_of_the_same_size_are_scored(training, out, tmp_path):
    model, fresh = train(training).model, events(300, 0.8, 5)
    done = model.apply(write(tmp_path / "new.root", sig=fresh), out)
    assert_array_equal(folds(out, "sig"), model.fold_of(fresh))
    assert "300 entries were taken as new" in done.notes[0]


@pytest.mark.parametrize("n_variables", [1, 5])
def test_unrelated_rows_do_not_lie_close(n_variables):
    pairs = np.random.default_rng(0).normal(size=(500, 2, 10, n_variables))
    assert not any(_lie_close(*pair) for pair in (*pairs, *(pairs > 1).astype(float)))
    assert all(_lie_close(rows, rows * 1.01) for rows in pairs.reshape(100, -1, n_variables))


def test_a_variation_beside_a_skimmed_training_tree_is_refused_on_its_own(training, out, tmp_path):
    model = train(training).model
    skim = write(tmp_path / "skim.root", sig=skimmed(SIGNAL), up=skimmed(shifted(SIGNAL)))
    with pytest.raises(RootCVError, match=r"up shares its file with the training events of 'sig'"):
        model.apply(f"{skim}:up", out)
    for sig in (events(50, 0, 8), {"other": [1.0]}):
        model.apply(f"{write(tmp_path / 'new.root', sig=sig, up=events(50, 0, 9))}:up", out)


def test_a_training_file_made_anew_must_have_the_same_values(training, out):
    cv = train(training)
    longer = {name: np.r_[events(20, 0, 7)[name], column] for name, column in SIGNAL.items()}
    for columns, rows, expected in [
        (longer, slice(20, None), cv.fold[:300]),
        (skimmed(SIGNAL), slice(None), cv.fold[:300:2]),
    ]:
        cv.model.apply(write(training, sig=columns), out)
        assert_array_equal(folds(out, "sig")[rows], expected)
    write(training, sig=skimmed(shifted(SIGNAL)), bkg=BACKGROUND)
    for use in (
        lambda: cv.model.apply(f"{training}:sig", out),
        lambda: cv.model.predict(loaded(training)),
    ):
        with pytest.raises(RootCVError, match="made anew since the training"):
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
