"""Arrays that start on a cache line, so that no vector load or store straddles two."""

import math

import numpy as np

from ..core.arrays import Array

_LINE = 64


def aligned_zeros(shape: tuple[int, ...], dtype: type) -> Array:
    return _aligned(np.zeros(_bytes(shape, dtype) + _LINE, np.uint8), shape, dtype)


def aligned_empty(shape: tuple[int, ...], dtype: type) -> Array:
    return _aligned(np.empty(_bytes(shape, dtype) + _LINE, np.uint8), shape, dtype)


def _bytes(shape: tuple[int, ...], dtype: type) -> int:
    return math.prod(shape) * np.dtype(dtype).itemsize


def _aligned(memory: Array, shape: tuple[int, ...], dtype: type) -> Array:
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _LINE)
