"""From variables to outputs, a block of events at a time: float32 to train, float64 to score."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..bdt.jit import inlined, kernel
from ..bdt.memory import aligned_zeros
from ..bdt.simd import bits, count_bits, load2, load16, loader, store
from ..core.arrays import Array
from .products import PADDING, add_product

BLOCK = 64  # events whose values stay in the first cache
CURVES = 2  # inputs per variable
SLOTS = 32  # per variable: one for a missing value, the knots, and one beyond them
MAX_KNOTS = SLOTS - 2
_LARGEST = np.finfo(np.float32).max
_HALF, _ONE, _FOUR = np.array([0.5, 1, 4], np.float32)
_load_knots = loader(SLOTS)


class Layers(NamedTuple):
    """A network as the kernels hold it."""

    knots: Array  # variables × SLOTS, filled up with infinity
    table: Array  # variables × SLOTS × CURVES
    sizes: Array  # of the inputs, each hidden layer and the outputs
    widths: Array  # the sizes, padded with units whose weights are all zero
    starts: Array  # of each layer in `weights`
    weights: Array  # per layer, a row for each unit before it, and then its biases

    @classmethod
    def blank(cls, knots: Sequence[Array], sizes: Sequence[int], dtype: type) -> "Layers":
        padded = np.full((len(knots), SLOTS), np.inf, np.float32)
        for row, own in zip(padded, knots, strict=True):
            row[: len(own)] = own
        widths = -(-np.array(sizes, np.int64) // PADDING) * PADDING
        starts = np.r_[0, np.cumsum((widths[:-1] + 1) * widths[1:])]
        table = aligned_zeros((len(knots), SLOTS, CURVES), dtype)
        weights = aligned_zeros((starts[-1],), dtype)
        return cls(padded, table, np.array(sizes, np.int64), widths, starts, weights)

    def unpadded(self) -> list[tuple[Array, Array]]:
        """Views of each layer's weights and biases."""
        views = []
        for i, part in enumerate(np.split(self.weights, self.starts[1:-1])):
            matrix = part.reshape(-1, self.widths[i + 1])[:, : self.sizes[i + 1]]
            views.append((matrix[: self.sizes[i]], matrix[-1]))
        return views


class Trace(NamedTuple):
    """What a block of events leaves on its way through the network."""

    slots: Array  # events × variables: where in the table the knot below is
    fractions: Array  # and how far towards the next knot the value lies
    values: Array  # per layer, events × width
    slopes: Array  # of the activation

    @classmethod
    def of(cls, layers: Layers) -> "Trace":
        dtype, inputs = layers.weights.dtype.type, (BLOCK, len(layers.knots))
        units = len(layers.widths), BLOCK * int(layers.widths.max())
        places = np.zeros(inputs, np.int64), np.zeros(inputs, dtype)
        return cls(*places, aligned_zeros(units, dtype), aligned_zeros(units, dtype))


@inlined
def _read_curves(X: Array, layers: Layers, trace: Trace) -> None:
    knots, inputs, width = layers.knots, trace.values[0], layers.widths[0]
    for event in range(len(X)):
        for variable in range(X.shape[1]):
            x, slot, fraction = X[event, variable], 0, 0.0
            if x == x:
                x = min(max(x, knots[variable, 0]), _LARGEST)
                slot = count_bits(bits(x >= _load_knots(knots, variable * SLOTS)))
                below = np.float64(knots[variable, np.uint64(slot - 1)])
                fraction = (x - below) / (knots[variable, np.uint64(slot)] - below)
            at = (variable * SLOTS + slot) * CURVES
            low, high = load2(layers.table, at), load2(layers.table, at + CURVES)
            store(inputs, event * width + variable * CURVES, low + (high - low) * fraction)
            trace.slots[event, variable], trace.fractions[event, variable] = at, fraction


@inlined
def _activate(values: Array, slopes: Array) -> None:
    """z·(1 + z/√(z² + 4))/2: the shape of SiLU, in operations that every language rounds alike."""
    for i in range(len(values)):
        gate = values[i] / math.sqrt(values[i] * values[i] + _FOUR)
        values[i] *= _HALF + _HALF * gate
        slopes[i] = _HALF + gate * (_ONE - _HALF * gate * gate)


@kernel
def forward(X: Array, layers: Layers, trace: Trace) -> None:
    """The outputs of up to `BLOCK` events, in the last row of `trace.values`."""
    _read_curves(X, layers, trace)
    last = len(layers.widths) - 1
    for i in range(last):
        before, width = layers.widths[i], layers.widths[i + 1]
        weights, sums = layers.weights[layers.starts[i] :], trace.values[i + 1]
        for event in range(BLOCK):
            for unit in range(0, width, PADDING):
                store(sums, event * width + unit, load16(weights, before * width + unit))
        add_product(
            sums, trace.values[i], before, np.int64(1), weights, len(X), layers.sizes[i], width
        )
        if i + 1 < last:
            _activate(sums[: len(X) * width], trace.slopes[i + 1])


@kernel
def find_outputs(X: Array, layers: Layers, trace: Trace, outputs: Array) -> None:
    """Fill `outputs`, which is outputs × events."""
    found, width = trace.values[-1], layers.widths[-1]
    for first in range(0, len(X), BLOCK):
        block = X[first : first + BLOCK]
        forward(block, layers, trace)
        for output in range(len(outputs)):
            for event in range(len(block)):
                outputs[output, first + event] = found[event * width + output]
