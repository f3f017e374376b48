"""The bins of the score that give the highest combined significance."""

import math

import numpy as np

from ..core.arrays import Array
from .counting import effective
from .scan import Scan, Yields

# Beyond this many distinct scores, edges are tried at steps in S and in the logarithm of B.
_ALL_TRIED = 300
_SIGNAL_STEPS, _BACKGROUND_STEPS = 60, 200


def in_quadrature(significances: Array) -> float:
    return math.sqrt(np.square(significances).sum())


def best_bins(scan: Scan, rows: Array, floor: float, max_bins: int) -> Array:
    """Where in `scan.cuts` each bin ends, highest bin first, judged on `rows` of the scan.

    Squared significances add up over bins, so dynamic programming finds the best of all choices.
    """
    yields = scan.yields(rows)
    ends = _candidates(scan, yields)
    cell = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=-1))[scan.place[rows]]
    sums, covariance = scan.background[rows].binned(cell, len(ends))
    # Entry (i, j) is for the bin from boundary i to boundary j. An event's rows in it are one draw.
    signal, background, weight = (
        running - running[:, None]
        for running in np.pad([*np.array(yields[:2])[:, ends], sums.cumsum()], ((0, 0), (1, 0)))
    )
    corner = np.pad(covariance.cumsum(axis=0).cumsum(axis=1), (1, 0))
    variance = corner.diagonal() + corner.diagonal()[:, None] - 2 * corner
    filled = weight > 1e-9 * sums.sum()
    allowed = np.triu(filled & (effective(weight, variance) >= floor - 1e-6), 1)
    allowed[0, -1] = True
    gain = np.full(allowed.shape, -np.inf)
    gain[allowed] = np.square(scan.figure(signal[allowed], background[allowed]))

    # `reached[j]` is the most that so many bins give down to boundary j.
    reached, totals, starts = gain[0], [gain[0, -1]], []
    for _ in range(max_bins - 1):
        extended = reached[:, None] + gain
        starts.append(extended.argmax(axis=0))
        reached = extended.max(axis=0)
        totals.append(reached[-1])
    splits = int(np.argmax(np.array(totals) >= max(totals) * (1 - 1e-9)))  # ties take fewer bins
    boundaries = [len(ends)]
    for start in reversed(starts[:splits]):
        boundaries.append(start[boundaries[-1]])
    return ends[np.array(boundaries[::-1]) - 1]


def _candidates(scan: Scan, yields: Yields) -> Array:
    """Rising positions in `scan.cuts`. They rest on the rows behind `yields` alone."""
    last = len(scan.cuts) - 1
    if last < _ALL_TRIED:
        changes = np.diff(yields.signal, prepend=0), np.diff(yields.background, prepend=0)
        return np.union1d(np.flatnonzero(np.any(changes, axis=0))[:-1], [last])
    signal, background = (np.maximum.accumulate(running) for running in yields[:2])
    least = background[scan.allowed(yields)[0]]
    steps = np.geomspace(least, background[-1], _BACKGROUND_STEPS)
    positions = [
        background.searchsorted(steps, "right") - 1,
        signal.searchsorted(np.linspace(0, signal[-1], _SIGNAL_STEPS)[1:-1]),
        np.array([scan.best(yields)[0], last]),
    ]
    return np.unique(np.concatenate(positions).clip(0, last))


def cross_fitted(scan: Scan, fold: Array, max_bins: int) -> tuple[float, Array]:
    """The significance with each fold in the bins that suit the others, and each row's influence.

    The folds' highest bins are added up, then their second highest, and so on; their lowest too.
    """
    events, k = scan.events, int(fold.max()) + 1
    floor = scan.floor * (k - 1) / k  # the others hold this share of each bin
    cell = np.empty(len(fold), np.intp)
    for i, rows in enumerate(scan.others(fold)):
        inner = scan.cuts[best_bins(scan, rows, floor, max_bins)[:-1]]
        held_out = np.flatnonzero(fold == i)
        rank = (-inner).searchsorted(-events.score[held_out])
        cell[held_out] = np.where(rank < len(inner), rank, max_bins - 1)
    # A bin without background has no significance, so it joins the next.
    is_counted = (events.y == 0) if events.inside is None else (events.y == 0) & events.inside
    above = np.bincount(cell, events.weight * is_counted, max_bins).cumsum()
    before = np.maximum.accumulate(np.r_[0, above[:-1]])
    closes = (above > before) & (above < above[-1])
    merged = np.r_[0, closes[:-1].cumsum()]
    return scan.binned(merged[cell], merged[-1] + 1, in_quadrature)
