"""The options that `rootcv cv` and `rootcv tune` share."""

import functools
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import rootcv

from .parsing import make_classifier, numbers, split_list
from .printing import Json, show_result

Overwrite = Annotated[bool, Option("--overwrite", help="Replace output that is not from a rerun.")]


def _sample(kind: str) -> Any:
    return Option(metavar="FILE:TREE", help=f"A {kind} sample; globs work. May be repeated.")


def _text(metavar: str, explanation: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=explanation)


def output_option(explanation: str, metavar: str = "FILE") -> Any:
    return _text(metavar, explanation, "--output", "-o")


def _train(
    run: functools.partial[Any],
    kind: str,
    *,
    signal: Annotated[list[str], _sample("signal")],
    background: Annotated[list[str], _sample("background")],
    variables: Annotated[list[str], _text("A,B", "Branches or formulas to train on.")],
    output: Annotated[Path | None, output_option("The result file to write.")] = None,
    cut: Annotated[str | None, _text("FORMULA", "A cut on both classes.")] = None,
    signal_cut: Annotated[str | None, _text("FORMULA", "A cut on the signal.")] = None,
    background_cut: Annotated[str | None, _text("FORMULA", "A cut on the background.")] = None,
    weight: Annotated[str | None, _text("FORMULA", "The event weight.")] = None,
    signal_weight: Annotated[str | None, _text("FORMULA", "A factor for the signal.")] = None,
    background_weight: Annotated[
        str | None, _text("FORMULA", "A factor for the background.")
    ] = None,
    event_id: Annotated[
        str | None, _text("FORMULA", "The event number, or False. By default a usual branch.")
    ] = None,
    spectators: Annotated[list[str] | None, _text("A,B", "Kept, but not trained on.")] = None,
    missing: Annotated[list[str] | None, _text("A,B", "Values for missing, as -999.")] = None,
    n_signal: Annotated[int | None, _text("N", "Draw this many signal events.")] = None,
    n_background: Annotated[int | None, _text("N", "Draw this many background events.")] = None,
    classifier: Annotated[str, _text("NAME", "BDT, SVM, Fisher, XGBoost or LightGBM.")] = "BDT",
    settings: Annotated[
        list[str] | None, _text("NAME=VALUE", "Its parameters, as max_depth=3,boost=ada.", "--set")
    ] = None,
    tmva_options: Annotated[
        str | None, _text("STRING", "Its TMVA option string, starting from TMVA's defaults.")
    ] = None,
    name: Annotated[str | None, _text("NAME", "The name of the score.")] = None,
    folds: Annotated[int, _text("K", "By event if there are event ids, else stratified.")] = 5,
    seed: Annotated[int, _text("N", "Seed of draws, stratified folds and searches.")] = 0,
    negative_weights: Annotated[str, _text("HOW", "In training: auto, keep, drop, abs.")] = "auto",
    n_jobs: Annotated[int, _text("N", "Cores to use; -1 is all.")] = -1,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    from ..io.output import check_root_output

    estimator = make_classifier(classifier, settings, tmva_options)
    signals = [rootcv.Sample(f, cut=signal_cut, weight=signal_weight) for f in signal]
    backgrounds = [
        rootcv.Sample(f, cut=background_cut, weight=background_weight) for f in background
    ]
    if output is not None:
        inputs = [found.path for sample in signals + backgrounds for found in sample.locate()]
        target = check_root_output(output, kind, overwrite=overwrite, inputs=inputs)
        if (saved := run.keywords.get("checkpoint")) and saved.expanduser().resolve() == target:
            raise rootcv.RootCVError(f"--checkpoint and --output cannot both be {output}.")
    data = rootcv.load(
        signals,
        backgrounds,
        split_list(variables),
        cut=cut,
        weight=weight,
        event_id=False if (event_id or "").lower() in ("none", "false") else event_id,
        spectators=split_list(spectators),
        missing=numbers("--missing", missing) or None,
        n_signal=n_signal,
        n_background=n_background,
        seed=seed,
    )
    rule = rootcv.Folds.stratified(folds, seed=seed) if data.event_id is None else folds
    result = run(
        estimator,
        data,
        seed,
        folds=rule,
        name=name,
        negative_weights=negative_weights,
        n_jobs=n_jobs,
    )
    try:
        if output is not None:
            result.write(output, overwrite)
    finally:  # a full disk must not cost the numbers too
        show_result(result, as_json)
    if output is not None and not as_json:
        print(f"Wrote {output}", file=sys.stderr)


def training_command(kind: str) -> Callable[[Callable[..., Any]], Callable[..., None]]:
    """Give `function(classifier, data, seed, *, own options, **shared)` the shared options."""

    def options_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
        parameters = inspect.signature(function).parameters.values()
        return [parameter for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]

    def decorate(function: Callable[..., Any]) -> Callable[..., None]:
        own = options_of(function)

        def command(**given: Any) -> None:
            run = functools.partial(function, **{p.name: given.pop(p.name) for p in own})
            _train(run, kind, **given)

        options = [*options_of(_train), *own]
        command.__name__, command.__doc__ = function.__name__, function.__doc__
        command.__annotations__ = {option.name: option.annotation for option in options}
        command.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
        return command

    return decorate
