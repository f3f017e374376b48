"""The HTML report, against the cross-validation that it describes."""

import time
from collections.abc import Iterator
from dataclasses import replace

import rootcv
from benchmarks.datasets import toy
from benchmarks.registry import Bench, case
from benchmarks.rows import Measurement, Row, costs_at_most
from benchmarks.timing import Contender, race


@case
def report_1m_events(bench: Bench) -> Iterator[Row]:
    """The whole report on a million toy events, with one spectator."""
    # A short forest is the hard case: the report's cost hardly depends on the number of trees.
    bdt = rootcv.BDT(n_trees=100, learning_rate=0.1)
    for n_variables in (4, 28):
        yield against_cross_validation(bench, bdt, 1_000_000, n_variables)


@case
def report_many_variables(bench: Bench) -> Iterator[Row]:
    """The report on 10,000 toy events, from 200 to 2000 variables."""
    yield with_many_variables(bench, 10_000)


def with_many_variables(bench: Bench, n_events: int) -> Row:
    seconds = {}
    for n_variables in (2, 200, 2000):  # the first pays for the imports
        data = _with_spectator(toy(n_events, n_variables))
        result = rootcv.cross_validate(rootcv.BDT(100, learning_rate=0.1), data, progress=False)
        start = time.perf_counter()
        _whole_report(result, bench)
        seconds[n_variables] = time.perf_counter() - start
    ours, fewer = Measurement("rootcv", seconds[2000]), Measurement("200 variables", seconds[200])
    return Row(f"Report on {n_events:,} × 2000 toy events", ours, [fewer], [costs_at_most(12)])


def _whole_report(result: "rootcv.CVResult", bench: Bench) -> None:
    page = result.report(bench.scratch / "report.html").read_text(encoding="utf-8")
    if "is missing." in page or "failed with" in page:
        raise RuntimeError("the report is incomplete, so its time means nothing")


def against_cross_validation(
    bench: Bench, bdt: "rootcv.BDT", n_events: int, n_variables: int
) -> Row:
    results = {}

    def validate(size: int) -> None:
        results[size] = rootcv.cross_validate(bdt, datasets[size], progress=False)

    def report(size: int) -> None:
        _whole_report(results[size], bench)

    small = 2000
    datasets = {size: _with_spectator(toy(size, n_variables)) for size in (small, n_events)}
    contenders = [
        Contender("its cross-validation", lambda: validate(n_events), lambda: validate(small)),
        Contender("rootcv", lambda: report(n_events), lambda: report(small)),
    ]
    validation, ours = race(contenders, repeat=1)  # each run is long
    work = f"Report on {n_events:,} × {n_variables} toy events, 5 folds, {bdt.n_trees} trees"
    return Row(work, ours, [validation], [costs_at_most(3)])


def _with_spectator(data: "rootcv.Dataset") -> "rootcv.Dataset":
    return replace(data, spectators={"mass": 125 + 10 * data.X[:, 0]})
