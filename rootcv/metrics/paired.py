"""The difference in a metric between two sets of out-of-fold scores of the same events."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from ..core.arrays import Array
from ..core.errors import RootCVError, suggest
from ..data.dataset import Dataset
from ..data.folds import fold_rows
from . import Metric, Ranking, standard_error
from .definitions import Definition, standard
from .influence import Draws
from .p_values import LEVEL
from .scales import for_pooling

# A smaller difference is rounding in the sums of weights.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Difference:
    """A paired difference, tested in two ways. It counts only if both tests find it.

    Attributes
    ----------
    event_error, event_p_value
        From the shared held-out events (weighted DeLong): do these trained models differ?
    fold_error, fold_p_value
        From the corrected resampled t-test: would they differ after another training too?
    interval
        The wider of the two tests' 95% intervals.
    """

    value: float
    event_error: float
    event_p_value: float
    fold_error: float
    fold_p_value: float
    interval: tuple[float, float]

    @classmethod
    def of(cls, value: float, event_error: float, per_fold: Array) -> "Difference":
        """`per_fold` holds the difference in each fold."""
        fold_error, freedom = float(corrected_error(per_fold)), len(per_fold) - 1
        size = 0.0 if abs(value) <= _ROUNDING else abs(value)
        reach = max(
            float(ndtri(1 - LEVEL / 2)) * event_error,
            float(stdtrit(freedom, 1 - LEVEL / 2)) * fold_error,
        )
        return cls(
            value,
            event_error,
            2 * float(ndtr(-size / max(event_error, _ROUNDING))),
            fold_error,
            2 * float(stdtr(freedom, -size / max(fold_error, _ROUNDING))),
            (value - reach, value + reach),
        )

    @property
    def p_value(self) -> float:
        return max(self.event_p_value, self.fold_p_value)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.value:+.4f} (95% interval {low:+.4f} to {high:+.4f})"


@dataclass(frozen=True, eq=False)
class Measured:
    """A metric, and how far each row moves it."""

    value: float
    per_fold: Array
    influence: Array

    def minus(self, other: "Measured", groups: Array | None) -> Difference:
        event_error = standard_error(self.influence - other.influence, groups)
        return Difference.of(self.value - other.value, event_error, self.per_fold - other.per_fold)


def measured_alike(
    data: Dataset, fold: Array, sides: Sequence[tuple[Metric, Definition, Array]]
) -> list[Measured]:
    """Each (metric, its definition, scores) as the mean over folds, or all pooled if one is."""
    pooled = any(metric.uses_pooled for metric, _, _ in sides)
    parts = [np.arange(len(data))] if pooled else fold_rows(fold)
    found = []
    for metric, how, scores in sides:
        if pooled:
            scores = for_pooling(data.y, scores, data.weight, fold, data.groups)
        influence = np.zeros(len(data))
        for rows in parts:
            ranking = Ranking(data.y[rows], scores[rows], data.weight[rows])
            draws = Draws(ranking, None if data.groups is None else data.groups[rows])
            influence[rows[ranking.order]] = draws.influence(how.response(draws)) / len(parts)
        value = how.value(ranking) if pooled else metric.mean
        found.append(Measured(value, metric.per_fold, influence))
    return found


def corrected_error(per_fold: Array) -> Array:
    """The error of a mean over folds (the first axis) whose training sets overlap.

    Nadeau and Bengio's correction adds the ratio of test to training events to the usual 1/k.
    """
    k = len(per_fold)
    return per_fold.std(axis=0, ddof=1) * math.sqrt(1 / k + 1 / (k - 1))


def definition_of(metric: str, threshold: float = 0.0) -> Definition:
    known = standard(threshold)
    if metric not in list(known):
        raise RootCVError(f"Unknown metric {metric!r}. {suggest(metric, known)}")
    return known[metric]


def direction(metric: str) -> int:
    """1 if more is better, else −1."""
    return -1 if metric == "error_rate" else 1


def metric_label(metric: str) -> str:
    return "ROC integral" if metric == "roc_integral" else metric
