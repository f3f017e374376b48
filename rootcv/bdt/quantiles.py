"""Where to put the bin edges."""

import numpy as np

from ..core.arrays import Array
from .binning import BINS, MISSING_CUT, Grid, make_grid
from .jit import inlined, kernel

# Quantiles of 255 bins gain nothing from more events than this.
_SAMPLE = 100_000
# Sorted in one call, since each call hands the interpreter to another fold's thread and back.
_VARIABLES_AT_ONCE = 16
_HIGHEST = -MISSING_CUT
_KEEP, _BEFORE_SPIKE, _QUANTILE = range(3)


def quantile_grid(X: Array, labels: Array, weight: Array, max_bins: int) -> tuple[Grid, Array]:
    """Class-balanced quantiles of |weight|, and each variable's finite (lowest, highest) value.

    Events of weight zero play no part.
    """
    used = weight != 0
    classes = [np.flatnonzero(used & (labels == k)) for k in range(int(labels.max()), -1, -1)]
    generator, most = np.random.default_rng(0), _SAMPLE // len(classes)
    picks = [
        rows if len(rows) <= most else np.sort(generator.choice(rows, most, replace=False))
        for rows in classes
    ]
    shares = np.concatenate([np.abs(weight[rows]) / np.abs(weight[rows]).sum() for rows in picks])
    share_bits = shares.astype(np.float32).view(np.uint32)
    value_bits = X.take(np.concatenate(picks), axis=0).view(np.uint32)

    n, p = value_bits.shape
    edges, spans = np.full((p, BINS), np.nan, np.float32), np.empty((p, 2), np.float32)
    room = np.empty((min(p, _VARIABLES_AT_ONCE), n), np.uint64)
    scratch = np.empty(n, np.float32), np.empty(n), np.empty(n, np.uint8)
    for first in range(0, p, len(room)):
        packed = room[: p - first]
        _pack(value_bits, first, share_bits, packed)
        packed.sort()  # several times faster than `argsort` of the values
        _place_edges(packed, max_bins - 1, *scratch, edges[first:], spans[first:])
    return make_grid(list(range(p)), list(edges)), spans


@kernel
def _pack(value_bits: Array, first: int, share_bits: Array, packed: Array) -> None:
    """Each value above its share, in integers that sort as the values do. NaN go to the ends."""
    for start in range(0, len(value_bits), 64):
        for j in range(len(packed)):
            for i in range(np.uint64(start), np.uint64(min(start + 64, len(value_bits)))):
                bits = value_bits[i, np.uint64(first + j)]
                ordered = np.uint32(bits ^ (0xFFFFFFFF if bits >> 31 else 0x80000000))
                packed[j, i] = np.uint64(ordered) << np.uint64(32) | share_bits[i]


@inlined
def _distinct(packed: Array, values: Array, shares: Array) -> int:
    """Unpack the values that are not missing, adding up the shares of equal ones."""
    count = 0
    for i in range(len(packed)):
        ordered = np.uint32(packed[i] >> np.uint64(32))
        bits = np.uint32(ordered ^ (0x80000000 if ordered >> 31 else 0xFFFFFFFF))
        value = bits.view(np.float32)
        if value >= MISSING_CUT:
            if count == 0 or value != values[count - 1]:
                values[count], shares[count] = value, 0
                count += 1
            shares[count - 1] += np.uint32(packed[i]).view(np.float32)
    return count


@inlined
def _equal_parts(shares: Array, parts: int, cut_after: Array) -> int:
    """Mark where to cut, and give the least mark that counts.

    A spike takes one bin, not all that it spans.
    """
    total = rest = 0.0
    n_spikes = 0
    for i in range(len(shares)):
        total += shares[i]
    for i in range(len(shares)):
        is_spike = shares[i] > total / parts
        n_spikes += is_spike
        rest += 0 if is_spike else shares[i]
    # Twice a bin's share, so that a cut falls on the spike's far side for certain.
    spike = 2 * rest / max(parts - 2 * n_spikes, 1)
    width = (rest + n_spikes * spike) / parts
    running, part, marks = 0.0, 1, 0
    for i in range(len(shares) - 1):
        running += spike if shares[i] > total / parts else shares[i]
        cut_after[i] = _BEFORE_SPIKE if shares[i + 1] > total / parts else _KEEP
        # The offset keeps equal weights from landing on a target, where rounding would decide.
        while part < parts and running >= (part - 1e-4) * width:
            cut_after[i] = _QUANTILE
            part += 1
        marks += cut_after[i] != _KEEP
    return _BEFORE_SPIKE if marks < parts else _QUANTILE


@kernel
def _place_edges(
    packed: Array,
    n_bins: int,
    values: Array,
    shares: Array,
    cut_after: Array,
    edges: Array,
    spans: Array,
) -> None:
    """Edges halfway between distinct values: all of them, if there are bins enough."""
    for j in range(len(packed)):
        count = _distinct(packed[j], values, shares)
        finite = count - (count > 0 and values[count - 1] > _HIGHEST)
        spans[j, 0] = values[0] if finite else _HIGHEST
        spans[j, 1] = values[finite - 1] if finite else MISSING_CUT
        least = _equal_parts(shares[:count], n_bins, cut_after) if count > n_bins else _KEEP
        edges[j, 0], placed = MISSING_CUT, 1
        for i in range(count - 1):
            if cut_after[i] >= least:
                below, above, half = values[i], values[i + 1], np.float32(0.5)
                middle = min(below * half + above * half, _HIGHEST)
                # Between neighbouring floats the middle can round down, and not separate them.
                edges[j, placed] = middle if middle > below else above
                placed += 1
