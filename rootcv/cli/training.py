"""The options that `rootcv cv` and `rootcv tune` share, as the keys of a study."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from ..core.errors import RootCVError
from . import parsing
from .parsing import split_list
from .printing import Json
from .running import carry_out

Overwrite = Annotated[bool, Option("--overwrite", help="Replace output that is not from a rerun.")]


def _sample(kind: str) -> Any:
    return Option(metavar="FILE:TREE", help=f"A {kind} sample; globs work. May be repeated.")


def _text(metavar: str, explanation: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=explanation)


def output_option(explanation: str, metavar: str = "FILE") -> Any:
    return _text(metavar, explanation, "--output", "-o")


def _train(
    tune: dict[str, Any] | None,
    *,
    signal: Annotated[list[str] | None, _sample("signal")] = None,
    background: Annotated[list[str] | None, _sample("background")] = None,
    classes: Annotated[
        list[str] | None,
        _text("NAME=FILE:TREE", "Instead, a sample of a named class.", "--class", "--classes"),
    ] = None,
    samples: Annotated[list[str] | None, _sample("regression")] = None,
    target: Annotated[str | None, _text("FORMULA", "What a regression predicts.")] = None,
    variables: Annotated[list[str], _text("A,B", "Branches or formulas to train on.")],
    output: Annotated[str | None, output_option("The result file to write.")] = None,
    report: Annotated[str | None, _text("FILE", "The HTML report to write.")] = None,
    categories: Annotated[
        list[str] | None,
        _text("NAME=CUT", "Events to train apart. Repeat it.", "--category", "--categories"),
    ] = None,
    cut: Annotated[str | None, _text("FORMULA", "A cut on all samples.")] = None,
    signal_cut: Annotated[str | None, _text("FORMULA", "A cut on the signal.")] = None,
    background_cut: Annotated[str | None, _text("FORMULA", "A cut on the background.")] = None,
    weight: Annotated[str | None, _text("FORMULA", "The event weight.")] = None,
    signal_weight: Annotated[str | None, _text("FORMULA", "A factor for the signal.")] = None,
    background_weight: Annotated[
        str | None, _text("FORMULA", "A factor for the background.")
    ] = None,
    event_id: Annotated[
        str | None, _text("FORMULA", "As run,event, or False. By default a usual branch.")
    ] = None,
    spectators: Annotated[list[str] | None, _text("A,B", "Kept, but not trained on.")] = None,
    missing: Annotated[list[str] | None, _text("A,B", "Values for missing, as -999.")] = None,
    n_signal: Annotated[int | None, _text("N", "Draw this many signal events.")] = None,
    n_background: Annotated[int | None, _text("N", "Draw this many background events.")] = None,
    classifier: Annotated[
        str,
        _text(
            "NAME",
            "BDT, MLP, Ensemble, SVM, Fisher, XGBoost, LightGBM, or a class of scikit-learn.",
        ),
    ] = "BDT",
    members: Annotated[list[str] | None, _text("A,B", "The members of an Ensemble.")] = None,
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
    flat: Annotated[
        str | None, _text("CLASS", "Make the score flat in signal or background.")
    ] = None,
    flat_in: Annotated[
        list[str] | None, _text("A,B", "Spectators not to sculpt, as a mass.")
    ] = None,
    n_jobs: Annotated[int, _text("N", "Cores to use; -1 is all.")] = -1,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    from ..study.reading import describe

    estimator = {"kind": classifier, "tmva_options": tmva_options} | parsing.settings(settings)
    if members:
        estimator["members"] = split_list(members)
    keys = {
        "signal": _samples("signal", signal, signal_cut, signal_weight),
        "background": _samples("background", background, background_cut, background_weight),
        "classes": parsing.named_samples(classes),
        "samples": samples or None,
        "target": target,
        "variables": split_list(variables),
        "categories": parsing.named_cuts(categories),
        "cut": cut,
        "weight": weight,
        "event_id": parsing.event_ids(event_id),
        "spectators": split_list(spectators),
        "missing": parsing.numbers("--missing", missing) or None,
        "n_signal": n_signal,
        "n_background": n_background,
        "classifier": estimator,
        "name": name,
        "folds": folds,
        "seed": seed,
        "negative_weights": negative_weights,
        "flat": flat,
        "flat_in": parsing.one_or_more(flat_in),
        "n_jobs": n_jobs,
        "tune": None if tune is None else _given(tune),
        "output": output,
        "report": report,
        "overwrite": overwrite,
    }
    carry_out(describe(_given(keys)), as_json)


def _given(keys: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keys.items() if value is not None}


def _samples(kind: str, files: list[str] | None, cut: str | None, weight: str | None) -> Any:
    own = _given({"cut": cut, "weight": weight})
    if own and not files:
        raise RootCVError(f"--{kind}-{min(own)} needs --{kind}.")
    return [{"files": one, **own} for one in files or ()] or None


def training_command(function: Callable[..., Any]) -> Callable[..., None]:
    """Add the shared options to those of `function`, which gives the study's table `tune`."""
    own = inspect.signature(function).parameters
    _, *shared = inspect.signature(_train).parameters.values()

    def command(**given: Any) -> None:
        _train(function(**{name: given.pop(name) for name in own}), **given)

    options = [*shared, *own.values()]
    command.__name__, command.__doc__ = function.__name__, function.__doc__
    command.__annotations__ = {option.name: option.annotation for option in options}
    command.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    return command
