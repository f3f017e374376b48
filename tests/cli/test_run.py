"""A study file, the options and Python give the same result."""

import json
import re
import shlex
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal
from sklearn.naive_bayes import GaussianNB

import rootcv
from rootcv import BDT, Sample
from rootcv.classifiers.fisher import Fisher
from rootcv.study.plan import Plan
from rootcv.study.reading import read_study

TOP = Path(__file__).parents[2]
SIGNAL, BACKGROUND = "toy.root:sig_tree", "toy.root:bkg_tree"
TWO = {"signal": SIGNAL, "background": BACKGROUND}
KEYS = f"signal = '{SIGNAL}'\nbackground = '{BACKGROUND}'\n"
OPTIONS = f"--signal {SIGNAL} --background {BACKGROUND}"
SMALL = "\n[classifier]\nn_trees = 5"


def load(**options):
    return rootcv.load(variables=["m_bb", "m_wwbb"], **options)


def validate(estimator, load_options, **options):
    return rootcv.cross_validate(estimator, load(**load_options), 2, **options)


SPELLINGS = {
    "classes": (
        f"classes.H = '{SIGNAL}'\nclasses.top = '{BACKGROUND}'" + SMALL,
        f"cv --class H={SIGNAL} --class top={BACKGROUND} --set n_trees=5",
        lambda: validate(BDT(5), {"classes": {"H": SIGNAL, "top": BACKGROUND}}),
    ),
    "regression": (
        f"samples = '{SIGNAL}'\ntarget = 'm_jj'" + SMALL,
        f"cv --samples {SIGNAL} --target m_jj --set n_trees=5",
        lambda: validate(rootcv.BDTRegressor(5), {"samples": SIGNAL, "target": "m_jj"}),
    ),
    "categories and a list of ids": (
        KEYS + "event_id = ['m_jj', 'm_wbb']\n[categories]\na = 'm_jj<1'\nb = 'm_jj>=1'" + SMALL,
        f"cv {OPTIONS} --event-id m_jj,m_wbb --category a=m_jj<1 --category b=m_jj>=1 "
        "--set n_trees=5",
        lambda: validate(
            BDT(5),
            TWO | {"event_id": ["m_jj", "m_wbb"], "categories": {"a": "m_jj<1", "b": "m_jj>=1"}},
        ),
    ),
    "flat": (
        KEYS + "flat = 'signal'\nflat_in = 'm_jj'\nspectators = ['m_jj']" + SMALL,
        f"cv {OPTIONS} --flat signal --flat-in m_jj --spectators m_jj --set n_trees=5",
        lambda: validate(BDT(5), TWO | {"spectators": ["m_jj"]}, flat="signal", flat_in="m_jj"),
    ),
    "ensemble": (
        KEYS + "[classifier]\nkind = 'Ensemble'\nmembers = ['Fisher', {kind = 'GaussianNB'}]",
        f"cv {OPTIONS} --classifier ensemble --members Fisher,GaussianNB",
        lambda: validate(rootcv.Ensemble([Fisher(), GaussianNB()]), TWO),
    ),
    "tuning": (
        KEYS + "seed = 3\n[tune]\ntrials = 3\ninner_folds = 2\nmax_gap = 0.05\nfom = 'Asimov'\n"
        "background_uncertainty = 0.1\n"
        "[tune.space]\nn_trees = {low = 2, high = 9}\nmax_depth = [1, 2]",
        f"tune {OPTIONS} --seed 3 --trials 3 --inner-folds 2 --max-gap 0.05 --fom Asimov "
        "--background-uncertainty 0.1 --space n_trees=2:9 --space max_depth=1,2",
        lambda: rootcv.tune(
            BDT(),
            load(**TWO),
            {"n_trees": rootcv.Range(2, 9), "max_depth": [1, 2]},
            rootcv.Folds(2, seed=3),
            seed=3,
            trials=3,
            inner_folds=2,
            max_gap=0.05,
            fom="Asimov",
            background_uncertainty=0.1,
        ),
    ),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_three_spellings_of_one_study_agree(run, name):
    keys, command, python = SPELLINGS[name]
    text = "variables = ['m_bb', 'm_wwbb']  # µ\r\nfolds = 2\noutput = 'file.root'\n" + keys
    Path("study.toml").write_bytes(text.encode("utf-8-sig"))
    expected = python()
    shared = ["--variables", "m_bb,m_wwbb", "--folds", "2", "--output", "options.root"]
    for arguments in (["run", "study.toml"], [*shlex.split(command), *shared]):
        status, printed, errors = run(*arguments)
        assert status == 0, errors
        assert str(expected) in printed
    for output in ("file.root", "options.root"):
        found, wanted = (getattr(one, "cv", one) for one in (rootcv.read(output), expected))
        assert_array_equal(found.scores, wanted.scores)
    assert run("show", "file.root", "--study")[1] == text + "\n"
    assert "holds no study file" in run("show", "options.root", "--study")[2]


def test_paths_are_relative_to_the_file_and_samples_take_every_option(run, tmp_path):
    home = tmp_path / "a[1]"
    home.mkdir()
    rootcv.toy.write_toy(home / "friend.root", 300, seed=1)
    (home / "study.toml").write_text("""
        variables = ["m_bb", "other.m_jj", "twice"]
        output = "out.root"
        folds = { k = 2, seed = 4 }
        classifier = { n_trees = 3 }

        [signal]
        files = ["../to*.root"]
        tree = "sig_tree"
        friends = { files = "friend.root", tree = "sig_tree", prefix = "other" }
        aliases = { twice = "2 * m_wbb" }

        [[background]]
        name = "top"
        files = "../toy.root:bkg_tree"
        cut = "m_jj > 0.8"
        weight = "m_wbb"
        scale = 2
        train_weight = 0.5
        friends = [{ files = "friend.root:bkg_tree", prefix = "other" }]
        aliases.twice = "2 * m_wbb"
    """)
    status, _, errors = run("run", "a[1]/study.toml")
    assert status == 0, errors
    assert Path.cwd() == tmp_path

    def sample(tree, **options):
        friends = {"other": Sample(home / "friend.root", tree)}
        return Sample("toy.root", tree, friends=friends, aliases={"twice": "2 * m_wbb"}, **options)

    top = sample(
        "bkg_tree", name="top", cut="m_jj > 0.8", weight="m_wbb", scale=2, train_weight=0.5
    )
    expected = rootcv.load(sample("sig_tree"), top, ["m_bb", "other.m_jj", "twice"])
    result = rootcv.read(home / "out.root")
    assert_array_equal(result.data.X, expected.X)
    assert result.data.samples == expected.samples and result.folds == rootcv.Folds(2, seed=4)


def test_several_classifiers_write_a_file_each_and_are_compared(run):
    Path("study.toml").write_text(
        f"variables = 'm_bb'\noutput = 'out.root'\n{KEYS}"
        "[classifiers]\nlinear = 'Fisher'\nold = {kind = 'kBDT', tmva_options = 'NTrees=7'}"
    )
    printed = run("run", "study.toml")[1]
    results = {name: rootcv.read(f"out_{name}.root") for name in ("linear", "old")}
    assert str(rootcv.compare(results)) in printed
    assert results["old"].classifier.count("n_trees=7") == 1
    assert list(json.loads(run("run", "study.toml", "--json")[1])) == ["linear", "old"]


def test_the_study_file_is_never_overwritten(run):
    Path("study.toml").write_text(f"variables = 'm_bb'\nreport = 'study.toml'\n{KEYS}")
    assert "is an input" in run("run", "study.toml", "--overwrite")[2]


def test_every_study_of_the_manual_loads_and_passes_the_check(run, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "toy.root").rename("data/toy_higgs.root")
    page = (TOP / "docs/study-file.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    assert len(blocks) > 4
    for block in blocks:
        Path("study.toml").write_text(block)
        status, printed, errors = run("run", "study.toml", "--check")
        assert status == 0 and "in order" in printed, errors
        assert len(Plan.of(read_study(Path("study.toml"))[0]).load()) > 200
    assert {path.name for path in tmp_path.iterdir()} == {"data", "study.toml"}
