"""Judging one set of parameters within the training events of one outer fold."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..classifiers import adapter
from ..core.arrays import Array
from ..data.weights import training_weights
from ..metrics.merit import FigureOfMerit, Scored
from ..validation.loop import Study
from .space import Axis, Range

# A forest stops when this factor more trees has brought less than this relative gain.
_PATIENCE = 1.3
_LEAST_GAIN = 1e-4


class Outcome(NamedTuple):
    value: float  # NaN if the trial failed
    roc_integral: float
    n_trees: int | None = None
    failure: str = ""


def validating(fold: Array, outer: int, k: int, inner_folds: int) -> Array:
    """Which rows the trials of an outer fold are judged on."""
    return fold == (outer + 1) % k if inner_folds == 1 else fold != outer


@dataclass(frozen=True)
class InnerSplits:
    """The inner fold of each training event of one outer fold. Those below `count` validate."""

    rows: Array
    fold: Array
    count: int

    @classmethod
    def of(cls, study: Study, outer: int, inner_folds: int, seed: int) -> "InnerSplits":
        rows = np.flatnonzero(study.fold != outer)
        if inner_folds == 1:
            is_training = ~validating(study.fold, outer, study.folds.k, inner_folds)[rows]
            return cls(rows, is_training.astype(np.int32), 1)
        return cls(rows, study.folds.inner(study.data, rows, outer, inner_folds, seed), inner_folds)


class Judge:
    """Trains on each inner split, and gives the figure of merit of all validation events."""

    def __init__(self, study: Study, outer: int, splits: InnerSplits, fom: FigureOfMerit) -> None:
        self._fom, self._where = fom, f"the search of fold {outer}"
        self._data = data = study.data.subset(splits.rows)
        self._validation = [np.flatnonzero(splits.fold == j) for j in range(splits.count)]
        self._weights = [
            training_weights(
                data, splits.fold != j, study.policy, f"inner fold {j} of fold {outer}"
            )
            for j in range(splits.count)
        ]
        rows = np.concatenate(self._validation)
        self._y, self._weight = data.y[rows], data.weight[rows]
        self._groups = None if data.groups is None else data.groups[rows]
        self._scale = len(study.data) / len(rows)
        self._prepared: dict[Any, list[Any]] = {}

    def judge(self, classifier: Any, lengths: Axis | None) -> Outcome:
        try:
            outcome = self._fit(classifier) if lengths is None else self._grow(classifier, lengths)
        except adapter.UselessScores as error:
            return Outcome(math.nan, math.nan, failure=str(error))
        if math.isnan(outcome.value):
            return outcome._replace(failure=f"{self._fom.name} was not finite in {self._where}.")
        return outcome

    def _merit(self, classifier: Any, scores: list[Array]) -> tuple[float, float]:
        score, threshold = np.concatenate(scores), adapter.threshold(classifier)
        events = Scored(self._y, score, self._weight, threshold, self._scale, self._groups)
        return self._fom.evaluate(events)

    def _fit(self, classifier: Any) -> Outcome:
        X, y = self._data.X, self._data.y
        scores = [
            adapter.fit_and_score(classifier, X, y, weight, self._where, rows)[1]
            for weight, rows in zip(self._weights, self._validation, strict=True)
        ]
        return Outcome(*self._merit(classifier, scores))

    def _grow(self, bdt: Any, lengths: Axis) -> Outcome:
        """Grow the inner forests together until they stop improving, and read off the best."""
        if (key := bdt.preparation_key()) not in self._prepared:
            X, y = self._data.X, self._data.y
            self._prepared = {key: [bdt.prepare(X, y, weight) for weight in self._weights]}
        boosters = [adapter.prepared(bdt).start(one) for one in self._prepared[key]]
        history: list[Outcome] = []
        records, last_gain = np.full(2, -np.inf), 0
        for n_trees in _checkpoints(lengths):
            scores = []
            for booster, rows in zip(boosters, self._validation, strict=True):
                booster.grow_to(n_trees)
                scores.append(booster.scores(rows))
            value, roc = self._merit(bdt, scores)
            history.append(Outcome(value, roc, n_trees))
            # The ROC integral is watched too, since a noisy figure of merit would stop too soon.
            now = np.array([self._fom.sign * value, roc])
            gained = now - _LEAST_GAIN * np.abs(now) > records
            if gained.any():
                records, last_gain = np.where(gained, now, records), n_trees
            elif n_trees >= _PATIENCE * last_gain + 10:
                break
        for part in scores:
            adapter.check_scores(bdt, part, self._where)
        return max(history, key=lambda outcome: rank(outcome, self._fom.sign))


def rank(outcome: Any, sign: int) -> tuple[float, float]:
    """Sorts outcomes or trials from worst to best."""
    failed = math.isnan(outcome.value)
    return (-math.inf, 0.0) if failed else (sign * outcome.value, outcome.roc_integral)


def _checkpoints(lengths: Axis) -> Iterator[int]:
    if not isinstance(lengths.values, Range):
        yield from sorted(lengths.values)
        return
    low, high = lengths.value(0), lengths.value(1)
    n_trees = max(low, min(10, high // 4))
    while n_trees < high:
        yield n_trees
        n_trees += max(min(10, high // 4 + 1), n_trees // 5)
    yield high
