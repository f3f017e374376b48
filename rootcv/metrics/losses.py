"""The metrics of several classes and of a regression, and how far each row moves them.

Scores are events × classes, or predictions of the target `y`. A residual is score minus target.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..core.blocks import by_blocks, class_sums
from ..core.errors import RootCVError
from .counting import Rows
from .influence import Draws, roc_response, slope_window
from .ranking import SLACK, Ranking, dot

_LEAST_PROBABILITY = 1e-15
_CENTRAL = 0.16, 0.84


@dataclass(frozen=True)
class Loss:
    """One metric. One that is no plain mean is `curved`, and so biased on few events."""

    value: Callable[[Array, Array, Array], float]
    with_influence: Callable[[Array, Array, Rows], tuple[float, Array]]
    curved: bool = False

    def measure(
        self, y: Array, scores: Array, weight: Array, groups: Array | None
    ) -> tuple[float, Array]:
        """The value, and each row's influence on it."""
        return self.with_influence(y, scores, Rows(weight, groups))


def _shares(y: Array, scores: Array, weight: Array) -> tuple[Array, Array, int]:
    """Each row's share of its class, its class, and their number. A regression is one class."""
    labels, count = (y, scores.shape[1]) if scores.ndim == 2 else (np.zeros(len(y), np.int8), 1)
    totals = class_sums(labels, count, weight)
    if not (totals > 0).all():
        of_class = f" of class {totals.argmin()}" if count > 1 else ""
        raise RootCVError(
            f"The weights{of_class} sum to {totals.min():.3g}; metrics need a positive sum."
        )
    return by_blocks(lambda b: weight[b] / totals.take(labels[b]), len(y)), labels, count


def _mean_of(term: Callable[[Array, Array], Array]) -> Loss:
    """The mean over classes of the weighted mean of a term."""

    def terms_of(y: Array, scores: Array) -> Array:
        return by_blocks(lambda block: term(y[block], scores[block]), len(y))

    def value(y: Array, scores: Array, weight: Array) -> float:
        shares, _, count = _shares(y, scores, weight)
        return dot(shares, terms_of(y, scores)) / count

    def with_influence(y: Array, scores: Array, rows: Rows) -> tuple[float, Array]:
        return _mean_and_influence(y, scores, rows, terms_of(y, scores))

    return Loss(value, with_influence)


def _mean_and_influence(y: Array, scores: Array, rows: Rows, terms: Array) -> tuple[float, Array]:
    shares, labels, count = _shares(y, scores, rows.weight)
    own = Rows(shares, rows.groups).event_weights()
    squares, means = (class_sums(labels, count, shares, other) for other in (own, terms))

    def influence(block: slice) -> Array:
        # A draw pulls its class's mean towards itself. For equal weights this is (n − 1) / n.
        shrunk = np.maximum(1 - 2 * own[block] + squares.take(labels[block]), 1e-12)
        centred = terms[block] - means.take(labels[block])
        return shares[block] * centred / (count * np.sqrt(shrunk))

    return dot(shares, terms) / count, by_blocks(influence, len(y))


def _surprise(y: Array, scores: Array) -> Array:
    return -np.log(np.maximum(scores[np.arange(len(y)), y], _LEAST_PROBABILITY))


def _against_the_rest(y: Array, scores: Array, weight: Array, label: int) -> Ranking:
    return Ranking(y == label, by_blocks(lambda block: scores[block, label], len(y)), weight)


def _roc_integral(y: Array, scores: Array, weight: Array) -> float:
    labels = range(scores.shape[1])
    return float(np.mean([_against_the_rest(y, scores, weight, k).roc_integral() for k in labels]))


def _roc_with_influence(y: Array, scores: Array, rows: Rows) -> tuple[float, Array]:
    values, total = [], np.zeros(len(y))
    for label in range(scores.shape[1]):
        draws = Draws(_against_the_rest(y, scores, rows.weight, label), rows.groups)
        values.append(draws.ranking.roc_integral())
        total += draws.influence(roc_response(draws.ranking), len(y))
        del draws  # before the next takes as much memory
    return float(np.mean(values)), total / len(values)


_SQUARES = _mean_of(lambda y, scores: np.square(scores - y))


def _rmse(y: Array, scores: Array, weight: Array) -> float:
    return math.sqrt(max(_SQUARES.value(y, scores, weight), 0))


def _rmse_with_influence(y: Array, scores: Array, rows: Rows) -> tuple[float, Array]:
    square, influence = _SQUARES.with_influence(y, scores, rows)
    rmse = math.sqrt(max(square, 0))
    return rmse, influence / (2 * rmse or 1)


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


def _half_width(quantile: Callable[[float], float]) -> float:
    low, high = map(quantile, _CENTRAL)
    return (high - low) / 2


def _resolution(y: Array, scores: Array, weight: Array) -> float:
    return _half_width(_quantiles(y, scores, weight))


def _resolution_with_influence(y: Array, scores: Array, rows: Rows) -> tuple[float, Array]:
    quantile, events = _quantiles(y, scores, rows.weight), rows.effective()
    moved, width = np.zeros(len(y)), _half_width(quantile)
    margin = SLACK * width  # or rounding would decide on the event that is the quantile
    for sign, share in zip((-0.5, 0.5), _CENTRAL, strict=True):
        low, high = slope_window(share, events)
        slope = (quantile(high) - quantile(low)) / (high - low)
        moved += sign * slope * (scores - y > quantile(share) + margin)
    return width, _mean_and_influence(y, scores, rows, moved)[1]


LOSSES = {
    "multiclass": {
        "log_loss": _mean_of(_surprise),
        "accuracy": _mean_of(lambda y, scores: (scores.argmax(axis=1) == y).astype(np.float64)),
        "roc_integral": Loss(_roc_integral, _roc_with_influence),
    },
    "regression": {
        "rmse": Loss(_rmse, _rmse_with_influence, curved=True),
        "mae": _mean_of(lambda y, scores: np.abs(scores - y)),
        "bias": _mean_of(lambda y, scores: scores - y),
        "resolution": Loss(_resolution, _resolution_with_influence, curved=True),
    },
}
