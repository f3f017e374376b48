"""Sums of gradient and hessian per variable and bin, over the cells of one node.

A node's cells are a bit mask, 64 to a word. A histogram is flat, in the order
[group of 4 variables][bin][variable][hessian, gradient], so that the split search can read one
bin of a whole group at once.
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

GROUP = 4
GROUP_SIZE = BINS * GROUP * 2
_TILE = 8 * GROUP  # variables per pass over the cells, for 64 kB of sums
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
def _fetch_cell(rows: Array, first: int, pairs: Array, cell: int) -> None:
    p = rows.shape[1]
    prefetch(rows, cell * p + first)
    prefetch(rows, cell * p + min(first + 63, p - 1))  # a row can straddle two cache lines
    prefetch(pairs, 2 * cell)


@inlined
def _add_to_group(rows: Array, row: int, group: int, width: int, pair: int, sums: Array) -> None:
    for j in range(GROUP):
        if j < width:
            found = np.int64(rows.flat[np.uint64(row + group + j)])
            sums[np.uint64(group * BINS + found * GROUP + j)] += pair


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
    p, whole = rows.shape[1], width - width % GROUP
    for i in range(min(_AHEAD, count) if fetch else 0):
        _fetch_cell(rows, first, pairs, np.int64(cells[i]))
    for i in range(count):
        if fetch:
            _fetch_cell(rows, first, pairs, np.int64(cells[np.uint64(i + _AHEAD)]))
        cell = np.int64(cells[i])
        pair = load_word(pairs, 2 * cell)
        row = cell * p + first
        for group in range(0, _TILE, GROUP):
            if group >= whole:
                break
            _add_to_group(rows, row, group, GROUP, pair, sums)
        if width > whole:
            _add_to_group(rows, row, whole, width - whole, pair, sums)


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
    fetch = rows.size > _CACHE_BYTES
    word, unit = start, load16(units, 0)
    while word < stop:
        fresh = word == start
        word, count = list_cells(mask, word, stop, likely, cells)
        for first in range(0, rows.shape[1], _TILE):
            # With one list for the whole node, all passes can use the same sums, still in cache.
            part = sums[0 if fresh and word == stop else first * BINS :]
            width = min(rows.shape[1] - first, _TILE)
            # Constant arguments compile to tighter loops.
            if fetch:
                _add_cells(rows, first, width, pairs, cells, count, True, part)
            elif width == 4:
                _add_cells(rows, first, 4, pairs, cells, count, False, part)
            else:
                _add_cells(rows, first, width, pairs, cells, count, False, part)
            if word == stop:
                for at in range(0, min(_TILE * BINS, len(sums) - first * BINS), 8):
                    packed = load8(part, at)
                    unpacked = signed_to_float32(view_as_uint32(packed)) * unit
                    store(out, 2 * (first * BINS + at), unpacked)
                    store(part, at, full_like(packed, 0))
