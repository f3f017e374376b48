"""Minuit beside Optuna's TPE and random search: `python -m benchmarks.optimizers --data DIR`.

All three get the same objective, start, space and budget. Each seed has its own folds and, where
a problem is a subset, its own events. Nothing is timed, so the machine need not be quiet.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import optuna

import rootcv
from benchmarks import datasets
from benchmarks.registry import Bench
from rootcv.tuning.optimizers import Problem

MARGIN = 0.002


def tpe(problem: Problem) -> None:
    axes = problem.space.axes

    def objective(trial: optuna.Trial) -> float:
        point = []
        for axis in axes:
            span = axis.values
            suggest = trial.suggest_int if span.integer else trial.suggest_float
            point.append(axis.position(suggest(axis.name, span.low, span.high, log=span.log)))
        return problem.loss(point)

    sampler = optuna.samplers.TPESampler(seed=int(problem.random.integers(2**31)))
    study = optuna.create_study(sampler=sampler)
    study.enqueue_trial(problem.space.at(problem.start, {}))
    study.optimize(objective)


def _whole(load: Callable[..., Any]) -> Callable[[Bench, int], Any]:
    return lambda bench, _: load(bench)


def _subset(load: Callable[..., Any], n: int) -> Callable[[Bench, int], Any]:
    return lambda bench, seed: load(bench, n_signal=n, n_background=n, seed=seed)


PROBLEMS = {
    "BDT, Higgs-4": (rootcv.BDT, _whole(datasets.higgs4)),
    "BDT, Higgs-28, 2000 + 2000 events": (rootcv.BDT, _subset(datasets.higgs28, 2000)),
    "SVM, Higgs-4, 1000 + 1000 events": (rootcv.SVM, _subset(datasets.higgs4, 1000)),
    "SVM, Higgs-28, 1000 + 1000 events": (rootcv.SVM, _subset(datasets.higgs28, 1000)),
    "BDT, zv": (rootcv.BDT, _whole(datasets.zv)),
    "BDT, heptut": (rootcv.BDT, _whole(datasets.heptut)),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("only", nargs="*", help="parts of the names of the problems to run")
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    bench, missed = Bench(options.data, Path(), 1), False
    print("| Problem | Untuned | Minuit | TPE | Random | Minuit − TPE | Target |")
    print("|---" * 7 + "|")
    for name, (classifier, load) in PROBLEMS.items():
        if options.only and not any(part in name for part in options.only):
            continue
        rocs = []
        for seed in range(options.seeds):
            data, folds = load(bench, seed), rootcv.Folds.stratified(3, seed=seed)
            results = [
                rootcv.tune(classifier(), data, folds=folds, optimizer=one, seed=seed).held_out
                for one in ("Minuit", tpe, "Random")
            ]
            rocs.append([results[0].untuned.mean(), *(result.mean for result in results)])
        gap = np.array(rocs) @ [0, 1, -1, 0]
        missed |= gap.mean() < -MARGIN
        cells = [
            name,
            *(f"{mean:.4f}" for mean in np.mean(rocs, axis=0)),
            f"{gap.mean():+.4f} ± {gap.std(ddof=1) / np.sqrt(len(gap)):.4f}",
            "MISSED" if gap.mean() < -MARGIN else "met",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
