"""Short vectors as numba values.

LLVM maps them onto whatever registers the processor has. The loops that need them are ones its
own vectoriser gives up on. Loads and stores index a C-contiguous array as if it were flat, and
check no bounds.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_I32, _BYTES = ir.IntType(32), ir.IntType(8).as_pointer()


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(name=f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def targets_avx512(context: Any) -> bool:
    """With the byte instructions that Ice Lake and Zen 4 added."""
    # numba tells no other way what it compiles for, which the user can set to any processor.
    return "+avx512vbmi2" in context.codegen().magic_tuple()[2]


@intrinsic
def has_avx512(_: Any) -> Any:
    return types.boolean(), lambda context, *_: ir.IntType(1)(targets_avx512(context))


def address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def shuffled(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_I32, len(order))(order))


def _broadcast(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    scalar = context.cast(builder, value, given, vector.dtype)
    one = builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, _I32(0))
    return shuffled(builder, one, one, [0] * vector.lanes)


def loader(lanes: int) -> Any:
    @intrinsic
    def load(_: Any, array: Any, index: Any) -> Any:
        vector = Vector(array.dtype, lanes)

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            start = address(context, builder, array, *args)
            pointer = builder.bitcast(start, context.get_value_type(vector).as_pointer())
            return builder.load(pointer, align=1)

        return (vector(array, types.intp), build) if array.layout == "C" else None

    return load


load2, load8, load16, load64, load256 = map(loader, (2, 8, 16, 64, 256))


@intrinsic
def load_word(_: Any, array: Any, index: Any) -> Any:
    """The eight bytes from an element on, as one integer."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = address(context, builder, array, *args)
        return builder.load(builder.bitcast(start, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(array, types.intp), build


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = address(context, builder, array, args[0], args[1])
        builder.store(args[2], builder.bitcast(start, args[2].type.as_pointer()), align=1)

    fits = array.layout == "C" and array.dtype == vector.dtype
    return (types.void(array, types.intp, vector), build) if fits else None


@intrinsic
def full_like(_: Any, vector: Any, scalar: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _broadcast(context, builder, args[1], scalar, vector)

    return vector(vector, scalar), build


@intrinsic
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """Lane by lane; one of the two values may be a scalar."""
    vector = chosen if isinstance(chosen, Vector) else other

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        yes = _broadcast(context, builder, args[1], chosen, vector)
        return builder.select(args[0], yes, _broadcast(context, builder, args[2], other, vector))

    return vector(mask, chosen, other), build


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """A mask of up to 64 lanes as an integer, lane 0 lowest."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(mask.lanes)), ir.IntType(64))

    return types.uint64(mask), build


@intrinsic
def look_up(_: Any, table: Any, indices: Any) -> Any:
    """`table[indices]`, which is one instruction on processors with wide permutes."""
    found = Vector(table.dtype, indices.lanes)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        out = context.get_value_type(found)(ir.Undefined)
        for lane in map(_I32, range(indices.lanes)):
            element = builder.extract_element(args[0], builder.extract_element(args[1], lane))
            out = builder.insert_element(out, element, lane)
        return out

    return found(table, indices), build


def _converter(dtype: Any, instruction: str) -> Any:
    @intrinsic
    def convert(_: Any, vector: Any) -> Any:
        pieces = vector.dtype.bitwidth // dtype.bitwidth if instruction == "bitcast" else 1
        converted = Vector(dtype, vector.lanes * pieces)

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(args[0], context.get_value_type(converted))

        return converted(vector), build

    return convert


widen_to_uint32 = _converter(types.uint32, "zext")
widen_to_float64 = _converter(types.float64, "fpext")
round_to_float32 = _converter(types.float32, "fptrunc")
signed_to_float32 = _converter(types.float32, "sitofp")
float_to_signed = _converter(types.uint32, "fptosi")
view_as_uint32 = _converter(types.uint32, "bitcast")
view_as_float32 = _converter(types.float32, "bitcast")


@intrinsic
def nearest_whole(_: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = f"llvm.rint.v{vector.lanes}f{vector.dtype.bitwidth}"
        kind = ir.FunctionType(args[0].type, [args[0].type])
        return builder.call(builder.module.declare_intrinsic(name, fnty=kind), args)

    return vector(vector), build


def _shuffler(order: list[int]) -> Any:
    @intrinsic
    def shuffle(_: Any, first: Any, second: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return shuffled(builder, args[0], args[1], order)

        return Vector(first.dtype, len(order))(first, second), build

    return shuffle


joined = _shuffler(list(range(16)))  # two 8-lane vectors
# Of two 16-lane vectors:
even_lanes = _shuffler(list(range(0, 32, 2)))
odd_lanes = _shuffler(list(range(1, 32, 2)))
swap_pairs = _shuffler([lane ^ 1 for lane in range(16)])
interleave = _shuffler([lane // 2 + 16 * (lane % 2) for lane in range(32)])


def _define(operation: Any, on_floats: str, on_unsigned: str) -> None:
    """Give vectors an operator; a scalar operand takes the vector's element type."""
    compares = on_floats in ("<", ">", ">=", "==")

    @type_callable(operation)
    def result_type(context: Any) -> Any:
        def typer(left: Any, right: Any) -> Vector | None:
            vector = left if isinstance(left, Vector) else right
            if not isinstance(vector, Vector):
                return None
            return Vector(types.boolean, vector.lanes) if compares else vector

        return typer

    @lower_builtin(operation, Vector, Vector)
    @lower_builtin(operation, Vector, types.Number)
    @lower_builtin(operation, types.Number, Vector)
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right = signature.args
        vector = left if isinstance(left, Vector) else right
        floats = isinstance(vector.dtype, types.Float)
        a = _broadcast(context, builder, args[0], left, vector)
        b = _broadcast(context, builder, args[1], right, vector)
        if compares:
            return (builder.fcmp_ordered if floats else builder.icmp_unsigned)(on_floats, a, b)
        return getattr(builder, on_floats if floats else on_unsigned)(a, b)


for _operation, _on_floats, _on_unsigned in [
    (operator.add, "fadd", "add"),
    (operator.sub, "fsub", "sub"),
    (operator.mul, "fmul", "mul"),
    (operator.truediv, "fdiv", ""),
    (operator.and_, "", "and_"),
    (operator.xor, "", "xor"),
    (operator.lshift, "", "shl"),
    (operator.rshift, "", "lshr"),
    (operator.lt, "<", "<"),
    (operator.gt, ">", ">"),
    (operator.ge, ">=", ">="),
    (operator.eq, "==", "=="),
]:
    _define(_operation, _on_floats, _on_unsigned)


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _c, builder, _s, args: builder.ctpop(args[0])


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.bitcast(address(context, builder, array, *args), _BYTES)
        kind = ir.FunctionType(ir.VoidType(), [_BYTES, _I32, _I32, _I32])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(function, [start, _I32(0), _I32(3), _I32(1)])

    return types.void(array, types.intp), build
