"""Finding the leaf of every event in a block, for training and scoring alike.

A tree is a list of splits. All events start in leaf 0. Split s moves the events of leaf
`splits[s, LEAF]` whose bin in column `splits[s, COLUMN]` is at least `splits[s, BIN]` to the new
leaf s + 1. That is two comparisons of bytes per split, with no branch.
"""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from .jit import inlined
from .memory import aligned_zeros
from .simd import (
    full_like,
    has_avx512,
    load16,
    load256,
    look_up,
    prefetch,
    store,
    where,
    widen_to_float64,
    widen_to_uint32,
)

BLOCK = 256
LEAF, COLUMN, BIN = range(3)
MAX_LEAVES = 1 << 16
_AHEAD = 2 * BLOCK
_CACHE_BYTES = 1 << 23


class Scratch(NamedTuple):
    """Room for a block's leaf numbers in one byte and in two, and for leaf values."""

    narrow: Array
    wide: Array
    steps: Array  # of each event
    table: Array  # of each leaf of a small tree


def routing_scratch() -> Scratch:
    narrow, wide, steps = (
        aligned_zeros((BLOCK,), kind) for kind in (np.uint8, np.uint16, np.float32)
    )
    return Scratch(narrow, wide, steps, table=aligned_zeros((64,), np.float32))


@inlined
def _route(
    columns: Array, start: int, splits: Array, ahead: int, leaves: Array, narrow: bool
) -> None:
    leaf = full_like(load256(leaves, 0), 0)
    for s in range(len(splits)):
        at = splits[s, COLUMN] * columns.shape[1] + start
        if ahead:  # the columns are too many for the processor to follow
            for line in range(0, BLOCK, 64):
                prefetch(columns, at + ahead + line)
        above = load256(columns, at) >= splits[s, BIN]
        new = full_like(leaf, s + 1)
        if narrow:  # few vectors, so let only one comparison wait for the split before
            leaf = where(leaf == where(above, splits[s, LEAF], new), new, leaf)
        else:
            leaf = where((leaf == splits[s, LEAF]) & above, new, leaf)
    store(leaves, 0, leaf)


@inlined
def _values_from_table(n_leaves: int, scratch: Scratch) -> None:
    for first in range(0, n_leaves, 16):
        table = load16(scratch.table, first)
        for i in range(0, BLOCK, 16):
            leaf = widen_to_uint32(load16(scratch.narrow, i))
            found = look_up(table, leaf & 15)
            store(scratch.steps, i, where(leaf >= first, found, load16(scratch.steps, i)))


@inlined
def add_tree(
    columns: Array, start: int, splits: Array, values: Array, scratch: Scratch, margin: Array
) -> None:
    """Add the tree to the `BLOCK` margins from `start` on. Its values stay in `scratch.steps`."""
    n_leaves = len(splits) + 1
    ahead = _AHEAD if columns.size > _CACHE_BYTES and columns.shape[1] > BLOCK else 0
    if n_leaves > 256:
        _route(columns, start, splits, ahead, scratch.wide, False)
        for i in range(BLOCK):
            scratch.steps[i] = values[scratch.wide[i]]
    elif n_leaves > (len(scratch.table) if has_avx512() else 16):
        _route(columns, start, splits, ahead, scratch.narrow, True)
        for i in range(BLOCK):
            scratch.steps[i] = values[scratch.narrow[i]]
    else:
        for leaf in range(n_leaves):  # well before it is read as vectors, which would wait
            scratch.table[leaf] = values[leaf]
        _route(columns, start, splits, ahead, scratch.narrow, True)
        _values_from_table(n_leaves, scratch)
    for i in range(0, BLOCK, 16):
        steps = widen_to_float64(load16(scratch.steps, i))
        store(margin, start + i, load16(margin, start + i) + steps)
