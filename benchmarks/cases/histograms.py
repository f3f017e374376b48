"""Streaming a file into histograms of the score."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import rootcv
from benchmarks.cases.scoring import toy_events, toy_model, write_events
from benchmarks.processes import peak_memory
from benchmarks.registry import Bench, case
from benchmarks.rows import Measurement, Row, costs_at_most


def _filled(model: Path, events: Path) -> float:
    found = rootcv.read(model).histograms({"toy": events}, np.linspace(-1, 1, 21), assume_new=True)
    return found["toy"].values().sum()


@case
def histogram_memory(bench: Bench, count: int = 1_000_000) -> Iterator[Row]:
    """The peak memory of `histograms` must not grow with the input."""
    model = toy_model(toy_events(50_000, seed=0), by_event=False).write(bench.scratch / "m.root")
    sides = []
    for size in (5 * count, count):
        used = peak_memory(_filled, model, write_events(bench.scratch / f"{size}.root", size))
        if used.result != size:
            raise RuntimeError(f"{used.result} of {size} events were filled")
        sides.append(Measurement(f"{size:,}", used.peak / 1e6, "MB", note=f"{used.seconds:.1f} s"))
    yield Row("Peak memory of `histograms`, toy events", sides[0], sides[1:], [costs_at_most(1.2)])
