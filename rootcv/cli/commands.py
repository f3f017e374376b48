"""The commands, each a thin layer over the library."""

import contextlib
import sys
import warnings
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

import rootcv

from .parsing import event_ids, make_space, split_list
from .printing import Json, emit, record_of, text_of
from .running import carry_out
from .training import Overwrite, output_option, training_command
from .usage import Command, UsageError, one_line

app = Typer(
    help="Cross-validate and tune classifiers on ROOT files.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

Result = Annotated[
    Path, Argument(metavar="RESULT", help="A file from rootcv cv, rootcv tune or write().")
]
AssumeNew = Annotated[bool, Option("--assume-new", help="Vouch that no event was trained on.")]
Trials = Annotated[int, Option(metavar="N", help="Most parameter sets per fold.")]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"rootcv {rootcv.__version__}")
        raise Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


@app.command(cls=Command)
def run(
    file: Annotated[Path, Argument(metavar="STUDY", help="A TOML file; paths are relative to it.")],
    check: Annotated[
        bool, Option("--check", help="Look for mistakes, and read no events.")
    ] = False,
    n_jobs: Annotated[int | None, Option(metavar="N", help="Cores to use; -1 is all.")] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Carry out the study that a file describes."""
    from ..study.reading import read_study

    file = file.expanduser().absolute()
    study, text = read_study(file)
    n_jobs = study.n_jobs if n_jobs is None else n_jobs
    study = replace(study, n_jobs=n_jobs, overwrite=overwrite or study.overwrite)
    with contextlib.chdir(file.parent):
        carry_out(study, as_json, file=file, text=text, check=check)


@app.command(cls=Command)
@training_command
def cv() -> None:
    """Cross-validate a classifier.

    \b
    rootcv cv --signal s.root:t --background b.root:t --variables a,b --folds 5 --output out.root
    """


def _number(explanation: str) -> Any:
    return Option(metavar="X", help=explanation)


@app.command(cls=Command)
@training_command
def tune(
    *,
    space: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUES", help="LOW:HIGH, LOW:HIGH:log or A,B,C. May be repeated."),
    ] = None,
    fom: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The figure of merit; by default the ROC integral, log loss or RMSE.",
        ),
    ] = None,
    optimizer: Annotated[
        str, Option(metavar="NAME", help="Minuit, Scan, FitGA, Random.")
    ] = "Minuit",
    inner_folds: Annotated[int, Option(metavar="N", help="Folds within each fold.")] = 3,
    trials: Trials = 30,
    max_gap: Annotated[float | None, _number("Most training minus held-out ROC integral.")] = None,
    background_uncertainty: Annotated[float | None, _number("Relative; for --fom Asimov.")] = None,
    signal_yield: Annotated[float | None, _number("Expected signal before the cut.")] = None,
    background_yield: Annotated[
        float | None, _number("Expected background before the cut.")
    ] = None,
    window: Annotated[
        str | None, Option(metavar="FORMULA", help="Where events count for a significance.")
    ] = None,
    checkpoint: Annotated[str | None, Option(metavar="FILE", help="Lets a run resume.")] = None,
) -> dict[str, Any]:
    """Tune a classifier fold by fold, and judge it on held-out events."""
    return locals() | {"space": make_space(space)}


def _model(path: Path) -> Any:
    found = rootcv.read(path)
    return getattr(found, "model", found)


@app.command(cls=Command)
def apply(
    result: Result,
    sources: Annotated[list[str], Argument(metavar="FILE:TREE", help="What to score; globs work.")],
    output: Annotated[str, output_option("A file, or a directory for one file each.", "PATH")],
    branch: Annotated[str, Option(metavar="NAME", help="The name of the score.")] = "score",
    cut: Annotated[str | None, Option(metavar="FORMULA", help="Others get -999.")] = None,
    keep: Annotated[list[str] | None, Option(metavar="A,B", help="Branches to copy.")] = None,
    trees: Annotated[
        list[str] | None, Option(metavar="A,B", help="Trees or globs to score.")
    ] = None,
    event_id: Annotated[
        str | None, Option(metavar="FORMULA", help="If not as in training.")
    ] = None,
    assume_new: AssumeNew = False,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Score ROOT files into a friend tree."""
    applied = _model(result).apply(
        sources,
        output,
        branch=branch,
        cut=cut,
        keep=split_list(keep),
        trees=split_list(trees) or None,
        event_id=event_ids(event_id),
        assume_new=assume_new,
        overwrite=overwrite,
    )
    emit(applied, asdict(applied), as_json)


@app.command(cls=Command)
def show(
    result: Result,
    study: Annotated[bool, Option("--study", help="Print the study file instead.")] = False,
    as_json: Json = False,
) -> None:
    """Print the tables of a result file."""
    found = rootcv.read(result)
    if study:
        if not (text := getattr(getattr(found, "cv", found), "study_text", "")):
            raise rootcv.RootCVError(f"{result} holds no study file: rootcv run did not make it.")
        emit(text.removesuffix("\n"), {"study_text": text}, as_json)
    else:
        emit(text_of(found), record_of(found), as_json)


@app.command(cls=Command)
def export(
    result: Result,
    cpp: Annotated[Path | None, Option(metavar="FILE", help="A standalone C++ header.")] = None,
    onnx: Annotated[Path | None, Option(metavar="FILE", help="All folds in one graph.")] = None,
    tmva: Annotated[Path | None, Option(metavar="DIR", help="Weights for TMVA::Reader.")] = None,
    raw: Annotated[bool, Option("--raw", help="For --tmva: leave out the score maps.")] = False,
    assume_new: AssumeNew = False,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Export the trained folds to C++, ONNX or TMVA."""
    if cpp is None and onnx is None and tmva is None:
        raise rootcv.RootCVError("Give --cpp FILE, --onnx FILE or --tmva DIR.")
    if raw and tmva is None:
        raise rootcv.RootCVError("--raw is for --tmva. The other exports carry the score maps.")
    model = _model(result)
    # TMVA's format is the one that refuses most, so it goes first.
    exports = {
        "tmva": (tmva, partial(model.to_tmva, raw=raw)),
        "cpp": (cpp, model.to_cpp),
        "onnx": (onnx, model.to_onnx),
    }
    written = {
        kind: write(path, assume_new=assume_new, overwrite=overwrite)
        for kind, (path, write) in exports.items()
        if path is not None
    }
    emit("\n".join(f"Wrote {path}" for path in written.values()), written, as_json)


@app.command(cls=Command)
def report(
    result: Result,
    output: Annotated[
        Path | None, output_option("By default the result's name with .html.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Write one HTML page with verdicts, plots and settings."""
    found = rootcv.read(result)
    if isinstance(found, rootcv.Model):
        raise rootcv.RootCVError(f"{result} holds a model alone; a report needs a whole result.")
    path = found.report(output or result.with_suffix(".html"), overwrite)
    emit(f"Wrote {path}", {"report": path}, as_json)


@app.command(cls=Command)
def demo(
    source: Annotated[
        Path | None, Option("--input", metavar="FILE", help="Higgs_data.root, instead of toy data.")
    ] = None,
    output: Annotated[Path, output_option("The result.")] = Path("rootcv_demo.root"),
    trials: Trials = 30,
    overwrite: Overwrite = False,
) -> None:
    """Cross-validate and tune a BDT on four Higgs mass variables."""
    from .demo import run_demo

    run_demo(source, output, trials, overwrite)


def main() -> None:
    # Batch nodes may have an ASCII locale, in which "±" must not end the run.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    warnings.formatwarning = lambda message, *_, **__: one_line(f"warning: {message}") + "\n"
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="rootcv", standalone_mode=False))
    except (rootcv.RootCVError, OSError, MemoryError) as error:
        print(one_line(str(error) or type(error).__name__), file=sys.stderr)
        sys.exit(1)
    except UsageError as error:
        print(one_line(f"{error.format_message().rstrip()} (see --help)"), file=sys.stderr)
        sys.exit(2)
