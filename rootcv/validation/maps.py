"""Fitting score maps on the out-of-fold scores within one fold's training events."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..model.score_map import ScoreMap, corners, place_on

if TYPE_CHECKING:
    from .study import Study

_KNOTS = 129
_CLOSEST = 1e-8  # or a map would blow up the rounding in which an export differs
_EVENTS_PER_LUMP = 40
_REFLATTENINGS = 2
_LEVELS = np.r_[0, ndtr(np.linspace(-4, 4, 41)), 1]
_MOST_NODES = {1: 64, 2: 16}  # along each of so many columns
# This much of a straight line is mixed into a map, so that it merges no two scores.
_SLOPE = 1e-6


class InnerModel(NamedTuple):
    """One inner model: how many rows it held out, and its scores of some that it trained on."""

    n_held_out: int
    trained_rows: Array
    trained_scores: Array


class InnerScores(NamedTuple):
    """Some training `rows` of a fold, held out and scored by each of the `models` in turn."""

    rows: Array
    scores: Array
    models: tuple[InnerModel, ...]
    reference: Array | None = None  # the same from a BDT, which sets the common scale

    def as_if_from(self, final: Array) -> Array:
        """The scores on the scale of the fold's own model, which gave `final` for every row.

        No two models have quite the same scale, least of all in the tails. Their quantiles on
        events that both trained on show how one translates into the other.
        """
        ends = np.cumsum([model.n_held_out for model in self.models])[:-1]
        translated = []
        for model, scores in zip(self.models, np.split(self.scores, ends), strict=True):
            values, counts = np.unique(model.trained_scores, return_counts=True)
            theirs = np.add.reduceat(np.sort(final[model.trained_rows]), counts.cumsum() - counts)
            order = np.argsort(scores)  # a search in order is several times faster
            shift = np.empty(len(scores))
            shift[order] = np.interp(scores[order], values, theirs / counts - values)
            translated.append(scores + shift)
        return np.concatenate(translated)


def scale_map(scores: Array, reference: Array, weight: Array, low: float) -> ScoreMap:
    """Gives `scores` the distribution of `reference`, taken from [−1, 1] to [`low`, 1]."""
    knots, weight = _knots(scores), np.abs(weight)
    levels = _cumulative(scores, weight, knots, [(np.zeros(len(scores), np.intp), 1.0)], 1)[0]
    order = np.argsort(reference)
    below = weight[order].cumsum() - weight[order] / 2
    values = (1 + np.interp(levels, below / weight.sum(), reference[order])) / 2
    values[[0, -1]] = 0, 1
    return ScoreMap(knots, low + (1 - low) * _rising(values))


def flat_map(study: "Study", rows: Array, scores: Array) -> ScoreMap:
    """Gives the quantile of `scores` in the flat class, at the event's values of `flat_in`."""
    own = study.data.y[rows] == study.flat_label
    rows, scores = rows[own], scores[own]
    weight, knots = study.data.weight[rows], _knots(scores)
    if not study.flat_in:
        everywhere = [(np.zeros(len(rows), np.intp), 1.0)]
        return ScoreMap(knots, _rising(_cumulative(scores, weight, knots, everywhere, 1)[0]))
    points = [study.data.column(name)[rows].astype(np.float32) for name in study.flat_in]
    # As for a histogram's bins, this power balances the bias of wide nodes against their noise.
    nodes = 1.2 * (weight.sum() ** 2 / np.square(weight).sum()) ** (1 / (2 + len(points)))
    count = int(np.clip(nodes, 2, _MOST_NODES[len(points)]))
    grids = tuple(
        _nodes(name, one, weight, count) for name, one in zip(study.flat_in, points, strict=True)
    )
    shape, shares = tuple(map(len, grids)), corners(grids, points)
    values = _cumulative(scores, weight, knots, shares, math.prod(shape))
    # A node's events lie mostly on its inner side, which biases it. Flattening again mends that.
    low, upper = place_on(knots, scores)
    for _ in range(_REFLATTENINGS):
        once = np.zeros(len(scores))
        for node, share in shares:
            once += share * (values[node, low] * (1 - upper) + values[node, low + 1] * upper)
        again = _cumulative(once, weight, _LEVELS, shares, len(values))
        for old, new in zip(values, again, strict=True):
            old[:] = np.interp(old, _LEVELS, new)
    columns = tuple(study.columns.index(name) for name in study.flat_in)
    return ScoreMap(knots, _rising(values).reshape(*shape, -1), grids, columns)


def flattened(study: "Study", rows: Array, scores: Array) -> Array:
    """The out-of-fold `scores` of `rows`, through a flat map that is fitted on them."""
    return flat_map(study, rows, scores)(scores, study.matrix(rows))


def _knots(scores: Array) -> Array:
    """Quantiles that crowd into the tails, and two far ends that keep new extremes in order."""
    reach = -ndtri(1 / (len(scores) + 1))
    inner = np.unique(np.quantile(scores, ndtr(np.linspace(-reach, reach, _KNOTS))))
    inner = inner[np.diff(inner, prepend=-np.inf) > _CLOSEST]
    span = 10 * max(np.ptp(scores), _CLOSEST)
    return np.r_[scores.min() - span, inner, scores.max() + span]


def _nodes(name: str, values: Array, weight: Array, count: int) -> Array:
    """The centres of `count` equally filled bins, and beyond these any value that many share.

    Such a lump, as of a default value or a rare number of jets, is unlike the events next to it.
    Missing and infinite values are lumps at the ends of float32, too far away to touch others.
    """
    values, weight = values[weight != 0], np.abs(weight[weight != 0])
    known = np.isfinite(values)
    finite = values[known].astype(np.float64)
    if not len(finite) or finite.min() == finite.max():
        raise RootCVError(f"flat_in={name!r} does not vary in the class that is to be flat.")
    levels = (np.arange(count) + 0.5) / count
    nodes = np.unique(np.quantile(finite, levels, weights=weight[known], method="inverted_cdf"))
    values = np.nan_to_num(values, nan=float(np.finfo(np.float32).min))
    beyond, sizes = np.unique(
        values[(values < nodes[0]) | (values > nodes[-1])], return_counts=True
    )
    lumps = beyond[sizes >= max(_EVENTS_PER_LUMP, len(values) / count / 16)]
    return np.union1d(nodes if len(nodes) > 1 else [finite.min(), finite.max()], lumps)


def _cumulative(
    scores: Array,
    weight: Array,
    knots: Array,
    shares: Sequence[tuple[Array, Array | float]],
    nodes: int,
) -> Array:
    """Nodes × knots: the share of each node's weight below the knot; half of what lies on it."""
    sums = np.zeros(nodes * len(knots))
    for side in ("left", "right"):
        place = knots[:-1].searchsorted(scores, side)
        for node, share in shares:
            sums += np.bincount(node * len(knots) + place, weight * share, len(sums))
    below = sums.reshape(nodes, -1).cumsum(axis=1)
    # A node that negative weights or a correlation leave empty takes the shape of all events.
    below[below[:, -1] <= 0] = below.sum(axis=0)
    return below / below[:, -1:]


def _rising(values: Array) -> Array:
    """Strictly rising in [0, 1], though signed weights can turn a sum back."""
    from_above = np.minimum.accumulate(values[..., ::-1], axis=-1)[..., ::-1]
    values = np.clip((np.maximum.accumulate(values, axis=-1) + from_above) / 2, 0, 1)
    return (1 - _SLOPE) * values + _SLOPE * np.linspace(0, 1, values.shape[-1])
