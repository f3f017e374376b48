"""Results that are too good or too bad to be true, and what likely made them so."""

import math
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..data.dataset import Dataset
from .counting import Rows
from .metric import Metric

_SURE = 5  # standard deviations; the range is the best of very many
_FEWEST = 20  # rows of a class, so that two ranges are not apart by chance
_SCREENED = 500  # rows of a class that show which variables could be disjoint
_VALUES_SEARCHED = 1_000_000


class NegativeRange(NamedTuple):
    """Values over which the weights sum below zero, by so many standard deviations."""

    significance: float
    low: float
    high: float


def negative_range(values: Array, rows: Rows) -> NegativeRange | None:
    """The range with the most negative sum of weights, unless chance explains it."""
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    values, rows = values[order], rows[order]
    bounds = np.r_[0, np.flatnonzero(values[1:] != values[:-1]) + 1, len(values)]
    running = np.r_[0, rows.weight.cumsum()][bounds]
    last = int((np.maximum.accumulate(running) - running).argmax())
    start, stop = bounds[running[: last + 1].argmax()], bounds[last]
    inside = rows[np.arange(start, stop)]
    significance = math.sqrt(Rows(-inside.weight, inside.groups).effective())
    if significance < _SURE:
        return None
    return NegativeRange(significance, float(values[start]), float(values[stop - 1]))


def likely_faults(data: Dataset, metrics: Mapping[str, Metric]) -> list[str]:
    """The sentences that a result must open with; usually none."""
    if not data.task.classes:
        return []
    classes = {name: np.flatnonzero(data.y == label) for label, name in data.task.names.items()}
    roc, cause = metrics["roc_integral"], _negative_weights(data, classes)
    opening = f"The held-out ROC integral is {roc.mean:.3f} ± {roc.error:.3f}"
    if max(roc.mean - 1, -roc.mean) > min(3 * roc.error, 0.05) + 1e-9:
        cause = f"{opening}, outside 0 to 1, which only negative weights can cause. " + (
            cause or "They nearly cancel the positive ones, or gather where the score is extreme."
        )
    # The folds train on each other's noise, so chance strays further than the error says.
    elif roc.mean < 0.5 - 4 * roc.error - 1e-9:
        cause = f"{opening}, worse than guessing. " + (
            cause
            or "Likely the same events stand in two classes but in different folds "
            "(give event_id=), the folds differ in kind, or the score points the wrong way."
        )
    return [*filter(None, [cause]), *_disjoint(data, classes)]


def _negative_weights(data: Dataset, classes: Mapping[str, Array]) -> str:
    """A sentence on the variable that best tells where the weights are negative, if one does."""
    found = []
    for name, rows in classes.items():
        if data.weight[rows].min(initial=0) < 0:
            some = _some(rows, max(_VALUES_SEARCHED // len(data.variables), 2000))
            weights = Rows.of(data, some)
            for variable, values in zip(data.variables, data.X[some].T, strict=True):
                if negative := negative_range(values, weights):
                    found.append((negative, name, variable))
    if not found:
        return ""
    (_, low, high), name, variable = max(found)
    return (
        f"The {name} weights sum below zero for {variable} from {low:.4g} to {high:.4g}, so "
        f"efficiencies mean nothing there. If they are sWeights, leave out {variable}: no variable "
        "may depend on the one that was fitted."
    )


def _disjoint(data: Dataset, classes: Mapping[str, Array]) -> Iterator[str]:
    """A sentence for each variable that alone tells two classes apart, up to three."""
    large = {name: rows for name, rows in classes.items() if len(rows) >= _FEWEST}
    screened = {name: data.X[_some(rows, _SCREENED)] for name, rows in large.items()}
    found: dict[int, tuple[str, str]] = {}
    for a, b in combinations(large, 2):
        for j in np.flatnonzero(_apart(screened[a], screened[b])).tolist():
            if (
                len(found) < 3
                and j not in found
                and _apart(data.X[large[a], j], data.X[large[b], j])
            ):
                found[j] = a, b
    for j, (a, b) in found.items():
        ranges = [_range(data.X[large[name], j]) for name in (a, b)]
        yield (
            f"{data.variables[j]} alone tells {a} ({ranges[0]}) from {b} ({ranges[1]}): their "
            "values do not overlap. Likely the samples were selected or filled differently in it, "
            "as a signal window and its sidebands are. If so, leave it out."
        )


def _some(rows: Array, most: int) -> Array:
    return rows[:: 1 + len(rows) // most]


def _apart(a: Array, b: Array) -> Array:
    """For each column, whether one class has no value in the range of the other."""

    def enters(guest: Array, host: Array) -> Array:
        return ((guest >= np.fmin.reduce(host)) & (guest <= np.fmax.reduce(host))).any(axis=0)

    both_missing = np.isnan(a).any(axis=0) & np.isnan(b).any(axis=0)
    return ~(both_missing | (enters(a, b) & enters(b, a)))


def _range(values: Array) -> str:
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return "missing" if np.isnan(low) else f"{low:.4g} to {high:.4g}"
