"""Products of small matrices.

BLAS would be called three times a layer for a few microseconds' work, and its order of adding
depends on the library and the shape. Here every sum is added in order, whatever the vector width.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from ..bdt.jit import inlined, kernel
from ..bdt.simd import address, full_like, loader, store
from ..core.arrays import Array

ROWS = 8  # sums in flight, enough to hide the latency of an addition
PADDING = 16  # every width is a multiple of this
_LANES = 16 if binding.get_host_cpu_features().get("avx512f") else 8
_load = loader(_LANES)


@intrinsic
def _element(_: Any, array: Any, index: Any) -> Any:
    """`array[index]`, without numba's test for a negative index."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(address(context, builder, array, *args))

    return array.dtype(array, types.intp), build


@intrinsic
def _fused(_: Any, first: Any, second: Any, total: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = f"llvm.fmuladd.v{total.lanes}f{total.dtype.bitwidth}"
        kind = ir.FunctionType(args[0].type, [args[0].type] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return total(total, total, total), build


@inlined
def add_scaled(total: Any, array: Array, index: int, vector: Any) -> Any:
    """`total + array.flat[index] * vector`"""
    return _fused(full_like(vector, _element(array, index)), vector, total)


@kernel
def add_product(
    out: Array, a: Array, down: int, along: int, b: Array, rows: int, inner: int, width: int
) -> None:
    """`out[r, :] += Σ a[r·down + k·along] · b[k, :]`, on flat arrays.

    `out` and `b` are `width` wide. The rows are rounded up to a multiple of `ROWS`.
    """
    for row in range(0, rows, ROWS):
        for column in range(0, width, _LANES):
            at = row * width + column
            t0, t1 = _load(out, at), _load(out, at + width)
            t2, t3 = _load(out, at + 2 * width), _load(out, at + 3 * width)
            t4, t5 = _load(out, at + 4 * width), _load(out, at + 5 * width)
            t6, t7 = _load(out, at + 6 * width), _load(out, at + 7 * width)
            for k in range(inner):
                vector, i = _load(b, k * width + column), row * down + k * along
                t0 = add_scaled(t0, a, i, vector)
                t1 = add_scaled(t1, a, i + down, vector)
                t2 = add_scaled(t2, a, i + 2 * down, vector)
                t3 = add_scaled(t3, a, i + 3 * down, vector)
                t4 = add_scaled(t4, a, i + 4 * down, vector)
                t5 = add_scaled(t5, a, i + 5 * down, vector)
                t6 = add_scaled(t6, a, i + 6 * down, vector)
                t7 = add_scaled(t7, a, i + 7 * down, vector)
            store(out, at, t0)
            store(out, at + width, t1)
            store(out, at + 2 * width, t2)
            store(out, at + 3 * width, t3)
            store(out, at + 4 * width, t4)
            store(out, at + 5 * width, t5)
            store(out, at + 6 * width, t6)
            store(out, at + 7 * width, t7)
