"""The significance at every cut on the score, for the cut scan and for the tuner."""

import math
from collections.abc import Callable

import numpy as np

from ..core.arrays import Array
from ..data.dataset import Dataset
from . import Ranking
from .counting import Rows, effective
from .discovery import MIN_BACKGROUND
from .scales import uneven_shares

Formula = Callable[[Array, Array], Array]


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

    def significance(self, formula: Formula, yields: tuple[Array, Array, Array]) -> Array:
        """NaN below the floor, except for the last cut, which keeps everything."""
        signal, background, left = yields
        allowed = (left >= self._floor - 1e-9) & (background > 0)
        allowed[-1] = True
        values = np.full(len(signal), np.nan)
        values[allowed] = formula(np.maximum(signal[allowed], 0), background[allowed])
        return values

    def fold_cuts(self, formula: Formula, fold: Array) -> Array:
        """For each fold, the cut at which the other folds do best."""
        fold = fold[self._order]
        others = (self.yields(np.flatnonzero(fold != i)) for i in range(int(fold.max()) + 1))
        return self.cuts[[np.nanargmax(self.significance(formula, yields)) for yields in others]]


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
    shares = uneven_shares(data.y, scores, data.weight, fold, data.groups)
    if shares is None:
        return ""
    return (
        f"The folds' scores differ in scale: one cut keeps from {shares[0]:.0%} to "
        f"{shares[1]:.0%} of their signal, which lowers every figure with one cut for all. "
        "To cut at one value, train all folds with the same parameters."
    )
