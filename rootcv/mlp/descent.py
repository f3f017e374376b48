"""Steps of AdamW, with a group lasso that lets the network drop whole variables."""

import math
from typing import NamedTuple

import numpy as np

from ..bdt.jit import inlined, kernel
from ..bdt.memory import aligned_zeros
from ..core.arrays import Array
from .backward import Gradient, find_gradient
from .curves import Curves, bend, find_bend_gradient
from .forward import CURVES, Layers, Trace

_NEW_MEAN, _NEW_SQUARE = np.array([0.1, 0.01], np.float32)  # 1 − β₁ and 1 − β₂
_EPSILON, _ZERO = np.array([1e-8, 0], np.float32)
_NEGLIGIBLE = np.float32(1e-15)  # what decays further would become denormal, and slow
# The lasso's pull halves for a variable whose weights have this r.m.s., so it spares strong ones.
_STRONG = 0.09


class Descent(NamedTuple):
    """All that changes in training, besides the layers."""

    bends: Array
    by_bends: Array
    weight_moments: Array  # Adam's running mean and mean square of each gradient
    bend_moments: Array

    @classmethod
    def of(cls, layers: Layers, curves: Curves) -> "Descent":
        n_bends = len(curves.shapes) * curves.shapes.shape[2] * CURVES
        shapes = (n_bends,), (n_bends,), (2, len(layers.weights)), (2, n_bends)
        return cls(*(aligned_zeros(shape, np.float32) for shape in shapes))


class Schedule(NamedTuple):
    """One value per step."""

    rate: Array
    kept: Array  # the share of a weight that its decay leaves
    shrinkage: Array  # by the lasso


def plan_steps(
    steps: range, n_steps: int, learning_rate: float, weight_decay: float, sparsity: float
) -> Schedule:
    """The rate warms up and then falls as a cosine."""
    step = np.arange(steps.start, steps.stop) + 1.0
    rate = learning_rate * np.minimum(1, step / min(100, n_steps / 4))
    rate *= (1 + np.cos(np.pi * (step - 1) / n_steps)) / 2
    # The lasso sets in slowly, so that variables that help only together have time to show it.
    shrinkage = rate * sparsity * np.minimum(1, 4 * step / n_steps)
    unbiased = rate * np.sqrt(1 - (1 - float(_NEW_SQUARE)) ** step)
    return Schedule(*np.array([unbiased, np.exp(-rate * weight_decay), shrinkage], np.float32))


@inlined
def _flushed(value: np.float32) -> np.float32:
    return value if abs(value) > _NEGLIGIBLE else _ZERO


@kernel
def _adam(
    values: Array, gradient: Array, moments: Array, start: int, stop: int, rate: float, kept: float
) -> None:
    values, gradient = values[start:stop], gradient[start:stop]
    mean, square = moments[0, start:stop], moments[1, start:stop]
    for i in range(len(values)):
        slope = _flushed(gradient[i])
        mean[i] = _flushed(mean[i] + _NEW_MEAN * (slope - mean[i]))
        square[i] += _NEW_SQUARE * (slope * slope + _NEGLIGIBLE * _NEGLIGIBLE - square[i])
        values[i] = _flushed(kept * values[i] - rate * mean[i] / (math.sqrt(square[i]) + _EPSILON))


@inlined
def _shrink_variables(layers: Layers, shrinkage: float) -> None:
    length = CURVES * layers.widths[1]
    for variable in range(len(layers.knots)):
        weights, squares = layers.weights[variable * length : (variable + 1) * length], _NEGLIGIBLE
        for weight in weights:
            squares += weight * weight
        size = math.sqrt(squares / (CURVES * layers.sizes[1]))
        kept = np.float32(max(0.1, 1 - shrinkage / (size * (1 + size / _STRONG))))
        for i in range(length):
            weights[i] *= kept


@kernel
def descend(
    X: Array,
    y: Array,
    sign: Array,
    floor: float,
    schedule: Schedule,
    curves: Curves,
    layers: Layers,
    trace: Trace,
    gradient: Gradient,
    state: Descent,
) -> None:
    """Take the steps of `schedule`, each on its own equal share of the events."""
    batch, weights, moments = len(X) // len(schedule.rate), layers.weights, state.weight_moments
    for step in range(len(schedule.rate)):
        a, b, rate, kept = (
            step * batch,
            (step + 1) * batch,
            schedule.rate[step],
            schedule.kept[step],
        )
        find_gradient(X[a:b], y[a:b], sign[a:b], floor, layers, trace, gradient)
        for i in range(len(layers.widths) - 1):
            start, stop = layers.starts[i], layers.starts[i + 1]
            biases = stop - layers.widths[i + 1]
            _adam(weights, gradient.weights, moments, start, biases, rate, kept)
            _adam(weights, gradient.weights, moments, biases, stop, rate, np.float32(1))
        _shrink_variables(layers, schedule.shrinkage[step])
        find_bend_gradient(curves, gradient.table, state.by_bends)
        n_bends = len(state.bends)
        _adam(state.bends, state.by_bends, state.bend_moments, np.int64(0), n_bends, rate, kept)
        bend(curves, state.bends, layers.table)
