"""How time, memory and accuracy hold up with more events, folds and workers."""

import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial

import numpy as np

import rootcv
from benchmarks import ours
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


def _cross_validate(n_events: int, k: int, forest: Forest) -> tuple[float, float]:
    """The seconds, and the ROC integral of the first fold."""
    rootcv.cross_validate(rootcv.BDT(2), toy(1000, 28), progress=False)
    data = toy(n_events, 28)
    start = time.perf_counter()
    result = rootcv.cross_validate(rootcv.BDT(**asdict(forest)), data, k, progress=False)
    return time.perf_counter() - start, result.metrics["roc_integral"].per_fold[0]


@case
def ten_million_events(bench: Bench) -> Iterator[Row]:
    """Growth from 1M events, peak memory, and accuracy against LightGBM (takes minutes)."""
    require("lightgbm")
    small, large = (peak_memory(_cross_validate, n, 5, FOREST) for n in (MANY // 10, MANY))
    seconds, roc = large.result
    yield Row(
        "Toy 10M × 28, 5 folds, 100 trees, depth 6",
        Measurement("rootcv", seconds),
        [Measurement("1M events", small.result[0])],
        [costs_at_most(12)],
    )
    # Memory does not depend on the number of trees.
    twenty = peak_memory(_cross_validate, MANY, 20, replace(FOREST, n_trees=5))
    for folds, footprint in [("5 folds", large), ("20 folds of 5 trees", twenty)]:
        yield Row(
            f"Toy 10M × 28, {folds}: peak memory of the process",
            Measurement("rootcv", footprint.peak / 1e9, "GB"),
            [Measurement("the float32 matrix", MANY * 28 * 4 / 1e9, "GB")],
            [costs_at_most(3)],
        )
    data = toy(MANY, 28)
    events, held_out = Events.of(data), rootcv.Folds.stratified(5).assign(data) == 0
    start = time.perf_counter()
    peer = boosters.lightgbm_roc(FOREST, events[~held_out], events[held_out], CORES)
    yield Row(
        "Toy 10M × 28, one fold",
        Measurement("rootcv", seconds / 5, roc=roc, note="a fifth of the above"),
        [Measurement("LightGBM", time.perf_counter() - start, roc=peer)],
        [Target("ROC within 0.001", lambda _: abs(roc - peer) <= 0.001)],
    )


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
