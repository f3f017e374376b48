"""scikit-learn's contract, written once for rootcv's own estimators."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..core.arrays import Array
from ..core.errors import RootCVError

_MATRIX = {"dtype": np.float32, "order": "C", "ensure_all_finite": False}


def binary_tags(tags: Any) -> Any:
    tags.classifier_tags.multi_class = False
    tags.input_tags.allow_nan = True
    return tags


def _weights(weight: Any, y: Array) -> Array:
    checked = np.ones(len(y)) if weight is None else np.asarray(weight, np.float64)
    if checked.shape != y.shape:
        raise RootCVError(f"sample_weight has shape {checked.shape}; expected {y.shape}.")
    if not np.isfinite(checked).all():
        raise RootCVError("sample_weight contains NaN or infinity.")
    if not checked.any():
        raise RootCVError("All sample weights are zero.")
    return checked


def class_input(estimator: Any, X: Any, y: Any, weight: Any) -> tuple[Array, Array, Array]:
    """Checked (X, index of the class, weight). Sets `classes_`; of two, the second is signal."""
    X, y = validate_data(estimator, X, y, **_MATRIX)
    check_classification_targets(y)
    classes, index = np.unique(y, return_inverse=True)
    if len(classes) > 2 and not get_tags(estimator).classifier_tags.multi_class:
        raise RootCVError("Only binary classification is supported, and y is multiclass.")
    weight = _weights(weight, y)
    positive = np.bincount(index, weight) > 0
    if positive.sum() < 2:
        raise RootCVError("Training needs two classes, but only one class has a positive weight.")
    if not positive.all():
        raise RootCVError(f"The weights of class {classes[~positive][0]} sum to zero or less.")
    estimator.classes_ = classes
    return X, index, weight


def training_input(estimator: Any, X: Any, y: Any, weight: Any) -> tuple[Array, Array, Array]:
    """Checked (X, is_signal, weight), for an estimator of two classes only."""
    X, index, weight = class_input(estimator, X, y, weight)
    return X, index == 1, weight


def target_input(estimator: Any, X: Any, y: Any, weight: Any) -> tuple[Array, Array, Array]:
    """Checked (X, float64 target, weight)."""
    X, y = validate_data(estimator, X, y, y_numeric=True, **_MATRIX)
    y = np.asarray(y, np.float64)
    if not np.isfinite(y).all():
        raise RootCVError("The target contains NaN or infinity.")
    weight = _weights(weight, y)
    if not weight.sum() > 0:
        raise RootCVError("The weights sum to zero or less.")
    return X, y, weight


def scoring_input(estimator: Any, X: Any) -> Array:
    check_is_fitted(estimator)
    return validate_data(estimator, X, reset=False, **_MATRIX)


class _Own(BaseEstimator):
    """A subclass has `check_parameters()`, `_train(X, y, weight)` and `_outputs(X)`.

    `y` holds class indices or targets. The outputs are scores in [−1, 1] for two classes,
    events × probabilities for more, or predicted targets.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class OwnClassifier(ClassifierMixin, _Own):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train with the weights as given; `cross_validate` and `tune` balance the classes.

        Parameters
        ----------
        X, y
            Events × variables, and each event's class. Of two, the greater is the signal.
        sample_weight
            Event weights, which may be negative.

        Returns
        -------
        self

        Examples
        --------
        >>> import rootcv
        >>> rootcv.BDT(20).fit([[0], [1]], ["b", "s"]).classes_.tolist()
        ['b', 's']
        """
        self.check_parameters()
        self._train(*class_input(self, X, y, sample_weight))
        return self

    def decision_function(self, X: Any) -> Array:
        """Score events.

        Parameters
        ----------
        X
            Events × variables.

        Returns
        -------
        ndarray
            For two classes, the score in [−1, 1]; above 0 is signal. For more, the logarithm of
            `predict_proba`.

        Examples
        --------
        >>> import rootcv
        >>> rootcv.BDT(400).fit([[0], [1]], [0, 1]).decision_function([[0], [1]]).round()
        array([-1.,  1.])
        """
        X = scoring_input(self, X)
        outputs: Array = self._outputs(X)
        return outputs if outputs.ndim == 1 else np.log(np.maximum(outputs, 1e-300))

    def predict_proba(self, X: Any) -> Array:
        """The probability of each class, given the totals that the classes had in training.

        Parameters
        ----------
        X
            Events × variables.

        Returns
        -------
        ndarray
            Events × classes. For two it is (1 ∓ score) / 2, which for AdaBoost is a share of
            votes and no probability.

        Examples
        --------
        >>> import rootcv
        >>> rootcv.BDT(20).fit([[0], [0]], [0, 1], [1, 3]).predict_proba([[0]]).round(2)
        array([[0.25, 0.75]])
        """
        X = scoring_input(self, X)
        outputs: Array = self._outputs(X)
        return np.column_stack([1 - outputs, 1 + outputs]) / 2 if outputs.ndim == 1 else outputs

    def predict(self, X: Any) -> Array:
        """Classify events.

        Parameters
        ----------
        X
            Events × variables.

        Returns
        -------
        ndarray
            Each event's most probable class.

        Examples
        --------
        >>> import rootcv
        >>> rootcv.BDT(20, subsample=1).fit([[0], [1]], ["b", "s"]).predict([[0.9]]).tolist()
        ['s']
        """
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]


class OwnRegressor(RegressorMixin, _Own):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train to predict the weighted mean of the target.

        Parameters
        ----------
        X, y
            Events × variables, and each event's target, in any units.
        sample_weight
            Event weights, which may be negative.

        Returns
        -------
        self

        Examples
        --------
        >>> import rootcv
        >>> rootcv.BDTRegressor(20).fit([[0], [1]], [80.4, 91.2]).n_features_in_
        1
        """
        self.check_parameters()
        self._train(*target_input(self, X, y, sample_weight))
        return self

    def predict(self, X: Any) -> Array:
        """Predict the target.

        Parameters
        ----------
        X
            Events × variables.

        Returns
        -------
        ndarray
            Each event's predicted target.

        Examples
        --------
        >>> import rootcv
        >>> rootcv.BDTRegressor().fit([[0], [1]], [80, 91]).predict([[1]]).round()
        array([91.])
        """
        X = scoring_input(self, X)
        return self._outputs(X)
