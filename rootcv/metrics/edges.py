"""The bins of every histogram that is made to be looked at."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError, whole_number
from . import inputs

_ENOUGH_FOR_A_RANGE = 20_000


class Bins(NamedTuple):
    edges: Array
    log: bool = False


def bin_edges(
    samples: Sequence[Array],
    bins: int | Sequence[float],
    *,
    weights: Sequence[Array] | None = None,
    tail: float = 0.005,
    allow_log: bool = False,
) -> Bins:
    """Equal bins over all but the share `tail` at either end of each sample, or the edges given.

    Whole numbers get bins centred on them, of which there may be fewer. With `allow_log`, positive
    values that span decades get bins of equal ratio. Values that are not finite are ignored.
    """
    if np.ndim(bins):
        edges = inputs.column("bins", bins).astype(np.float64)
        if not 2 <= len(edges) <= 1001 or (np.diff(edges) <= 0).any():
            raise RootCVError("bins must be a number of bins, or 2 to 1001 rising edges.")
        return Bins(edges)
    count = whole_number("bins", bins, 1, 1000)
    marks, whole = [], True
    for i, sample in enumerate(samples):
        finite = np.isfinite(sample)
        if len(values := sample[finite]):
            some = slice(None, None, 1 + len(values) // _ENOUGH_FOR_A_RANGE)
            seen = values[some].astype(np.float64)
            size = None if weights is None else np.abs(weights[i][finite][some])
            inner = np.quantile(seen, [tail, 0.5, 1 - tail], method="inverted_cdf", weights=size)
            marks.append([values.min(), *inner, values.max()])
            whole = whole and not (seen % 1).any()
    if not marks:
        return Bins(np.linspace(0, 1, count + 1))
    (least, low, *_), (*_, median, high, most) = np.min(marks, axis=0), np.max(marks, axis=0)
    whole = whole and max(-low, high) < 1e9
    if allow_log and low > 0 and high > 40 * median and not whole:
        return Bins(np.geomspace(low, high, count + 1), log=True)
    # A short tail costs little room, and then no bin needs to hold an overflow.
    room = (tail and 0.15 * (high - low)) or np.inf
    low, high = least if low - least <= room else low, most if most - high <= room else high
    if whole and np.spacing(max(-low, high)) < 0.1:
        width = np.ceil((high - low + 1) / count)
        return Bins(np.arange(np.floor(low) - 0.5, high + width, width))
    margin = 0 if high > low else max(0.5, 1e-3 * abs(low))
    # ROOT leaves a value on the last edge out of the last bin.
    return Bins(np.linspace(low - margin, np.nextafter(high + margin, np.inf), count + 1))
