import inspect
import tomllib
from dataclasses import fields

import pytest

import rootcv
from rootcv import RootCVError
from rootcv.study import description
from rootcv.study.plan import Plan
from rootcv.study.reading import describe

# These files do not exist: every mistake below is found before one is looked for.
BASE = "variables = ['a']\nsignal = 's.root'\n"
WHOLE = BASE + "background = 'b.root'\n"


def plan(text):
    return Plan.of(describe(tomllib.loads(text)), text)


def keys(table):
    return {field.name for field in fields(table)}


def test_every_argument_has_a_key():
    def arguments(function):
        return set(inspect.signature(function).parameters) - {"data"}

    top = keys(description.Description)
    assert arguments(rootcv.load) | arguments(rootcv.cross_validate) <= top
    assert arguments(rootcv.tune) <= top | keys(description.Tune)
    for name in ("Sample", "Range", "Folds"):
        assert arguments(getattr(rootcv, name)) == keys(getattr(description, name))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (WHOLE + "spectator = 'm'", "Unknown key 'spectator'. Did you mean 'spectators'"),
        (WHOLE + "[tuning]", "Did you mean 'tune'"),
        (WHOLE + "[tune]\ntrails = 3", "tune: Unknown key 'trails'. Did you mean 'trials'"),
        (WHOLE + "trials = 3", "'trials' belongs under [tune]"),
        (WHOLE + "[tune]\noutput = 'a.root'", "'output' belongs at the top"),
        (WHOLE + "[classifier]\nfolds = 3", "that key belongs at the top"),
        (WHOLE + "folds = '5'", "folds: Expected a whole number or a table, not '5'"),
        (WHOLE + "folds = 2.5", "not 2.5"),
        (WHOLE + "seed = true", "seed: Expected a whole number, not true"),
        (WHOLE + "overwrite = 'no'", "Expected true or false, not 'no'"),
        (WHOLE + "event_id = true", "or false, not true"),
        (WHOLE + "cut = ['a', 'b']", "cut: Expected text in quotes, not a list"),
        (WHOLE + "cut = 1\nname = 2", "not 1. name: Expected"),
        (BASE + "background = ['a', {tree = 't'}]", "background (number 2).files: This key is"),
        (BASE + "[[background]]\nfiles = 'b'\nscale = '0.5'", "scale: Expected a number"),
        (BASE + "[background]\nfiles = 'b'\nfriends = ['a', {files = 'b', prefix = 'p'}]", "own"),
        (BASE, "This study has signal."),
        (WHOLE + "[classifier]\nkind = 'BTD'", "Did you mean 'BDT'"),
        (WHOLE + "[classifier]\nkind = 'os.system'", "Unknown classifier"),
        (WHOLE + "[classifier]\nkind = 'VotingClassifier'", "built in Python"),
        (WHOLE + "[classifier]\nmaxdepth = 3", "Did you mean 'max_depth'"),
        (WHOLE + "[classifier]\nmax_depth = '3'", "max_depth must be"),
        (WHOLE + "classifier = {kind = 'Ensemble', members = [{ntrees = 1}, 'MLP']}", "'n_trees'"),
        (WHOLE + "classifier = 'BDT'\nclassifiers.a = 'SVM'", "Give one [classifier]"),
        (WHOLE + "[classifiers.'../a']", "part of a file's name"),
        (WHOLE + "negative_weights = 'dorp'", "Did you mean 'drop'"),
        (WHOLE + "[tune]\nfom = 'Asimow'", "Did you mean 'Asimov'"),
        (WHOLE + "[tune]\noptimizer = 'Minuet'", "Did you mean 'Minuit'"),
        (WHOLE + "[tune.space]\ndepth = [1, 2]", "Did you mean 'max_depth'"),
        (WHOLE + "[tune.space]\nmax_depth = {low = 1, hi = 2}", "Did you mean 'high'"),
    ],
)
def test_a_mistake_is_named_before_any_file_is_read(text, message):
    with pytest.raises(RootCVError) as found:
        plan(text)
    assert message in str(found.value)


def test_lists_of_numbers_and_tables_become_tuples_and_estimators():
    members = "members = [{max_depth = 2}, {kind = 'MLP', layers = [8, 4]}]"
    (job,) = plan(f"{WHOLE}[classifier]\nkind = 'Ensemble'\n{members}").jobs
    assert repr(job.estimator.members) == repr([rootcv.BDT(max_depth=2), rootcv.MLP((8, 4))])


def test_the_kept_text_has_no_secret_of_a_url():
    text = plan(BASE + "background = 'https://me:secret@example.org/b.root?token=secret'").text
    assert "secret" not in text and "https://example.org/b.root" in text
