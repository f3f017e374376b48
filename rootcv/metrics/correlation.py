"""Weighted linear correlations among variables that may have missing values."""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Array

_CELLS_PER_BLOCK = 1 << 18


def correlation_matrix(
    X: Array, weights: Array, rows: Array | None = None, columns: Sequence[int] = ()
) -> Array:
    """Pearson's coefficients, each from the `rows` that have both values; NaN if undefined."""
    rows = np.arange(len(X)) if rows is None else rows
    columns = columns or range(X.shape[1])
    # Sums about a typical value lose no digits to a large mean, and are 0 for a constant.
    some = X[rows[:: 1 + len(rows) // 1000]][:, columns]
    centre = np.ma.median(np.ma.masked_invalid(some.astype(float)), axis=0).filled(0)
    total, first, second, mixed = np.zeros((4, len(columns), len(columns)))
    for block in np.array_split(rows, 1 + len(rows) * X.shape[1] // _CELLS_PER_BLOCK):
        x, weight = X[block].take(columns, axis=1) - centre, weights[block, None]
        known = np.isfinite(x)
        x[~known] = 0
        weighted = weight * x
        # Entry (i, j) sums over the events that have j; without gaps, one column serves for all.
        has = np.ones((len(x), 1)) if known.all() else known.astype(float)
        total += (weight * has).T @ has
        first += weighted.T @ has
        second += (weighted * x).T @ has
        mixed += weighted.T @ x
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = first / total
        variance = second / total - mean**2
        width = np.sqrt(np.where(variance > 1e-12 * second / total, variance, np.nan))
        return np.clip((mixed / total - mean * mean.T) / (width * width.T), -1, 1)
