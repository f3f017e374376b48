"""From float32 values to one-byte bins.

A value's bin is the number of edges at or below it. The first edge is the lowest float32, so
bin 0 holds missing values (and −inf) alone.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .jit import inlined, kernel
from .simd import bits, count_bits, load16

BINS = 256
MISSING_CUT = np.finfo(np.float32).min
# Quantiles of 255 bins gain nothing from more events per class than this.
_SAMPLE = 50_000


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


def quantile_grid(X: Array, is_signal: Array, weight: Array, max_bins: int) -> tuple[Grid, Array]:
    """Class-balanced quantiles of |weight|, and each variable's finite (lowest, highest) value.

    Events of weight zero play no part.
    """
    used = weight != 0
    classes = [np.flatnonzero(used & side) for side in (is_signal, ~is_signal)]
    generator = np.random.default_rng(0)
    picks = [
        rows if len(rows) <= _SAMPLE else np.sort(generator.choice(rows, _SAMPLE, replace=False))
        for rows in classes
    ]
    shares = np.concatenate([np.abs(weight[rows]) / np.abs(weight[rows]).sum() for rows in picks])
    sample = X.take(np.concatenate(picks), axis=0)
    edges = [_edges(column, shares.astype(np.float32), max_bins - 1) for column in sample.T]
    finite = np.isfinite(sample)
    lowest = sample.min(axis=0, where=finite, initial=-MISSING_CUT)
    highest = sample.max(axis=0, where=finite, initial=MISSING_CUT)
    return make_grid(list(range(X.shape[1])), edges), np.column_stack([lowest, highest])


def _edges(values: Array, shares: Array, n_bins: int) -> Array:
    values, shares = _sorted_together(values, shares)
    present = slice(*np.searchsorted(values, np.array([MISSING_CUT, np.nan], np.float32)))
    values, shares = values[present], shares[present]
    steps = np.flatnonzero(values[1:] != values[:-1])
    if len(steps) >= n_bins:
        steps = steps[_equal_parts(np.cumsum(shares, dtype=np.float64)[np.r_[steps, -1]], n_bins)]
    below, above = values[steps], values[steps + 1]
    middle = np.minimum(below / 2 + above / 2, np.finfo(np.float32).max)
    # Between neighbouring floats the middle can round down, which would not separate them.
    return np.r_[MISSING_CUT, np.where(middle > below, middle, above)].astype(np.float32)


def _sorted_together(values: Array, shares: Array) -> tuple[Array, Array]:
    """Sort by value, NaN last. Packed integers sort several times faster than `argsort` runs."""

    def flip_negatives(integers: Array) -> Array:
        return integers ^ ((integers >> 31) & 0x7FFFFFFF)

    as_integers = np.where(np.isnan(values), np.float32(np.nan), values).view(np.int32)
    packed = flip_negatives(as_integers).astype(np.int64) << 32 | shares.view(np.uint32)
    packed.sort()
    ordered = flip_negatives((packed >> 32).astype(np.int32)).view(np.float32)
    return ordered, packed.astype(np.uint32).view(np.float32)


def _equal_parts(cumulative: Array, parts: int) -> Array:
    """The distinct values after which to cut. A spike takes one bin, not all that it spans."""
    shares = np.diff(cumulative, prepend=0.0)
    spikes = shares > cumulative[-1] / parts
    if spikes.any():
        # Twice a bin's share, so that a cut falls on the spike's far side for certain.
        shares[spikes] = 2 * shares[~spikes].sum() / max(parts - 2 * spikes.sum(), 1)
        cumulative = np.cumsum(shares)
    # The offset keeps equal weights from landing on a target, where rounding would decide.
    targets = (np.arange(1, parts) - 1e-4) * (cumulative[-1] / parts)
    cuts = np.searchsorted(cumulative, targets)
    before_spikes = np.flatnonzero(spikes[1:])
    cuts = np.unique(cuts[cuts < len(cumulative) - 1])
    with_spikes = np.union1d(cuts, before_spikes)
    return with_spikes if len(with_spikes) < parts else cuts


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


def frozen(X: Array) -> Array:
    """A read-only float32 view, so that writable and read-only input share one compilation."""
    view = np.ascontiguousarray(X, np.float32).view()
    view.flags.writeable = False
    return view
