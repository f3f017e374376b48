"""The binned events of one fit.

Events with the same bins are one *cell* with a weight for each class, and cells are ordered by a
hash of their bins. A fit therefore depends neither on the order of the events nor on
whether one is repeated or weighted, and discrete variables train faster.

Events of weight zero, which is how held-out events are passed, come last. They are scored along
with the others and never enter a sum.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.blocks import in_blocks
from .binning import Grid, bin_values, frozen
from .jit import kernel
from .labels import Labels
from .memory import aligned_empty, aligned_zeros
from .quantiles import quantile_grid
from .routing import BLOCK
from .simd import prefetch
from .team import share_out


@dataclass(frozen=True)
class Cells:
    grid: Grid
    spans: Array  # (variables, 2) lowest and highest value
    rows: Array  # (training cells, variables) uint8, for histograms
    columns: Array  # (variables, all cells padded to whole blocks) uint8, for routing
    weights: Array  # (classes, padded training cells) float32; in regression, Σw and Σw·target
    of_event: Array  # (events,) uint32
    labels: Labels


class Events(NamedTuple):
    binned: Array
    y: Array
    weight: Array
    cell: Array


def _column_length(n_cells: int) -> int:
    """An odd number of blocks keeps the columns from competing for the same cache sets."""
    return (-(-n_cells // BLOCK) | 1) * BLOCK


def make_cells(
    X: Array, y: Array, weight: Array, max_bins: int, threads: int, regression: bool = False
) -> Cells:
    X = frozen(X)
    n, p = X.shape
    labels = Labels.of(y, weight, regression)
    grid, spans = quantile_grid(X, np.zeros(n, np.int8) if regression else y, weight, max_bins)
    # First for the events' bins and then for the columns, since fresh memory is slow.
    room = aligned_empty((p * _column_length(n),), np.uint8)
    binned = room[: n * p].reshape(n, p)
    keys = np.empty(n, np.uint64)
    held_out = weight == 0

    def bin_part(start: int, stop: int) -> None:
        bin_values(X[start:stop], grid, binned[start:stop], p, 1)
        _sort_keys(binned, held_out, start, stop, keys)

    share_out(bin_part, n, threads, 1 << 16)
    keys.sort()
    n_training, n_cells = _number_cells(binned, keys)
    rows = aligned_empty((n_cells, p), np.uint8)
    weights = aligned_zeros((max(labels.n_classes, 2), -(-n_training // BLOCK) * BLOCK), np.float32)
    of_event = np.empty(n, np.uint32)
    weight, y = frozen(weight, np.float64), frozen(labels.standardised(y))
    scale = n_training / sum(in_blocks(lambda block: np.abs(weight[block]).sum(), n))

    def collect_part(start: int, stop: int) -> None:
        first, last = keys.searchsorted(np.array([start, stop], np.uint64) << np.uint64(32))
        events = Events(binned, y, weight, of_event)
        _collect(keys[first:last], events, regression, scale, np.zeros(len(weights)), rows, weights)

    share_out(collect_part, n_cells, threads, 1 << 16)
    columns = room[: p * _column_length(n_cells)].reshape(p, -1)
    columns[:, n_cells:] = 0
    share_out(lambda a, b: _transpose(rows, a, b, columns), n_cells, threads, 1 << 16)
    return Cells(grid, spans, rows[:n_training], columns, weights, of_event, labels)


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
def _number_cells(binned: Array, keys: Array) -> tuple[int, int]:
    """Replace each sorted key's hash by its cell. Counts the training cells, and all."""
    n_cells = n_training = 0
    before = ~keys[0]
    for i in range(len(keys)):
        key = keys[i]
        repeated = (key ^ before) >> np.uint64(32) == 0
        if repeated:
            for j in range(binned.shape[1]):
                repeated &= binned[np.uint32(key), j] == binned[np.uint32(before), j]
        if not repeated:
            n_cells += 1
            n_training += key >> np.uint64(63) == 0
        keys[i] = np.uint64(n_cells - 1) << np.uint64(32) | np.uint32(key)
        before = key
    return n_training, n_cells


@kernel
def _collect(
    keys: Array,
    events: Events,
    regression: bool,
    scale: float,
    sums: Array,
    rows: Array,
    weights: Array,
) -> None:
    """Fill in the cells that these numbered keys belong to."""
    binned, y, weight, of_event = events
    n, p = len(keys), binned.shape[1]
    for i in range(n):
        coming = np.int64(np.uint32(keys[min(i + 32, n - 1)]))
        prefetch(binned, coming * p)
        prefetch(binned, coming * p + p - 1)
        prefetch(y, coming)
        prefetch(weight, coming)
        prefetch(of_event, coming)
        event, cell = np.uint32(keys[i]), keys[i] >> np.uint64(32)
        of_event[event] = cell
        if regression:
            sums[0] += weight[event]
            sums[1] += weight[event] * y[event]
        else:
            sums[np.uint32(y[event])] += weight[event]
        if i == n - 1 or keys[i + 1] >> np.uint64(32) != cell:
            for j in range(p):
                rows[cell, j] = binned[event, j]
            for k in range(len(sums)):
                if weight[event] != 0:
                    weights[k, cell] = sums[k] * scale
                sums[k] = 0


@kernel
def _transpose(rows: Array, start: int, stop: int, columns: Array) -> None:
    for first in range(start, stop, BLOCK):
        for j in range(rows.shape[1]):
            for cell in range(first, min(first + BLOCK, stop)):
                columns[j, np.uint64(cell)] = rows[np.uint64(cell), j]
