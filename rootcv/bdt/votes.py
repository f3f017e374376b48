"""AdaBoost's next root histogram, without another pass over the cells.

A tree multiplies the weights of background by one factor where it votes for signal, and those of
signal where it does not. The leaves' histograms therefore give the next root's, provided that
every cell is in every tree and that no weight is negative.
"""

from ..core.arrays import Array
from .jit import kernel
from .simd import full_like, load16, store, swap_pairs

# Rounding errors build up with each tree and grow with its boost. The root is filled anew after
# 50 trees at most, and before any error has doubled.
_DRIFT_PER_TREE, _MOST_DRIFT = 0.014, 0.7


@kernel
def count_vote(histogram: Array, vote: float, tally: Array) -> None:
    """Add a leaf's histogram to `tally[0]`, and with the sign of its vote to `tally[1]`."""
    size = len(histogram)
    for at in range(0, size, 16):
        part = load16(histogram, at)
        store(tally, at, load16(tally, at) + part)
        store(tally, size + at, load16(tally, size + at) + part * vote)


@kernel
def carry_root(tally: Array, boost: float, scale: float, drift: float, root: Array) -> float:
    """Turn the tally into the next root and clear it. Returns the drift, or 0 if it is too much."""
    size = len(root)
    for at in range(0, size, 16):
        plain, signed = load16(tally, at), load16(tally, size + at)
        crossed = swap_pairs(signed, signed) * (scale * (1 - boost) / 2)
        store(root, at, plain * (scale * (1 + boost) / 2) + crossed)
        store(tally, at, full_like(plain, 0))
        store(tally, size + at, full_like(plain, 0))
    drift += _DRIFT_PER_TREE + boost - 1
    return drift if drift < _MOST_DRIFT else 0.0
