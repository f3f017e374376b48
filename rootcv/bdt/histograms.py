"""Sums of gradient and hessian per variable and bin, over the cells of one node.

A node's cells are a bit mask, 64 to a word. A histogram is flat, in the order
[group of 8 variables][bin][variable][hessian, gradient], so that one bin of a group is one
vector for the split search.
"""

import numpy as np

from ..core.arrays import Array
from .binning import BINS
from .jit import inlined, kernel
from .listing import CHUNK, list_cells
from .simd import (
    bits,
    count_bits,
    full_like,
    load8,
    load16,
    load64,
    load_word,
    prefetch,
    signed_to_float32,
    store,
    view_as_uint32,
)

GROUP = 8
GROUP_SIZE = BINS * GROUP * 2
_TILE = 2 * GROUP  # variables per pass over the cells, for 32 kB of sums
_AHEAD = 64  # cells, enough to cover the wait for main memory
_CACHE_BYTES = 1 << 19
LIST_SIZE = CHUNK + 64 + _AHEAD + 16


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
def _add_cells(
    rows: Array,
    first: int,
    width: int,
    pairs: Array,
    cells: Array,
    count: int,
    fetch: bool,
    sums: Array,
) -> None:
    """Add the listed cells to the sums of `width` variables from `first` on."""
    p = rows.shape[1]
    for i in range(count):
        if fetch:
            coming = np.int64(cells[np.uint64(i + _AHEAD)])
            # A row can straddle two cache lines, and the next passes will need both.
            prefetch(rows, coming * p + first)
            prefetch(rows, coming * p + min(first + 63, p - 1))
            prefetch(pairs, 2 * coming)
        cell = np.int64(cells[i])
        pair = load_word(pairs, 2 * cell)
        for j in range(_TILE):
            if j >= width:
                break
            found = np.int64(rows.flat[np.uint64(cell * p + first + j)])
            sums[np.uint64((j // GROUP * BINS + found) * GROUP + j % GROUP)] += pair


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
    mean = n_members / max(stop - start, 1)
    likely = int(mean + 1.5 * np.sqrt(mean)) + 1
    # The processor foresees dense reads of short rows by itself.
    fetch = rows.size > _CACHE_BYTES and (mean < 32 or rows.shape[1] > 64)
    word, unit = start, load16(units, 0)
    while word < stop:
        fresh = word == start
        word, count = list_cells(mask, word, stop, likely, cells)
        for first in range(0, rows.shape[1], _TILE):
            # With one list for the whole node, all passes can use the same sums, still in cache.
            part = sums[0 if fresh and word == stop else first * BINS :]
            width = rows.shape[1] - first
            # Constant arguments compile to tighter loops.
            if fetch:
                _add_cells(rows, first, width, pairs, cells, count, True, part)
            elif width == 4:
                _add_cells(rows, first, 4, pairs, cells, count, False, part)
            else:
                _add_cells(rows, first, width, pairs, cells, count, False, part)
            if word == stop:
                for at in range(0, min(_TILE * BINS, len(sums) - first * BINS), GROUP):
                    packed = load8(part, at)
                    unpacked = signed_to_float32(view_as_uint32(packed)) * unit
                    store(out, 2 * (first * BINS + at), unpacked)
                    store(part, at, full_like(packed, 0))
