"""The two inputs that the network reads from each variable, and the ways they can bend.

They start as the Gaussian of the variable's quantile and as its softly clipped distance from the
median. Training adds smooth waves, so that a mass peak can become one input's peak.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from ..bdt.jit import kernel
from ..bdt.simd import load2, store
from ..core.arrays import Array
from .forward import CURVES, MAX_KNOTS, SLOTS
from .products import add_scaled

_WAVES = np.arange(1, 13)
SHAPES = len(_WAVES) + 1  # the last moves only the inputs of a missing value
# The quantiles of the knots: the ends, and between them out to 3.3σ, closest near the median.
_LEVELS = np.r_[0, ndtr(3.3 * np.sinh(np.linspace(-1.5, 1.5, MAX_KNOTS - 2)) / np.sinh(1.5)), 1]
_MISSING = (1.0, -1.0)  # off the curve, since real values give two inputs of one sign


class Curves(NamedTuple):
    """The table of inputs is `start + shapes @ bends`, and the bends are trained."""

    start: Array  # variables × SLOTS × CURVES
    shapes: Array  # variables × SLOTS × SHAPES


def place_curves(X: Array, rows: Array) -> tuple[tuple[Array, ...], Curves]:
    """The knots and curves for a sample of equally weighted events."""
    knots = []
    curves = Curves(*(np.zeros((X.shape[1], SLOTS, n), np.float32) for n in (CURVES, SHAPES)))
    for column, start, shapes in zip(X.T, *curves, strict=True):
        values = column[rows]
        # A missing value that training never saw counts as the median.
        if np.isnan(values).any():
            start[0], shapes[0, -1] = _MISSING, 1
        values = np.sort(values[np.isfinite(values)])
        values = values if len(values) else np.zeros(1, np.float32)
        own = np.unique(values[(_LEVELS * (len(values) - 1)).astype(int)])
        knots.append(own)
        if len(own) > 1:
            start[1 : len(own) + 1], shapes[1 : len(own) + 1, :-1] = _at_knots(values, own)
    return tuple(knots), curves


def _at_knots(values: Array, knots: Array) -> tuple[Array, Array]:
    n = len(values)
    quantile = (np.searchsorted(values, knots) + np.searchsorted(values, knots, "right")) / (2 * n)
    low, median, high = values[[n // 4, n // 2, 3 * n // 4]].astype(np.float64)
    distance = (knots - median) / (high - low or values.std(dtype=np.float64))
    start = np.clip(ndtri(quantile), -3.5, 3.5), distance / np.hypot(1, distance / 3)
    phase = np.pi * (quantile + np.linspace(0, 1, len(knots))) / 2
    # Shorter waves are weaker, so the same weight decay holds them back more.
    return np.column_stack(start), 0.5 * np.cos(np.outer(phase, _WAVES)) / _WAVES**1.5


@kernel
def bend(curves: Curves, bends: Array, table: Array) -> None:
    for variable in range(len(table)):
        for slot in range(variable * SLOTS, (variable + 1) * SLOTS):
            inputs = load2(curves.start, slot * CURVES)
            for shape in range(SHAPES):
                amount = load2(bends, (variable * SHAPES + shape) * CURVES)
                inputs = add_scaled(inputs, curves.shapes, slot * SHAPES + shape, amount)
            store(table, slot * CURVES, inputs)


@kernel
def find_bend_gradient(curves: Curves, by_table: Array, by_bends: Array) -> None:
    for variable in range(len(by_table)):
        for shape in range(SHAPES):
            first = variable * SLOTS
            total = load2(by_table, first * CURVES) * curves.shapes[variable, 0, shape]
            for slot in range(first + 1, first + SLOTS):
                error = load2(by_table, slot * CURVES)
                total = add_scaled(total, curves.shapes, slot * SHAPES + shape, error)
            store(by_bends, (variable * SHAPES + shape) * CURVES, total)
