"""Optimizers, figures of merit and checkpoints."""

import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from studies import categorised, gaussians

from rootcv import BDT, Dataset, Folds, Range, RootCVError, metrics, tune
from rootcv.metrics.merit import Scored, resolve_fom
from rootcv.tuning.judge import Judge
from rootcv.tuning.space import Axis

OPTIMIZERS = ["Minuit", "Scan", "FitGA", "Random"]


class Hill(ClassifierMixin, BaseEstimator):
    """Its scores carry the height of a known hill."""

    def __init__(self, d=3, rate=1.0, side="north"):
        self.d, self.rate, self.side = d, rate, side

    def fit(self, X, y, sample_weight=None):
        assert type(self.d) is int
        assert 1 <= self.d <= 10
        assert 1e-4 <= self.rate <= 1
        return self

    def decision_function(self, X):
        height = -((self.d - 7) ** 2) - (np.log10(self.rate) + 2) ** 2 - 3 * (self.side != "south")
        return height - (X[:, 0] > 0)


def height(y, score, weight):
    return score.max()


def climb(space, **options):
    return tune(Hill(), gaussians(60), space, 2, fom=height, inner_folds=2, **options)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_the_top_of_an_integer_hill_is_found(optimizer):
    tuned = climb({"d": Range(1, 10)}, optimizer=optimizer.upper())
    assert tuned.fold_params == [{"d": 7}] * 2
    assert len(tuned.trials) <= 20


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_mixed_spaces_are_searched_within_the_budget(optimizer):
    space = {"d": Range(5, 8), "rate": Range(1e-4, 1, log=True), "side": ["north", "south"]}
    tuned = climb(space, optimizer=optimizer, trials=40)
    for fold in range(2):
        assert len({str(t.params) for t in tuned.trials if t.fold == fold}) == 40
    assert len(tuned.trials) == 80
    assert tuned.inner.min() > (-0.1 if optimizer == "Minuit" else -1.5)


def test_the_summary_names_edges_and_agreement():
    text = " ".join(str(climb({"d": Range(1, 5)})).split())
    assert "d is at the upper edge of its range (5) in 2 of 2 folds" in text
    assert "The folds agree, within a third of the range, on d (5)." in text


@given(st.floats(1e-6, 1e3), st.floats(1.001, 1e6), st.booleans(), st.floats(0, 1))
def test_values_stay_in_range_and_positions_lead_back(low, factor, log, position):
    for span in (
        Range(low, low * factor, log=log),
        Range(low, low * factor + 2, log=log, integer=True),
    ):
        axis = Axis("x", "x", span)
        value = axis.value(position)
        assert span.low <= value <= span.high
        assert axis.value(axis.position(value)) == value


def scored(n=4000, scale=1.0):
    data = gaussians(n, negative=0.05)
    return Scored(data.y, data.X[:, 0].astype(float), data.weight, 0.3, scale)


@pytest.mark.parametrize(
    ("names", "function", "sign"),
    [
        (["ROCIntegral", "roc_integral", "AUC"], metrics.roc_integral, 1),
        (["separation"], metrics.separation, 1),
        (["SIGNIFICANCE"], metrics.significance, 1),
        (["SigEffAtBkgEff01", "sigeffatbkgeff0.1", "eff10"], metrics.eff10, 1),
        (["SigEffAtBkgEff001", "eff01"], metrics.eff01, 1),
        (["BkgRejAtSigEff05", "rej50"], lambda *e: metrics.background_rejection(*e, signal=0.5), 1),
        (["BkgEffAtSigEff0.8"], lambda *e: metrics.background_efficiency(*e, signal=0.8), -1),
        (["error_rate", "Error Rate"], lambda *e: metrics.error_rate(*e, threshold=0.3), -1),
    ],
)
def test_figures_of_merit_by_name(names, function, sign):
    events = scored()
    for fom in map(resolve_fom, names):
        assert (fom.evaluate(events)[0], fom.sign) == (function(*events[:3]), sign)


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("S/sqrt(S+B)", lambda s, b: s / np.sqrt(s + b)),
        ("asimov", lambda s, b: np.sqrt(2 * ((s + b) * np.log(1 + s / b) - s))),
    ],
)
def test_the_best_significance_matches_brute_force(name, formula):
    y, score, weight, *_ = events = scored(400, scale=5)
    values = []
    for cut in score:
        s, b = (weight[(score >= cut) & (y == label)] for label in (1, 0))
        if b.sum() > 0 and b.sum() ** 2 >= 10 * np.square(b).sum():
            values.append(formula(5 * s.sum(), 5 * b.sum()))
    assert resolve_fom(name).evaluate(events)[0] == pytest.approx(max(values))


@pytest.mark.parametrize("fom", ["Asimov", "eff01", "BkgEffAtSigEff0.05"])
def test_the_floor_on_the_background_counts_events_and_not_rows(fom):
    events = gaussians(600, shift=1.5)
    thrice = replace(events, weight=events.weight / 3).subset(np.arange(600).repeat(3))
    once, repeated = (
        tune(LogisticRegression(), data, {"C": [1e6]}, 2, fom=fom).inner
        for data in (events, thrice)
    )
    assert repeated == pytest.approx(once, rel=0.02)


def test_a_figure_of_merit_must_give_one_number():
    with pytest.raises(RootCVError, match="must return one number, not NoneType"):
        quick(fom=lambda y, score, weight: None)


def quick(data=None, **options):
    settings = {"classifier": BDT(10), "folds": 2, "trials": 5, "space": {"max_depth": Range(1, 8)}}
    return tune(data=gaussians() if data is None else data, **settings | options)


