"""Weighted histograms of all classes, and how a class is drawn."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from ..core.arrays import Array
from ..core.errors import whole_number
from ..data.dataset import Dataset
from ..metrics.counting import Rows, effective
from ..metrics.edges import bin_edges
from . import style

_BLOCK = 1 << 16


class Shapes(NamedTuple):
    """Shares of each class's weight. The first index is the class's label."""

    edges: Array
    shares: Array
    errors: Array
    missing: Array
    overflows: bool  # whether the outer bins hold values from beyond the edges
    log: bool


def bin_count(bins: int | None, data: Dataset) -> int:
    """`bins`, or as many as the effective events of the smallest class can fill."""
    if bins is not None:
        return whole_number("bins", bins, 1, 1000)
    events = effective(*(np.bincount(data.labels, data.weight**power) for power in (1, 2)))
    return int(np.clip(2.2 * np.cbrt(events.min()), 10, 50))


def class_shapes(values: Array, data: Dataset, bins: Any) -> Shapes:
    """All classes in equal bins. NaN is counted apart, and overflows join the outer bins."""
    labels, n = data.labels, len(data.task.names)
    edges, log = bin_edges([values[labels == label] for label in range(n)], bins, allow_log=True)
    bins = len(edges) - 1
    scale = np.log if log else np.asarray
    low, high = scale(edges[[0, -1]])
    # Arithmetic on blocks that fit the cache is several times faster than a search of the edges.
    cell = np.empty(len(values), np.intp)
    for start in range(0, len(values), _BLOCK):
        rows = slice(start, start + _BLOCK)
        inside = scale(np.clip(values[rows].astype(float), edges[0], edges[-1]))
        place = np.minimum((inside - low) * (bins / (high - low)), bins - 1)
        place[np.isnan(place)] = bins
        cell[rows] = place.astype(np.intp) * n + labels[rows]
    sums, covariance = Rows(data.weight, data.groups).binned(cell, n * (bins + 1))
    totals, squares = sums.reshape(-1, n).T, covariance.diagonal().reshape(-1, n).T
    norm = np.abs(totals.sum(axis=1, keepdims=True))
    norm[norm == 0] = 1
    shares, errors = totals / norm, np.sqrt(squares) / norm
    overflows = bool((values < edges[0]).any() or (values > edges[-1]).any())
    return Shapes(edges, shares[:, :-1], errors[:, :-1], shares[:, -1], overflows, log)


def centres(edges: Array) -> Array:
    return (edges[1:] + edges[:-1]) / 2


def draw_class(ax: Axes, label: int, edges: Array, heights: Array, errors: Array, name: str) -> Any:
    """Signal is filled and background hatched, as in TMVA, so that they differ without colour."""
    colour = style.CLASS_COLOURS[label]
    width = 8 * style.em()
    ax.vlines(centres(edges), heights - errors, heights + errors, colour, linewidth=0.7 * width)
    look: dict[str, Any] = (
        {"facecolor": to_rgba(colour, 0.3), "edgecolor": colour}
        if label
        else {"facecolor": "none", "edgecolor": to_rgba(colour, 0.45), "hatch": "///"}
    )
    patch = ax.stairs(heights, edges, fill=True, linewidth=width, label=name, **look)
    ax.stairs(heights, edges, color=colour, linewidth=width)
    return patch


def draw_outline(
    ax: Axes, label: int, edges: Array, heights: Array, errors: Array, name: str
) -> Any:
    """One of many classes, whose fills would hide each other."""
    look = style.line(label, linewidth=9 * style.em())
    ax.vlines(centres(edges), heights - errors, heights + errors, look["color"], lw=5 * style.em())
    return ax.stairs(heights, edges, label=name, **look)
