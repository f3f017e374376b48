"""Filling in missing values and scaling, for classifiers that measure distances."""

import numpy as np

from ..core.arrays import Array

SCALINGS = ("standard", "range", None)


def fit_scaling(X: Array, weight: Array, scaling: str | None) -> Array:
    """Per variable: lowest and highest finite value, mean, centre, width, and share missing."""
    table = np.empty((6, X.shape[1]))
    for j, column in enumerate(X.T):
        finite = np.isfinite(column)
        values, weights = column[finite].astype(np.float64), weight[finite]
        if not len(values):
            values, weights = np.zeros(1), np.ones(1)
        low, high, mean = values.min(), values.max(), np.average(values, weights=weights)
        centre, width = 0.0, 1.0
        if scaling == "standard":
            centre, width = mean, np.sqrt(np.average((values - mean) ** 2, weights=weights))
        elif scaling == "range":
            centre, width = (high + low) / 2, (high - low) / 2
        # A variable that was constant in training says nothing, whatever it is later.
        width = width if high > low else np.inf
        table[:, j] = low, high, mean, centre, width, np.isnan(column).mean()
    return table


def variable_of_columns(table: Array) -> Array:
    """Each variable has a column, and those with missing values a second that flags them."""
    return np.r_[np.arange(table.shape[1]), np.flatnonzero(table[5])]


def scaled(X: Array, table: Array) -> Array:
    """Missing values become the mean, and infinite ones the nearest end of the training range."""
    low, high, mean, centre, width, missing = table
    values = np.where(np.isinf(X), np.clip(X, low, high), X)
    is_missing = np.isnan(values)
    values = (np.where(is_missing, mean, values) - centre) / width
    return np.hstack([values, is_missing[:, missing > 0]])
