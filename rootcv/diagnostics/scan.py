"""The significance at every cut on the score, for the cut scan and for the tuner."""

import math

import numpy as np
from scipy.special import chdtrc

from ..arrays import Array
from ..dataset import Dataset
from ..metrics import Ranking
from ..metrics.discovery import MIN_BACKGROUND, Formula
from .counting import Rows, effective, ratio

# Folds differ in scale if their efficiencies scatter significantly, and by a tenth or more.
_UNEVEN_LEVEL = 1e-3
_UNEVEN_SPREAD = 0.1


class Scan:
    """The events by falling score, to be summed above every distinct score.

    Yields are sums of weights times `scale`. A cut must leave `floor` effective background events.
    """

    def __init__(
        self,
        ranking: Ranking,
        groups: Array | None,
        scale: float = 1.0,
        floor: float = MIN_BACKGROUND,
    ) -> None:
        self.cuts, self._order, self._floor = ranking.cuts, ranking.order, floor
        self._totals = scale * np.array([[ranking.signal_total], [ranking.background_total]])
        self._cell = ranking.spread(np.arange(len(self.cuts)))
        weight = ranking.sorted_weights()
        background = Rows(
            weight * ~ranking.is_signal, None if groups is None else groups[ranking.order]
        )
        self._steps = weight * ranking.is_signal, background.weight, background.variance_steps()

    def yields(self, rows: Array | slice = slice(None)) -> tuple[Array, Array, Array]:
        """S, B and effective background at each cut. Sorted `rows` stand in for all."""
        cell = self._cell[rows]
        sums = np.cumsum([np.bincount(cell, s[rows], len(self.cuts)) for s in self._steps], axis=1)
        signal, background = sums[:2] * (self._totals / sums[:2, -1:])
        return signal, background, effective(sums[1], sums[2])

    def significance(self, formula: Formula, rows: Array | slice = slice(None)) -> Array:
        """NaN below the floor, except for the last cut, which keeps everything."""
        signal, background, left = self.yields(rows)
        allowed = (left >= self._floor - 1e-9) & (background > 0)
        allowed[-1] = True
        values = np.full(len(signal), np.nan)
        values[allowed] = formula(np.maximum(signal[allowed], 0), background[allowed])
        return values

    def fold_cuts(self, formula: Formula, fold: Array) -> Array:
        """For each fold, the cut at which the other folds do best."""
        fold = fold[self._order]
        others = (np.flatnonzero(fold != i) for i in range(int(fold.max()) + 1))
        return self.cuts[[np.nanargmax(self.significance(formula, rows)) for rows in others]]


def counted(
    data: Dataset, passed: Array, formula: Formula, scale: float = 1.0
) -> tuple[float, Array]:
    """The significance of the rows that passed, and how far each row moves it.

    It is NaN unless some positive background passes.
    """
    weight = data.weight * passed * scale
    background, signal = np.bincount(data.y, weight, 2)
    if background <= 0 or signal <= 0:
        return math.nan if background <= 0 else 0.0, np.zeros(len(data))
    step = 1e-4
    value, *moved = formula(
        signal * np.array([1, 1, 1 + step]), background * np.array([1, 1 + step, 1])
    )
    slopes = (np.array(moved) - value) / (step * np.array([background, signal]))
    return float(value), weight * slopes[data.y]


def uneven_folds(data: Dataset, fold: Array, scores: Array) -> str:
    """A warning if one cut keeps very different shares of the folds' signal; else empty."""
    signal, k = data.y == 1, int(fold.max()) + 1
    rows = Rows.of(data, signal)
    # Scales may agree in the middle, so the cut is a tight one.
    cut = np.quantile(scores[signal], 0.7, weights=np.abs(rows.weight), method="inverted_cdf")
    shares, errors = rows.efficiency(scores[signal] >= cut, fold[signal], k)
    totals, covariance = rows.binned(fold[signal], k)
    mean = float(np.average(shares, weights=totals))
    # A fold that keeps nothing measures no error of its own.
    expected = mean * (1 - mean) / effective(totals, covariance.diagonal())
    variances = np.maximum(np.square(errors), expected)
    chi2 = np.nansum(ratio(np.square(shares - mean), variances))
    if np.ptp(shares) < 1e-9 or chdtrc(k - 1, chi2) > _UNEVEN_LEVEL:
        return ""
    if shares.var() - variances.mean() < (_UNEVEN_SPREAD * mean) ** 2:
        return ""
    return (
        f"The folds' scores differ in scale: one cut keeps from {shares.min():.0%} to "
        f"{shares.max():.0%} of their signal, which lowers every figure that pools the folds. "
        "To cut at one value, train all folds with the same parameters."
    )
