"""TMVA's linear discriminants, with signed event weights."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from ..core.arrays import Array
from ..core.errors import RootCVError, suggest
from ..data.estimator_input import binary_tags, scoring_input, training_input
from .scaling import fit_scaling, scaled

_KINDS = ("fisher", "mahalanobis", "ld")
_VALUES_PER_BLOCK = 1 << 18
# Variables with less spread than this of their own, in variance, are float32 copies of others.
_COLLINEAR = 1e-12


class Fisher(ClassifierMixin, BaseEstimator):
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
    >>> result = rootcv.cross_validate(rootcv.Fisher(), rootcv.toy.toy_dataset(300))
    >>> result.threshold
    0.0
    """

    takes_signed_weights = True

    def __init__(self, kind: str = "fisher") -> None:
        self.kind = kind

    def __sklearn_tags__(self) -> Any:
        return binary_tags(super().__sklearn_tags__())

    def check_parameters(self) -> None:
        """Raise if a parameter is out of range."""
        if self.kind not in _KINDS:
            raise RootCVError(f"Unknown kind {self.kind!r}. {suggest(self.kind, _KINDS)}")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train with the weights as given; `cross_validate` and `tune` balance the classes.

        Parameters
        ----------
        X, y
            Events × variables, and each event's class. The greater label is the signal.
        sample_weight
            Event weights, of either sign.

        Returns
        -------
        Fisher
            This classifier, trained.
        """
        self.check_parameters()
        X, is_signal, weight = training_input(self, X, y, sample_weight)
        if not (used := weight != 0).all():
            X, is_signal, weight = X[used], is_signal[used], weight[used]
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
        return self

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

    def decision_function(self, X: Any) -> Array:
        """Each row's discriminant; above 0 is signal."""
        blocks = self._blocks(scoring_input(self, X))
        sums = [np.einsum("ij,j->i", points, self.direction_) for _, points in blocks]
        return np.concatenate(sums) + self.offset_

    def predict(self, X: Any) -> Array:
        """Each row's class."""
        is_signal = self.decision_function(X) > 0
        return self.classes_[is_signal.astype(int)]
