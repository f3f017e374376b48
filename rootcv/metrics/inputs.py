"""Checks on what the metrics are given."""

import math
import numbers

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Array
from ..core.errors import RootCVError


def column(name: str, values: ArrayLike, length: int | None = None) -> Array:
    """One finite number per event, without a copy."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise RootCVError(f"{name} must hold numbers, not values of type {array.dtype}.")
    if array.ndim != 1:
        raise RootCVError(f"{name} must have one value per event, not the shape {array.shape}.")
    if length is not None and len(array) != length:
        raise RootCVError(f"{name} has {len(array)} values for {length} events.")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        bad = np.flatnonzero(~np.isfinite(array))
        raise RootCVError(
            f"{name} is not finite for {len(bad)} of {len(array)} events; "
            f"the first is {array[bad[0]]}, in row {bad[0]}."
        )
    return array


def events(
    y: ArrayLike, score: ArrayLike, weight: ArrayLike | None
) -> tuple[Array, Array, Array | None]:
    """Which events are signal (bool), their scores (float) and their weights (float64)."""
    labels = column("y", y)
    is_signal = labels.astype(bool, copy=False)
    if is_signal is not labels and (other := labels != is_signal).any():
        raise RootCVError(f"y must be 1 for signal and 0 for background, not {labels[other][0]}.")
    scores = column("score", score, len(labels))
    if scores.dtype != np.float32:
        scores = scores.astype(np.float64, copy=False)
    if weight is None:
        return is_signal, scores, None
    return is_signal, scores, column("weight", weight, len(labels)).astype(np.float64, copy=False)


def numbering(name: str, values: ArrayLike, length: int) -> Array:
    """Each event's fold or group, numbered from 0."""
    array = column(name, values, length)
    if array.dtype.kind not in "iu" or (length and array.min() < 0):
        raise RootCVError(f"{name} must hold whole numbers, counted from 0.")
    return array


def efficiency(name: str, value: object) -> float:
    """The efficiency that sets a working point."""
    if isinstance(value, numbers.Real) and 0 <= float(value) <= 1:
        return float(value)
    raise RootCVError(f"{name} must be an efficiency from 0 to 1 (5% is 0.05), not {value!r}.")


def cut(value: object) -> float:
    """A threshold on the score."""
    if isinstance(value, numbers.Real) and not math.isnan(value):
        return float(value)
    raise RootCVError(f"threshold must be a number, not {value!r}.")
