"""The steps of a score, and the hash of the fold rule, as ONNX operators on events × values."""

from typing import Any, assert_never

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ..bdt.forest import Forest, Tree
from ..classifiers.mixing import LEAST_PROBABILITY
from ..core.arrays import Array
from ..data.fingerprint import MISSING_BITS, MULTIPLIER
from . import steps
from .steps import INFINITE, MISSING
from .trees import nodes_of

DOUBLE, INT64, UINT64 = onnx.TensorProto.DOUBLE, onnx.TensorProto.INT64, onnx.TensorProto.UINT64
_GREATER_OR_EQUAL = 2  # a mode of TreeEnsemble's nodes


class Graph:
    """A growing list of operators. A tensor is known by its name."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Add an operator. Inputs that are no names become constants."""
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        output = output or f"{operator}_{len(self.nodes)}"
        # Older runtimes' optimisers stumble over nodes without a name.
        self.nodes.append(helper.make_node(operator, names, [output], output, **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def values_of(op: Graph, floats: str, sentinels: list[list[float]]) -> str:
    """float32 columns as the doubles that `steps.Columns` gives."""
    values, is_missing = op("Cast", floats, to=DOUBLE), op("IsNaN", floats)
    for i in range(max(map(len, sentinels), default=0)):
        row = np.array([own[i] if i < len(own) else np.nan for own in sentinels], np.float32)
        is_missing = op("Or", is_missing, op("Equal", floats, row))
    return op("Where", is_missing, MISSING, _clamped(op, values, -INFINITE, INFINITE))


def hash_of(op: Graph, values: str, width: int) -> str:
    """The upper half of each row's fingerprint, as int64."""
    # Older runtimes cannot reinterpret a float, but its bits are linear between powers of two.
    powers = np.r_[0, 2.0 ** np.arange(-126, 129)]
    exponent, mantissa = _places(op, op("Abs", values), [powers])
    bits = op("Mul", op("Add", op("Cast", exponent, to=DOUBLE), mantissa), 2.0**23)
    bits = op("Where", op("Less", values, 0.0), op("Add", bits, 2.0**31), bits)
    bits = op("Where", op("Less", values, -INFINITE), float(MISSING_BITS), bits)
    multiplier, half = np.uint64(MULTIPLIER), np.uint64(32)
    factors = np.cumprod(np.full(width, multiplier))[::-1, None]
    mixed = op("MatMul", op("Cast", bits, to=UINT64), factors)
    for _ in range(2):
        upper = op("BitShift", mixed, half, direction="RIGHT")
        mixed = op("Mul", op("BitwiseXor", mixed, upper), multiplier)
    return op("Squeeze", op("Cast", op("BitShift", mixed, half, direction="RIGHT"), to=INT64), [1])


def result_of(op: Graph, step: steps.Step, rows: str) -> str:
    """What `step` gives for `rows`, which hold all of the model's columns."""
    match step:
        case steps.Columns(indices):
            return op("Gather", rows, indices, axis=1)
        case steps.Trees(forest):
            return _margins(op, rows, forest)
        case steps.Curves(of, knots, tables):
            return _curves(op, result_of(op, of, rows), knots, tables)
        case steps.Filled(of, stand_ins):
            values, (low, high, mean) = result_of(op, of, rows), stand_ins
            is_missing = op("Less", values, -INFINITE)
            ends = op("Where", op("Less", values, 0.0), low, high)
            values = op("Where", op("Less", op("Abs", values), INFINITE), values, ends)
            flags = op("Cast", is_missing, to=DOUBLE)
            return op("Concat", op("Where", is_missing, mean, values), flags, axis=1)
        case steps.Affine(of, matrix, offset):
            return op("Add", op("MatMul", result_of(op, of, rows), matrix), offset)
        case steps.Function(of, name):
            return _function(op, name, result_of(op, of, rows))
        case steps.Joined(parts):
            return op("Concat", *(result_of(op, part, rows) for part in parts), axis=1)
        case steps.Mapped(of, axes, table):
            return _mapped(op, result_of(op, of, rows), axes, table)
        case _:
            assert_never(step)


def _function(op: Graph, name: str, z: str) -> str:
    if name == "clip":
        return _clamped(op, z, -1.0, 1.0)
    if name == "floored_log":
        return op("Log", op("Max", z, LEAST_PROBABILITY))
    if name == "activation":
        gate = op("Div", z, op("Sqrt", op("Add", op("Mul", z, z), 4.0)))
        return op("Mul", z, op("Add", op("Mul", gate, 0.5), 0.5))
    if name == "share":
        own, other = (op("Gather", z, [i], axis=1) for i in (0, 1))
        both = op("Add", own, other)
        return op("Where", op("Greater", both, 0.0), op("Div", own, both), 0.5)
    return op({"tanh": "Tanh", "softmax": "Softmax", "identity": "Identity"}[name], z)


def _clamped(op: Graph, values: str, low: Any, high: Any) -> str:
    return op("Min", op("Max", values, low), high)


def _padded(tables: list[Array], filler: float) -> Array:
    """End to end, each as long as the power of two that holds the longest."""
    size = 1 << (max(map(len, tables)) - 1).bit_length()
    padded = np.full((len(tables), size, *tables[0].shape[1:]), filler)
    for room, table in zip(padded, tables, strict=True):
        room[: len(table)] = table
    return np.concatenate(padded)


def _places(op: Graph, values: str, axes: list[Array]) -> tuple[str, str]:
    """Each value's interval on its axis, as an index into `_padded`, and how far along it is."""
    starts = _padded([axis[:-1] for axis in axes], np.inf)
    values = _clamped(op, values, *np.transpose([axis[[0, -1]] for axis in axes]))
    table, size = op("Identity", starts), len(starts) // len(axes)
    index = op("Expand", np.arange(len(axes)) * size, op("Shape", values))
    while size := size // 2:  # ONNX has no search, so this is one by halving
        further = op("Add", index, size)
        index = op("Where", op("Less", values, op("Gather", table, further)), index, further)
    widths = op("Gather", _padded(list(map(np.diff, axes)), 1.0), index)
    return index, op("Div", op("Sub", values, op("Gather", table, index)), widths)


def _curves(op: Graph, values: str, knots: list[Array], tables: list[Array]) -> str:
    index, share = _places(op, values, knots)
    low = op("Gather", _padded([table[:-1] for table in tables], 0.0), index)
    rise = op("Gather", _padded([np.diff(table, axis=0) for table in tables], 0.0), index)
    return op("Flatten", op("Add", low, op("Mul", rise, op("Unsqueeze", share, [2]))))


def _mapped(op: Graph, point: str, axes: tuple[Array, ...], table: Array) -> str:
    corners: list[tuple[Any, Any]] = [(0, 1.0)]  # the flat index of each, and its share
    for i, axis in enumerate(axes):
        index, share = _places(op, op("Gather", point, [i], axis=1), [axis])
        sides = (index, op("Sub", 1.0, share)), (op("Add", index, 1), share)
        corners = [
            (op("Add", op("Mul", node, len(axis)), side), op("Mul", part, own))
            for node, part in corners
            for side, own in sides
        ]
    flat = op("Identity", table.ravel())
    return op("Sum", *(op("Mul", op("Gather", flat, node), part) for node, part in corners))


def _margins(op: Graph, rows: str, forest: Forest) -> str:
    trees = [nodes_of(tree if len(tree.cut) else _split_in_two(tree)) for tree in forest]
    sizes = np.array([len(tree.left) for tree in trees])
    roots = sizes.cumsum() - sizes
    left, variable, number, _ = map(np.concatenate, zip(*trees, strict=True))
    is_leaf = left == 0
    # ONNX numbers the leaves apart from the other nodes.
    index = np.where(is_leaf, is_leaf.cumsum(), (~is_leaf).cumsum()) - 1
    fails = (left + np.repeat(roots, sizes))[~is_leaf]
    number = np.clip(number.astype(np.float64), -INFINITE, INFINITE)
    sums = op(
        "TreeEnsemble",
        rows,
        domain="ai.onnx.ml",
        n_targets=forest.outputs,
        nodes_modes=numpy_helper.from_array(np.full(len(fails), _GREATER_OR_EQUAL, np.uint8)),
        nodes_splits=numpy_helper.from_array(number[~is_leaf]),
        leaf_weights=numpy_helper.from_array(number[is_leaf]),
    )
    for name, numbers in {
        "tree_roots": index[roots],
        "nodes_featureids": variable[~is_leaf],
        "nodes_falsenodeids": index[fails],
        "nodes_falseleafs": is_leaf[fails],
        "nodes_truenodeids": index[fails + 1],
        "nodes_trueleafs": is_leaf[fails + 1],
        "leaf_targetids": np.repeat(np.arange(len(trees)) % forest.outputs, sizes)[is_leaf],
    }.items():  # make_node would look at each number in Python
        ints = numbers.astype(np.int64).tolist()
        op.nodes[-1].attribute.add(name=name, type=onnx.AttributeProto.INTS, ints=ints)
    return op("Add", op("Div", sums, float(forest.norm)), float(forest.offset))


def _split_in_two(lone_leaf: Tree) -> Tree:
    """ONNX has no tree without a cut."""
    zero = np.zeros(1, np.int32)
    return Tree(zero, zero, zero.astype(np.float32), lone_leaf.value.repeat(2))
