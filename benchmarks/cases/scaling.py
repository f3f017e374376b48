"""How time, memory and accuracy hold up with more events, folds and workers."""

import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial

import numpy as np

import rootcv
from benchmarks import ours
from benchmarks.cases.large_samples import resampled_higgs, with_small_leaves
from benchmarks.datasets import higgs28, toy
from benchmarks.peers import boosters
from benchmarks.peers.boosters import Forest
from benchmarks.peers.events import Events
from benchmarks.processes import peak_memory
from benchmarks.registry import CORES, Bench, case, require
from benchmarks.rows import Measurement, Row, Target, costs_at_most, faster_by
from benchmarks.timing import Contender, race

FOREST = Forest(100, max_depth=6, learning_rate=0.1)
MANY = 10_000_000


def _seconds(bench: Bench, n_events: int, k: int, forest: Forest, repeat: int = 1) -> float:
    rootcv.cross_validate(rootcv.BDT(2), toy(1000, 28), progress=False)
    data, seconds = resampled_higgs(bench, n_events), []
    for _ in range(repeat):
        start = time.perf_counter()
        rootcv.cross_validate(rootcv.BDT(**asdict(forest)), data, k, progress=False)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def _memory_row(work: str, peak: int, factor: float) -> Row:
    return Row(
        f"{work}: peak memory of the process",
        Measurement("rootcv", peak / 1e9, "GB"),
        [Measurement("the float32 matrix", MANY * 28 * 4 / 1e9, "GB")],
        [costs_at_most(factor)],
    )


@case
def ten_million_events(bench: Bench) -> Iterator[Row]:
    """Growth with the events, peak memory, and accuracy against LightGBM (takes minutes)."""
    require("lightgbm")
    runs = {
        n: peak_memory(_seconds, bench, n, 4, with_small_leaves(n), repeat)
        for n, repeat in {MANY // 100: bench.repeat, MANY // 10: bench.repeat, MANY: 1}.items()
    }
    # Three of the four folds train 100 trees on each event.
    least, *larger = (
        Measurement(f"{n:,} events", run.result / (300 * n) * 1e9, "ns") for n, run in runs.items()
    )
    for cost in larger:
        work = f"Higgs-28 resampled to {cost.name}, 4 folds: time per event and tree"
        yield Row(work, cost, [least], [costs_at_most(1.2)])
    seconds, forest = runs[MANY].result, with_small_leaves(MANY)
    yield Row(
        "10M events, 4 folds, 100 trees, depth 6",
        Measurement("rootcv", seconds),
        [Measurement("1M events", runs[MANY // 10].result)],
        [costs_at_most(12)],
    )
    yield _memory_row("10M × 28, 4 folds", runs[MANY].peak, 3)
    # Memory does not depend on the number of trees.
    twenty = peak_memory(_seconds, bench, MANY, 20, replace(forest, n_trees=5))
    yield _memory_row("10M × 28, 20 folds of 5 trees", twenty.peak, 3)
    yield _against_lightgbm("Resampled", resampled_higgs(bench, MANY), forest)
    # There chance in the splits moves a fit by 0.001. Here only inexact sums would.
    yield _against_lightgbm("Toy", toy(MANY, 28), FOREST)


def _against_lightgbm(name: str, data: "rootcv.Dataset", forest: Forest) -> Row:
    events, held_out = Events.of(data), rootcv.Folds.stratified(4).assign(data) == 0
    train, test = events[~held_out], events[held_out]

    def own() -> float:
        bdt = rootcv.BDT(**asdict(forest)).fit(train.X, train.y, train.for_training().weight)
        return test.roc_integral(bdt.decision_function(test.X))

    peer = partial(boosters.lightgbm_roc, forest, train, test, CORES)
    sides = [Contender("rootcv", own, lambda: None), Contender("LightGBM", peer, lambda: None)]
    mine, theirs = race(sides, 1)
    close = Target("ROC within 0.001", lambda _: abs(mine.roc - theirs.roc) <= 0.001)
    return Row(f"{name} 10M × 28, one fold", mine, [theirs], [close])


def _five_classes(n_events: int) -> float:
    for n in (1000, n_events):  # the first is the warm-up
        X = np.random.default_rng(0).standard_normal((n, 28), np.float32)
        for label in range(5):
            X[label::5, label::5] += 0.5
        labels = np.resize(np.arange(5, dtype=np.int8), n)
        data = rootcv.Dataset.from_arrays(X, labels, classes=list("abcde"))
        start = time.perf_counter()
        rootcv.cross_validate(
            rootcv.BDT(**asdict(replace(FOREST, n_trees=10))), data, 4, progress=False
        )
    return time.perf_counter() - start


@case
def ten_million_in_five_classes(bench: Bench) -> Iterator[Row]:
    """Growth from 1M events, and peak memory (takes a minute)."""
    small, large = (peak_memory(_five_classes, n) for n in (MANY // 10, MANY))
    work = "Toy 10M × 28, five classes, 4 folds, 10 rounds"
    peers = [Measurement("1M events", small.result)]
    yield Row(work, Measurement("rootcv", large.result), peers, [costs_at_most(12)])
    yield _memory_row(work, large.peak, 4)


@case
def two_workers(bench: Bench) -> Iterator[Row]:
    """Two workers against one, with a number of folds that two does not divide."""
    yield _two_against_one(
        bench, "Higgs-28, 5 folds, default `BDT()`", higgs28(bench), rootcv.BDT()
    )
    bdt = rootcv.BDT(**asdict(FOREST))
    yield _two_against_one(bench, "Toy 1M × 28, 5 folds, 100 trees", toy(MANY // 10, 28), bdt)


def _two_against_one(bench: Bench, work: str, data: "rootcv.Dataset", bdt: "rootcv.BDT") -> Row:
    scores = {}

    def run(n_jobs: int) -> float:
        result = rootcv.cross_validate(bdt, data, n_jobs=n_jobs, progress=False)
        scores[n_jobs] = result.scores
        return ours.mean_roc(result)

    warm_up = partial(rootcv.cross_validate, rootcv.BDT(2), toy(1000, 4), progress=False)
    sides = [Contender(f"n_jobs={n}", partial(run, n), warm_up) for n in (2, 1)]
    two, one = race(sides, bench.repeat)
    identical = Target("identical scores", lambda _: np.array_equal(scores[1], scores[2]))
    return Row(f"{work}: two workers", two, [one], [faster_by(1.8), identical])
