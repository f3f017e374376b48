"""The error of a figure of merit about which nothing is known, not even that it uses weights."""

import contextlib
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..metrics.merit import Scored


def replicas(fom: Any, events: Scored, scores: Sequence[Array], count: int, seed: int) -> Array:
    """Replicas × scores: the function's values on redrawn events, NaN where it has none.

    Whole events are drawn with replacement, within their class so that none vanishes.
    """
    rows, random = np.arange(len(events.y)), np.random.default_rng(seed)
    groups = rows if events.groups is None else events.groups
    _, first, event = np.unique(groups, return_index=True, return_inverse=True)
    labels = np.zeros(len(first)) if fom.task.kind == "regression" else events.y[first]
    strata = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    values = np.full((count, len(scores)), math.nan)
    for replica in values:
        chosen = np.concatenate([random.choice(stratum, len(stratum)) for stratum in strata])
        drawn = rows.repeat(np.bincount(chosen, minlength=len(first))[event])
        # Signed weights can leave a class without a yield.
        with contextlib.suppress(ValueError, ZeroDivisionError):
            replica[:] = [fom(events.y[drawn], one[drawn], events.weight[drawn]) for one in scores]
    return values
