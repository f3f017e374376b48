"""From 1M to 10M events, for what is built on top of the engines."""

import time
from collections.abc import Iterator
from dataclasses import replace

import rootcv
from benchmarks import datasets
from benchmarks.processes import peak_memory
from benchmarks.registry import Bench, case
from benchmarks.rows import Measurement, Row, costs_at_most

_MANY, _VARIABLES = 10_000_000, 28


def _seconds(feature: str, k: int, n_events: int) -> float:
    """Few trees keep this short. Memory does not depend on their number."""
    for n in (2000, n_events):  # the first is the warm-up
        data, bdt = datasets.toy(n, _VARIABLES), rootcv.BDT(20, max_depth=6, learning_rate=0.3)
        data = replace(data, spectators={"mass": data.X[:, 0] + data.X[:, 2]})
        start = time.perf_counter()
        if feature == "flat_in":
            rootcv.cross_validate(bdt, data, k, flat_in="mass", progress=False)
        else:
            rootcv.cross_validate(rootcv.Ensemble([bdt, rootcv.MLP()]), data, k, progress=False)
    return time.perf_counter() - start


@case
def ten_million_with_maps_and_ensembles(bench: Bench) -> Iterator[Row]:
    """Growth of flat_in and Ensemble from 1M events, and their peak memory."""
    matrix = Measurement("the float32 matrix", _MANY * _VARIABLES * 4 / 1e9, "GB")
    for feature, k in {"flat_in": 2, "Ensemble": 5}.items():
        small, large = (peak_memory(_seconds, feature, k, n) for n in (_MANY // 10, _MANY))
        work = f"Toy 10M × {_VARIABLES}, {k} folds, 20 trees, `{feature}`"
        times = Measurement("rootcv", large.result), [Measurement("1M events", small.result)]
        yield Row(work, *times, [costs_at_most(12)])
        peak = Measurement("rootcv", large.peak / 1e9, "GB")
        yield Row(f"{work}: peak memory of the process", peak, [matrix], [costs_at_most(4)])
