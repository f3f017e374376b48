"""Statistical errors, from how far each event moves a metric.

A metric's response is a pair of arrays over the distinct scores: its derivative with respect to
the share of the signal, and of the background, at that score. An event's influence is its own
share times the centred response, and the variance is the sum of the squared influences.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Array
from . import inputs
from .ranking import Ranking, crossings, dot, steps

Response = tuple[Array, Array]


def roc_influence(
    y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None, groups: ArrayLike | None = None
) -> Array:
    """Each row's contribution to the fluctuation of the ROC integral (weighted DeLong).

    `standard_error` of it is the error of the ROC integral; of the difference between two
    classifiers' influences on the same events, it is their paired error.

    Parameters
    ----------
    y, score, weight
        For each event: 1 for signal or 0 for background, its score, and its signed weight.
    groups
        A whole number for each row, shared by the candidates of one event.

    Returns
    -------
    array
        One number for each row.

    Examples
    --------
    >>> from rootcv import metrics
    >>> metrics.roc_influence([1, 1, 0, 0], [0.9, 0.5, 0.7, 0.1]).round(2)
    array([ 0.18, -0.18, -0.18,  0.18])
    """
    ranking = Ranking(y, score, weight)
    influence = np.zeros(np.shape(y))
    numbers = None if groups is None else inputs.numbering("groups", groups, len(influence))
    influence[ranking.order] = Draws(ranking, numbers).influence(roc_response(ranking))
    return influence


def standard_error(influence: ArrayLike, groups: ArrayLike | None = None) -> float:
    """The error that influences add up to. Rows with the same number in `groups` are one draw.

    Parameters
    ----------
    influence
        How far each row moves a metric, as from `roc_influence`.
    groups
        A whole number for each row, shared by the candidates of one event.

    Returns
    -------
    float

    Examples
    --------
    >>> from rootcv import metrics
    >>> metrics.standard_error([0.3, -0.4])
    0.5
    """
    values: Array = inputs.column("influence", influence).astype(np.float64, copy=False)
    if groups is not None:
        values = np.bincount(_compact(inputs.numbering("groups", groups, len(values))), values)
    return math.sqrt(dot(values, values))


def _compact(groups: Array) -> Array:
    """Renumber sparse groups, such as one fold's, so that counting costs no more than the rows."""
    if groups.max(initial=0) > 8 * len(groups):
        return np.unique(groups, return_inverse=True)[1]
    return groups.astype(np.intp, copy=False)


class Draws:
    """The events of a ranking as independent draws, in the order of `ranking.order`."""

    def __init__(self, ranking: Ranking, groups: Array | None) -> None:
        self.ranking = ranking
        self._groups = None if groups is None else _compact(groups.take(ranking.order))
        self._shares = ranking.sorted_weights()
        self.effective_signal = self._share_out(ranking.is_signal, ranking.signal_total)
        self.effective_background = self._share_out(~ranking.is_signal, ranking.background_total)

    def _share_out(self, in_class: Array, total: float) -> float:
        """Turn one class's weights into shares, and return its effective number of draws."""
        rows = np.flatnonzero(in_class)
        shares = self._shares.take(rows) / total
        if self._groups is None:
            squares, own = dot(shares, shares), shares
        else:
            groups = self._groups.take(rows)
            per_group: Array = np.bincount(groups, shares)
            squares, own = dot(per_group, per_group), per_group.take(groups)
        # A draw pulls the class's mean towards itself. For equal weights this is n / (n − 1).
        self._shares[rows] = shares / np.sqrt(np.maximum(1 - 2 * own + squares, 1e-12))
        return 1 / squares

    def influence(self, response: Response) -> Array:
        """Each row's influence on the metric with this response."""
        ranking = self.ranking
        on_signal, on_background = response
        means = dot(on_signal, steps(ranking.signal)), dot(on_background, steps(ranking.background))
        influence = np.where(
            ranking.is_signal, ranking.spread(on_signal), ranking.spread(on_background)
        )
        influence -= np.where(ranking.is_signal, *means)
        influence *= self._shares
        return influence

    def variance(self, response: Response) -> float:
        """The variance of the metric with this response."""
        return standard_error(self.influence(response), self._groups) ** 2


def roc_response(ranking: Ranking) -> Response:
    """Signal loses by the background above it; background gains by the signal above it."""
    signal, background = ranking.signal, ranking.background
    return (background[1:] + background[:-1]) / -2, (signal[1:] + signal[:-1]) / 2


def error_rate_response(ranking: Ranking, threshold: float) -> Response:
    called_signal = 0.5 * (ranking.cuts > threshold)
    return -called_signal, called_signal


def significance_response(ranking: Ranking) -> Response:
    (signal_mean, signal_variance), (background_mean, background_variance) = ranking.moments
    variance = signal_variance + background_variance
    if variance <= 0:
        return np.zeros_like(ranking.cuts), np.zeros_like(ranking.cuts)
    width = math.copysign(math.sqrt(variance), signal_mean - background_mean)
    half = ranking.significance() / 2
    signal, background = (
        (ranking.cuts - signal_mean) / width,
        (background_mean - ranking.cuts) / width,
    )
    signal *= 1 - half * signal
    background *= 1 - half * background
    return signal, background


def separation_response(ranking: Ranking) -> Response:
    """That of the plain sum over bins: the interpolation hardly changes the error."""
    ends, histograms = ranking.histograms
    signal, background = np.maximum(histograms, 1e-30)
    asymmetry = np.zeros(len(ends) + 1)  # with overflow and underflow
    asymmetry[1:-1] = (signal - background) / (signal + background)
    counts = steps(np.concatenate([[0], ends, [len(ranking.cuts)]]))
    common = np.square(asymmetry) / 2
    return (asymmetry - common).repeat(counts), (-asymmetry - common).repeat(counts)


def efficiency_response(draws: Draws, background: float) -> Response:
    """Signal counts if it passes the cut; background that passes moves the cut."""
    ranking = draws.ranking
    low, high = slope_window(background, draws.effective_background)
    slope = (ranking.signal_efficiency(high) - ranking.signal_efficiency(low)) / (high - low)
    passing = _passing(ranking.background, background, inclusive=True)
    return passing, -slope * passing


def rejection_response(draws: Draws, signal: float) -> Response:
    """Background counts if it passes the cut; signal that passes moves the cut."""
    ranking = draws.ranking
    low, high = slope_window(signal, draws.effective_signal)
    rise = ranking.background_efficiency(high) - ranking.background_efficiency(low)
    passing = _passing(ranking.signal, signal, inclusive=False)
    return rise / (high - low) * passing, -passing


def slope_window(efficiency: float, events: float) -> tuple[float, float]:
    """Where to measure the curve's slope: two binomial errors either side, at least one event."""
    reach = max(2 * math.sqrt(efficiency * (1 - efficiency) / events), 1 / events)
    return max(efficiency - reach, 0.0), min(efficiency + reach, 1.0)


def _passing(along: Array, target: float, *, inclusive: bool) -> Array:
    """The fraction of the events at each distinct score that passes the working point."""
    before, found = crossings(along, target, inclusive=inclusive)
    passing = before[:-1].astype(np.float64)
    for segment, fraction in found:
        passing[segment] = fraction if before[segment] else 1 - fraction
    return passing
