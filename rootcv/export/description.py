"""What every export needs to know of a model: its inputs, its fold rule and its folds' steps."""

import math
from typing import Literal, NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..core.names import safe_names
from ..model.model import Model
from ..model.scorer import Part
from .steps import Step, steps_of

# Other programs round a score differently, by some 1e-15, and must still agree to 1e-6.
_STEEPEST = 1e9


class Input(NamedTuple):
    """One column, as a program that has to compute it sees it."""

    identifier: str
    formula: str
    sentinels: dict[int, float]  # by their float32 bits


class Description(NamedTuple):
    """A model, checked to be one that other programs can score with as `Model.predict` does."""

    model: Model
    inputs: list[Input]  # the model's columns
    ids: list[Input]  # the parts of the event id; none if the variables choose the fold
    fold_from: Literal["last id", "hash of ids", "hash of variables"]
    classes: tuple[str, ...]  # of the outputs; none for a single score
    folds: list[list[Step]]  # for each fold, the steps of each category


def describe(model: Model, assume_new: bool) -> Description:
    scorers, recipe = list(model.scorers), model.recipe
    folds = [[steps_of(scorer, part) for part in scorer.parts] for scorer in scorers]
    if max(_steepness(part) for scorer in scorers for part in scorer.parts) > _STEEPEST:
        raise RootCVError(
            "Cannot export this model: its score map is so steep in places that another program's "
            "rounding would change the score. Use Model.apply to write a friend tree."
        )
    several = scorers[0].task.kind == "multiclass" and scorers[0].contrast is None
    classes, inputs = scorers[0].task.classes if several else (), _inputs(model)
    if model.folds.kind == "by_event":
        given = recipe.id_parts or (recipe.event_id or "event",)
        parts = [formula or f"id{i}" for i, formula in enumerate(given)]  # arrays have no names
        names = safe_names(parts, [one.identifier for one in inputs])
        ids = [Input(name, formula, {}) for name, formula in zip(names, parts, strict=True)]
        return Description(
            model, inputs, ids, "hash of ids" if recipe.hashed_id else "last id", classes, folds
        )
    if not assume_new:
        raise RootCVError(
            f"This model has {model.folds}, so an export could not tell which fold trained on an "
            "event. Train with event ids and Folds.by_event, or pass assume_new=True if the export "
            "will never score an event of the training samples."
        )
    return Description(model, inputs, [], "hash of variables", classes, folds)


def _steepness(part: Part) -> float:
    return math.prod((np.abs(np.diff(one.values)) / np.diff(one.knots)).max() for one in part.maps)


def _inputs(model: Model) -> list[Input]:
    recipe, names = model.recipe, safe_names(model.columns)
    inputs = []
    for name, formula in zip(names, recipe.variables, strict=False):
        values = recipe.missing.get(formula, ())
        bits = float_bits(np.array(values, np.float32)).tolist()
        inputs.append(Input(name, formula, dict(zip(bits, values, strict=True))))
    further = [*recipe.spectators.values(), *names[-1:] * bool(recipe.categories)]
    return inputs + [Input(*pair, {}) for pair in zip(names[len(inputs) :], further, strict=True)]


def float_bits(values: Array) -> Array:
    """The bits of float32 values, with those of 0.0 for −0.0."""
    return (values + np.float32(0)).view(np.uint32)
