"""Scoring rows in memory, each with the classifier of its fold."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import joblib
import numpy as np

from ..classifiers import adapter
from ..core.arrays import Array
from ..core.errors import RootCVError
from ..core.workers import run_jobs
from ..data.folds import fold_rows
from .fold_rule import Choice
from .inputs import Rows
from .scorer import Scorer

if TYPE_CHECKING:
    from .model import Model

# Blocks do not depend on the number of cores, so neither does a matrix product's rounding.
_BLOCK = 1 << 15
_LEAST_PER_FOLD = 2048  # below it, the cost of a call shows


def choose_folds(model: "Model", rows: Rows) -> Choice:
    """The fold of each row."""
    X = rows.X[:, : len(model.variables)]
    if rows.origin is None and (whole := model.rule.of_training_matrix(X)):
        return whole
    choice = Choice(np.empty(len(rows.X), np.int32), np.empty(len(rows.X), bool))

    def choose(part: slice) -> None:
        ids = None if rows.event_id is None else rows.event_id[part]
        origin = rows.origin and (rows.origin[0][part], rows.origin[1][part])
        found = model.rule.choose(X[part], ids, origin, rows.assume_new)
        choice.fold[part], choice.recognised[part] = found

    choose(slice(0))  # sorts the training events once, before several threads ask for them
    _in_blocks(choose, len(rows.X), _BLOCK)
    return choice


def predict(model: "Model", rows: Rows) -> tuple[Array, Choice]:
    """The score of each row, and the fold that gave it."""
    scorers, k = model.scorers, model.folds.k
    choice, scores = choose_folds(model, rows), np.empty((len(rows.X), *model.score_shape))

    def score(part: slice) -> None:
        X, out = rows.X[part], scores[part]
        with adapter.one_thread(scorers[0].parts[0].estimator):
            for i, own in enumerate(fold_rows(choice.fold[part])):
                if len(own):
                    out[own] = _score(scorers[i], X.take(own, axis=0), model.name, i)

    with adapter.one_thread(scorers[0].parts[0].estimator):
        _in_blocks(score, len(scores), max(_BLOCK, _LEAST_PER_FOLD * k))
    return scores, choice


def _score(scorer: Scorer, X: Array, name: str, fold: int) -> Array:
    try:
        scores = scorer(X)
    except ValueError as error:  # how most classifiers refuse missing or infinite values
        cause = str(error).strip().partition("\n")[0]
        raise RootCVError(f"{name} of fold {fold} cannot score these events: {cause}") from error
    if not np.isfinite(scores).all():
        example = X[np.argwhere(~np.isfinite(scores))[0, 0]].tolist()
        raise RootCVError(f"{name} of fold {fold} gives no finite score for the row {example}.")
    return scores


def _in_blocks(work: Callable[[slice], None], length: int, size: int) -> None:
    blocks = [slice(start, start + size) for start in range(0, length, size)]
    if len(blocks) == 1:
        work(blocks[0])
    elif blocks:
        with joblib.parallel_config(backend="threading"):
            run_jobs(lambda i: work(blocks[i]), len(blocks))
