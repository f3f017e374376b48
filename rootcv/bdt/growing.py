"""Growing one tree, depth first.

Open nodes form a stack, each with its mask and histogram. Only the smaller child of a split is
histogrammed; the larger is the difference. Cells are divided into segments by their number alone,
and segment sums are added in order, so the tree does not depend on how many threads share it.
"""

from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Array
from .binning import BINS
from .histograms import fill_histogram, split_mask
from .jit import inlined, kernel
from .routing import BIN, COLUMN, LEAF, Scratch
from .simd import load16, store
from .splits import Search, find_splits, sums_below
from .team import meet
from .votes import count_vote


class Settings(NamedTuple):
    loss: int
    max_depth: int
    rate: float  # the learning rate, in the units of the margin
    most_step: float
    min_leaf_fraction: float
    subsample: float


class Shared(NamedTuple):
    """What all threads of a fit see. Each writes only to its own segments."""

    rows: Array
    columns: Array
    weights: Array
    margins: Array  # (outputs, cells)
    pairs: Array  # (outputs, cells, 2) hessian and gradient
    units: Array  # (segments, 64) of the packed pairs
    masks: Array  # (stack, words)
    bounds: Array  # (segments + 1,) in words
    counts: Array  # (2, segments) cells below and above the latest cut
    partials: Array  # (segments, histogram)


class Private(NamedTuple):
    """What each thread has for itself."""

    first: int  # its segments
    last: int
    held_out: Array  # the first cell of each of its held-out blocks
    scratch: Scratch
    nodes: Array  # (stack,)
    histograms: Array  # (stack, histogram)
    mask_of: Array  # (stack,) each open node's row of `masks`
    cells: Array
    sums: Array
    search: Search
    leaf_sums: Array  # (most leaves, 2) gradient and hessian
    tally: Array  # (2, histogram) of votes, or empty if the root cannot be carried over
    drift: Array  # (1,) above 0 if the first histogram holds the next root already


@inlined
def _histogram(
    shared: Shared, own: Private, pairs: Array, slot: int, side: int, meeting: Array
) -> None:
    out, partials, bounds = own.histograms[slot], shared.partials, shared.bounds
    mask = shared.masks[own.mask_of[slot]]
    for s in range(own.first, own.last):
        part = partials[s] if len(partials) > 1 else out
        words = bounds[s], bounds[s + 1], shared.counts[side, s]
        fill_histogram(shared.rows, pairs, shared.units[s], mask, *words, own.cells, own.sums, part)
    if len(partials) > 1:
        meet(meeting)
        for at in range(0, len(out), 16):
            total = load16(partials, at)
            for s in range(1, len(partials)):
                total = total + load16(partials, s * len(out) + at)
            store(out, at, total)


@inlined
def _divide(shared: Shared, own: Private, top: int, column: int, cut: int, meeting: Array) -> int:
    """Split the top node's mask, the smaller part above it. Returns 1 if that passed the cut."""
    counts, bounds, mask_of = shared.counts, shared.bounds, own.mask_of
    below, above = shared.masks[mask_of[top]], shared.masks[mask_of[top + 1]]
    for s in range(own.first, own.last):
        counts[0, s], counts[1, s] = split_mask(
            shared.columns[column], cut, bounds[s], bounds[s + 1], below, above
        )
    meet(meeting)
    surplus = 0
    for s in range(counts.shape[1]):
        surplus += counts[1, s] - counts[0, s]
    if surplus <= 0:
        return 1
    mask_of[top], mask_of[top + 1] = mask_of[top + 1], mask_of[top]
    return 0


@kernel
def grow_tree(
    shared: Shared, own: Private, settings: Settings, pairs: Array, splits: Array, meeting: Array
) -> int:
    """Grow on the cells of `masks[0]`. Fills `splits` and `leaf_sums`; returns the split count."""
    nodes, histograms, leaf_sums = own.nodes, own.histograms, own.leaf_sums
    for slot in range(len(own.mask_of)):
        own.mask_of[slot] = slot
    zero: Any = np.int64(0)  # a literal 0 would compile each callee once more
    top = n_splits = zero
    meet(meeting)
    tallying = len(own.tally) > 0
    if not own.drift[0]:
        _histogram(shared, own, pairs, top, zero, meeting)
    root = nodes[0]
    root.gradient, root.hessian = sums_below(histograms[0], zero, np.int64(BINS))
    root.leaf = root.depth = 0
    leaf_sums[0, 0], leaf_sums[0, 1] = root.gradient, root.hessian
    if not root.hessian > 0:
        return 0
    least = settings.min_leaf_fraction * root.hessian
    find_splits(histograms, nodes, top, top, least, own.search)

    while top >= 0:
        node = nodes[top]
        if node.column < 0 or n_splits == len(splits):
            if tallying:
                count_vote(histograms[top], 1.0 if node.gradient > 0 else -1.0, own.tally)
            top -= 1
            continue
        left, right, depth = node.leaf, n_splits + 1, node.depth + 1
        splits[n_splits, LEAF] = left
        splits[n_splits, COLUMN] = node.column
        splits[n_splits, BIN] = node.bin
        n_splits += 1
        gradient, hessian = sums_below(histograms[top], node.column, node.bin)
        leaf_sums[left, 0], leaf_sums[left, 1] = gradient, hessian
        leaf_sums[right, 0], leaf_sums[right, 1] = node.gradient - gradient, node.hessian - hessian
        last = depth == settings.max_depth or max(hessian, node.hessian - hessian) < 2 * least
        # The last leaves need histograms of their own only for votes that differ.
        if last and not (tallying and (gradient > 0) != (node.gradient - gradient > 0)):
            node.column = -1
            continue

        side = _divide(shared, own, top, node.column, node.bin, meeting)
        _histogram(shared, own, pairs, top + 1, side, meeting)
        larger, smaller = histograms[top], histograms[top + 1]
        for at in range(0, len(larger), 16):
            store(larger, at, load16(larger, at) - load16(smaller, at))
        for place in range(2):
            child = nodes[top + place]
            child.leaf, child.depth = right if place == side else left, depth
            child.gradient, child.hessian = leaf_sums[child.leaf, 0], leaf_sums[child.leaf, 1]
            child.column = -1
        if not last:
            find_splits(histograms, nodes, top, top + 1, least, own.search)
        top += 1
    return n_splits
