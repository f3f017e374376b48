"""One C++ header with the steps of all folds and the rule that chooses among them."""

import hashlib
from functools import reduce
from pathlib import Path
from typing import assert_never

import numpy as np

from ..bdt.forest import Forest, Tree
from ..core.arrays import Array
from ..core.atomic import PathLike, replacing
from ..core.errors import RootCVError
from ..core.names import safe_name
from ..model.model import Model
from . import steps
from .description import describe, float_bits
from .source import check_export, render
from .trees import Nodes, nodes_of

_LANES = 16
# The other 17 bits of a node's upper half reach across the largest tree that a Forest holds.
_VARIABLE_BITS = 15
_EMPTY_TREE = Nodes(*(np.zeros(1, dtype) for dtype in ("i8", "i8", "f4", "i8")))


def write_header(
    model: Model, path: PathLike, *, assume_new: bool = False, overwrite: bool = False
) -> Path:
    """Write the header. `name.h` defines `rootcv_name::score`; its top says how to call it."""
    description = describe(model, assume_new)
    if len(model.variables) >= 1 << _VARIABLE_BITS:
        raise RootCVError(f"A header holds at most {(1 << _VARIABLE_BITS) - 1} variables.")
    target, given = check_export(model, path, overwrite), Path(path)
    bodies = [[_Body(step).text for step in parts] for parts in description.folds]
    space = safe_name("rootcv_" + given.stem.replace("-", "_"))
    digest = hashlib.sha256(repr((space, model.folds, model.recipe, bodies)).encode())
    text = render(
        "header.jinja",
        description,
        file=given.name,
        space=space,
        digest=digest.hexdigest()[:16],
        bodies=bodies,
        lanes=_LANES,
        variable_bits=_VARIABLE_BITS,
    )
    with replacing(target) as stream:
        stream.writelines(map(str.encode, text))
    return given


class _Body:
    """A C++ function's tables, and its call of the functions of steps.jinja with them."""

    def __init__(self, step: steps.Step) -> None:
        self._tables: list[str] = []
        call = self._call(step)
        self.text = "".join(self._tables) + f"  return {call};"

    def _call(self, step: steps.Step) -> str:
        match step:
            case steps.Columns(indices):
                return f"columns(x, {self._table('int', list(map(str, indices)), 20)})"
            case steps.Trees(forest):
                trees = list(forest)
                own = [
                    self._forest(forest, trees[i :: forest.outputs]) for i in range(forest.outputs)
                ]
                return f"margins(x, {self._table('Forest', own, 1)})"
            case steps.Curves(of, knots, tables):
                channels, table = tables[0].shape[1], self._doubles(np.concatenate(tables))
                return f"curves<{channels}>({self._call(of)}, {self._axes(knots)}, {table})"
            case steps.Filled(of, stand_ins):
                return f"filled({self._call(of)}, {self._doubles(stand_ins)})"
            case steps.Affine(of, matrix, offset):
                return f"affine({self._call(of)}, {self._doubles(matrix)}, {self._doubles(offset)})"
            case steps.Function(of, name):
                return self._call(of) if name == "identity" else f"{name}_of({self._call(of)})"
            case steps.Joined(parts):
                return reduce("joined({}, {})".format, map(self._call, parts))
            case steps.Mapped(of, axes, table):
                return f"mapped({self._call(of)}, {self._axes(list(axes))}, {self._doubles(table)})"
            case _:
                assert_never(step)

    def _table(self, kind: str, cells: list[str], per_row: int) -> str:
        name = f"table{len(self._tables)}"
        rows = ",\n".join(",".join(cells[i : i + per_row]) for i in range(0, len(cells), per_row))
        self._tables.append(f"  static const {kind} {name}[] = {{\n{rows}\n  }};\n")
        return name

    def _doubles(self, numbers: Array) -> str:
        return self._table("double", list(map(repr, numbers.ravel().tolist())), 4)

    def _axes(self, axes: list[Array]) -> str:
        return self._table("Axis", [f"{{{self._doubles(a)}, {len(a)}}}" for a in axes], 6)

    def _forest(self, forest: Forest, of_one_output: list[Tree]) -> str:
        trees = [nodes_of(tree) for tree in of_one_output]
        trees += [_EMPTY_TREE] * (-len(trees) % _LANES)
        roots = np.cumsum([0] + [len(tree.left) for tree in trees[:-1]]).reshape(-1, _LANES)
        depths = np.reshape([tree.depth.max() for tree in trees], (-1, _LANES)).max(axis=1)
        packed = np.concatenate([_packed(tree, forest.n_variables) for tree in trees])
        grouped = np.column_stack([depths, roots]).ravel()
        nodes = self._table("std::uint64_t", list(map(hex, packed.tolist())), 5)
        groups = self._table("std::uint32_t", list(map(str, grouped.tolist())), _LANES + 1)
        return f"{{{nodes}, {groups}, {len(depths)}, {float(forest.norm)}, {float(forest.offset)}}}"


def _packed(tree: Nodes, spare_variable: int) -> Array:
    is_leaf = tree.left == 0
    bits = float_bits(tree.number).astype(np.int64)
    key = np.where(bits >> 31, -(bits & 0x7FFFFFFF), bits) & 0xFFFFFFFF
    link = (tree.left - np.arange(len(bits))) << _VARIABLE_BITS | tree.variable
    upper, lower = np.where(is_leaf, spare_variable, link), np.where(is_leaf, bits, key)
    return upper.astype(np.uint64) << np.uint64(32) | lower.astype(np.uint64)
