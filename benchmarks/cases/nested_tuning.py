"""Nested tuning of the BDT, against LightGBM and Optuna."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

import rootcv
from benchmarks import ours
from benchmarks.datasets import higgs4, higgs28
from benchmarks.peers import optuna_search
from benchmarks.peers.optuna_search import Search
from benchmarks.registry import Bench, case
from benchmarks.rows import Measurement, Row, Target, faster_by, roc_at_least, roc_keeps_up
from benchmarks.timing import Contender, race


@case
def tune_higgs4(bench: Bench) -> Iterator[Row]:
    """tune() with its defaults, against LightGBM and Optuna (takes minutes)."""
    targets = [faster_by(15), roc_at_least(0.741)]
    yield against_optuna(bench, "Higgs-4", higgs4(bench), Search(), targets)


@case
def tune_higgs28(bench: Bench) -> Iterator[Row]:
    """The same on 28 variables (takes minutes)."""
    yield against_optuna(bench, "Higgs-28", higgs28(bench), Search(), [faster_by(9)])


@case
def poor_start(bench: Bench) -> Iterator[Row]:
    """Tuning from a poor classifier, against a good hand-picked one (takes minutes)."""
    data = higgs4(bench)
    for poor, good in [
        (rootcv.BDT(max_depth=1, n_trees=10), rootcv.BDT()),
        (rootcv.SVM(gamma=100), rootcv.SVM(C=3, gamma=1)),
    ]:
        start = time.perf_counter()
        tuned = rootcv.tune(poor, data, progress=False)
        middle = time.perf_counter()
        picked = rootcv.cross_validate(good, data, progress=False)
        note = f"untuned {tuned.held_out.untuned.mean():.4f}"
        yield Row(
            f"Higgs-4, `tune` from `{poor}`",
            Measurement("rootcv", middle - start, roc=ours.mean_roc(tuned.cv), note=note),
            [Measurement(f"`{good}`", time.perf_counter() - middle, roc=ours.mean_roc(picked))],
            [roc_keeps_up(0.003)],
        )


def against_optuna(
    bench: Bench,
    name: str,
    data: "rootcv.Dataset",
    search: Search,
    targets: Sequence[Target],
    k: int = 5,
) -> Row:
    folds = rootcv.Folds.stratified(k)
    kept: list[bool] = []

    def tune(trials: int) -> float:
        tuned = rootcv.tune(
            rootcv.BDT(), data, folds=folds, inner_folds=search.inner_folds, trials=trials
        )
        kept[:] = [choice.kept_start for choice in tuned.choices]
        return ours.mean_roc(tuned.cv)

    minuit = Contender("rootcv", lambda: tune(search.trials), warm_up=lambda: tune(2))
    rival = optuna_search.contender(search, data, folds.assign(data))
    measured, peer = race([minuit, rival], bench.repeat)
    return Row(
        f"{name}, `tune`, {k} × {search.inner_folds} folds, {search.trials} trials",
        replace(measured, note=f"left the start in {kept.count(False)} of {k} folds"),
        [peer],
        [*targets, roc_keeps_up()],
    )
