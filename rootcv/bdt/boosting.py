"""The boosting loop: many trees per call, without returning to Python."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from .growing import Private, Settings, Shared, grow_tree
from .jit import kernel
from .losses import adaboost_pairs, adaboost_values, logistic_pairs, newton_values
from .routing import BLOCK, add_tree
from .simd import bits, count_bits, load64

_LANES = np.arange(64, dtype=np.uint32)


class Batch(NamedTuple):
    """Room for a few trees."""

    n_splits: Array  # (trees,)
    splits: Array  # (trees, most leaves - 1, 3)
    values: Array  # (trees, most leaves)


@kernel
def draw_bag(n_cells: int, share: float, key: int, start: int, stop: int, mask: Array) -> int:
    """Put each cell in words `start` to `stop` into the bag with probability `share`."""
    count = 0
    for word in range(start, stop):
        drawn = ~np.uint64(0)
        if share < 1:
            mixed = (load64(_LANES, 0) + (word * 64 + key)) * 0x9E3779B1
            mixed = (mixed ^ (mixed >> 16) ^ key) * 0x7FEB352D
            mixed = (mixed ^ (mixed >> 15)) * 0x846CA68B
            drawn = bits(mixed < np.uint32(share * 2.0**32))
        if word * 64 + 64 > n_cells:
            drawn &= (np.uint64(1) << np.uint64(max(n_cells - word * 64, 0))) - np.uint64(1)
        mask[word] = drawn
        count += count_bits(drawn)
    return count


@kernel
def boost(
    shared: Shared, own: Private, settings: Settings, keys: Array, batch: Batch, meeting: Array
) -> None:
    """Grow one tree per random key, keeping `margin` and `shared.pairs` up to date."""
    bounds, columns, pairs = shared.bounds, shared.columns, shared.pairs
    n_cells, weights, margin, scratch = len(shared.rows), shared.weights, shared.margin, own.scratch
    for tree in range(len(keys)):
        for s in range(own.first, own.last):
            shared.counts[0, s] = draw_bag(
                n_cells, settings.subsample, keys[tree], bounds[s], bounds[s + 1], shared.masks[0]
            )
        n_splits = batch.n_splits[tree] = grow_tree(
            shared, own, settings, batch.splits[tree], meeting
        )
        splits, values = batch.splits[tree, :n_splits], batch.values[tree, : n_splits + 1]
        factor = scale = 1.0
        if settings.adaboost:
            factor, scale = adaboost_values(own.leaf_sums, settings.learning_rate, n_cells, values)
        else:
            newton_values(own.leaf_sums, settings.learning_rate, values)

        for start in range(bounds[own.first] * 64, bounds[own.last] * 64, BLOCK):
            add_tree(columns, start, splits, values, scratch, margin)
            if settings.adaboost:
                adaboost_pairs(scratch.steps, factor, scale, weights, start, pairs)
            else:
                logistic_pairs(margin, weights, start, pairs)
        for start in own.held_out:
            add_tree(columns, start, splits, values, scratch, margin)


@kernel
def first_pairs(adaboost: bool, weights: Array, margin: Array, zeros: Array, pairs: Array) -> None:
    for start in range(0, weights.shape[1], BLOCK):
        if adaboost:
            adaboost_pairs(zeros, np.float64(1), np.float64(1), weights, start, pairs)
        else:
            logistic_pairs(margin, weights, start, pairs)
