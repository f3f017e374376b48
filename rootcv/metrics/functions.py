"""The metrics as plain functions of labels, scores and weights."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Array
from . import inputs
from .ranking import Ranking, dot


class RocCurve(NamedTuple):
    """The efficiencies of `score >= cut`, from (0, 0) at an infinite cut to (1, 1)."""

    background: Array
    signal: Array
    cuts: Array


def roc_curve(y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> RocCurve:
    """Background efficiency, signal efficiency and cut at each distinct score."""
    ranking = Ranking(y, score, weight)
    return RocCurve(ranking.background, ranking.signal, np.append(np.inf, ranking.cuts))


def roc_integral(y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> float:
    """The weighted share of signal-background pairs in the right order; a tie counts half."""
    return Ranking(y, score, weight).roc_integral()


def separation(y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> float:
    """TMVA's ½ ∫ (S − B)² / (S + B): 0 for equal score densities, 1 for disjoint ones."""
    return Ranking(y, score, weight).separation()


def significance(y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> float:
    """TMVA's |mean S − mean B| / √(variance S + variance B). This is not S/√(S+B)."""
    return Ranking(y, score, weight).significance()


def signal_efficiency(
    y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None, *, background: float = 0.01
) -> float:
    """The signal efficiency at the given background efficiency."""
    return Ranking(y, score, weight).signal_efficiency(background)


def background_efficiency(
    y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None, *, signal: float
) -> float:
    """The background efficiency at the given signal efficiency."""
    return Ranking(y, score, weight).background_efficiency(signal)


def background_rejection(
    y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None, *, signal: float
) -> float:
    """One minus the background efficiency at the given signal efficiency, as in TMVA."""
    return Ranking(y, score, weight).background_rejection(signal)


def eff01(y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> float:
    """The signal efficiency at 1% background efficiency."""
    return signal_efficiency(y, score, weight, background=0.01)


def eff10(y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> float:
    """The signal efficiency at 10% background efficiency."""
    return signal_efficiency(y, score, weight, background=0.10)


def eff30(y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> float:
    """The signal efficiency at 30% background efficiency."""
    return signal_efficiency(y, score, weight, background=0.30)


def error_rate(
    y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None, *, threshold: float = 0.0
) -> float:
    """The mean of both classes' weighted error rates; `score > threshold` is called signal."""
    return Ranking(y, score, weight).error_rate(threshold)


def effective_events(weight: ArrayLike) -> float:
    """(Σw)² / Σw²: how many unweighted events have the same statistical power."""
    weights = inputs.column("weight", weight).astype(np.float64)
    if not weights.any():
        return 0.0
    weights /= np.abs(weights).max()
    return float(weights.sum()) ** 2 / dot(weights, weights)
