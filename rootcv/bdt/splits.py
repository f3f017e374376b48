"""The best cut of a node, from its histogram.

The gain G_L²/H_L + G_R²/H_R − G²/H is the Newton gain for gradient boosting and the Gini gain
for AdaBoost. It is computed as H·d²/(H_L·H_R) with d = G_L − H_L·G/H, which has no cancellation.
"""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from .binning import BINS, Grid, find_bin
from .histograms import GROUP, GROUP_SIZE
from .jit import inlined, kernel
from .memory import aligned_zeros
from .simd import even_lanes, full_like, joined, load8, load16, odd_lanes, store, where

NODE = np.dtype(
    [
        ("gradient", np.float64),
        ("hessian", np.float64),
        ("gain", np.float64),
        ("leaf", np.int64),
        ("depth", np.int64),
        ("column", np.int64),  # -1 if there is no cut
        ("bin", np.int64),
    ]
)
# Gains per unit hessian below this are rounding noise, as in a pure node.
_NOISE = 1e-10
# So is this share of a node's hessian in one bin.
_EMPTY = 1e-6
_AT_ONCE = 2 * GROUP  # variables of a node


class Search(NamedTuple):
    """Which cuts are tried, and room to work in."""

    n_cuts: int  # 0 for every bin edge
    even: bool  # in value, as TMVA spaces them, and not in rank
    grid: Grid
    spans: Array
    allowed: Array  # (BINS, 16) 1 where a lane may cut, else 0
    lanes: Array  # (32,)


def make_search(n_cuts: int, even: bool, grid: Grid, spans: Array) -> Search:
    allowed = aligned_zeros((BINS, 16), np.float32)
    allowed[:] = n_cuts == 0
    return Search(n_cuts, even, grid, spans, allowed, aligned_zeros((32,), np.float32))


def crowded_columns(grid: Grid, spans: Array, n_cuts: int) -> list[int]:
    """Where one step of an even grid holds nearly all of a variable's quantiles."""
    crowded = []
    for column, (edges, span) in enumerate(zip(grid.edges, spans.astype(float), strict=True)):
        inner = edges[1:][edges[1:] < span[1]]
        if len(inner) >= 10:
            steps = (inner - span[0]) / (span[1] - span[0]) * (n_cuts + 1)
            if np.bincount(steps.astype(int)).max() > 0.9 * len(inner):
                crowded.append(column)
    return crowded


@inlined
def _allow_cuts(search: Search, histogram: Array, total: float, column: int, lane: int) -> None:
    """Space the candidates evenly over the node's own bins, or over its range of values."""
    hessians = histogram[column // GROUP * GROUP_SIZE + 2 * (column % GROUP) :: 2 * GROUP]
    edges = search.grid.edges[column]
    first, last = 1, BINS - 1
    while first < last and abs(hessians[first]) <= _EMPTY * total:
        first += 1
    while first < last and abs(hessians[last]) <= _EMPTY * total:
        last -= 1
    search.allowed[1, lane] = 1  # missing against present
    if not search.even:
        step = (last + 1 - first) / (search.n_cuts + 1)
        for k in range(1, search.n_cuts + 1):
            search.allowed[min(first + int(k * step + 0.5), last), lane] = 1
        return
    low, high = np.float64(search.spans[column, 0]), np.float64(search.spans[column, 1])
    low = edges[first - 1] if edges[first - 1] > low else low
    high = edges[last] if edges[last] < high else high
    step = (high - low) / (search.n_cuts + 1)
    for k in range(1, search.n_cuts + 1):
        x = low + k * step
        cut = max(find_bin(search.grid, column, x), 1)
        search.allowed[cut + (edges[cut] - x < x - edges[cut - 1]), lane] = 1


@kernel
def sums_below(histogram: Array, column: int, cut: int) -> tuple[float, float]:
    gradient = hessian = 0.0
    start = column // GROUP * GROUP_SIZE + 2 * (column % GROUP)
    for b in range(cut):
        gradient += histogram[np.uint64(start + 2 * GROUP * b + 1)]
        hessian += histogram[np.uint64(start + 2 * GROUP * b)]
    return gradient, hessian


@kernel
def find_splits(
    histograms: Array, nodes: Array, first: int, second: int, least: float, search: Search
) -> None:
    """Set the best cut of two nodes at once, 8 variables of each to a vector.

    Both sides of a cut need a hessian of `least`. The first variable and lowest cut win ties.
    """
    lanes, allowed = search.lanes, search.allowed
    for lane in range(16):
        node = nodes[first if lane < _AT_ONCE else second]
        node.gain, node.column = _NOISE, -1
        lanes[lane] = node.hessian
        lanes[16 + lane] = node.gradient / node.hessian
    total, mean = load16(lanes, 0), load16(lanes, 16)
    one, other, n_variables = histograms[first], histograms[second], len(search.spans)
    for start in range(0, n_variables, _AT_ONCE):
        base = start // GROUP * GROUP_SIZE
        # A last group without a partner is searched twice.
        partner = GROUP_SIZE if start + GROUP < n_variables else 0
        if search.n_cuts:
            for at in range(0, 16 * BINS, 16):
                store(allowed, at, full_like(total, 0))
            for lane in range(16):
                slot, column = first if lane < _AT_ONCE else second, start + lane % _AT_ONCE
                if column < n_variables and (lane < _AT_ONCE or first != second):
                    _allow_cuts(search, histograms[slot], nodes[slot].hessian, column, lane)
        gradient = hessian = best = best_bin = cut = full_like(total, 0)
        for step in range(BINS - 1):
            at = base + 2 * GROUP * step
            a = joined(load8(one, at), load8(one, at + partner))
            b = joined(load8(other, at), load8(other, at + partner))
            gradient = gradient + odd_lanes(a, b)
            hessian = hessian + even_lanes(a, b)
            cut = cut + 1
            rest = total - hessian
            excess = gradient - mean * hessian
            gain = excess * excess / (hessian * rest) * load16(allowed, 16 * step + 16)
            gain = where((hessian >= least) & (rest >= least), gain, 0)
            best_bin = where(gain > best, cut, best_bin)
            best = where(gain > best, gain, best)
        store(lanes, 0, best)
        store(lanes, 16, best_bin)
        for lane in range(16):
            node = nodes[first if lane < _AT_ONCE else second]
            if lanes[lane] > node.gain:
                node.gain, node.bin = lanes[lane], lanes[16 + lane]
                node.column = start + lane % _AT_ONCE
