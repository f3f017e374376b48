"""TMVA's linear discriminants, with signed event weights."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError, suggest
from .scaling import fit_scaling, scaled
from .two_class import TwoClass

_KINDS = ("fisher", "mahalanobis", "ld")
_VALUES_PER_BLOCK = 1 << 18
# Variables with less spread than this of their own, in variance, are float32 copies of others.
_COLLINEAR = 1e-12


class Fisher(TwoClass):
    """The linear combination of the variables that best separates the classes' means.

    The score is 0 halfway between the means. A missing value counts as the mean, and a variable
    that has some in training gets a second coefficient for being missing.

    Parameters
    ----------
    kind
        "fisher" and "mahalanobis" are the two methods of TMVA's Fisher, and "ld" is its LD, a
        least-squares fit to the class. On balanced classes they differ only in scale.

    Examples
    --------
    >>> import rootcv
    >>> result = rootcv.cross_validate(rootcv.tmva.Fisher(), rootcv.toy.toy_dataset(300))
    >>> result.threshold
    0.0
    """

    takes_signed_weights = True

    def __init__(self, kind: str = "fisher") -> None:
        self.kind = kind

    def check_parameters(self) -> None:
        """Raise if a parameter is out of range.

        :meta private:
        """
        if self.kind not in _KINDS:
            raise RootCVError(f"Unknown kind {self.kind!r}. {suggest(self.kind, _KINDS)}")

    def _train(self, X: Array, is_signal: Array, weight: Array) -> None:
        self.scaling_ = fit_scaling(X, np.abs(weight), "standard")
        signal_mean, signal_covariance = self._moments(X, weight * is_signal)
        background_mean, background_covariance = self._moments(X, weight * ~is_signal)
        share = weight[is_signal].sum() / weight.sum()
        gap, mixing = signal_mean - background_mean, share * (1 - share)
        if self.kind == "ld":
            within = share * signal_covariance + (1 - share) * background_covariance
        else:
            within = signal_covariance + background_covariance
        direction = np.linalg.lstsq(within + mixing * np.outer(gap, gap), gap, _COLLINEAR)[0]
        if self.kind == "fisher":
            # Equal to solving with `within` alone, which is singular if a variable is perfect.
            direction /= max(1 - mixing * (gap @ direction), 1e-6)
        self.direction_ = direction * (mixing if self.kind == "ld" else np.sqrt(mixing))
        self.offset_ = -float(self.direction_ @ (signal_mean + background_mean)) / 2

    def _blocks(self, X: Array) -> Iterator[tuple[slice, Array]]:
        step = 1 + _VALUES_PER_BLOCK // X.shape[1]
        for start in range(0, len(X), step):
            rows = slice(start, start + step)
            yield rows, scaled(X[rows], self.scaling_)

    def _moments(self, X: Array, weight: Array) -> tuple[Array, Array]:
        shares = weight / weight.sum()
        mean: Any = 0.0
        squares: Any = 0.0
        for rows, points in self._blocks(X):
            mean += shares[rows] @ points
            squares += (points.T * shares[rows]) @ points
        return mean, squares - np.outer(mean, mean)

    def _scores(self, X: Array) -> Array:
        sums = [np.einsum("ij,j->i", points, self.direction_) for _, points in self._blocks(X)]
        return np.concatenate(sums) + self.offset_
