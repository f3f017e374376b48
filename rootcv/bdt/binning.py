"""From float32 values to one-byte bins.

A value's bin is the number of edges at or below it. The first edge is the lowest float32, so
bin 0 holds missing values (and −inf) alone.
"""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from .jit import inlined, kernel
from .simd import bits, count_bits, load16

BINS = 256
MISSING_CUT = np.finfo(np.float32).min


class Grid(NamedTuple):
    """The edges of each binned column."""

    variable: Array  # (columns,) the input variable that a column bins
    edges: Array  # (columns, BINS) ascending, padded with NaN
    coarse: Array  # (columns, 16) every 16th edge


def make_grid(variable: list[int], edges: list[Array]) -> Grid:
    padded = np.full((len(edges), BINS), np.nan, np.float32)
    for row, column_edges in zip(padded, edges, strict=True):
        row[: len(column_edges)] = column_edges
    return Grid(np.array(variable, np.uint32), padded, padded[:, 15::16].copy())


@inlined
def find_bin(grid: Grid, column: int, x: float) -> int:
    base = 16 * count_bits(bits(x >= load16(grid.coarse, column * 16)))
    return base + count_bits(bits(x >= load16(grid.edges, column * BINS + base)))


@kernel
def bin_values(X: Array, grid: Grid, out: Array, event_step: int, column_step: int) -> None:
    """Write the bin of event i in column c to `out.flat[i * event_step + c * column_step]`."""
    flat = out.flat
    for start in range(0, len(X), 64):
        for column in range(len(grid.variable)):
            source = grid.variable[column]
            for event in range(start, min(start + 64, len(X))):
                found = find_bin(grid, column, X[np.uint64(event), source])
                flat[np.uint64(event * event_step + column * column_step)] = found


def frozen(values: Array, dtype: type = np.float32) -> Array:
    """A read-only view, so that writable and read-only input share one compilation."""
    view: Array = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view
