"""Every step of a study through Python and through the command line, and the start-up."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import rootcv
from benchmarks.registry import Bench, case
from benchmarks.rows import Measurement, Row, Target
from rootcv.toy import VARIABLES, write_toy


def _seconds(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def _python(*arguments: object, **environment: str) -> str:
    """Run a fresh interpreter and give what it writes to stderr."""
    command = [sys.executable, *map(str, arguments)]
    options: dict[str, Any] = {"capture_output": True, "text": True, "check": True}
    return subprocess.run(command, env=os.environ | environment, **options).stderr


def _under(limit: float) -> Target:
    return Target(f"< {limit:g} s", lambda row: row.ours.cost < limit)


@case
def start_up(bench: Bench) -> Iterator[Row]:
    """Importing, asking for help, and the first and second fit on a new machine."""
    for work, arguments in {
        "`import rootcv`": ["-c", "import rootcv"],
        "`rootcv --help`": ["-m", "rootcv", "--help"],
    }.items():
        seconds = min(_seconds(partial(_python, *arguments))[0] for _ in range(bench.repeat))
        yield Row(work, Measurement("rootcv", seconds), targets=[_under(0.5)])
    script = "import rootcv; X = [[0], [1]]; rootcv.BDT().fit(X, [0, 1]).predict(X)"
    fit = partial(_python, "-c", script, NUMBA_CACHE_DIR=str(bench.scratch))
    (first, announced), (second, silent) = _seconds(fit), _seconds(fit)
    said = Target("announced", lambda _: "compiling" in announced)
    yield Row("First-ever fit, with imports", Measurement("rootcv", first), (), [_under(20), said])
    cached = Target("no compilation", lambda _: "compiling" not in silent)
    yield Row("The same in a second process", Measurement("rootcv", second), targets=[cached])


@case
def every_step(bench: Bench) -> Iterator[Row]:
    """Each step on toy files of 20k and 1M events. Commands include imports and reading."""
    for size, n_events in {"20k": 20_000, "1M": 1_000_000}.items():
        for step, call, command in _steps(bench.scratch, n_events):
            note = ""
            if command:
                note = (
                    f"command line {_seconds(partial(_python, '-m', 'rootcv', *command))[0]:.2g} s"
                )
            yield Row(
                f"Toy {size} × 4: {step}", Measurement("rootcv", _seconds(call)[0], note=note)
            )


def _steps(directory: Path, n_events: int) -> list[tuple[str, Callable[[], Any], list[Any]]]:
    file = write_toy(directory / "toy.root", n_events // 2)
    signal, background = f"{file}:sig_tree", f"{file}:bkg_tree"
    load = partial(rootcv.load, signal, background, VARIABLES, event_id="Entry$")
    data, bdt = load(), rootcv.BDT(100, learning_rate=0.1)
    cv = rootcv.cross_validate(bdt, data)
    rival = rootcv.cross_validate(rootcv.BDT(20), data)
    out, scores, header, weights, page = (
        directory / f"{n_events}{suffix}" for suffix in (".root", "_s.root", ".h", "_xml", ".html")
    )
    study = ["--signal", signal, "--background", background, "--variables", ",".join(VARIABLES)]
    study += ["--event-id", "Entry$", "--set", "n_trees=100,learning_rate=0.1"]
    space = {"n_trees": rootcv.Range(10, 100), "max_depth": rootcv.Range(2, 6)}
    search = ["--space", "n_trees=10:100", "--space", "max_depth=2:6", "--trials", 2]
    return [
        ("load", load, []),
        ("cross-validate, 100 trees", partial(rootcv.cross_validate, bdt, data), ["cv", *study]),
        (
            "tune, 2 trials",
            partial(rootcv.tune, bdt, data, space, trials=2),
            ["tune", *study, *search],
        ),
        ("write", partial(cv.write, out), []),
        ("read", partial(rootcv.read, out), ["show", out]),
        (
            "apply to the signal",
            partial(cv.model.apply, signal, scores),
            ["apply", out, signal, "--output", scores],
        ),
        ("export to C++", partial(cv.model.to_cpp, header), ["export", out, "--cpp", header]),
        ("export to TMVA", partial(cv.model.to_tmva, weights), ["export", out, "--tmva", weights]),
        ("overtraining", cv.overtraining, []),
        ("compare", partial(rootcv.compare, {"long": cv, "short": rival}), []),
        ("importance", cv.importance, []),
        ("sculpting", partial(cv.sculpting, "m_bb"), []),
        ("cut scan", cv.cut_scan, []),
        ("learning curve", partial(rootcv.learning_curve, bdt, data), []),
        ("report", partial(cv.report, page), ["report", out]),
    ]
