"""Work on long arrays a block at a time, on the cores that the present job has to itself.

Intermediate arrays then stay in the cache. The blocks do not depend on the number of cores, so
neither do sums over them.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from .arrays import Array
from .workers import job_threads

T = TypeVar("T")
_BLOCK = 1 << 17


def in_blocks(work: Callable[[slice], T], length: int) -> list[T]:
    """`work` of each block of a range, in order."""
    if length <= _BLOCK:
        return [work(slice(0, length))] if length else []
    blocks = [slice(start, min(start + _BLOCK, length)) for start in range(0, length, _BLOCK)]
    threads = min(job_threads(), len(blocks) // 4)
    if threads <= 1:
        return list(map(work, blocks))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, blocks))


def by_blocks(make: Callable[[slice], Array], length: int, dtype: Any = np.float64) -> Array:
    """One value per row, of which `make` gives a block at a time."""
    if length <= _BLOCK:
        return make(slice(0, length)).astype(dtype, copy=False)
    made = np.empty(length, dtype)
    in_blocks(lambda block: np.copyto(made[block], make(block)), length)
    return made


def gather(values: Array, rows: Array) -> Array:
    """`values[rows]`, faster."""
    if len(rows) <= _BLOCK:
        return values.take(rows, axis=0)
    values = np.ascontiguousarray(values)
    found = np.empty((len(rows), *values.shape[1:]), values.dtype)
    # "clip" only spares the buffer that numpy would fill first.
    in_blocks(lambda block: values.take(rows[block], 0, found[block], "clip"), len(rows))
    return found


def class_sums(labels: Array, count: int, values: Array, times: Array | None = None) -> Array:
    """The sum of `values`, or of `values * times`, for each of `count` labels."""

    def part(block: slice) -> Array:
        own = values[block] if times is None else values[block] * times[block]
        return np.bincount(labels[block], own, count)

    return sum(in_blocks(part, len(labels)), np.zeros(count))
