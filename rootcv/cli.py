"""The command line."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import rootcv

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None)


@app.callback()
def _commands() -> None:
    """Cross-validate and tune classifiers on ROOT files."""


@app.command()
def demo(
    source: Annotated[
        Path | None, typer.Option("--input", help="Higgs_data.root, in place of the toy sample.")
    ] = None,
    output: Annotated[Path, typer.Option(help="The result file.")] = Path("rootcv_demo.root"),
    trials: Annotated[int, typer.Option(help="Trials per fold.")] = 30,
) -> None:
    """Cross-validate and tune a BDT on four Higgs mass variables, and write the result."""
    from . import toy
    from .io.output import check_root_output

    toy_file = output.with_name("rootcv_toy.root")
    if source is None and output.resolve() == toy_file.resolve():
        raise rootcv.RootCVError(f"{output} is the name of the toy sample. Choose another.")
    check_root_output(output, "tuning", inputs=[source or toy_file])
    if source is None:
        source = toy_file
        toy.write_toy(source)
        print(f"Wrote {source}: toy data, not physics.\n")
    signal, background = rootcv.Sample(source, "sig_tree"), rootcv.Sample(source, "bkg_tree")
    data = rootcv.load(signal, background, toy.VARIABLES)
    print(data, end="\n\n")
    print(rootcv.cross_validate(rootcv.BDT(), data), end="\n\n")
    tuned = rootcv.tune(rootcv.BDT(), data, trials=trials)
    print(tuned, end="\n\n")
    print(f"Wrote {tuned.write(output)}.")


def main() -> None:
    try:
        app()
    except rootcv.RootCVError as error:
        sys.exit(f"rootcv: {' '.join(str(error).split())}")
