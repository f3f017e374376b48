"""Folds whose models score on different scales, as separately tuned ones can."""

import numpy as np
from scipy.special import chdtrc

from ..core.arrays import Array
from ..data.folds import fold_rows
from .counting import Rows, effective, ratio

# Folds differ in scale if their efficiencies scatter significantly, and by a tenth or more.
_UNEVEN_LEVEL = 1e-3
_UNEVEN_SPREAD = 0.1


def uneven_shares(
    y: Array, score: Array, weight: Array | None, fold: Array, groups: Array | None
) -> tuple[float, float] | None:
    """The least and most of a fold's signal that one cut keeps, if they are very different."""
    signal, k = y == 1, int(fold.max()) + 1
    rows = Rows(np.ones(len(y)) if weight is None else weight, groups)[signal]
    score, fold = score[signal], fold[signal].astype(np.intp)
    # Scales may agree in the middle, so the cut is a tight one.
    cut = np.quantile(score, 0.7, weights=np.abs(rows.weight), method="inverted_cdf")
    shares, errors = rows.efficiency(score >= cut, fold, k)
    totals, covariance = rows.binned(fold, k)
    mean = float(np.average(shares, weights=totals))
    # A fold that keeps nothing measures no error of its own.
    expected = mean * (1 - mean) / effective(totals, covariance.diagonal())
    variances = np.maximum(np.square(errors), expected)
    chi2 = np.nansum(ratio(np.square(shares - mean), variances))
    if np.ptp(shares) < 1e-9 or chdtrc(k - 1, chi2) > _UNEVEN_LEVEL:
        return None
    if shares.var() - variances.mean() < (_UNEVEN_SPREAD * mean) ** 2:
        return None
    return float(shares.min()), float(shares.max())


def on_one_scale(score: Array, fold: Array) -> Array:
    """Each score as the folds' mean score at its own quantile, which needs no labels."""
    folds = fold_rows(fold)
    ordered = [np.sort(score[rows]) for rows in folds]
    grid = np.linspace(0, 1, max(map(len, folds)) + 1)
    common = np.mean([np.interp(grid, np.linspace(0, 1, len(one)), one) for one in ordered], axis=0)
    aligned = np.empty(len(score))
    for rows, one in zip(folds, ordered, strict=True):
        ranks = one.searchsorted(score[rows], "left") + one.searchsorted(score[rows], "right")
        aligned[rows] = np.interp(ranks / (2 * len(one)), grid, common)
    return aligned


def for_pooling(
    y: Array, score: Array, weight: Array | None, fold: Array, groups: Array | None
) -> Array:
    """`score` itself, unless the folds' scales differ."""
    return on_one_scale(score, fold) if uneven_shares(y, score, weight, fold, groups) else score
