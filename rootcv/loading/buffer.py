"""An array that is filled chunk by chunk and never held twice."""

import numpy as np
from numpy.typing import DTypeLike

from ..core.arrays import Array
from ..core.errors import RootCVError


class Buffer:
    """Grows by `realloc`, which remaps the pages of a large array and so copies nothing.

    A view from `extend` or `filled` is valid only until the buffer next changes size.
    """

    def __init__(self, what: str, dtype: DTypeLike, capacity: int, *width: int) -> None:
        self._what = what
        self._array = np.empty((capacity, *width), dtype)
        self.size = 0

    @property
    def filled(self) -> Array:
        return self._array[: self.size]

    def extend(self, n: int) -> Array:
        """The next `n` rows, to be written."""
        if self.size + n > len(self._array):
            self._resize(max(self.size + n, self.size * 9 // 8))
        self.size += n
        return self._array[self.size - n : self.size]

    def append(self, values: Array) -> None:
        """Add `values`, widening the type if trees differ in it."""
        if not self.size and values.dtype != self._array.dtype:
            self._array = np.empty(self._array.shape, values.dtype)
        elif len(values):
            self._array = self._array.astype(self._common_type(values), copy=False)
        self.extend(len(values))[:] = values

    def finish(self) -> Array:
        self._resize(self.size)
        return self._array

    def _resize(self, rows: int) -> None:
        self._array.resize((rows, *self._array.shape[1:]), refcheck=False)

    def _common_type(self, values: Array) -> DTypeLike:
        common = np.result_type(self._array, values)
        if common.kind != "f" or "f" in (self._array.dtype.kind, values.dtype.kind):
            return common
        # numpy would round a mix of signed integers and uint64 to float64.
        signed, unsigned = sorted([self.filled, values], key=lambda part: part.dtype.kind)
        if signed.min() >= 0:
            return np.uint64
        if unsigned.max() < 2**63:
            return np.int64
        raise RootCVError(f"{self._what} is both negative and above 2**63: no integer holds that.")
