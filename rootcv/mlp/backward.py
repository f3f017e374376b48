"""The gradient of the loss over one batch."""

import math
from typing import NamedTuple

import numpy as np

from ..bdt.jit import inlined, kernel
from ..bdt.memory import aligned_zeros
from ..bdt.simd import load2, load16, store
from ..core.arrays import Array
from .forward import BLOCK, CURVES, Layers, Trace, forward
from .products import PADDING, add_product

_LEAST_LOG = np.float32(-25)  # keeps denormal numbers, which are slow, out of the gradients


class Gradient(NamedTuple):
    weights: Array
    table: Array
    errors: Array  # per layer, events × width: the loss's derivative by each unit's sum
    transposed: Array  # the weights

    @classmethod
    def of(cls, layers: Layers, trace: Trace) -> "Gradient":
        like = layers.weights, layers.table, trace.values, layers.weights
        return cls(*(aligned_zeros(array.shape, np.float32) for array in like))


@inlined
def _clear(values: Array) -> None:
    for i in range(len(values)):
        values[i] = 0


@inlined
def _class_error(outputs: Array, label: int, share: float, floor: float, errors: Array) -> None:
    """Of the loss −share·log(p + floor), where p is the softmax of the outputs at `label`."""
    top, total = outputs[0], np.float32(0)
    for output in outputs:
        top = max(top, output)
    for k in range(len(outputs)):
        errors[k] = math.exp(max(outputs[k] - top, _LEAST_LOG))
        total += errors[k]
    pull = share * errors[label] / (errors[label] + floor * total)
    for k in range(len(outputs)):
        errors[k] *= pull / total
    errors[label] -= pull


@inlined
def _through_layers(n: int, layers: Layers, trace: Trace, gradient: Gradient) -> None:
    one = np.int64(1)
    for i in range(len(layers.widths) - 2, -1, -1):
        before, width, start = layers.widths[i], layers.widths[i + 1], layers.starts[i]
        errors, sums = gradient.errors[i + 1], gradient.weights[start:]
        add_product(sums, trace.values[i], one, before, errors, layers.sizes[i], n, width)
        for unit in range(0, width, PADDING):
            bias = load16(sums, before * width + unit)
            for event in range(n):
                bias = bias + load16(errors, event * width + unit)
            store(sums, before * width + unit, bias)
        earlier, slopes = gradient.errors[i], trace.slopes[i]
        _clear(earlier[: BLOCK * before])
        transposed = gradient.transposed[start:]
        add_product(earlier, errors, width, one, transposed, n, layers.sizes[i + 1], before)
        for j in range(n * before if i else 0):
            earlier[j] *= slopes[j]


@inlined
def _through_curves(n: int, width: int, trace: Trace, gradient: Gradient) -> None:
    errors, table = gradient.errors[0], gradient.table
    for event in range(n):
        for variable in range(len(table)):
            at, whole = (
                trace.slots[event, variable],
                load2(errors, event * width + variable * CURVES),
            )
            above = whole * trace.fractions[event, variable]
            store(table, at, load2(table, at) + (whole - above))
            store(table, at + CURVES, load2(table, at + CURVES) + above)


@kernel
def find_gradient(
    X: Array, y: Array, sign: Array, floor: float, layers: Layers, trace: Trace, gradient: Gradient
) -> None:
    """Of the mean of sign × loss. With one output the loss is half the squared error."""
    _clear(gradient.weights)
    for variable in range(len(gradient.table)):
        for slot in range(gradient.table.shape[1]):
            _clear(gradient.table[variable, slot])
    for i in range(len(layers.widths) - 1):
        before, width, start = layers.widths[i], layers.widths[i + 1], layers.starts[i]
        weights, transposed = layers.weights[start:], gradient.transposed[start:]
        for unit in range(layers.sizes[i + 1]):
            for source in range(layers.sizes[i]):
                weight = weights[np.uint64(source * width + unit)]
                transposed[np.uint64(unit * before + source)] = weight
    outputs, errors = trace.values[-1], gradient.errors[-1]
    size, width, each = layers.sizes[-1], layers.widths[-1], np.float32(1 / len(X))
    for first in range(0, len(X), BLOCK):
        block = X[first : first + BLOCK]
        forward(block, layers, trace)
        for event in range(len(block)):
            at, share, truth = event * width, sign[first + event] * each, y[first + event]
            if size == 1:
                errors[at] = share * (outputs[at] - truth)
            else:
                _class_error(outputs[at : at + size], int(truth), share, floor, errors[at:])
        _through_layers(len(block), layers, trace, gradient)
        _through_curves(len(block), layers.widths[0], trace, gradient)
