"""The binned events of one fit.

Events with the same bins are one *cell* with a signal and a background weight, and cells are
ordered by a hash of their bins. A fit therefore depends neither on the order of the events nor
on whether one is repeated or weighted, and discrete variables train faster.

Events of weight zero, which is how held-out events are passed, come last. They are scored along
with the others and never enter a sum.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from .binning import Grid, bin_values, frozen, quantile_grid
from .jit import kernel
from .routing import BLOCK
from .simd import prefetch
from .team import share_out


@dataclass(frozen=True)
class Cells:
    grid: Grid
    spans: Array  # (variables, 2) lowest and highest value
    rows: Array  # (training cells, variables) uint8, for histograms
    columns: Array  # (variables, all cells padded to whole blocks) uint8, for routing
    weights: Array  # (2, training cells padded to whole blocks) float32: signal, background
    of_event: Array  # (events,) uint32


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> Array:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)


def make_cells(X: Array, is_signal: Array, weight: Array, max_bins: int, threads: int) -> Cells:
    X = frozen(X)
    n, p = X.shape
    grid, spans = quantile_grid(X, is_signal, weight, max_bins)
    binned = np.empty((n, p), np.uint8)
    keys = np.empty(n, np.uint64)
    held_out = weight == 0

    def bin_part(start: int, stop: int) -> None:
        bin_values(X[start:stop], grid, binned[start:stop], p, 1)
        _sort_keys(binned, held_out, start, stop, keys)

    share_out(bin_part, n, threads, 1 << 16)
    keys.sort()
    rows = aligned_zeros((n, p), np.uint8)
    of_event = np.empty(n, np.uint32)
    n_training, n_cells = _merge(binned, keys, rows, of_event)
    binned = keys = np.empty(0)  # type: ignore[assignment]  # frees them

    # An odd number of blocks keeps the columns from competing for the same cache sets.
    columns = aligned_zeros((p, (-(-n_cells // BLOCK) | 1) * BLOCK), np.uint8)
    share_out(lambda a, b: _transpose(rows, a, b, columns), n_cells, threads, 1 << 16)

    weights = aligned_zeros((2, -(-n_training // BLOCK) * BLOCK), np.float32)
    for target, side in zip(weights, (is_signal, ~is_signal), strict=True):
        sums = np.bincount(of_event[side], weight[side], n_cells)[:n_training]
        target[:n_training] = sums * (n_training / np.abs(weight).sum())
    return Cells(grid, spans, rows[:n_training], columns, weights, of_event)


@kernel
def _sort_keys(binned: Array, held_out: Array, start: int, stop: int, keys: Array) -> None:
    """One bit for held out, 31 of hash, 32 for the event's position."""
    for event in range(start, stop):
        row = binned[event]
        mixed = np.uint64(0)
        for j in range(len(row)):
            mixed = mixed * np.uint64(257) + row[j]
        for _ in range(2):
            mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
        high = mixed >> np.uint64(33) | np.uint64(held_out[event]) << np.uint64(31)
        keys[event] = high << np.uint64(32) | np.uint64(event)


@kernel
def _merge(binned: Array, keys: Array, rows: Array, of_event: Array) -> tuple[int, int]:
    """Copy each run of equal rows once. Returns the numbers of training cells and of all."""
    n, p = binned.shape
    n_cells = n_training = 0
    for i in range(n):
        prefetch(binned, np.uint32(keys[min(i + 16, n - 1)]) * p)
        event = np.uint32(keys[i])
        row = binned[event]
        repeated = i > 0 and (keys[i] ^ keys[i - 1]) >> np.uint64(32) == 0
        if repeated:
            for j in range(p):
                repeated &= rows[n_cells - 1, j] == row[j]
        if not repeated:
            cell = rows[n_cells]
            for j in range(p):
                cell[j] = row[j]
            n_cells += 1
            n_training += keys[i] >> np.uint64(63) == 0
        of_event[event] = n_cells - 1
    return n_training, n_cells


@kernel
def _transpose(rows: Array, start: int, stop: int, columns: Array) -> None:
    for first in range(start, stop, BLOCK):
        for j in range(rows.shape[1]):
            for cell in range(first, min(first + BLOCK, stop)):
                columns[j, np.uint64(cell)] = rows[np.uint64(cell), j]
