"""Scoring rows in memory, each with the classifier of its fold."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import joblib
import numpy as np

from ..classifiers import adapter
from ..core.arrays import Array
from ..core.errors import RootCVError
from ..core.workers import run_jobs
from ..data.columns import as_matrix, column_names, pick_columns
from ..data.dataset import Dataset
from ..data.events import exact_ids
from ..data.folds import fold_rows
from .fold_rule import ASSUME_NEW, Choice
from .recognition import is_same_formula, refuse_entry_numbers, training_file
from .scorer import Scorer

if TYPE_CHECKING:
    from .model import Model

# Blocks do not depend on the number of cores, so neither does a matrix product's rounding.
_BLOCK = 1 << 15
_LEAST_PER_FOLD = 2048  # below it, the cost of a call shows


@dataclass(frozen=True)
class Rows:
    """Checked rows. `origin` has each one's index among the training trees (or −1) and entry."""

    X: Array
    event_id: Array | None
    origin: tuple[Array, Array] | None
    assume_new: bool


def rows_of(model: "Model", X: Any, event_id: Any, assume_new: bool) -> Rows:
    """Whatever `predict` is given, as the model's variables with its sentinels as NaN."""
    data = X if isinstance(X, Dataset) else None
    if data is not None:
        event_id = _ids_of_dataset(model, data, assume_new) if event_id is None else event_id
        same = data.variables == model.variables
        X = data.X if same else dict(zip(data.variables, data.X.T, strict=True))
    if names := column_names(X):
        if event_id is None and model.recipe.event_id in names:
            event_id = X[names[model.recipe.event_id]]
        X = pick_columns(X, model.variables, "The model needs the column")
    elif len(shape := _shape(X)) != 2 or shape[1] != len(model.variables):
        raise RootCVError(
            f"X must have shape (events, {len(model.variables)}), with the columns "
            f"{', '.join(model.variables)}, not {shape}."
        )
    X = _without_sentinels(model, as_matrix(X)[0])
    if event_id is not None:
        event_id = exact_ids(event_id)
        if len(event_id) != len(X):
            raise RootCVError(f"There are {len(event_id)} event ids for {len(X)} rows.")
    elif model.rule.uses_ids and not assume_new:
        formula = f" ({model.recipe.event_id})" if model.recipe.event_id else ""
        raise RootCVError(
            f"This model needs event ids{formula} to keep each event from the classifiers that "
            f"trained on it. Give event_id=. {ASSUME_NEW}"
        )
    origin = None if data is None or model.rule.uses_ids else _origin(model, data, X, assume_new)
    return Rows(X, event_id, origin, assume_new)


def _ids_of_dataset(model: "Model", data: Dataset, assume_new: bool) -> Array | None:
    ours, theirs = model.recipe.event_id, data.recipe.event_id
    if assume_new or not (theirs and model.rule.uses_ids):
        return data.event_id
    if ours and not is_same_formula(ours, theirs):
        raise RootCVError(
            f"The model's event id is {ours!r}, but the dataset's is {theirs!r}. "
            f"Load it with event_id={ours!r}. {ASSUME_NEW}"
        )
    aliases = {name: (text,) for name, text in data.recipe.aliases.items()} | data.recipe.varying
    for file in np.unique(data.file[data.file >= 0]):
        refuse_entry_numbers(model, data.sources[file], theirs, aliases)
    return data.event_id


def _origin(
    model: "Model", data: Dataset, X: Array, assume_new: bool
) -> tuple[Array, Array] | None:
    def read(file: int) -> list[tuple[Array, Array]]:
        rows = data.file == file
        return [(data.entry[rows], X[rows])]

    files = np.full(len(data.sources) + 1, -1, np.int32)  # the last is for rows from arrays
    for file in np.unique(data.file[data.file >= 0]):
        found = training_file(model, data.sources[file], partial(read, file), assume_new)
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


def choose_folds(model: "Model", rows: Rows) -> Choice:
    """The fold of each row."""
    if rows.origin is None and (whole := model.rule.of_training_matrix(rows.X)):
        return whole
    choice = Choice(np.empty(len(rows.X), np.int32), np.empty(len(rows.X), bool))

    def choose(part: slice) -> None:
        ids = None if rows.event_id is None else rows.event_id[part]
        origin = rows.origin and (rows.origin[0][part], rows.origin[1][part])
        found = model.rule.choose(rows.X[part], ids, origin, rows.assume_new)
        choice.fold[part], choice.recognised[part] = found

    choose(slice(0))  # sorts the training events once, before several threads ask for them
    _in_blocks(choose, len(rows.X), _BLOCK)
    return choice


def predict(model: "Model", rows: Rows) -> tuple[Array, Choice]:
    """The score of each row, and the fold that gave it."""
    scorers, k = model.scorers, model.folds.k
    choice, scores = choose_folds(model, rows), np.empty(len(rows.X))

    def score(part: slice) -> None:
        X, out = rows.X[part], scores[part]
        with adapter.one_thread(scorers[0].estimator):
            for i, own in enumerate(fold_rows(choice.fold[part])):
                if len(own):
                    out[own] = _score(scorers[i], X.take(own, axis=0), model.name, i)

    with adapter.one_thread(scorers[0].estimator):
        _in_blocks(score, len(scores), max(_BLOCK, _LEAST_PER_FOLD * k))
    return scores, choice


def _score(scorer: Scorer, X: Array, name: str, fold: int) -> Array:
    try:
        scores = scorer(X)
    except ValueError as error:  # how most classifiers refuse missing or infinite values
        cause = str(error).strip().partition("\n")[0]
        raise RootCVError(f"{name} of fold {fold} cannot score these events: {cause}") from error
    if not np.isfinite(scores).all():
        example = X[~np.isfinite(scores)][0].tolist()
        raise RootCVError(f"{name} of fold {fold} gives no finite score for the row {example}.")
    return scores


def _in_blocks(work: Callable[[slice], None], length: int, size: int) -> None:
    blocks = [slice(start, start + size) for start in range(0, length, size)]
    if len(blocks) == 1:
        work(blocks[0])
    elif blocks:
        with joblib.parallel_config(backend="threading"):
            run_jobs(lambda i: work(blocks[i]), len(blocks))
