"""The difference in a metric between two sets of out-of-fold scores of the same events."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..data.dataset import Dataset
from ..data.folds import fold_rows
from .counting import Rows
from .definitions import Definition
from .influence import standard_error
from .losses import Loss
from .metric import Metric, value_text
from .p_values import LEVEL

# A smaller relative difference is rounding in the sums of weights.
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
    def of(
        cls, value: float, event_error: float, per_fold: Array, unit: float = 1.0
    ) -> "Difference":
        """`per_fold` holds the difference in each fold, and `unit` is the metric's size."""
        rounding = _ROUNDING * (unit or 1)
        fold_error, freedom = float(corrected_error(per_fold)), len(per_fold) - 1
        size = 0.0 if abs(value) <= rounding else abs(value)
        reach = max(
            float(ndtri(1 - LEVEL / 2)) * event_error,
            float(stdtrit(freedom, 1 - LEVEL / 2)) * fold_error,
        )
        return cls(
            value,
            event_error,
            2 * float(ndtr(-size / max(event_error, rounding))),
            fold_error,
            2 * float(stdtr(freedom, -size / max(fold_error, rounding))),
            (value - reach, value + reach),
        )

    @property
    def p_value(self) -> float:
        return max(self.event_p_value, self.fold_p_value)

    def __str__(self) -> str:
        return "{} (95% interval {})".format(*self.texts())

    def texts(self) -> tuple[str, str]:
        """The value and the interval."""
        size = max(map(abs, self.interval))
        value, low, high = (value_text(one, size, "+") for one in (self.value, *self.interval))
        return value, f"{low} to {high}"


@dataclass(frozen=True, eq=False)
class Measured:
    """A metric, and how far each row moves it."""

    value: float
    per_fold: Array
    influence: Array

    def minus(self, other: "Measured", groups: Array | None) -> Difference:
        event_error = standard_error(self.influence - other.influence, groups)
        per_fold = self.per_fold - other.per_fold
        return Difference.of(self.value - other.value, event_error, per_fold, abs(self.value))


def measured_alike(
    data: Dataset, fold: Array, sides: Sequence[tuple[Metric, Definition | Loss, Array]]
) -> list[Measured]:
    """Each (metric, its definition, scores) as the mean over folds, or all pooled if one is."""
    pooled = any(metric.uses_pooled for metric, _, _ in sides)
    parts = [np.arange(len(data))] if pooled else fold_rows(fold)
    found = []
    for metric, how, scores in sides:
        influence = np.zeros(len(data))
        for rows in parts:
            part = Rows.of(data, rows)
            influence[rows] = how.measure(data.y[rows], scores[rows], part.weight, part.groups)[1]
        value = metric.pooled if pooled else metric.mean
        found.append(Measured(value, metric.per_fold, influence / len(parts)))
    return found


def corrected_error(per_fold: Array) -> Array:
    """The error of a mean over folds (the first axis) whose training sets overlap.

    Nadeau and Bengio's correction adds the ratio of test to training events to the usual 1/k.
    """
    k = len(per_fold)
    return per_fold.std(axis=0, ddof=1) * math.sqrt(1 / k + 1 / (k - 1))


def direction(metric: str) -> int:
    """1 if more is better, else −1."""
    if metric == "bias":
        raise RootCVError("A bias is best at 0, so it cannot rank. Use rmse, mae or resolution.")
    return -1 if metric in ("error_rate", "log_loss", "rmse", "mae", "resolution") else 1


def metric_label(metric: str) -> str:
    labels = {"roc_integral": "ROC integral", "log_loss": "log loss", "rmse": "RMSE", "mae": "MAE"}
    return labels.get(metric, metric)
