"""The inner folds of one search, and the events on which its trials are judged."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..data.dataset import Dataset
from ..data.weights import of_category, training_weights
from ..metrics.merit import BestCut, FigureOfMerit, Scored, resolve_fom
from ..model.scorer import both_probabilities
from ..validation.maps import flattened
from ..validation.study import Study
from .bootstrap import replicas

# The noise of a trial is kept as this many sums, which give a paired error to about 6%.
_SUMS = 127
_REPLICAS = 32


def validating(fold: Array, outer: int, k: int, inner_folds: int) -> Array:
    """Which rows the trials of an outer fold are judged on."""
    return fold == (outer + 1) % k if inner_folds == 1 else fold != outer


@dataclass(frozen=True)
class InnerSplits:
    """The inner fold of each training event of one outer fold. Those below `count` validate."""

    study: Study
    outer: int
    rows: Array
    fold: Array
    count: int

    @classmethod
    def of(cls, study: Study, outer: int, inner_folds: int, seed: int) -> "InnerSplits":
        rows = np.flatnonzero(study.training(outer))
        if inner_folds > 1:
            fold = study.folds.inner(study.data, rows, outer, inner_folds, seed)
        elif study.folds.k < 3:
            raise RootCVError("inner_folds=1 needs 3 folds or more: to train, validate and test.")
        else:
            fold = (~validating(study.fold, outer, study.folds.k, 1)[rows]).astype(np.int32)
        return cls(study, outer, rows, fold, inner_folds)

    def weights(self, category: int, without: int = -1) -> Array:
        """The training weights of all rows in one category, `without` one inner fold."""
        data, policy = self.study.data, self.study.policy
        training = np.zeros(len(data), bool)
        training[self.rows[self.fold != without]] = True
        where = f"inner fold {without} of fold {self.outer}"
        if data.category is not None:  # each class must be there
            named = f"{where} of the category {data.categories[category]!r}"
            training_weights(data, training & (data.category == category), policy, named)
        return of_category(data, training_weights(data, training, policy, where), category)


def shared_out(fom: FigureOfMerit, data: Dataset, rows: Array, category: int) -> FigureOfMerit:
    """Given yields are those of all categories, so each takes its share among `rows`."""
    if data.category is None or not isinstance(fom, BestCut):
        return fom
    y, weight = data.y[rows], data.weight[rows]
    share = np.bincount(y, weight * (data.category[rows] == category)) / np.bincount(y, weight)
    signal, background = fom.counting.signal_yield, fom.counting.background_yield
    counting = replace(
        fom.counting,
        signal_yield=signal and signal * share[1],
        background_yield=background and background * share[0],
    )
    return replace(fom, counting=counting)


class Validation:
    """Some `rows` of a study, which stand in for `total` events, and the figure to judge them by.

    Scores are an estimator's own. They are first made flat, if the result's will be.
    """

    def __init__(
        self, study: Study, rows: Array, total: int, fom: FigureOfMerit, inside: Array | None
    ) -> None:
        data = study.data
        self.rows, self._study, self._fom = rows, study, fom
        groups, inside = (None if one is None else one[rows] for one in (data.groups, inside))
        y, weight = data.y[rows], data.weight[rows]
        self._events = Scored(y, y, weight, math.nan, total / len(rows), groups, inside)

    def scored(self, scores: Array, threshold: float) -> Scored:
        if self._study.flat:
            scores, threshold = flattened(self._study, self.rows, scores), 0.5
        elif self._study.data.task.is_pair:
            scores = both_probabilities(scores, threshold)
        return self._events._replace(score=scores, threshold=threshold)

    def skill(self, scores: Array, threshold: float) -> float:
        """What overtraining is measured in: the ROC integral, or minus a regression's RMSE."""
        task = self._study.data.task
        measure = resolve_fom(None if task.kind == "regression" else "ROCIntegral", task)
        return measure.sign * measure.evaluate(self.scored(scores, threshold))[0]

    def noise(self, events: Scored) -> list[float]:
        """Numbers whose distance from another trial's is the paired error of the two."""
        influence = self._fom.influence(events)
        if influence is not None:
            return np.bincount(self._sum_of_row, influence, _SUMS).tolist()
        values = replicas(self._fom, events, [events.score], _REPLICAS, seed=0)[:, 0]
        usual = np.nanmean(values) if np.isfinite(values).any() else 0.0
        return (np.nan_to_num(values - usual) / math.sqrt(_REPLICAS - 1)).tolist()

    @cached_property
    def _sum_of_row(self) -> Array:
        if self._events.groups is None:
            return np.arange(len(self.rows)) % _SUMS
        _, first, event = np.unique(self._events.groups, return_index=True, return_inverse=True)
        return first[event] % _SUMS
