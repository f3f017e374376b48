"""The metrics of several classes and of a regression, and how far each row moves them.

Scores are events × classes, or predictions of the target `y`. A residual is score minus target.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from .counting import Rows
from .influence import roc_influence, slope_window
from .ranking import SLACK, Ranking, dot

_LEAST_PROBABILITY = 1e-15
_CENTRAL = 0.16, 0.84


@dataclass(frozen=True)
class Loss:
    """One metric. One that is no plain mean is `curved`, and so biased on few events."""

    value: Callable[[Array, Array, Array], float]
    influence: Callable[[Array, Array, Rows], Array]
    curved: bool = False

    def measure(
        self, y: Array, scores: Array, weight: Array, groups: Array | None
    ) -> tuple[float, Array]:
        """The value, and each row's influence on it."""
        return self.value(y, scores, weight), self.influence(y, scores, Rows(weight, groups))


def _shares(y: Array, scores: Array, weight: Array) -> tuple[Array, Array, int]:
    """Each row's share of its class, its class, and their number. A regression is one class."""
    labels, count = (y, scores.shape[1]) if scores.ndim == 2 else (np.zeros(len(y), np.int8), 1)
    totals = np.bincount(labels, weight, count)
    if not (totals > 0).all():
        of_class = f" of class {totals.argmin()}" if count > 1 else ""
        raise RootCVError(
            f"The weights{of_class} sum to {totals.min():.3g}; metrics need a positive sum."
        )
    return weight / totals[labels], labels, count


def _mean_of(term: Callable[[Array, Array], Array]) -> Loss:
    """The mean over classes of the weighted mean of a term."""

    def value(y: Array, scores: Array, weight: Array) -> float:
        shares, _, count = _shares(y, scores, weight)
        return dot(shares, term(y, scores)) / count

    def influence(y: Array, scores: Array, rows: Rows) -> Array:
        shares, labels, count = _shares(y, scores, rows.weight)
        terms = term(y, scores)
        own = Rows(shares, rows.groups).event_weights()
        # A draw pulls its class's mean towards itself. For equal weights this is (n − 1) / n.
        shrunk = np.maximum(1 - 2 * own + np.bincount(labels, shares * own)[labels], 1e-12)
        centred = terms - np.bincount(labels, shares * terms)[labels]
        return shares * centred / (count * np.sqrt(shrunk))

    return Loss(value, influence)


def _surprise(y: Array, scores: Array) -> Array:
    return -np.log(np.maximum(scores[np.arange(len(y)), y], _LEAST_PROBABILITY))


def _roc_integral(y: Array, scores: Array, weight: Array) -> float:
    rankings = (Ranking(y == label, score, weight) for label, score in enumerate(scores.T))
    return float(np.mean([ranking.roc_integral() for ranking in rankings]))


def _roc_influence(y: Array, scores: Array, rows: Rows) -> Array:
    total = np.zeros(len(y))
    for label, score in enumerate(scores.T):
        total += roc_influence(y == label, score, rows.weight, rows.groups)
    return total / scores.shape[1]


_SQUARES = _mean_of(lambda y, scores: np.square(scores - y))


def _rmse(y: Array, scores: Array, weight: Array) -> float:
    return math.sqrt(max(_SQUARES.value(y, scores, weight), 0))


def _rmse_influence(y: Array, scores: Array, rows: Rows) -> Array:
    return _SQUARES.influence(y, scores, rows) / (2 * _rmse(y, scores, rows.weight) or 1)


def _quantiles(y: Array, scores: Array, weight: Array) -> Callable[[float], float]:
    """The quantile function of the residuals. Where signed weights turn it back, it is sorted."""
    residuals = scores - y
    order = np.argsort(residuals)
    order = order[weight[order] != 0]
    below = _shares(y, scores, weight)[0][order].cumsum()[:-1]
    lowest, gaps = float(residuals[order[0]]), np.diff(residuals[order])
    # A share that falls between two events gets their mean, whatever the rounding.
    return lambda p: (
        lowest + float(gaps[below < p - SLACK].sum() + gaps[below < p + SLACK].sum()) / 2
    )


def _resolution(y: Array, scores: Array, weight: Array) -> float:
    low, high = map(_quantiles(y, scores, weight), _CENTRAL)
    return (high - low) / 2


def _resolution_influence(y: Array, scores: Array, rows: Rows) -> Array:
    quantile, events = _quantiles(y, scores, rows.weight), rows.effective()
    moved = np.zeros(len(y))
    for sign, share in zip((-0.5, 0.5), _CENTRAL, strict=True):
        low, high = slope_window(share, events)
        slope = (quantile(high) - quantile(low)) / (high - low)
        moved += sign * slope * (scores - y > quantile(share))
    return _mean_of(lambda y, scores: moved).influence(y, scores, rows)


LOSSES = {
    "multiclass": {
        "log_loss": _mean_of(_surprise),
        "accuracy": _mean_of(lambda y, scores: (scores.argmax(axis=1) == y).astype(np.float64)),
        "roc_integral": Loss(_roc_integral, _roc_influence),
    },
    "regression": {
        "rmse": Loss(_rmse, _rmse_influence, curved=True),
        "mae": _mean_of(lambda y, scores: np.abs(scores - y)),
        "bias": _mean_of(lambda y, scores: scores - y),
        "resolution": Loss(_resolution, _resolution_influence, curved=True),
    },
}
