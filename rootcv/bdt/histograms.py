"""Sums of gradient and hessian per variable and bin, over the cells of one node.

A node's cells are a bit mask, 64 to a word. A histogram is flat, in the order
[group of 8 variables][bin][variable][hessian, gradient]: a group fits the first-level cache, and
one bin of it is one vector for the split search.
"""

import numpy as np

from ..core.arrays import Array
from .binning import BINS
from .jit import inlined, kernel
from .simd import (
    bits,
    count_bits,
    full_like,
    load8,
    load16,
    load64,
    load_word,
    lowest_bit,
    prefetch,
    signed_to_float32,
    store,
    view_as_uint32,
    widen_to_uint32,
)

GROUP = 8
GROUP_SIZE = BINS * GROUP * 2
_TILE = 32
CHUNK = 4096
_AHEAD = 64  # cells, enough to cover the wait for main memory
_CACHE_BYTES = 1 << 19
LIST_SIZE = CHUNK + 64 + _AHEAD + 8

_SET_BITS = np.argsort(
    1 - np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little"),
    axis=1,
    kind="stable",
).astype(np.uint8)


def histogram_size(n_variables: int) -> int:
    return -(-n_variables // GROUP) * GROUP_SIZE


@kernel
def split_mask(
    column: Array, cut: int, start: int, stop: int, below: Array, above: Array
) -> tuple[int, int]:
    """Move the cells whose bin is at least `cut` from `below` to `above`, and count both."""
    n_below = n_above = 0
    for word in range(np.uint64(start), np.uint64(stop)):
        passed = bits(load64(column, np.int64(word) * 64) >= cut)
        members = below[word]
        below[word] = members & ~passed
        above[word] = members & passed
        n_below += count_bits(members & ~passed)
        n_above += count_bits(members & passed)
    return n_below, n_above


@inlined
def _list_cells(mask: Array, word: int, stop: int, sparse: bool, cells: Array) -> tuple[int, int]:
    """List about `CHUNK` set bits. Both ways write ahead, so as not to branch on each bit."""
    count = 0
    while word < stop and count < CHUNK:
        members = mask[np.uint64(word)]
        if sparse:
            end = count + count_bits(members)
            while True:
                for step in range(4):
                    cells[np.uint64(count + step)] = word * 64 + lowest_bit(members)
                    members &= members - np.uint64(1)
                count += 4
                if count >= end:
                    break
            count = end
        else:
            for step in range(8):
                byte = np.uint8(members >> np.uint64(8 * step))
                positions = widen_to_uint32(load8(_SET_BITS, byte * 8))
                store(cells, count, positions + (word * 64 + 8 * step))
                count += count_bits(byte)
        word += 1
    return word, count


@inlined
def _is_unbroken(mask: Array, start: int, n_members: int) -> bool:
    """Whether the members are the first cells from word `start` on, as in a root without a bag."""
    for taken in range(0, n_members, 64):
        if lowest_bit(~mask[start + taken // 64]) < min(n_members - taken, 64):
            return False
    return True


@inlined
def _add_cell(rows: Array, first: int, width: int, pairs: Array, cell: int, sums: Array) -> None:
    pair, row = load_word(pairs, 2 * cell), cell * rows.shape[1] + first
    for j in range(GROUP):
        if j < width:
            at = first * BINS + np.int64(rows.flat[np.uint64(row + j)]) * GROUP + j
            sums[np.uint64(at)] += pair


@inlined
def _add_cells(
    rows: Array,
    first: int,
    width: int,
    pairs: Array,
    cells: Array,
    run: int,
    count: int,
    sums: Array,
) -> None:
    """Add `count` cells: from `run` on, or those listed if it is negative."""
    if run >= 0:
        for cell in range(run, run + count):
            _add_cell(rows, first, width, pairs, cell, sums)
        return
    uncached = rows.size > _CACHE_BYTES
    for i in range(count):
        if uncached:
            coming = np.int64(cells[np.uint64(i + _AHEAD)])
            # A row can straddle two cache lines, and the next groups will need both.
            prefetch(rows, coming * rows.shape[1] + first)
            prefetch(rows, coming * rows.shape[1] + min(first + 63, rows.shape[1] - 1))
            prefetch(pairs, 2 * coming)
        _add_cell(rows, first, width, pairs, np.int64(cells[i]), sums)


@kernel
def fill_histogram(
    rows: Array,
    pairs: Array,
    units: Array,
    mask: Array,
    start: int,
    stop: int,
    n_members: int,
    cells: Array,
    sums: Array,
    out: Array,
) -> None:
    """Histogram the `n_members` cells in words `start` to `stop`. `sums` is left all zero."""
    sparse = n_members < 3 * (stop - start)
    # Rows of more than a cache line are read in strides, and need the list to be prefetched.
    unbroken = rows.shape[1] <= 64 and _is_unbroken(mask, start, n_members)
    word = start
    while word < stop:
        if unbroken:
            run, count = 64 * word, min(CHUNK, n_members - 64 * (word - start))
            word += CHUNK // 64
        else:
            run = -1
            word, count = _list_cells(mask, word, stop, sparse, cells)
        for first in range(0, rows.shape[1], GROUP):
            width = min(GROUP, rows.shape[1] - first)
            if width == GROUP:  # a constant width compiles to a tighter loop
                _add_cells(rows, first, GROUP, pairs, cells, run, count, sums)
            elif width == 4:
                _add_cells(rows, first, 4, pairs, cells, run, count, sums)
            else:
                _add_cells(rows, first, width, pairs, cells, run, count, sums)
    unit = load16(units, 0)
    for at in range(0, len(sums), GROUP):
        packed = load8(sums, at)
        store(out, 2 * at, signed_to_float32(view_as_uint32(packed)) * unit)
        store(sums, at, full_like(packed, 0))
