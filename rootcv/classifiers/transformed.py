"""TMVA's transformations of the variables, fitted with the weights of the training events."""

from typing import Any, Self

import numpy as np
from scipy.special import ndtri
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import validate_data

from ..core.arrays import Array
from ..core.errors import RootCVError, suggest
from ..data.estimator_input import scoring_input
from .scaling import fit_scaling, scaled

_KINDS = ("normalise", "decorrelate", "pca", "gauss", "uniform")
_KNOTS = 2000
_ROWS_PER_BLOCK = 1 << 14
# Directions with less variance than this, of standardised variables, hold only float32 rounding.
_COLLINEAR = 1e-12


class Transformed(Pipeline):
    """A pipeline in which every step is given the event weights."""

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, **params: Any) -> Self:
        weight = params.get(f"{self.steps[-1][0]}__sample_weight", sample_weight)
        weights = {f"{name}__sample_weight": weight for name, _ in self.steps}
        return super().fit(X, y, **params | weights)


class VarTransform(TransformerMixin, BaseEstimator):
    """One transformation, fitted on all events or on those whose label is `reference`.

    Negative weights count by their size, as a signed sum need not be a distribution. A missing
    value stays missing in its column, and counts as the mean where variables are mixed.
    """

    def __init__(self, kind: str = "decorrelate", reference: int | None = None) -> None:
        self.kind = kind
        self.reference = reference

    def check_parameters(self) -> None:
        if self.kind not in _KINDS:
            raise RootCVError(f"Unknown kind {self.kind!r}. {suggest(self.kind, _KINDS)}")

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        self.check_parameters()
        X = validate_data(self, X, dtype=np.float32, ensure_all_finite=False)
        weight = np.ones(len(X)) if sample_weight is None else np.abs(sample_weight, dtype=float)
        if self.reference is not None:
            if len(labels := np.unique(y)) != 2:
                raise RootCVError("A VarTransform on Signal or Background needs these two classes.")
            weight = weight * (np.asarray(y) == labels[self.reference])
        X, weight = X[weight > 0], weight[weight > 0]
        if self.kind in ("gauss", "uniform"):
            self.tables_ = [_cumulative(column, weight) for column in X.T]
            return self
        self.scaling_ = fit_scaling(X, weight, "range" if self.kind == "normalise" else "standard")
        if self.kind != "normalise":
            self.matrix_ = self._mixing(X, weight / weight.sum())
        return self

    def _standardised(self, X: Array) -> Array:
        return scaled(X, self.scaling_)[:, : X.shape[1]]

    def _mixing(self, X: Array, share: Array) -> Array:
        """From standardised variables, whose correlations are accurate whatever their units."""
        correlation = np.zeros((X.shape[1], X.shape[1]))
        for rows in _blocks(len(X)):
            points = self._standardised(X[rows])
            correlation += (points.T * share[rows]) @ points
        variance, axes = np.linalg.eigh(correlation)
        spread = np.sqrt(variance * (variance > _COLLINEAR))
        width = np.nan_to_num(self.scaling_[4], posinf=0)
        # `principal` has the eigenvectors of the covariance matrix.
        principal, _, turn = np.linalg.svd(width[:, None] * axes * spread)
        if self.kind == "pca":
            largest = principal[np.abs(principal).argmax(axis=0), np.arange(len(width))]
            return width[:, None] * principal * np.sign(largest)
        # Of all ways to whiten, the inverse square root of the covariance turns the axes least.
        return axes / np.where(spread, spread, np.inf) @ (principal @ turn).T

    def transform(self, X: Any) -> Array:
        X = scoring_input(self, X)
        result = np.empty_like(X)
        for rows in _blocks(len(X)):
            result[rows] = np.where(np.isnan(X[rows]), np.nan, self._transformed(X[rows]))
        return result

    def _transformed(self, X: Array) -> Array:
        if self.kind in ("gauss", "uniform"):
            pairs = zip(X.T, self.tables_, strict=True)
            shares = np.column_stack([np.interp(column, *table) for column, table in pairs])
            return ndtri(shares) if self.kind == "gauss" else shares
        points = self._standardised(X)
        # Unlike BLAS, einsum rounds a row in the same way whatever rows are beside it.
        return points if self.kind == "normalise" else np.einsum("ij,jk->ik", points, self.matrix_)


def _blocks(n: int) -> list[slice]:
    return [slice(start, start + _ROWS_PER_BLOCK) for start in range(0, n, _ROWS_PER_BLOCK)]


def _cumulative(column: Array, weight: Array) -> Array:
    """Rising values, and the share of the weight below each, with its own counted half."""
    finite = np.isfinite(column)
    if not finite.any():
        return np.array([[0.0], [0.5]])
    values, which = np.unique(column[finite], return_inverse=True)
    own = np.bincount(which, weight[finite])
    below = np.clip((own.cumsum() - own / 2) / own.sum(), 1e-9, 1 - 1e-9)
    # Evenly spaced on the Gaussian, so that its tails are resolved too.
    place = ndtri(below)
    kept = np.unique(np.searchsorted(place, np.linspace(place[0], place[-1], _KNOTS)))
    return np.array([values[kept], below[kept]])
