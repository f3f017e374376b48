"""`select_variables` on the Higgs sample, and on pure noise."""

from collections.abc import Iterator

import numpy as np

import rootcv
from benchmarks.datasets import higgs28
from benchmarks.registry import Bench, case
from benchmarks.rows import Measurement, Row, Target, costs_at_most, roc_keeps_up
from benchmarks.timing import Contender, race


@case
def select_variables(bench: Bench) -> Iterator[Row]:
    """Choosing among 28 variables, against one cross-validation with all of them."""
    data, found = higgs28(bench, event_id="Entry$"), []

    def select() -> float:
        found.append(rootcv.select_variables(rootcv.BDT(), data, progress=False))
        return found[-1].selected.mean

    def validate() -> float:
        return (
            rootcv.cross_validate(rootcv.BDT(), data, progress=False).metrics["roc_integral"].mean
        )

    (ours,) = race([Contender("rootcv", select, validate)], 1)
    peers = race([Contender("one cross-validation of all 28", validate, list)], bench.repeat)
    kept = len(found[-1].variables)
    yield Row(
        "`select_variables` on Higgs-28",
        Measurement("rootcv", ours.cost, roc=ours.roc, note=f"{kept} variables"),
        peers,
        [Target("at most 12 variables", lambda _: kept <= 12), roc_keeps_up(), costs_at_most(30)],
    )


@case
def select_among_noise(bench: Bench, toys: int = 10) -> Iterator[Row]:
    """Choosing among variables that hold nothing must not lift the quoted ROC integral."""
    quoted, in_search = [], []
    for seed in range(toys):
        X = np.random.default_rng(seed).normal(size=(1000, 30))
        data = rootcv.Dataset.from_arrays(X, np.arange(len(X)) % 2)
        found = rootcv.select_variables(rootcv.BDT(50), data, progress=False)
        quoted.append(found.selected.mean)
        in_search.append([one.value for one in found.attempts if one.accepted][-1])
    mean, error = np.mean(quoted), np.std(quoted, ddof=1) / np.sqrt(toys)
    note = f"± {error:.4f}; the search's own figure is {np.mean(in_search):.4f}"
    yield Row(
        f"`select_variables` on {toys} toys of 1000 events and 30 noise variables",
        Measurement("rootcv", mean, "ROC integral", note=note),
        targets=[Target("0.5 within three errors", lambda _: abs(mean - 0.5) <= 3 * error)],
    )
