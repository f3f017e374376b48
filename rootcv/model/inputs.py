"""From whatever `predict` is given to the rows that a model scores."""

import re
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..data.categories import categories_in_memory
from ..data.columns import as_matrix, column_names, pick_columns
from ..data.dataset import Dataset
from ..data.events import combine_ids, exact_ids, id_columns
from ..data.provenance import Recipe
from .fold_rule import ASSUME_NEW
from .recognition import is_same_id, refuse_entry_numbers, training_file

if TYPE_CHECKING:
    from .model import Model


@dataclass(frozen=True)
class Rows:
    """Checked rows. `origin` has each one's index among the training trees (or −1) and entry."""

    X: Array  # the model's columns
    event_id: Array | None
    origin: tuple[Array, Array] | None
    assume_new: bool


def rows_of(model: "Model", X: Any, event_id: Any, assume_new: bool) -> Rows:
    """The model's columns with its sentinels as NaN, and what decides the fold of each row."""
    data = X if isinstance(X, Dataset) else None
    if event_id is not None:
        event_id = _given_ids(model, event_id, X)
    elif data is not None:
        event_id = _ids_of_dataset(model, data, assume_new)
    elif (needed := model.recipe.fold_formulas) and set(needed) <= set(column_names(X)):
        event_id = _given_ids(model, needed, X)
    X = _without_sentinels(model, matrix_of(model, X))
    if event_id is not None and len(event_id) != len(X):
        raise RootCVError(f"There are {len(event_id)} event ids for {len(X)} rows.")
    if event_id is None and model.rule.uses_ids and not assume_new:
        formulas = f" ({', '.join(needed)})" if (needed := model.recipe.fold_formulas) else ""
        raise RootCVError(
            f"This model needs event ids{formulas} to keep each event from the classifiers that "
            f"trained on it. Give event_id=. {ASSUME_NEW}"
        )
    origin = None if data is None or model.rule.uses_ids else _origin(model, data, X)
    return Rows(X, event_id, origin, assume_new)


def matrix_of(model: "Model", X: Any) -> Array:
    """The model's `columns` of a dataset, of named columns, or of a plain array."""
    recipe, names, category = model.recipe, [*model.variables, *model.recipe.spectators], None
    if isinstance(X, Dataset):
        if list(recipe.categories.items()) == list(X.recipe.categories.items()):
            category = X.category
        if (
            (category is not None or not recipe.categories)
            and X.variables == model.variables
            and set(recipe.spectators) <= set(X.spectators)
        ):
            return model_matrix(X, list(recipe.spectators), bool(recipe.categories))
        named = X.named_columns()
        branches = _unaltered(named, X.variables, X.recipe)
    elif keys := column_names(X):
        for name, formula in _redefined(model.variables, recipe).items():
            if name in keys:
                raise RootCVError(
                    f"The model has {name} := {formula}, so the column {name!r} may be the branch "
                    "or the result. Give a Dataset, or a plain array of the computed "
                    f"{', '.join(model.columns)}."
                )
        named, branches = {name: X[key] for name, key in keys.items()}, X
    else:
        shape = _shape(X)
        if len(shape) == 2 and shape[1] == len(model.columns):
            return _checked_categories(model, as_matrix(X)[0])
        if len(shape) != 2 or shape[1] != len(names):
            raise RootCVError(
                f"X must have shape (events, {len(model.columns)}), with the columns "
                f"{', '.join(model.columns)}, not {shape}."
            )
        named = dict(zip(names, as_matrix(X)[0].T, strict=True))
        branches = _unaltered(named, model.variables, recipe)
    named |= _computed(model, named, branches)
    if category is None and recipe.categories and all(recipe.categories.values()):
        try:
            category = categories_in_memory(recipe.categories, branches, recipe.aliases)
        except RootCVError as error:
            raise RootCVError(
                f"The events' categories cannot be told without the branches of their cuts. {error}"
            ) from error
    if category is not None:
        named[model.columns[-1]] = category
    return _checked_categories(
        model, pick_columns(named, model.columns, "The model needs the column")
    )


def model_matrix(
    data: Dataset, spectators: list[str], routed: bool, rows: Array | slice = slice(None)
) -> Array:
    """The variables of a dataset, followed by some spectators and the category."""
    further = [data.spectators[name][rows] for name in spectators]
    if routed and data.category is not None:
        further.append(data.category[rows])
    if not further:
        return data.X[rows]
    return np.concatenate([data.X[rows], np.transpose(further)], axis=1, dtype=np.float32)


