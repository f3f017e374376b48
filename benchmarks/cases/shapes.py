"""Cross-validation of the BDT on toy data of many shapes, against XGBoost and LightGBM."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from statistics import geometric_mean

import numpy as np

import rootcv
from benchmarks import ours
from benchmarks.cases.cross_validation import against_boosters
from benchmarks.datasets import toy
from benchmarks.peers import boosters
from benchmarks.peers.boosters import Forest
from benchmarks.registry import Bench, case
from benchmarks.rows import Measurement, Row, faster_by, roc_keeps_up
from benchmarks.timing import race


@case
def shapes(bench: Bench) -> Iterator[Row]:
    """Few and many variables, imbalance, wild weights, discrete values, depths and folds."""
    plain, usual = toy(100_000, 12), Forest(100, max_depth=6, learning_rate=0.1)
    weight = 10 ** np.random.default_rng(0).uniform(-3, 3, len(plain))
    deep = Forest(40, max_depth=12, learning_rate=0.1, min_leaf_fraction=0.0005)
    ratios = []
    for name, data, forest, k in [
        ("Toy 200k × 2", toy(200_000, 2), usual, 5),
        ("Toy 20k × 200", toy(20_000, 200), replace(usual, n_trees=50), 5),
        ("Toy 200k × 12, 1:100", toy(200_000, 12, signal_share=1 / 101), usual, 5),
        ("Toy 100k × 12, weights over six decades", replace(plain, weight=weight), usual, 5),
        ("Toy 100k × 12, discrete", replace(plain, X=np.round(plain.X)), usual, 5),
        ("Toy 100k × 12", plain, Forest(300, max_depth=2, learning_rate=0.1), 5),
        ("Toy 100k × 12", plain, deep, 5),
        ("Toy 100k × 12", plain, usual, 2),
        ("Toy 10k × 12", toy(10_000, 12), usual, 100),
    ]:
        row = against_boosters(bench, name, data, forest, factor=1.5, k=k)
        ratios.append(row.ratio)
        yield row
    yield Row(
        "Geometric mean of these shapes",
        Measurement("rootcv", 1.0, "×"),
        [Measurement("faster peer", geometric_mean(ratios), "×")],
        [faster_by(3)],
    )


@case
def wide_samples(bench: Bench) -> Iterator[Row]:
    """The 200-variable shape on eight samples, since chance moves each side's ROC integral."""
    forest, folds = Forest(50, max_depth=6, learning_rate=0.1), rootcv.Folds.stratified(5)
    runs = []
    for seed in range(8):
        data = toy(20_000, 200, seed=seed)
        rivals = boosters.contenders(forest, data, folds.assign(data), boosters.LAYOUTS[:1])
        own = ours.cross_validation(rootcv.BDT(**asdict(forest)), data, folds)
        runs.append(race([own, *rivals], 1))
    costs, rocs = np.array([[(side.cost, side.roc) for side in run] for run in runs]).T
    notes = [
        "",
        *(f"rootcv's differs by ± {np.std(rocs[0] - roc, ddof=1):.4f}" for roc in rocs[1:]),
    ]
    measured, *peers = (
        Measurement(side.name, cost.mean(), roc=roc.mean(), note=note)
        for side, cost, roc, note in zip(runs[0], costs, rocs, notes, strict=True)
    )
    yield Row("Toy 20k × 200, mean of eight samples", measured, peers, [roc_keeps_up()])
