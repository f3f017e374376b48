"""Events sorted once by score, from which every metric is read."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Array
from ..core.blocks import by_blocks, gather, in_blocks
from ..core.errors import RootCVError
from . import density, inputs

# Rounding must not decide whether 10 of 1000 equal weights have reached 1%.
SLACK = 1e-9


def dot(left: Array, right: Array) -> float:
    """Not BLAS, whose threads would compete with the folds and change the rounding."""
    return float(np.einsum("i,i->", left, right))


def steps(cumulative: Array) -> Array:
    """The share of a class at each distinct score."""
    return cumulative[1:] - cumulative[:-1]


def mean_over(cumulative: Array, values: Callable[[slice], Array]) -> float:
    """A class's mean of the `values` at each distinct score."""

    def part(block: slice) -> float:
        return dot(steps(cumulative[block.start : block.stop + 1]), values(block))

    return sum(in_blocks(part, len(cumulative) - 1))


class Ranking:
    """The ROC curve of weighted events, with equal scores merged, from which metrics are read.

    Parameters
    ----------
    y, score, weight
        For each event: 1 for signal or 0 for background, its score, and its signed weight.

    Attributes
    ----------
    cuts
        The m distinct scores, highest first.
    signal, background
        m + 1 efficiencies from 0 to 1: entry j + 1 is that of `score >= cuts[j]`.
    signal_total, background_total
        The sums of weights.
    order
        The rows of the input, highest score first. Events of weight 0 are left out.

    Examples
    --------
    >>> from rootcv import metrics
    >>> ranking = metrics.Ranking([1, 1, 0, 0], [0.9, 0.5, 0.7, 0.1])
    >>> ranking.roc_integral(), ranking.signal_efficiency(0.1)
    (0.75, 0.5)
    """

    def __init__(self, y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> None:
        is_signal, scores, self._weight = inputs.events(y, score, weight)
        self.order, scores = _descending(scores)
        if self._weight is not None and np.count_nonzero(self._weight) < len(scores):
            counted = self._weight[self.order] != 0
            self.order, scores = self.order[counted], scores[counted]
        self.is_signal: Array = gather(is_signal, self.order)

        is_edge = np.ones(len(scores) + 1, bool)
        np.not_equal(scores[1:], scores[:-1], out=is_edge[1:-1])
        self._edges = None if is_edge.all() else np.flatnonzero(is_edge)
        if self._edges is not None:
            scores = gather(scores, self._edges[:-1])
        self.cuts: Array = scores.astype(np.float64, copy=False)

        self.signal, self.background = self._running_sums()
        self.signal_total = _normalise(self.signal, "signal")
        self.background_total = _normalise(self.background, "background")

    def sorted_weights(self) -> Array:
        """A new array of the weights, in the order of `order`.

        :meta private:
        """
        return (
            np.ones(len(self.order)) if self._weight is None else gather(self._weight, self.order)
        )

    def places(self) -> Array:
        """A new array of each event's position in `cuts`, in the order of `order`.

        :meta private:
        """
        if self._edges is None:
            return np.arange(len(self.order))
        places = np.zeros(len(self.order), np.intp)
        places[self._edges[1:-1]] = 1
        return places.cumsum(out=places)

    def _running_sums(self) -> list[Array]:
        """The weight of the signal, and of the background, above each edge between scores."""
        sums = [np.zeros(len(self.order) + 1) for _ in range(2)]
        signal, background = (one[1:] for one in sums)
        weight = None if self._weight is None else np.ascontiguousarray(self._weight)

        def deal(block: slice) -> None:
            own = 1.0 if weight is None else weight.take(self.order[block])
            np.multiply(own, self.is_signal[block], out=signal[block])
            np.subtract(own, signal[block], out=background[block])

        in_blocks(deal, len(self.order))
        for one in sums:
            one.cumsum(out=one)
        return sums if self._edges is None else [gather(one, self._edges) for one in sums]

    def roc_integral(self) -> float:
        """The area under the curve; a tie counts half.

        Returns
        -------
        float

        Examples
        --------
        >>> from rootcv.metrics import Ranking
        >>> Ranking([1, 1, 0, 0], [0.9, 0.5, 0.7, 0.1]).roc_integral()
        0.75
        """
        upper, lower = self.signal[1:], self.signal[:-1]
        return 0.5 * mean_over(self.background, lambda block: upper[block] + lower[block])

    def signal_efficiency(self, background: float) -> float:
        """The highest signal efficiency at this background efficiency.

        Parameters
        ----------
        background
            The share of the background that passes.

        Returns
        -------
        float

        Examples
        --------
        >>> from rootcv.metrics import Ranking
        >>> Ranking([1, 1, 0, 0], [0.9, 0.5, 0.7, 0.1]).signal_efficiency(0.5)
        1.0
        """
        target = inputs.efficiency("background", background)
        return _read_off(self.background, self.signal, target, inclusive=True)

    def background_efficiency(self, signal: float) -> float:
        """The lowest background efficiency at this signal efficiency.

        Parameters
        ----------
        signal
            The share of the signal that passes.

        Returns
        -------
        float

        Examples
        --------
        >>> from rootcv.metrics import Ranking
        >>> Ranking([1, 1, 0, 0], [0.9, 0.5, 0.7, 0.1]).background_efficiency(0.8)
        0.5
        """
        target = inputs.efficiency("signal", signal)
        return _read_off(self.signal, self.background, target, inclusive=False)

    def background_rejection(self, signal: float) -> float:
        """One minus the background efficiency at this signal efficiency.

        Parameters
        ----------
        signal
            The share of the signal that passes.

        Returns
        -------
        float

        Examples
        --------
        >>> from rootcv.metrics import Ranking
        >>> Ranking([1, 1, 0, 0], [0.9, 0.5, 0.7, 0.1]).background_rejection(0.5)
        1.0
        """
        return 1.0 - self.background_efficiency(signal)

    def error_rate(self, threshold: float = 0.0) -> float:
        """The mean of both classes' error rates if `score > threshold` is called signal.

        Parameters
        ----------
        threshold
            The cut on the score.

        Returns
        -------
        float

        Examples
        --------
        >>> from rootcv.metrics import Ranking
        >>> Ranking([1, 1, 0, 0], [0.9, 0.5, 0.7, 0.1]).error_rate(0.8)
        0.25
        """
        above = np.count_nonzero(self.cuts > inputs.cut(threshold))
        return float(1.0 - self.signal[above] + self.background[above]) / 2

    @cached_property
    def moments(self) -> tuple[tuple[float, float], tuple[float, float]]:
        """Mean and variance of the signal scores, then of the background scores."""
        return _moments(self.cuts, self.signal), _moments(self.cuts, self.background)

    def significance(self) -> float:
        """|mean S − mean B| / √(variance S + variance B); as in TMVA, 0 without any spread.

        Returns
        -------
        float

        Examples
        --------
        >>> from rootcv.metrics import Ranking
        >>> Ranking([1, 1, 0, 0], [0.9, 0.5, 0.7, 0.1]).significance()
        0.83...
        """
        (signal_mean, signal_variance), (background_mean, background_variance) = self.moments
        variance = signal_variance + background_variance
        return abs(signal_mean - background_mean) / math.sqrt(variance) if variance > 0 else 0.0

    @cached_property
    def histograms(self) -> tuple[Array, Array]:
        """TMVA's bins, highest first: where they end in `cuts`, and both classes' shares."""
        edges = density.tmva_edges(float(self.cuts[-1]), float(self.cuts[0]), self.moments)
        ends = len(self.cuts) - self.cuts[::-1].searchsorted(edges[::-1])
        return ends, np.array([steps(self.signal[ends]), steps(self.background[ends])])

    def separation(self) -> float:
        """½ ∫ (S − B)² / (S + B) over the score densities, estimated as TMVA does.

        Returns
        -------
        float

        Examples
        --------
        >>> from rootcv.metrics import Ranking
        >>> Ranking([1, 1, 0, 0], [0.9, 0.5, 0.7, 0.1]).separation() > 0.9
        True
        """
        return density.separation(self.histograms[1]) if len(self.cuts) > 1 else 0.0


def _descending(scores: Array) -> tuple[Array, Array]:
    """A stable order, highest score first, and the scores in it."""
    # Integers of a score's leading bits and its row sort several times faster than `argsort` runs.
    scores, row_mask = np.ascontiguousarray(scores), (1 << len(scores).bit_length()) - 1

    def keys_of(block: slice) -> Array:
        # 0.0 − x is never −0.0.
        keys: Array = np.subtract(0.0, scores[block], dtype=np.float64).view(np.int64)
        keys ^= (keys >> 63) & np.iinfo(np.int64).max
        keys &= ~row_mask
        keys |= np.arange(block.start, block.stop)
        return keys

    order = by_blocks(keys_of, len(scores), np.int64)
    order.sort()
    is_close = np.zeros(len(order) + 1, bool)
    upper, lower = order[1:], order[:-1]
    is_close[1:-1] = by_blocks(lambda b: (upper[b] ^ lower[b]) & ~row_mask == 0, len(upper), bool)
    order &= row_mask
    ordered = gather(scores, order)
    if (ordered[1:] > ordered[:-1]).any():  # a few scores differ only in their last bits
        close = np.flatnonzero(is_close[1:] | is_close[:-1])
        mended = close[np.argsort(-ordered[close], kind="stable")]
        order[close], ordered[close] = order[mended], ordered[mended]
    return order, ordered


def _normalise(running: Array, name: str) -> float:
    """Turn a running sum of weights into efficiencies, in place, and return the total."""
    total = float(running[-1])
    # Weights that cancel leave a rounding error of either sign.
    if total > 1e-12 * running.max():
        running /= total
        return total
    if not running.any():
        raise RootCVError(f"There are no {name} events, or their weights sum to 0.")
    raise RootCVError(f"The {name} weights sum to {total:.3g}; metrics need a positive sum.")


def _moments(cuts: Array, cumulative: Array) -> tuple[float, float]:
    mean = mean_over(cumulative, cuts.__getitem__)
    return mean, mean_over(cumulative, lambda block: np.square(cuts[block] - mean))


def crossings(
    along: Array, target: float, *, inclusive: bool
) -> tuple[Array, list[tuple[int, float]]]:
    """Which points of a curve lie before `target`, and each segment that crosses it and where."""
    before = along <= target * (1 + SLACK) if inclusive else along < target * (1 - SLACK)
    found = []
    for segment in (before[1:] != before[:-1]).nonzero()[0].tolist():
        start, end = along[segment : segment + 2].tolist()
        found.append((segment, min(max((target - start) / (end - start), 0.0), 1.0)))
    return before, found


def _read_off(along: Array, other: Array, target: float, *, inclusive: bool) -> float:
    """The share of `other` collected while `along` is before `target`.

    This is plain interpolation on a monotonic curve. Negative weights can make a curve cross
    `target` several times: the first crossing alone would read low, and the last high.
    """
    before, found = crossings(along, target, inclusive=inclusive)
    share = float(before[-1])
    for segment, fraction in found:
        start, end = other[segment : segment + 2].tolist()
        value = start + fraction * (end - start)
        share += value if before[segment] else -value
    return share
