"""TMVA's separation: 40-bin histograms of the score, interpolated by parabolas."""

import math
from collections.abc import Iterable
from functools import cache

import numpy as np

from ..core.arrays import Array

BINS = 40
_STEPS = 100  # of the integral
_TABLE = 10_000  # TMVA reads each step between two neighbouring points of a table this long
_NORM = 400  # points that normalise a density
_UNIT_EDGES = np.linspace(0.0, 1.0, BINS + 1)


def tmva_edges(lowest: float, highest: float, moments: Iterable[tuple[float, float]]) -> Array:
    """Equal bins over the scores, up to ten standard deviations from a class's mean."""
    reach = [(mean, 10 * math.sqrt(max(variance, 0.0))) for mean, variance in moments]
    low = max(lowest, min(mean - width for mean, width in reach))
    high = min(highest, max(mean + width for mean, width in reach))
    if high <= low:  # negative weights can put a mean outside the scores
        low, high = lowest, highest
    # TMVA always pads by 1e-5, which would put very small scores in a single bin.
    top = high + min(1e-5, 1e-3 * (high - low))
    edges = low + (top - low) * _UNIT_EDGES
    edges[-1] = max(top, math.nextafter(high, math.inf))
    return edges


def _parabola(position: Array, middle: Array) -> Array:
    """The matrix from bin contents to the parabola through the bins around `middle`."""
    middle = middle.clip(1, BINS - 2)
    x = position - (middle + 0.5)
    matrix = np.zeros((BINS, len(x)))
    for offset, factor in (-1, x * (x - 1) / 2), (0, 1 - x * x), (1, x * (x + 1) / 2):
        matrix[middle + offset, np.arange(len(x))] = factor
    return matrix


@cache
def _interpolation() -> tuple[Array, Array]:
    """The matrix from bin contents to every point at which we need a density, and their bins."""
    midpoints = (np.arange(_STEPS) + 0.5) / _STEPS
    position = BINS * np.concatenate(
        [midpoints - 0.5 / _TABLE, midpoints + 0.5 / _TABLE, (np.arange(_NORM) + 0.5) / _NORM]
    )
    left = np.floor(position - 0.5).astype(int)
    return (_parabola(position, left) + _parabola(position, left + 1)) / 2, position.astype(int)


def separation(histograms: Array) -> float:
    """The separation of two histograms, given as rows."""
    matrix, bins = _interpolation()
    curves = histograms @ matrix
    curves = np.where(curves > 1e-12, curves, np.maximum(histograms, 1e-30).take(bins, axis=1))
    densities = curves[:, :_STEPS] + curves[:, _STEPS : 2 * _STEPS]
    densities *= _NORM / 2 / curves[:, 2 * _STEPS :].sum(axis=1, keepdims=True)
    signal, background = densities
    integral = float((np.square(signal - background) / (signal + background)).sum()) / _STEPS
    # The steps can overshoot a narrow peak.
    return min(integral / 2, 1.0)
