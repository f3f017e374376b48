"""The metrics of any task: two classes, several, or a regression."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError, suggest
from ..data.folds import fold_rows
from ..data.task import BINARY, Task
from .counting import Rows
from .definitions import Definition, standard
from .influence import standard_error
from .losses import LOSSES, Loss
from .metric import Metric
from .summary import FEWEST_FOR_VARIANCE, measure, summarise

MAIN_METRIC = {"binary": "roc_integral", "multiclass": "log_loss", "regression": "rmse"}

# The bias of a curved metric falls as 1/n in folds of n events, and the error of their mean as
# 1/√(nk). So a fold needs this many events for each fold that there is.
_EVENTS_PER_FOLD = 10


def definitions_of(task: Task, threshold: float = 0.0) -> Mapping[str, Definition | Loss]:
    return standard(threshold) if task.kind == "binary" else LOSSES[task.kind]


def definition_of(metric: str, threshold: float = 0.0, task: Task = BINARY) -> Definition | Loss:
    known = definitions_of(task, threshold)
    if metric not in list(known):
        raise RootCVError(f"Unknown metric {metric!r}. {suggest(metric, known)}")
    return known[metric]


def measure_task(
    task: Task, y: Array, scores: Array, weight: Array, threshold: float = 0.0
) -> dict[str, float]:
    """Every metric of the task on one set of events."""
    if task.kind == "binary":
        return measure(y, scores, weight, threshold)
    return {name: loss.value(y, scores, weight) for name, loss in LOSSES[task.kind].items()}


def estimate(
    task: Task,
    metric: str,
    y: Array,
    scores: Array,
    weight: Array,
    groups: Array | None,
    threshold: float = 0.0,
) -> tuple[float, float]:
    """One metric on one set of events, and its error."""
    value, influence = definition_of(metric, threshold, task).measure(y, scores, weight, groups)
    return value, standard_error(influence, groups)


def summarise_task(
    task: Task,
    per_fold: Sequence[Mapping[str, float]],
    y: Array,
    scores: Array,
    weight: Array,
    fold: Array,
    groups: Array | None,
    threshold: float = 0.0,
    training: bool = False,
) -> dict[str, Metric]:
    """As `summarise`, from `measure_task` of each fold."""
    if task.kind == "binary":
        return summarise(per_fold, y, scores, weight, fold, groups, threshold, training=training)
    k, rows = len(per_fold), Rows(weight, groups)
    parts = k / (k - 1) if training else k
    classes = [rows[y == label] for label in range(len(task.classes))] or [rows]
    size = min(one.effective() for one in classes) / parts
    summary = {}
    for name in LOSSES[task.kind]:
        values = np.array([measured[name] for measured in per_fold], np.float64)
        mean, std, note = float(values.mean()), float(values.std(ddof=1)), ""
        pooled, error = estimate(task, name, y, scores, weight, groups)
        if LOSSES[task.kind][name].curved and size < _EVENTS_PER_FOLD * parts:
            part = "a training set" if training else "a fold"
            mean = pooled
            note = (
                f"Pooled value in place of the mean: {part} has about {size:.0f} events "
                "(effective), too few to measure a width without bias."
            )
        elif size < FEWEST_FOR_VARIANCE and not training:
            # Each tiny fold counts alike, whatever its weight, so their mean is noisier.
            error = max(error, std / math.sqrt(k))
        summary[name] = Metric(values, mean, std, error, pooled, note)
    return summary


def summarise_scores(
    task: Task,
    y: Array,
    scores: Array,
    weight: Array,
    fold: Array,
    k: int,
    groups: Array | None,
    threshold: float = 0.0,
) -> dict[str, Metric]:
    """Every metric of any events that k models scored, even if one got none of some class."""
    labels = y if task.classes else np.zeros(len(y), np.int8)
    count = len(task.classes) or 1
    if (np.bincount(count * fold.astype(np.intp) + labels, weight, count * k) > 0).all():
        per_fold = [
            measure_task(task, y[rows], scores[rows], weight[rows], threshold)
            for rows in fold_rows(fold)
        ]
        return summarise_task(task, per_fold, y, scores, weight, fold, groups, threshold)
    lacking = {0: "some events", 2: "both classes"}.get(len(task.classes), "every class")
    note = f"Pooled value in place of the mean: not every fold scored {lacking}."
    summary = {}
    for name in definitions_of(task):
        value, error = estimate(task, name, y, scores, weight, groups, threshold)
        summary[name] = Metric(np.full(k, np.nan), value, math.nan, error, value, note)
    return summary
