"""From a node's bit mask to a list of its cells."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from ..core.arrays import Array
from .jit import inlined
from .simd import (
    Vector,
    count_bits,
    full_like,
    has_avx512,
    load8,
    load16,
    shuffled,
    store,
    targets_avx512,
    widen_to_uint32,
)

CHUNK = 2048  # cells listed at a time, which stay in the second-level cache between passes
_SET_BITS = np.argsort(
    1 - np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little"),
    axis=1,
    kind="stable",
).astype(np.uint8)


@intrinsic
def set_positions(_: Any, word: Any, part: Any) -> Any:
    """The positions of a word's set bits, 16 for each `part`. Only where `has_avx512()`."""
    found = Vector(types.uint32, 16)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes, flags = ir.VectorType(ir.IntType(8), 64), ir.VectorType(ir.IntType(1), 64)
        packed = every = lanes(list(range(64)))
        if targets_avx512(context):
            kind = ir.FunctionType(lanes, [lanes, lanes, flags])
            name = "llvm.x86.avx512.mask.compress.v64i8"
            function = builder.module.declare_intrinsic(name, fnty=kind)
            packed = builder.call(function, [every, every, builder.bitcast(args[0], flags)])
        first = 16 * part.literal_value
        chosen = shuffled(builder, packed, packed, list(range(first, first + 16)))
        return builder.zext(chosen, context.get_value_type(found))

    return (found(types.uint64, part), build) if isinstance(part, types.Literal) else None


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit, or 64."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.uint64), build


@inlined
def list_cells(mask: Array, word: int, stop: int, likely: int, cells: Array) -> tuple[int, int]:
    """List about `CHUNK` set bits, of which few words have more than `likely`.

    All ways write ahead, so as not to branch on each bit.
    """
    count = 0
    while word < stop and count < CHUNK:
        members = mask[np.uint64(word)]
        if has_avx512():
            first = full_like(load16(cells, 0), word * 64)
            store(cells, count, set_positions(members, 0) + first)
            if max(likely, count_bits(members)) > 16:
                store(cells, count + 16, set_positions(members, 1) + first)
                if max(likely, count_bits(members)) > 32:
                    store(cells, count + 32, set_positions(members, 2) + first)
                    store(cells, count + 48, set_positions(members, 3) + first)
            count += count_bits(members)
        elif likely <= 12:
            at, count = count, count + count_bits(members)
            end = max(count, at + likely)
            while at < end:
                for step in range(4):
                    cells[np.uint64(at + step)] = word * 64 + lowest_bit(members)
                    members &= members - np.uint64(1)
                at += 4
        else:
            base = full_like(load8(cells, 0), word * 64)
            for step in range(8):
                byte = np.uint8(members >> np.uint64(8 * step))
                positions = widen_to_uint32(load8(_SET_BITS, byte * 8))
                store(cells, count, positions + (base + 8 * step))
                count += count_bits(byte)
        word += 1
    return word, count
