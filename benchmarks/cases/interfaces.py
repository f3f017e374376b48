"""Every step of a study through Python, the command line and the study file, and the start-up."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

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


_SIZES = {"10k": 10_000, "200k": 200_000}
_CATEGORIES = {"low": "m_wbb < 1", "high": "m_wbb >= 1"}


class _Feature(NamedTuple):
    """One study in three spellings. `run` takes the keywords that all studies share."""

    run: Callable[..., Any]
    command: list[str]
    keys: str


@case
def three_interfaces(bench: Bench) -> Iterator[Row]:
    """Each kind of study from toy files to a result file. Commands include their imports."""
    for size, n_events in _SIZES.items():
        file = write_toy(bench.scratch / "toy.root", n_events // 2)
        for name, feature in _features(file, n_events).items():
            yield _three_ways(f"Toy {size} × 3, 3 folds: {name}", feature, bench.scratch)


def _three_ways(work: str, feature: _Feature, directory: Path) -> Row:
    outputs = [directory / f"{way}.root" for way in ("python", "command", "study")]
    variables = VARIABLES[1:]
    study = directory / "study.toml"
    shared = f'variables = {variables}\nevent_id = "Entry$"\nfolds = 3\noutput = "study.root"\n'
    study.write_text(shared + feature.keys)
    options = ["--variables", ",".join(variables), "--event-id", "Entry$", "--folds", 3]
    ways = [
        lambda: feature.run(variables=variables, event_id="Entry$").write(outputs[0]),
        partial(_python, "-m", "rootcv", *feature.command, *options, "--output", outputs[1]),
        partial(_python, "-m", "rootcv", "run", study),
    ]
    python, command, from_file = (_seconds(way)[0] for way in ways)
    first, *others = (getattr(one, "cv", one).scores for one in map(rootcv.read, outputs))
    agree = all(np.array_equal(first, scores) for scores in others)
    for output in outputs:
        output.unlink()
    note = f"command line {command:.2g} s, study file {from_file:.2g} s"
    same = Target("the same scores all three ways", lambda _: agree)
    return Row(work, Measurement("rootcv", python, note=note), targets=[same])


def _features(file: Path, n_events: int) -> dict[str, _Feature]:
    signal, background = f"{file}:sig_tree", f"{file}:bkg_tree"
    two = partial(rootcv.load, signal, background)
    options = ["--signal", signal, "--background", background]
    keys = f"signal = '{signal}'\nbackground = '{background}'\n"
    other = write_toy(file.with_name("other.root"), n_events // 2, seed=1)
    classes = {"a": signal, "b": background, "c": f"{other}:bkg_tree"}
    tables = {"classes": classes, "categories": _CATEGORIES}
    named = [(key, *pair) for key, table in tables.items() for pair in table.items()]

    def validate(estimator: Any, load: Any, **how: Any) -> Callable[..., Any]:
        return lambda **shared: rootcv.cross_validate(estimator, load(**shared), 3, **how)

    def tune(**shared: Any) -> Any:
        return rootcv.tune(rootcv.BDT(), two(**shared), folds=3, trials=2, max_gap=0.005)

    return {
        "three classes in two categories": _Feature(
            validate(rootcv.BDT(), partial(rootcv.load, classes=classes, categories=_CATEGORIES)),
            ["cv", *(f"--{key}={name}={value}" for key, name, value in named)],
            "".join(f"{key}.{name} = '{value}'\n" for key, name, value in named),
        ),
        "regression by `MLP`": _Feature(
            validate(rootcv.MLPRegressor(), partial(rootcv.load, samples=signal, target="m_bb")),
            ["cv", "--samples", signal, "--target", "m_bb", "--classifier", "MLP"],
            f"samples = '{signal}'\ntarget = 'm_bb'\nclassifier.kind = 'MLP'",
        ),
        "`flat_in`": _Feature(
            validate(rootcv.BDT(), partial(two, spectators=["m_bb"]), flat_in="m_bb"),
            ["cv", *options, "--spectators", "m_bb", "--flat-in", "m_bb"],
            keys + "spectators = ['m_bb']\nflat_in = 'm_bb'",
        ),
        "`Ensemble`": _Feature(
            validate(rootcv.Ensemble(), two),
            ["cv", *options, "--classifier", "Ensemble"],
            keys + "classifier.kind = 'Ensemble'",
        ),
        "tune, 2 trials, `max_gap`": _Feature(
            tune,
            ["tune", *options, "--trials", "2", "--max-gap", "0.005"],
            keys + "[tune]\ntrials = 2\nmax_gap = 0.005",
        ),
    }


@case
def after_the_score(bench: Bench) -> Iterator[Row]:
    """The steps from a result to a fit, which only Python has, and the ONNX export."""
    for size, n_events in _SIZES.items():
        for step, call in _later_steps(bench.scratch, n_events).items():
            yield Row(f"Toy {size} × 4: {step}", Measurement("rootcv", _seconds(call)[0]))


def _later_steps(directory: Path, n_events: int) -> dict[str, Callable[[], Any]]:
    file = write_toy(directory / "toy.root", n_events // 2)
    samples = {name: rootcv.Sample(file, "bkg_tree", cut=cut) for name, cut in _CATEGORIES.items()}
    signal = f"{file}:sig_tree"
    data = rootcv.load(signal, samples.values(), VARIABLES, event_id="Entry$")
    bdt = rootcv.BDT(100, learning_rate=0.1)
    cv = rootcv.cross_validate(bdt, data)
    fill = partial(cv.model.histograms, samples | {"signal": signal}, np.linspace(-1, 1, 21))
    histograms, out, graph = fill(), cv.write(directory / "cv.root"), directory / "cv.onnx"
    stack = partial(rootcv.plots.stack, histograms, signal="signal")
    return {
        "`by_sample`": cv.by_sample,
        "cut scan with an uncertainty": partial(cv.cut_scan, background_uncertainty=0.1),
        "`binning`": cv.binning,
        "`histograms`": fill,
        "`stack`, saved": lambda: stack()[0].figure.savefig(directory / "stack.pdf"),
        "`select_variables`": partial(rootcv.select_variables, bdt, data),
        "`reweight`": partial(rootcv.reweight, f"{file}:bkg_tree", signal, VARIABLES),
        "export to ONNX": partial(cv.model.to_onnx, graph),
        "`rootcv export --onnx`": partial(_python, "-m", "rootcv", "export", out, "--onnx", graph),
    }
