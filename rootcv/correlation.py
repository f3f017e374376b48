"""Weighted linear correlations among variables that may have missing values."""

import numpy as np

from .arrays import Array


def correlation_matrix(X: Array, weight: Array) -> Array:
    """Pearson's coefficients, each from the events that have both values; NaN if undefined."""
    known = np.isfinite(X)
    # Sums about a value of the variable lose no digits to a large mean, and are 0 for a constant.
    typical = np.where(known.any(axis=0), X[known.argmax(axis=0), np.arange(X.shape[1])], 0)
    x = np.where(known, X - typical.astype(np.float64), 0)
    weighted = x * weight[:, None]
    # Entry (i, j) sums over the events that have j; without gaps, one column serves for all.
    has = np.ones((len(X), 1)) if known.all() else known.astype(np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):
        total = (has.T * weight) @ has
        mean, square = weighted.T @ has / total, (weighted * x).T @ has / total
        variance = square - mean**2
        width = np.sqrt(np.where(variance > 1e-12 * square, variance, np.nan))
        return np.clip((weighted.T @ x / total - mean * mean.T) / (width * width.T), -1, 1)
