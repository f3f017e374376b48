"""What tuning gains, and whether tuned folds share a scale. These rows judge no time."""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

import rootcv
from benchmarks.datasets import heptut, higgs4, higgs28, zv
from benchmarks.ours import mean_roc
from benchmarks.registry import Bench, case, require
from benchmarks.rows import Measurement, Row, Target, roc_at_least, roc_keeps_up

SAMPLES = {"Higgs-4": higgs4, "Higgs-28": higgs28, "zv": zv, "heptut": heptut}
FLOORS = {"zv": 0.9275, "heptut": 0.8875}
SEEDS, SCALE_SEEDS = 10, 5
SIGNAL_SHARES = 0.9, 0.5, 0.2, 0.05


@case
def tuning_pays(bench: Bench) -> Iterator[Row]:
    """tune(BDT()) against BDT() over 10 seeds, on five folds by entry (takes minutes)."""
    for name, load in SAMPLES.items():
        data = load(bench)
        data = replace(data, event_id=data.entry)
        floor = [roc_at_least(FLOORS[name])] if name in FLOORS else []
        yield _against_untuned(name, [data] * SEEDS, floor)
        subsets = [_drawn(data, 1000, 2000, seed) for seed in range(SEEDS)]
        yield _against_untuned(f"{name}, 1000 + 2000 events", subsets, [])


def _drawn(data: "rootcv.Dataset", signal: int, background: int, seed: int) -> "rootcv.Dataset":
    order = np.random.default_rng(seed).permutation(len(data))
    rows = [order[data.y[order] == 1][:signal], order[data.y[order] == 0][:background]]
    return data.subset(np.sort(np.concatenate(rows)))


def _against_untuned(name: str, datasets: list["rootcv.Dataset"], targets: list[Target]) -> Row:
    seconds, rocs, kept = [], [], []
    for seed, data in enumerate(datasets):
        start = time.perf_counter()
        tuned = rootcv.tune(rootcv.BDT(), data, seed=seed, progress=False)
        middle = time.perf_counter()
        untuned = rootcv.cross_validate(rootcv.BDT(), data, progress=False)
        seconds.append([middle - start, time.perf_counter() - middle])
        rocs.append([mean_roc(tuned.cv), mean_roc(untuned)])
        kept += [choice.kept_start for choice in tuned.choices]
    cost, roc, gains = np.mean(seconds, axis=0), np.mean(rocs, axis=0), np.dot(rocs, [1, -1])
    note = (
        f"gain {gains.mean():+.4f} ± {gains.std(ddof=1) / np.sqrt(len(gains)):.4f}; "
        f"{np.mean(kept):.0%} of folds kept the start"
    )
    return Row(
        f"{name}, `tune(BDT())`, mean of {len(datasets)} seeds",
        Measurement("rootcv", cost[0], roc=roc[0], note=note),
        [Measurement("untuned", cost[1], roc=roc[1])],
        [roc_keeps_up(0.0005), *targets],
    )


@case
def tuned_scales(bench: Bench) -> Iterator[Row]:
    """One cut in tuned folds, by ROC integral and by Asimov (takes minutes).

    To be affordable it has few trials, and the SVM sees 2000 + 2000 events.
    """
    require("xgboost")
    from xgboost import XGBClassifier

    classifiers = {  # with their trials
        "`BDT()`": (rootcv.BDT(), 10),
        "TMVA's AdaBoost": (rootcv.tmva.method("BDT", ""), 5),
        "`SVM()`": (rootcv.SVM(), 4),
        "XGBoost": (XGBClassifier(), 3),
    }
    for sample in "zv", "heptut", "Higgs-4":
        data = SAMPLES[sample](bench)
        for name, (classifier, trials) in classifiers.items():
            events = _drawn(data, 2000, 2000, 0) if isinstance(classifier, rootcv.SVM) else data
            work = f"{sample}, {name}, {trials} trials, {SCALE_SEEDS} × 2 tunings"
            yield _scales(work, classifier, events, trials, SCALE_SEEDS)


def _scales(work: str, classifier: Any, data: "rootcv.Dataset", trials: int, seeds: int) -> Row:
    tuned, untuned, seconds = [], [], np.zeros(2)
    for seed in range(seeds):
        options = {"folds": rootcv.Folds.stratified(5, seed=seed), "progress": False}
        start = time.perf_counter()
        for fom in "ROCIntegral", "Asimov":
            found = rootcv.tune(classifier, data, fom=fom, trials=trials, seed=seed, **options)
            tuned.append(found.cv)
        middle = time.perf_counter()
        untuned.append(rootcv.cross_validate(classifier, data, **options))
        seconds += [(middle - start) / 2 / seeds, (time.perf_counter() - middle) / seeds]
    (loss, spreads), (usual_loss, usual_spreads) = _unevenness(tuned), _unevenness(untuned)
    ratios = spreads / usual_spreads
    shares = ", ".join(f"{r:.1f}× at {s:.0%}" for r, s in zip(ratios, SIGNAL_SHARES, strict=True))
    ours, peer = (float(np.mean(list(map(mean_roc, side)))) for side in (tuned, untuned))
    return Row(
        work,
        Measurement("rootcv", seconds[0], roc=ours, note=f"pooled {loss:+.4f}; spread {shares}"),
        [Measurement("untuned", seconds[1], roc=peer, note=f"pooled {usual_loss:+.4f}")],
        [
            Target("pooled ROC within 0.001 of the mean", lambda _: abs(loss) <= 0.001),
            Target("spread ≤ 2× untuned", lambda _: ratios.max() <= 2),
        ],
    )


def _unevenness(results: list["rootcv.CVResult"]) -> tuple[float, np.ndarray]:
    """On average: pooled minus mean ROC integral, and the spread of the folds' efficiencies."""
    losses, spreads = [], []
    for cv in results:
        losses.append(cv.metrics["roc_integral"].pooled - mean_roc(cv))
        signal = cv.data.y == 1
        scores, weight, fold = cv.scores[signal], cv.data.weight[signal], cv.fold[signal]
        order = np.argsort(-scores)
        above = np.maximum.accumulate(weight[order].cumsum()) / weight.sum()
        cuts = scores[order][above.searchsorted(SIGNAL_SHARES)]
        kept = [np.bincount(fold, weight * (scores >= cut)) for cut in cuts]
        spreads.append(np.std(kept / np.bincount(fold, weight), axis=1))
    return float(np.mean(losses)), np.mean(spreads, axis=0)
