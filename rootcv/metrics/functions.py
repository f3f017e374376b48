"""The metrics as plain functions of labels, scores and weights."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Array
from . import inputs
from .ranking import Ranking, dot


class RocCurve(NamedTuple):
    """The efficiencies of `score >= cut`, from (0, 0) at an infinite cut to (1, 1).

    Attributes
    ----------
    background, signal, cuts
        One entry for each point of the curve.

    Examples
    --------
    >>> from rootcv import metrics
    >>> metrics.roc_curve([1, 0], [0.9, 0.1]).cuts
    array([inf, 0.9, 0.1])
    """

    background: Array
    signal: Array
    cuts: Array


def roc_curve(y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> RocCurve:
    """Background efficiency, signal efficiency and cut at each distinct score.

    Parameters
    ----------
    y, score, weight
        For each event: 1 for signal or 0 for background, its score, and its signed weight.

    Returns
    -------
    RocCurve
        The arrays `background`, `signal` and `cuts`.

    Examples
    --------
    >>> from rootcv import metrics
    >>> metrics.roc_curve([1, 1, 0, 0], [0.9, 0.5, 0.7, 0.1]).signal
    array([0. , 0.5, 0.5, 1. , 1. ])
    """
    ranking = Ranking(y, score, weight)
    return RocCurve(ranking.background, ranking.signal, np.append(np.inf, ranking.cuts))


def roc_integral(y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> float:
    """The weighted share of signal-background pairs in the right order; a tie counts half.

    Parameters
    ----------
    y, score, weight
        For each event: 1 for signal or 0 for background, its score, and its signed weight.

    Returns
    -------
    float
        0.5 for a useless score, 1 for a perfect one.

    Examples
    --------
    >>> from rootcv import metrics
    >>> metrics.roc_integral([1, 1, 0, 0], [0.9, 0.5, 0.7, 0.1])
    0.75
    """
    return Ranking(y, score, weight).roc_integral()


def separation(y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> float:
    """TMVA's ½ ∫ (S − B)² / (S + B): 0 for equal score densities, 1 for disjoint ones.

    Parameters
    ----------
    y, score, weight
        For each event: 1 for signal or 0 for background, its score, and its signed weight.

    Returns
    -------
    float

    Examples
    --------
    >>> from rootcv import metrics
    >>> round(metrics.separation([1, 1, 0, 0], [0.9, 0.1, 0.9, 0.1]), 6)
    0.0
    """
    return Ranking(y, score, weight).separation()


def significance(y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> float:
    """TMVA's |mean S − mean B| / √(variance S + variance B). This is not S/√(S+B).

    Parameters
    ----------
    y, score, weight
        For each event: 1 for signal or 0 for background, its score, and its signed weight.

    Returns
    -------
    float

    Examples
    --------
    >>> from rootcv import metrics
    >>> metrics.significance([1, 1, 0, 0], [7, 13, -4, 4])
    2.0
    """
    return Ranking(y, score, weight).significance()


def signal_efficiency(
    y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None, *, background: float = 0.01
) -> float:
    """The signal efficiency at the given background efficiency.

    Parameters
    ----------
    y, score, weight
        For each event: 1 for signal or 0 for background, its score, and its signed weight.
    background
        The share of the background that passes the cut: 5% is 0.05.

    Returns
    -------
    float

    Examples
    --------
    >>> from rootcv import metrics
    >>> metrics.signal_efficiency([1, 1, 0, 0], [0.9, 0.5, 0.7, 0.1], background=0.5)
    1.0
    """
    return Ranking(y, score, weight).signal_efficiency(background)


def background_efficiency(
    y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None, *, signal: float
) -> float:
    """The background efficiency at the given signal efficiency.

    Parameters
    ----------
    y, score, weight
        For each event: 1 for signal or 0 for background, its score, and its signed weight.
    signal
        The share of the signal that passes the cut: 80% is 0.8.

    Returns
    -------
    float

    Examples
    --------
    >>> from rootcv import metrics
    >>> metrics.background_efficiency([1, 1, 0, 0], [0.9, 0.5, 0.7, 0.1], signal=0.8)
    0.5
    """
    return Ranking(y, score, weight).background_efficiency(signal)


def background_rejection(
    y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None, *, signal: float
) -> float:
    """One minus the background efficiency at the given signal efficiency, as in TMVA.

    Parameters
    ----------
    y, score, weight
        For each event: 1 for signal or 0 for background, its score, and its signed weight.
    signal
        The share of the signal that passes the cut: 80% is 0.8.

    Returns
    -------
    float

    Examples
    --------
    >>> from rootcv import metrics
    >>> metrics.background_rejection([1, 1, 0, 0], [0.9, 0.5, 0.7, 0.1], signal=0.5)
    1.0
    """
    return Ranking(y, score, weight).background_rejection(signal)


def eff01(y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> float:
    """The signal efficiency at 1% background efficiency.

    Parameters
    ----------
    y, score, weight
        For each event: 1 for signal or 0 for background, its score, and its signed weight.

    Returns
    -------
    float

    Examples
    --------
    >>> from rootcv import metrics
    >>> metrics.eff01([1, 1, 0, 0], [0.9, 0.5, 0.7, 0.1])
    0.5
    """
    return signal_efficiency(y, score, weight, background=0.01)


def eff10(y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> float:
    """The signal efficiency at 10% background efficiency.

    Parameters
    ----------
    y, score, weight
        For each event: 1 for signal or 0 for background, its score, and its signed weight.

    Returns
    -------
    float

    Examples
    --------
    >>> from rootcv import metrics
    >>> metrics.eff10([1, 1, 0, 0], [0.9, 0.5, 0.7, 0.1])
    0.5
    """
    return signal_efficiency(y, score, weight, background=0.10)


def eff30(y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> float:
    """The signal efficiency at 30% background efficiency.

    Parameters
    ----------
    y, score, weight
        For each event: 1 for signal or 0 for background, its score, and its signed weight.

    Returns
    -------
    float

    Examples
    --------
    >>> from rootcv import metrics
    >>> metrics.eff30([1, 1, 0, 0], [0.9, 0.5, 0.7, 0.1])
    0.5
    """
    return signal_efficiency(y, score, weight, background=0.30)


def error_rate(
    y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None, *, threshold: float = 0.0
) -> float:
    """The mean of both classes' weighted error rates; `score > threshold` is called signal.

    Parameters
    ----------
    y, score, weight
        For each event: 1 for signal or 0 for background, its score, and its signed weight.
    threshold
        The cut on the score.

    Returns
    -------
    float

    Examples
    --------
    >>> from rootcv import metrics
    >>> metrics.error_rate([1, 1, 0, 0], [0.9, 0.5, 0.7, 0.1], threshold=0.8)
    0.25
    """
    return Ranking(y, score, weight).error_rate(threshold)


def effective_events(weight: ArrayLike) -> float:
    """(Σw)² / Σw²: how many unweighted events have the same statistical power.

    Parameters
    ----------
    weight
        The signed weight of each event.

    Returns
    -------
    float

    Examples
    --------
    >>> from rootcv import metrics
    >>> metrics.effective_events([1, 1, 2, 2])
    3.6
    """
    weights = inputs.column("weight", weight).astype(np.float64)
    if not weights.any():
        return 0.0
    weights /= np.abs(weights).max()
    return float(weights.sum()) ** 2 / dot(weights, weights)
