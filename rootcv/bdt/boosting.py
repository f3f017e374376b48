"""The boosting loop: many trees per call, without returning to Python."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from .growing import Private, Settings, Shared, grow_tree
from .jit import inlined, kernel
from .losses import (
    ADABOOST,
    LOGISTIC,
    SOFTMAX,
    adaboost_pairs,
    adaboost_values,
    logistic_pairs,
    newton_values,
    softmax_pairs,
    squared_pairs,
)
from .packing import pack_pairs
from .routing import BLOCK, add_tree
from .simd import bits, count_bits, load64
from .votes import carry_root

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


@inlined
def _spare_the_rest(
    n_cells: int, share: float, key: int, start: int, mask: Array, votes: Array
) -> None:
    """Cancel a block's votes outside the bag: as in TMVA, AdaBoost boosts only what a tree saw."""
    draw_bag(n_cells, share, key, start // 64, (start + BLOCK) // 64, mask)
    for word in range(BLOCK // 64):
        drawn = mask[start // 64 + word]
        for lane in range(64):
            votes[np.uint64(word * 64 + lane)] *= np.float32(np.int32(drawn >> np.uint64(lane)) & 1)


@kernel
def next_pairs(
    loss: int,
    weights: Array,
    margins: Array,
    votes: Array,
    boost: float,
    scale: float,
    start: int,
    pairs: Array,
) -> None:
    """What the next round of trees is to learn, for one block."""
    if loss == LOGISTIC:
        logistic_pairs(margins, weights, start, pairs)
    elif loss == ADABOOST:
        adaboost_pairs(votes, boost, scale, weights, start, pairs)
    elif loss == SOFTMAX:
        softmax_pairs(margins, weights, start, pairs)
    else:
        squared_pairs(margins, weights, start, pairs)


@kernel
def first_pairs(loss: int, shared: Shared, zeros: Array, first: int, stop: int) -> None:
    one = np.float64(1)
    for start in range(first, stop, BLOCK):
        next_pairs(loss, shared.weights, shared.margins, zeros, one, one, start, shared.pairs)


@kernel
def boost(
    shared: Shared, own: Private, settings: Settings, keys: Array, batch: Batch, meeting: Array
) -> None:
    """Grow one tree per random key, for each output in turn, and keep the margins up to date."""
    bounds, columns, margins, scratch = shared.bounds, shared.columns, shared.margins, own.scratch
    n_cells, loss = len(shared.rows), settings.loss
    for tree in range(len(keys)):
        output = tree % len(margins)
        pairs, margin = shared.pairs[output], margins[output]
        for s in range(own.first, own.last):
            pack_pairs(pairs, bounds[s] * 64, bounds[s + 1] * 64, shared.units[s])
            shared.counts[0, s] = draw_bag(
                n_cells, settings.subsample, keys[tree], bounds[s], bounds[s + 1], shared.masks[0]
            )
        n_splits = grow_tree(shared, own, settings, pairs, batch.splits[tree], meeting)
        batch.n_splits[tree] = n_splits
        splits, values = batch.splits[tree, :n_splits], batch.values[tree, : n_splits + 1]
        factor = scale = 1.0
        if loss == ADABOOST:
            factor, scale = adaboost_values(own.leaf_sums, settings.rate, n_cells, values)
            if len(own.tally):
                own.drift[0] = carry_root(own.tally, factor, scale, own.drift[0], own.histograms[0])
        else:
            newton_values(own.leaf_sums, settings.rate, settings.most_step, values)

        for start in range(bounds[own.first] * 64, bounds[own.last] * 64, BLOCK):
            add_tree(columns, start, splits, values, scratch, margin)
            if loss == ADABOOST and settings.subsample < 1:
                _spare_the_rest(
                    n_cells, settings.subsample, keys[tree], start, shared.masks[0], scratch.steps
                )
            if output == len(margins) - 1:
                next_pairs(
                    loss, shared.weights, margins, scratch.steps, factor, scale, start, shared.pairs
                )
        for start in own.held_out:
            add_tree(columns, start, splits, values, scratch, margin)
