"""What a reader needs to repeat a study, as tables of text."""

import contextlib

from ..core.errors import RootCVError
from ..core.text import Table
from ..data.dataset import Dataset
from ..tuning.result import TuneResult
from ..tuning.space import Axis, Range
from ..validation.result import CVResult


def settings_tables(cv: CVResult, tuned: TuneResult | None) -> list[Table]:
    data = cv.data
    recipe = data.recipe
    settings = [
        ["classifier", cv.classifier],
        ["folds", str(cv.folds)],
        ["event id", ", ".join(recipe.id_parts) or recipe.event_id or "none"],
        *([["target", recipe.target]] if recipe.target else []),
        ["negative weights in training", cv.negative_weights],
        *([["score flat in", " and ".join([cv.flat, *cv.flat_in])]] if cv.flat else []),
        ["spectators", ", ".join(data.spectators) or "none"],
    ]
    if tuned is None:
        # Defaults can change between versions. A model that was not stored is reported elsewhere.
        with contextlib.suppress(RootCVError):
            params = cv.model.scorers[0].parts[0].estimator.get_params(deep=False).items()
            settings.insert(1, ["parameters", ", ".join(f"{k}={v!r}" for k, v in params)])
    else:
        settings += [
            ["classifier before tuning", tuned.classifier],
            ["figure of merit", f"{tuned.fom}, {'maximised' if tuned.maximised else 'minimised'}"],
            ["search", f"{tuned.optimizer}, {tuned.inner_folds} inner folds, seed {tuned.seed}"],
            *([["max_gap", f"{tuned.max_gap:g}"]] if tuned.max_gap is not None else []),
            *([f"range of {axis.name}", _span(axis)] for axis in tuned.space.all_axes),
        ]
    formulas = dict(zip(data.variables, recipe.variables, strict=True)) | recipe.aliases
    missing = [[name, ", ".join(map(str, values))] for name, values in recipe.missing.items()]
    tables: list[Table] = [
        (["setting", "value"], settings),
        (["sample", "cut", "weight", "scale", "training weight"], _samples(data)),
        (["name", "formula"], [pair for pair in formulas.items() if pair[0] != pair[1]]),
        (["formula", "values read as missing"], missing),
        (["file", "tree", "entries"], [[s.path, s.tree, s.entries] for s in data.sources]),
    ]
    return [table for table in tables if table[1]]


def _span(axis: Axis) -> str:
    span = axis.values
    if isinstance(span, Range):
        return f"{span.low:g} to {span.high:g}" + (", logarithmic" if span.log else "")
    return ", ".join(map(str, span))


def _samples(data: Dataset) -> list[list[str]]:
    def joined(formulas: tuple[str, ...], sign: str) -> str:
        return sign.join(f"({one})" if len(formulas) > 1 else one for one in formulas) or "none"

    return [
        [
            sample.name,
            joined(sample.cuts, " && "),
            joined(sample.weights, " * "),
            f"{sample.scale:g}" + (f" × {sample.rescale:g} (subset)" * (sample.rescale != 1)),
            "none" if sample.train_weight is None else str(sample.train_weight),
        ]
        for sample in (data.samples if data.sources else ())
    ]
