"""Finding the leaf of every event in a block, for training and scoring alike.

A tree is a list of splits. All events start in leaf 0. Split s moves the events of leaf
`splits[s, LEAF]` whose bin in column `splits[s, COLUMN]` is at least `splits[s, BIN]` to the new
leaf s + 1. That is two comparisons of bytes per split, with no branch.
"""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from .jit import inlined, kernel
from .simd import (
    full_like,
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


class Scratch(NamedTuple):
    """Room for a block's leaf numbers in one byte and in two, and for its leaf values."""

    narrow: Array
    wide: Array
    steps: Array


def routing_scratch() -> Scratch:
    return Scratch(*(np.zeros(BLOCK, dtype) for dtype in (np.uint8, np.uint16, np.float32)))


@inlined
def _route(
    columns: Array, start: int, splits: Array, values: Array, leaves: Array, out: Array
) -> None:
    leaf = full_like(load256(leaves, 0), 0)
    for s in range(len(splits)):
        above = load256(columns, splits[s, COLUMN] * columns.shape[1] + start) >= splits[s, BIN]
        leaf = where((leaf == splits[s, LEAF]) & above, s + 1, leaf)
    store(leaves, 0, leaf)
    if len(splits) < 16:
        for s in range(len(splits) + 1):
            out[s] = values[s]
        table = load16(out, 0)
        for i in range(0, BLOCK, 16):
            store(out, i, look_up(table, widen_to_uint32(load16(leaves, i))))
    else:
        for i in range(BLOCK):
            out[i] = values[leaves[i]]


@inlined
def fetch_block(columns: Array, start: int, splits: Array) -> None:
    """Ask for what `add_tree` will read: the columns are too many for the processor to follow."""
    if start < columns.shape[1]:
        for s in range(len(splits)):
            for at in range(0, BLOCK, 64):
                prefetch(columns, splits[s, COLUMN] * columns.shape[1] + start + at)


@kernel
def add_tree(
    columns: Array, start: int, splits: Array, values: Array, scratch: Scratch, margin: Array
) -> None:
    """Add the tree to the `BLOCK` margins from `start` on. Its values stay in `scratch.steps`."""
    if len(splits) < 256:
        _route(columns, start, splits, values, scratch.narrow, scratch.steps)
    else:
        _route(columns, start, splits, values, scratch.wide, scratch.steps)
    for i in range(0, BLOCK, 16):
        steps = widen_to_float64(load16(scratch.steps, i))
        store(margin, start + i, load16(margin, start + i) + steps)
