"""Results within a result: two classes out of several, or one category."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.errors import RootCVError, suggest
from ..data.task import BINARY
from ..metrics.tasks import summarise_scores
from ..model.scorer import contrasted

if TYPE_CHECKING:
    from .result import CVResult


def versus(result: "CVResult", one: str, other: str | None) -> "CVResult":
    data, model = result.data, replace(result.model, task=BINARY)
    data.task.require("multiclass", "versus")
    first = _index("class", one, data.classes)
    second = None if other is None else _index("class", other, data.classes)
    if first == second:
        raise RootCVError(f"versus needs two different classes, not {one!r} twice.")
    rows = slice(None) if second is None else np.isin(data.y, [first, second])
    data = data.subset(rows)
    samples = tuple(replace(sample, label=int(sample.label == first)) for sample in data.samples)
    name = f"{result.name} {one} vs {other or 'rest'}"
    threshold = 1 / len(data.classes) if second is None else 0.5
    with suppress(RootCVError):  # classifiers that could not be restored say so when used
        views = [replace(s, contrast=(first, second), threshold=threshold) for s in model.scorers]
        model = replace(model, scorers=views)
    return _measured(
        result,
        name=name,
        data=replace(data, y=(data.y == first).astype(np.int8), task=BINARY, samples=samples),
        fold=result.fold[rows],
        scores=contrasted(result.scores[rows], first, second),
        train_scores=contrasted(result.train_scores[rows], first, second),
        threshold=threshold,
        model=replace(model, name=name),
    )


def category(result: "CVResult", name: str) -> "CVResult":
    rows = result.data.category == _index("category", name, result.data.categories)
    return _measured(
        result,
        name=f"{result.name} in {name}",
        data=result.data.subset(rows),
        fold=result.fold[rows],
        scores=result.scores[rows],
        train_scores=result.train_scores[rows],
    )


def _index(what: str, name: str, known: list[str]) -> int:
    if name not in known:
        raise RootCVError(f"There is no {what} {name!r}. {suggest(name, known)}")
    return known.index(name)


def _measured(result: "CVResult", **changes: Any) -> "CVResult":
    """A model's training metrics are those of the one training fold whose scores were kept."""
    view = replace(result, **changes)
    data, k = view.data, view.folds.k
    metrics, train_metrics = (
        summarise_scores(
            data.task, data.y, scores, data.weight, fold, k, data.groups, view.threshold
        )
        for scores, fold in ((view.scores, view.fold), (view.train_scores, (view.fold + 1) % k))
    )
    return replace(view, metrics=metrics, train_metrics=train_metrics)
