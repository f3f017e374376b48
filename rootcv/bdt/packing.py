"""A cell's hessian and gradient as two integers in one word, which one addition sums.

Each segment of cells has its own two units, the smallest with which no sum can leave 32 bits. A
unit is at most 1/8000 of the mean size. The hessian is the lower half: it is hardly ever negative,
and then carries no more than one unit into the gradient.
"""

import numpy as np

from ..core.arrays import Array
from .jit import kernel
from .losses import absolute
from .simd import float_to_signed, full_like, load64, nearest_whole, store, view_as_float32

# Short of 2³¹ by what the roundings can add up to.
_MOST_UNITS = 0.99 * 2**31


@kernel
def pack_pairs(pairs: Array, start: int, stop: int, units: Array) -> None:
    """Pack cells `start` to `stop` in place. The two units alternate in the 64 `units`."""
    sizes = full_like(load64(units, 0), 0)
    for at in range(2 * start, 2 * stop, 64):
        sizes = sizes + absolute(load64(pairs, at))
    store(units, 0, sizes)
    for half in range(2):
        size = 1e-20
        for lane in range(half, 64, 2):
            size += units[lane]
        for lane in range(half, 64, 2):
            units[lane] = np.float32(size / _MOST_UNITS)
    scales = 1 / load64(units, 0)
    for at in range(2 * start, 2 * stop, 64):
        whole = float_to_signed(nearest_whole(load64(pairs, at) * scales))
        store(pairs, at, view_as_float32(whole))
