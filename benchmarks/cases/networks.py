"""The MLP and the Ensemble: their quality as they come, their speed, and how they scale."""

import math
import time
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import rootcv
from benchmarks import ours
from benchmarks.cases.large_samples import BY_ENTRY, figure_row, resampled_higgs
from benchmarks.cases.tasks import multiclass_samples, regression_samples
from benchmarks.datasets import heptut, higgs4, higgs28, toy, zv
from benchmarks.peers import boosters
from benchmarks.peers.events import Events
from benchmarks.processes import peak_memory
from benchmarks.registry import CORES, Bench, case, require
from benchmarks.rows import Measurement, Row, Target, costs_at_most, faster_by, roc_at_least
from benchmarks.timing import Contender, race

# Each sample, with the least ROC integral of MLP() and of Ensemble().
SAMPLES = {
    "Higgs-4": (higgs4, 0.7455, 0.7470),
    "Higgs-28": (higgs28, 0.7830, 0.8000),
    "zv": (zv, 0.9295, 0.9295),
    "heptut": (heptut, 0.8875, 0.8875),
}
LAYERS, BATCH = (64, 64), 256
MANY = 10_000_000


def _by_entry(data: "rootcv.Dataset") -> "rootcv.Dataset":
    return replace(data, event_id=data.entry)


def _own(estimator: Any, data: "rootcv.Dataset") -> Contender:
    def run(events: "rootcv.Dataset") -> float:
        result = rootcv.cross_validate(estimator, events, BY_ENTRY, progress=False)
        return result.metrics[ours.FIGURES[data.task.kind]].mean

    few = data.subset(np.random.default_rng(0).choice(len(data), 1000, replace=False))
    return Contender("rootcv", partial(run, data), partial(run, few))


def _catboost(options: dict[str, Any], train: Events, test: Events, threads: int) -> float:
    from catboost import CatBoostClassifier

    train = train.for_training()
    model = CatBoostClassifier(
        thread_count=threads, verbose=False, allow_writing_files=False, **options
    ).fit(train.X, train.y, sample_weight=train.weight_unless_uniform())
    return test.roc_integral(model.predict_proba(test.X, thread_count=threads)[:, 1])


def _scikit_learn(options: dict[str, Any], train: Events, test: Events, threads: int) -> float:
    train, network = train.for_training(), MLPClassifier(random_state=0, **options)
    with threadpool_limits(threads, "blas"), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model = make_pipeline(StandardScaler(), network).fit(
            train.X, train.y, mlpclassifier__sample_weight=train.weight_unless_uniform()
        )
        return test.roc_integral(model.predict_proba(test.X)[:, 1])


@case
def default_ensemble(bench: Bench) -> Iterator[Row]:
    """Ensemble() against the defaults of CatBoost, XGBoost and LightGBM (takes minutes)."""
    require("catboost")
    above = Target(
        "ROC above every peer's", lambda row: row.ours.roc > max(p.roc for p in row.peers)
    )
    for name, (load, _, least) in SAMPLES.items():
        data = _by_entry(load(bench))
        fold, jobs = BY_ENTRY.assign(data), [partial(_catboost, o) for o in ({}, {"iterations": 2})]
        catboost = [
            boosters.contender("CatBoost", *jobs, data, fold, layout)
            for layout in boosters.LAYOUTS[:2]
        ]
        own, *peers = race(
            [_own(rootcv.Ensemble(), data), *catboost, *boosters.defaults(data, fold)], 1
        )
        half = Target("half of CatBoost's time", lambda row: row.ours.cost <= row.peers[0].cost / 2)
        yield Row(f"{name}, 5 folds, `Ensemble()`", own, peers, [roc_at_least(least), above, half])


