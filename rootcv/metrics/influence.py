"""Statistical errors, from how far each event moves a metric.

A metric's response is a pair of arrays over the distinct scores: its derivative with respect to
the share of the signal, and of the background, at that score. An event's influence is its own
share times the centred response, and the variance is the sum of the squared influences.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Array
from ..core.blocks import by_blocks, gather, in_blocks
from . import inputs
from .ranking import Ranking, crossings, dot, mean_over, steps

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
    ranking, rows = Ranking(y, score, weight), np.size(y)
    numbers = None if groups is None else inputs.numbering("groups", groups, rows)
    return Draws(ranking, numbers).influence(roc_response(ranking), rows)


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
        self._groups = None if groups is None else _compact(gather(groups, ranking.order))
        self._places = ranking.places()
        self._shares = shares = ranking.sorted_weights()
        labels, n = ranking.is_signal.view(np.int8), len(shares)
        totals = np.array([ranking.background_total, ranking.signal_total])

        def share_out(block: slice) -> None:
            shares[block] /= totals.take(labels[block])

        def squares_of(block: slice) -> Array:
            signal = shares[block] * labels[block]
            return np.array([dot(part, part) for part in (shares[block] - signal, signal)])

        in_blocks(share_out, n)
        if self._groups is None:
            squares, of_draw = np.sum(in_blocks(squares_of, n), axis=0), shares
        else:
            draw = 2 * self._groups + labels
            sums = np.bincount(draw, shares, 2 * int(self._groups.max()) + 2)
            squares = np.array([dot(part, part) for part in (sums[::2], sums[1::2])])
            of_draw = gather(sums, draw)
        self.effective_background, self.effective_signal = (1 / squares).tolist()

        def widen(block: slice) -> None:
            # A draw pulls the class's mean towards itself. For equal weights this is n / (n − 1).
            shrunk = 1 - 2 * of_draw[block] + squares.take(labels[block])
            shares[block] /= np.sqrt(np.maximum(shrunk, 1e-12))

        in_blocks(widen, n)

    def _influence(self, response: Response) -> Callable[[slice], Array]:
        """The influences of a block of events."""
        ranking, (on_signal, on_background) = self.ranking, response
        signal_mean = mean_over(ranking.signal, on_signal.__getitem__)
        background_mean = mean_over(ranking.background, on_background.__getitem__)

        def of_block(block: slice) -> Array:
            places = self._places[block]
            cuts = slice(places[0], places[-1] + 1)
            centred = np.empty((2, cuts.stop - cuts.start))
            np.subtract(on_background[cuts], background_mean, out=centred[0])
            np.subtract(on_signal[cuts], signal_mean, out=centred[1])
            at = places + (centred.shape[1] * ranking.is_signal[block] - cuts.start)
            return centred.take(at) * self._shares[block]

        return of_block

    def influence(self, response: Response, rows: int) -> Array:
        """The influence of each of the input's `rows` on the metric with this response."""
        found, of_block, order = np.zeros(rows), self._influence(response), self.ranking.order
        in_blocks(lambda block: found.__setitem__(order[block], of_block(block)), len(order))
        return found

    def variance(self, response: Response) -> float:
        """The variance of the metric with this response."""
        of_block, n = self._influence(response), len(self._shares)
        if self._groups is not None:
            return standard_error(by_blocks(of_block, n), self._groups) ** 2
        return sum(in_blocks(lambda block: dot(found := of_block(block), found), n))


def roc_response(ranking: Ranking) -> Response:
    """Signal loses by the background above it; background gains by the signal above it."""
    signal, background = ranking.signal, ranking.background
    return _sum_of_ends(background, -0.5), _sum_of_ends(signal, 0.5)


def _sum_of_ends(cumulative: Array, factor: float) -> Array:
    upper, lower = cumulative[1:], cumulative[:-1]
    return by_blocks(lambda block: (upper[block] + lower[block]) * factor, len(upper))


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

    def of_class(mean: float, unit: float) -> Array:
        def of_block(block: slice) -> Array:
            pull = (ranking.cuts[block] - mean) / unit
            return pull * (1 - half * pull)

        return by_blocks(of_block, len(ranking.cuts))

    return of_class(signal_mean, width), of_class(background_mean, -width)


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
