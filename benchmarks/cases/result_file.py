"""How writing and reading a result grow with the number of variables."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import rootcv
from benchmarks.datasets import toy
from benchmarks.registry import Bench, case
from benchmarks.rows import Row, costs_at_most
from benchmarks.timing import Contender, race

_EVENTS = 10_000


def _call(job: Callable[[Path], object], path: Path) -> None:
    job(path)  # a contender may return only a ROC integral


@case
def wide_result_file(bench: Bench) -> Iterator[Row]:
    """`write` and `read` with 2000 variables, against the same with 200."""
    jobs: dict[str, list[Contender]] = {"write": [], "read": []}
    for n_variables in (2000, 200):
        cv = rootcv.cross_validate(rootcv.BDT(20), toy(_EVENTS, n_variables), 2, progress=False)
        path = bench.scratch / f"{n_variables}.root"
        for name, job in {"write": cv.write, "read": rootcv.read}.items():
            run = partial(_call, job, path)
            jobs[name].append(Contender(f"{n_variables} variables", run, run))
    for name, contenders in jobs.items():
        wide, narrow = race(contenders, bench.repeat)
        work = f"`{name}` of {_EVENTS:,} toy events, from 200 to 2000 variables"
        yield Row(work, wide, [narrow], [costs_at_most(12)])
