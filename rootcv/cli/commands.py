"""The commands, each a thin layer over the library."""

import sys
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

import rootcv

from ..core.errors import whole_number
from .parsing import make_space, split_list
from .printing import Json, emit, show_result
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
@training_command("cross-validation")
def cv(classifier: Any, data: Any, seed: int, **shared: Any) -> Any:
    """Cross-validate a classifier.

    \b
    rootcv cv --signal s.root:t --background b.root:t --variables a,b --folds 5 --output out.root
    """
    return rootcv.cross_validate(classifier, data, **shared)


@app.command(cls=Command)
@training_command("tuning")
def tune(
    classifier: Any,
    data: Any,
    seed: int,
    *,
    space: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUES", help="LOW:HIGH, LOW:HIGH:log or A,B,C. May be repeated."),
    ] = None,
    fom: Annotated[str, Option(metavar="NAME", help="The figure of merit.")] = "ROCIntegral",
    optimizer: Annotated[
        str, Option(metavar="NAME", help="Minuit, Scan, FitGA, Random.")
    ] = "Minuit",
    inner_folds: Annotated[int, Option(metavar="N", help="Folds within each fold.")] = 3,
    trials: Trials = 30,
    checkpoint: Annotated[Path | None, Option(metavar="FILE", help="Lets a run resume.")] = None,
    **shared: Any,
) -> Any:
    """Tune a classifier fold by fold, and judge it on held-out events."""
    return rootcv.tune(
        classifier,
        data,
        make_space(space),
        fom=fom,
        optimizer=optimizer,
        inner_folds=inner_folds,
        trials=trials,
        seed=seed,
        checkpoint=checkpoint,
        **shared,
    )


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
        event_id=event_id,
        assume_new=assume_new,
        overwrite=overwrite,
    )
    emit(applied, asdict(applied), as_json)


@app.command(cls=Command)
def show(result: Result, as_json: Json = False) -> None:
    """Print the tables of a result file."""
    show_result(rootcv.read(result), as_json)


@app.command(cls=Command)
def export(
    result: Result,
    cpp: Annotated[Path | None, Option(metavar="FILE", help="A standalone C++ header.")] = None,
    tmva: Annotated[Path | None, Option(metavar="DIR", help="Weights for TMVA::Reader.")] = None,
    assume_new: AssumeNew = False,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Export the trained folds to C++ or TMVA."""
    if cpp is None and tmva is None:
        raise rootcv.RootCVError("Give --cpp FILE or --tmva DIR.")
    model = _model(result)
    written = {
        kind: getattr(model, f"to_{kind}")(path, assume_new=assume_new, overwrite=overwrite)
        for kind, path in {"cpp": cpp, "tmva": tmva}.items()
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
    from .. import toy
    from ..io.output import check_root_output
    from ..report.report import check_report_output

    whole_number("trials", trials, 1)
    toy_file = output.parent / "rootcv_toy.root"
    inputs = [source or toy_file]
    check_root_output(output, "tuning", overwrite=overwrite, inputs=inputs)
    page = output.with_suffix(".html")
    if output in (toy_file, page):
        raise rootcv.RootCVError(f"The demo needs the name {output} for another file.")
    check_report_output(page, overwrite, inputs)
    if source is None:
        source = toy.write_toy(toy_file, overwrite=overwrite)
        print(f"Wrote {toy_file}: toy data, not physics.\n")
    signal, background = rootcv.Sample(source, "sig_tree"), rootcv.Sample(source, "bkg_tree")
    data = rootcv.load(signal, background, toy.VARIABLES)
    print(data, end="\n\n")
    print(rootcv.cross_validate(rootcv.BDT(), data), end="\n\n")
    tuned = rootcv.tune(rootcv.BDT(), data, trials=trials)
    print(tuned, end="\n\n")
    print(f"Wrote {tuned.write(output, overwrite)}")
    print(f"Wrote {tuned.report(page, overwrite)}")


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: one_line(f"warning: {message}") + "\n"
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="rootcv", standalone_mode=False))
    except (rootcv.RootCVError, OSError, MemoryError) as error:
        print(one_line(str(error) or type(error).__name__), file=sys.stderr)
        sys.exit(1)
    except UsageError as error:
        print(one_line(f"{error.format_message().rstrip()} (see --help)"), file=sys.stderr)
        sys.exit(2)
