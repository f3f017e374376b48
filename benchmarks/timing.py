"""Time several contenders on the same work."""

import gc
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter

from benchmarks.rows import Measurement

# Noise matters little in a run this long, and repeating it would take most of the time.
LONG_SECONDS = 20.0


@dataclass(frozen=True)
class Contender:
    """One way for one side to do the work. `run` returns its ROC integral, if it has one.

    `warm_up` is a small version of the work that pays for imports, compilation and the start of
    workers. Contenders of one name are variants, of which the fastest counts.
    """

    name: str
    run: Callable[[], float | None]
    warm_up: Callable[[], object]
    variant: str = ""


def race(contenders: Sequence[Contender], repeat: int) -> list[Measurement]:
    """Each side's best run, in the order given. Sides take turns, so a slow spell hits them all."""
    runs: dict[str, list[Measurement]] = {contender.name: [] for contender in contenders}
    for _ in range(repeat):
        short = []
        for contender in contenders:
            run = _time(contender)
            runs[contender.name].append(run)
            if run.cost < LONG_SECONDS:
                short.append(contender)
        contenders = short
    return [min(side, key=attrgetter("cost")) for side in runs.values()]


def _time(contender: Contender) -> Measurement:
    # Before every run, because idle worker processes exit while a long rival has its turn.
    contender.warm_up()
    gc.collect()
    start = time.perf_counter()
    roc = contender.run()
    seconds = time.perf_counter() - start
    return Measurement(contender.name, seconds, roc=roc, note=contender.variant)
