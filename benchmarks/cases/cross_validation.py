"""Cross-validation of the BDT on the Higgs sample."""

from collections.abc import Iterator
from dataclasses import asdict, replace

import rootcv
from benchmarks import ours
from benchmarks.datasets import heptut, higgs4, higgs28, zv
from benchmarks.peers import boosters, tmva
from benchmarks.peers.boosters import Forest
from benchmarks.registry import Bench, case
from benchmarks.rows import Row, faster_by, roc_keeps_up
from benchmarks.timing import race


@case
def default_bdt(bench: Bench) -> Iterator[Row]:
    """The ROC integral that BDT() reaches untuned, against that of one fixed size."""
    fixed = rootcv.BDT(400, max_depth=6, learning_rate=0.02, min_leaf_fraction=0.005)
    for name, load in {"Higgs-4": higgs4, "Higgs-28": higgs28, "zv": zv, "heptut": heptut}.items():
        data = load(bench)
        data, folds = replace(data, event_id=data.entry), rootcv.Folds.by_event(5)
        peer = replace(ours.cross_validation(fixed, data, folds), name="400 trees of depth 6")
        measured, *peers = race(
            [ours.cross_validation(rootcv.BDT(), data, folds), peer], bench.repeat
        )
        yield Row(f"{name}, 5 folds, default `BDT()`", measured, peers, [roc_keeps_up(0.0005)])


@case
def tmva_100_folds(bench: Bench) -> Iterator[Row]:
    """100 folds of TMVA's out-of-the-box BDT, against TMVA (takes minutes)."""
    data, folds = higgs4(bench), rootcv.Folds.stratified(100)
    bdt = rootcv.BDT(
        boost="ada",
        n_trees=800,
        max_depth=3,
        min_leaf_fraction=0.05,
        learning_rate=0.5,
        subsample=1.0,
    )
    options = "!H:!V:BoostType=AdaBoost:NTrees=800:MaxDepth=3:MinNodeSize=5%:AdaBoostBeta=0.5"
    (measured,) = race([ours.cross_validation(bdt, data, folds)], bench.repeat)
    peer = tmva.cross_validate(options, data, folds.assign(data), bench.scratch)
    work = "Higgs-4, 100 folds, AdaBoost, 800 trees, depth 3, all metrics"
    yield Row(work, measured, [peer], [faster_by(120), roc_keeps_up()])


@case
def boosters_higgs4(bench: Bench) -> Iterator[Row]:
    """Many shallow trees, against XGBoost and LightGBM."""
    yield against_boosters(bench, "Higgs-4", higgs4(bench), Forest(800, max_depth=3), factor=4)


@case
def boosters_higgs28(bench: Bench) -> Iterator[Row]:
    """Deeper trees on more variables, against XGBoost and LightGBM."""
    yield against_boosters(bench, "Higgs-28", higgs28(bench), Forest(200, max_depth=6), factor=2.5)


def against_boosters(
    bench: Bench, name: str, data: "rootcv.Dataset", forest: Forest, *, factor: float, k: int = 5
) -> Row:
    folds = rootcv.Folds.stratified(k)
    bdt = rootcv.BDT(boost="grad", **asdict(forest))
    rivals = boosters.contenders(forest, data, folds.assign(data))
    measured, *peers = race([ours.cross_validation(bdt, data, folds), *rivals], bench.repeat)
    shape = f"{forest.n_trees} trees, depth {forest.max_depth}, {forest.max_bins} bins"
    return Row(f"{name}, {k} folds, {shape}", measured, peers, [faster_by(factor), roc_keeps_up()])
