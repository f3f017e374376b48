"""The error of a figure of merit about which nothing is known, not even that it uses weights."""

import contextlib
import math
from collections.abc import Callable, Iterator

import numpy as np

from ..core.arrays import Array
from ..data.dataset import Dataset

_REPLICAS = 100


def bootstrap_errors(
    function: Callable[[Array, Array, Array], float],
    data: Dataset,
    folds: list[Array],
    scores: list[Array],
) -> tuple[float, float]:
    """Of the mean over `folds` with the first scores, and of its difference from the last."""
    variances = np.zeros(2)
    for i, rows in enumerate(folds):
        replicas = []
        for drawn in _redrawn(data, rows, np.random.default_rng(i)):
            # Signed weights can leave a class without a yield.
            with contextlib.suppress(ValueError, ZeroDivisionError):
                found = [function(data.y[drawn], one[drawn], data.weight[drawn]) for one in scores]
                if np.isfinite(found).all():
                    replicas.append([found[0], found[0] - found[-1]])
        variances += np.var(replicas, axis=0, ddof=1) if len(replicas) > 1 else math.nan
    error, paired_error = (np.sqrt(variances) / len(folds)).tolist()
    return error, paired_error


def _redrawn(data: Dataset, rows: Array, random: np.random.Generator) -> Iterator[Array]:
    """Whole events, drawn with replacement within their class so that none vanishes."""
    event = np.unique(rows if data.groups is None else data.groups[rows], return_inverse=True)[1]
    classes = np.zeros(int(event.max()) + 1, np.int8)
    np.bitwise_or.at(classes, event, data.y[rows] + 1)
    strata = [np.flatnonzero(classes == kind) for kind in np.unique(classes)]
    for _ in range(_REPLICAS):
        drawn = np.concatenate([random.choice(events, len(events)) for events in strata])
        yield rows.repeat(np.bincount(drawn, minlength=len(classes))[event])
