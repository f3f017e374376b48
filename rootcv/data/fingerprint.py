"""A 64-bit fingerprint of a row, which recognises training events and shares out all others.

Stored models and exported C++ depend on every bit of it. In unsigned 64-bit arithmetic:

    h = 0
    for x in row:  h = (h + bits(x)) * MULTIPLIER
    h = (h ^ (h >> 32)) * MULTIPLIER
    h = (h ^ (h >> 32)) * MULTIPLIER
    fold = (h >> 32) % k

`bits(x)` are the 32 bits of the float32, with 0 for −0.0 and `MISSING_BITS` for every NaN.
"""

import numpy as np

from ..core.arrays import Array

MULTIPLIER = 0x9E3779B97F4A7C15
MISSING_BITS = 0x7FC00000
_VALUES_PER_BLOCK = 1 << 16  # few enough to stay in the cache


def fingerprints(X: Array) -> Array:
    """One uint64 for each row of the float32 matrix `X`."""
    multiplier, half = np.uint64(MULTIPLIER), np.uint64(32)
    powers = np.cumprod(np.full(X.shape[1], multiplier))[::-1].copy()
    found = np.empty(len(X), np.uint64)
    step = max(1, _VALUES_PER_BLOCK // X.shape[1])
    for start in range(0, len(X), step):
        with np.errstate(invalid="ignore"):  # a signalling NaN
            block = X[start : start + step] + np.float32(0)  # −0.0 + 0.0 is 0.0
        bits = block.view(np.uint32)
        np.copyto(bits, np.uint32(MISSING_BITS), where=np.isnan(block))
        h = np.einsum("ij,j->i", bits.astype(np.uint64), powers)
        for _ in range(2):
            h = (h ^ (h >> half)) * multiplier
        found[start : start + step] = h
    return found


def fold_of_new(fingerprint: Array, k: int) -> Array:
    """The fold, as int32, whose classifier scores an event that none has trained on."""
    return ((fingerprint >> np.uint64(32)).astype(np.uint32) % np.uint32(k)).astype(np.int32)
