"""scikit-learn's input contract, for rootcv's own two-class estimators."""

from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from ..core.arrays import Array
from ..core.errors import RootCVError


def binary_tags(tags: Any) -> Any:
    tags.classifier_tags.multi_class = False
    tags.input_tags.allow_nan = True
    return tags


def training_input(estimator: Any, X: Any, y: Any, weight: Any) -> tuple[Array, Array, Array]:
    """Checked (X, is_signal, weight). Sets `classes_`, of which the second is the signal."""
    X, y = validate_data(estimator, X, y, dtype=np.float32, order="C", ensure_all_finite=False)
    check_classification_targets(y)
    if (kind := type_of_target(y, input_name="y")) != "binary":
        raise RootCVError(f"Only binary classification is supported, and y is {kind}.")
    estimator.classes_ = np.unique(y)
    is_signal = y == estimator.classes_[-1]
    weight = np.ones(len(y)) if weight is None else np.asarray(weight, np.float64)
    if weight.shape != y.shape:
        raise RootCVError(f"sample_weight has shape {weight.shape}; expected {y.shape}.")
    if not np.isfinite(weight).all():
        raise RootCVError("sample_weight contains NaN or infinity.")
    if not weight.any():
        raise RootCVError("All sample weights are zero.")
    if not (weight[is_signal].sum() > 0 and weight[~is_signal].sum() > 0):
        raise RootCVError("Training needs two classes, but only one class has a positive weight.")
    return X, is_signal, weight


def scoring_input(estimator: Any, X: Any) -> Array:
    check_is_fitted(estimator)
    return validate_data(
        estimator, X, reset=False, dtype=np.float32, order="C", ensure_all_finite=False
    )