def test_yields_are_those_of_the_whole_dataset():
    data = gaussians(6000)
    tuned = quick(data, fom="SOverSqrtSPlusB", folds=4, inner_folds=1, trials=1)
    everything = Scored(data.y, tuned.cv.scores, data.weight, 0, 1)
    whole = resolve_fom("SOverSqrtSPlusB").evaluate(everything)[0]
    assert (tuned.inner.mean(), tuned.held_out.mean) == pytest.approx((whole, whole), rel=0.02)


def test_a_figure_of_merit_to_minimise_is_minimised():
    tuned = quick(fom="BkgEffAtSigEff05")
    values = [trial.value for trial in tuned.trials if trial.fold == 0]
    assert not tuned.maximised
    assert tuned.inner[0] - min(values) < max(values) - tuned.inner[0]


@pytest.mark.parametrize("folds", [Folds.by_event(3), Folds.stratified(3)])
def test_candidates_of_one_event_stay_together_in_inner_folds(folds):
    events = gaussians(600, shift=0)
    rows = np.repeat(np.arange(600), 3)
    data = Dataset.from_arrays(events.X[rows], events.y[rows], event_id=events.event_id[rows])
    memorising = BDT(min_leaf_fraction=0, learning_rate=0.3)
    tuned = tune(memorising, data, {"max_depth": [10], "n_trees": [30]}, folds)
    assert tuned.inner.max() < 0.6


def test_a_resumed_run_repeats_no_trial_and_ends_the_same(tmp_path, monkeypatch):
    path, judge, calls = tmp_path / "trials.db", Judge.judge, []
    expected = quick()

    def interrupted_once(self, estimator, lengths=(), *others):
        if lengths:  # the start and the choice are fitted again, for their scores
            calls.append(1)
            if len(calls) == 8:
                raise KeyboardInterrupt
        return judge(self, estimator, lengths, *others)

    monkeypatch.setattr(Judge, "judge", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        quick(checkpoint=path, n_jobs=1)
    resumed = quick(checkpoint=path)
    assert len(calls) == 10 + 1
    assert (resumed.trials, str(resumed)) == (expected.trials, str(expected))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"data": gaussians(seed=1)}, "data"),
        ({"classifier": BDT(10, subsample=0.5)}, "classifier"),
        ({"space": {"max_depth": Range(1, 7)}}, "space"),
        ({"fom": lambda y, score, weight: score.min()}, "fom"),
        ({"seed": 1}, "seed"),
        ({"flat_in": "c"}, "flat"),
        ({"data": categorised(gaussians())}, "data"),
    ],
)
def test_a_checkpoint_from_another_run_is_refused(tmp_path, change, named):
    options = {"checkpoint": tmp_path / "trials.db", "trials": 1}
    quick(**options, fom=lambda y, score, weight: score.max())
    with pytest.raises(RootCVError, match=f"with other {named}"):
        quick(**{**options, "fom": lambda y, score, weight: score.max()} | change)


def test_a_checkpoint_follows_what_a_function_reads_and_not_what_it_counts(tmp_path):
    settings, calls = {"background": 0.1}, 0

    def fom(y, score, weight):
        nonlocal calls
        calls += 1
        return metrics.signal_efficiency(y, score, weight, **settings)

    options = {"checkpoint": tmp_path / "trials.db", "trials": 1, "fom": fom}
    assert quick(**options).trials == quick(**options).trials
    settings["background"] = 0.2
    with pytest.raises(RootCVError, match="with other fom"):
        quick(**options)


def test_a_checkpoint_follows_a_function_of_the_yields_and_its_window(tmp_path):
    options = {"checkpoint": tmp_path / "trials.db", "trials": 1}
    quick(**options, fom=lambda S, B: S / np.sqrt(B + 1))
    for change in {"fom": lambda S, B: S / np.sqrt(B + 2)}, {"window": "c > 0"}:
        with pytest.raises(RootCVError, match="with other fom"):
            quick(**{**options, "fom": lambda S, B: S / np.sqrt(B + 1)} | change)


def test_a_checkpoint_of_the_first_release_is_refused_and_kept(tmp_path):
    path = tmp_path / "trials.db"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE rootcv_settings (name, digest)")
        database.execute("CREATE TABLE trials (fold, point, outcome)")
        database.execute("INSERT INTO trials VALUES (0, '[0.5]', '[0.7, 0.7, 10, \"\"]')")
    before = path.read_bytes()
    with pytest.raises(RootCVError, match="written by another version of rootcv"):
        quick(checkpoint=path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("content", ["x", "precious notes" * 100])
def test_another_file_is_not_taken_for_a_checkpoint(tmp_path, content):
    path = tmp_path / "notes.txt"
    path.write_text(content)
    with pytest.raises(RootCVError, match="checkpoint"):
        quick(checkpoint=path)
    assert path.read_text() == content


def finished_trials(path):
    try:
        with closing(sqlite3.connect(path)) as database:
            return database.execute("SELECT count(*) FROM trials").fetchone()[0]
    except sqlite3.OperationalError:
        return 0


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_resumes(tmp_path, how):
    path = tmp_path / "trials.db"
    call = "tune(BDT(), gaussians(2000), folds=2, trials=20, checkpoint=%r)"
    script = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from rootcv import BDT, tune; from studies import gaussians;" + call % str(path)
    )
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, cwd=Path(__file__).parents[1], stderr=subprocess.PIPE) as run:
        while run.poll() is None and finished_trials(path) < 4:
            time.sleep(0.01)
        run.send_signal(how)
        run.communicate()
    assert 4 <= finished_trials(path) < 40
    resumed, whole = (
        tune(BDT(), gaussians(2000), folds=2, trials=20, checkpoint=one) for one in (path, None)
    )
    assert resumed.trials == whole.trials
    assert finished_trials(path) == 40