@case
def default_mlp(bench: Bench) -> Iterator[Row]:
    """MLP() beside scikit-learn's default network on standardised variables."""
    for name, (load, least, _) in SAMPLES.items():
        data = _by_entry(load(bench))
        jobs = [partial(_scikit_learn, options) for options in ({}, {"max_iter": 1})]
        peer = boosters.contender(
            "MLPClassifier", *jobs, data, BY_ENTRY.assign(data), boosters.FOLDS_IN_PROCESSES
        )
        own, theirs = race([_own(rootcv.MLP(), data), peer], 1)
        yield Row(f"{name}, 5 folds, `MLP()`", own, [theirs], [roc_at_least(least)])


def _at_equal_settings(bench: Bench, name: str, data: "rootcv.Dataset", epochs: int) -> Row:
    """One fit on all events, from the raw variables to the scores of a few."""
    events = Events.of(data)
    few, steps = events[:: len(events) // 500], epochs * math.ceil(len(events) / BATCH)
    options = {
        "hidden_layer_sizes": LAYERS,
        "batch_size": BATCH,
        "max_iter": epochs,
        "n_iter_no_change": epochs,
    }

    def own(train: Events, n_steps: int) -> None:
        mlp = rootcv.MLP(LAYERS, n_steps=n_steps, batch_size=BATCH).fit(train.X, train.y)
        few.roc_integral(mlp.decision_function(few.X))

    def peer(train: Events, threads: int) -> None:
        _scikit_learn(options, train, few, threads)

    sides = [Contender("rootcv", partial(own, events, steps), partial(own, few, 2))] + [
        Contender("MLPClassifier", partial(peer, events, n), partial(peer, few, n), f"{n} threads")
        for n in {1, CORES}
    ]
    measured, theirs = race(sides, bench.repeat)
    work = f"{name}, one fit, layers {LAYERS}, {steps} steps of {BATCH} events"
    return Row(work, measured, [theirs], [faster_by(3)])


@case
def mlp_speed(bench: Bench) -> Iterator[Row]:
    """One fit against scikit-learn's, at equal layers, batches and steps."""
    yield _at_equal_settings(bench, "Higgs-4", higgs4(bench), 30)
    yield _at_equal_settings(bench, "Higgs-28", higgs28(bench), 30)
    yield _at_equal_settings(bench, "Higgs-28 resampled to 1M", resampled_higgs(bench, 10**6), 3)


def _seconds(n_events: int) -> float:
    rootcv.cross_validate(rootcv.MLP(n_steps=2), toy(1000, 28), progress=False)
    data = toy(n_events, 28)
    start = time.perf_counter()
    rootcv.cross_validate(rootcv.MLP(), data, progress=False)
    return time.perf_counter() - start


@case
def mlp_ten_million(bench: Bench) -> Iterator[Row]:
    """Growth of MLP() from 1M events, and its peak memory (takes a minute)."""
    small, large = (peak_memory(_seconds, n) for n in (MANY // 10, MANY))
    work, matrix = "Toy 10M × 28, 5 folds, `MLP()`", MANY * 28 * 4 / 1e9
    times = Measurement("rootcv", large.result), [Measurement("1M events", small.result)]
    yield Row(work, *times, [costs_at_most(12)])
    yield Row(
        f"{work}: peak memory of the process",
        Measurement("rootcv", large.peak / 1e9, "GB"),
        [Measurement("the float32 matrix", matrix, "GB")],
        [costs_at_most(4)],
    )


@case
def networks_other_tasks(bench: Bench) -> Iterator[Row]:
    """Several classes and regression, against the defaults of XGBoost and LightGBM."""
    for samples, unit, estimator in [
        (multiclass_samples(bench), "log loss", rootcv.Ensemble()),
        (regression_samples(bench), "RMSE", rootcv.MLPRegressor()),
    ]:
        for name, data in samples.items():
            rivals = boosters.defaults(data, BY_ENTRY.assign(data))
            sides = race([_own(estimator, data), *rivals], 1)
            yield figure_row(f"{name}, `{estimator!r}`", sides, unit, 1)