def _formulas(variables: list[str], recipe: Recipe) -> dict[str, str]:
    return recipe.spectators | dict(zip(variables, recipe.variables, strict=True))


def _redefined(variables: list[str], recipe: Recipe) -> dict[str, str]:
    """The columns that took the name of a branch that they are made from, as `pt := pt / 1000`."""
    return {
        name: formula
        for name, formula in _formulas(variables, recipe).items()
        if formula != name and re.search(rf"(?<![\w.:]){re.escape(name)}(?![\w.($:])", formula)
    }


def _unaltered(named: dict[str, Array], variables: list[str], recipe: Recipe) -> dict[str, Array]:
    """The loaded columns that a formula or cut may take for the branches of their names."""
    masked = [name for name, text in _formulas(variables, recipe).items() if text in recipe.missing]
    altered = {*masked, *_redefined(variables, recipe)}
    return {name: column for name, column in named.items() if name not in altered}


def _computed(model: "Model", named: dict[str, Any], branches: Any) -> dict[str, Array]:
    """The columns that are not there by name, from their formulas."""
    recipe, computed = model.recipe, {}
    for name, formula in _formulas(model.variables, recipe).items():
        is_branch = formula == name and name.isidentifier() and name not in recipe.aliases
        if name not in named and not is_branch:
            from ..formula.memory import in_memory  # awkward is slow to import

            try:
                computed[name] = in_memory(branches, recipe.aliases).values(formula)
            except RootCVError as error:
                raise RootCVError(
                    f"The model needs the column {name!r}, or those to compute it from. {error}"
                ) from error
    return computed


def _checked_categories(model: "Model", X: Array) -> Array:
    count = len(model.recipe.categories)
    if count and len(other := X[~np.isin(X[:, -1], range(-1, count)), -1]):
        raise RootCVError(
            f"The last column must be an index into {list(model.recipe.categories)}, or -1 for "
            f"none, but has {other[0]:g}."
        )
    return X


def _given_ids(model: "Model", given: Any, X: Any) -> Array:
    recipe = model.recipe
    parts = id_columns(given, X.named_columns() if isinstance(X, Dataset) else X)
    if parts is None:
        if not (recipe.hashed_id and np.asarray(given).dtype.kind == "f"):
            return exact_ids(given)
        parts = [given]
    if isinstance(parts, dict):
        parts = [parts[name] for name in recipe.in_training_order(list(parts))]
    recipe.require_id_parts(len(parts))
    return combine_ids(parts, recipe.hashed_id)[0]


def _ids_of_dataset(model: "Model", data: Dataset, assume_new: bool) -> Array | None:
    if assume_new or data.event_id is None or not model.rule.uses_ids:
        return data.event_id
    ours, theirs = model.recipe.fold_formulas, data.recipe.fold_formulas
    if ours and theirs and not is_same_id(ours, theirs):
        own, other = (names[0] if len(names) == 1 else names for names in (ours, theirs))
        raise RootCVError(
            f"The model's event id is {own!r}, but the dataset's is {other!r}. "
            f"Load it with event_id={own!r}. {ASSUME_NEW}"
        )
    aliases = {name: (text,) for name, text in data.recipe.aliases.items()} | data.recipe.varying
    for file in np.unique(data.file[data.file >= 0]):
        refuse_entry_numbers(model, data.sources[file], theirs, aliases)
    return data.event_id


def _origin(model: "Model", data: Dataset, X: Array) -> tuple[Array, Array] | None:
    def read(file: int) -> list[tuple[Array, Array]]:
        rows = data.file == file
        return [(data.entry[rows], X[rows, : len(model.variables)])]

    files = np.full(len(data.sources) + 1, -1, np.int32)  # the last is for rows from arrays
    for file in np.unique(data.file[data.file >= 0]):
        found = training_file(model, data.sources[file], partial(read, file))
        files[file] = -1 if found is None else found
    return (files[data.file], data.entry) if files.max() >= 0 else None


def _shape(X: Any) -> tuple[int, ...]:
    try:
        return np.shape(X)
    except ValueError:  # rows of different lengths
        return (len(X),)


def _without_sentinels(model: "Model", X: Array) -> Array:
    given = X
    for j, formula in enumerate(model.recipe.variables):
        for sentinel in model.recipe.missing.get(formula, ()):
            if (missing := X[:, j] == np.float32(sentinel)).any():
                X = X.copy() if X is given else X
                X[missing, j] = np.nan
    return X
