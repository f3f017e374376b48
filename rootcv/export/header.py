"""One C++ header with the forests of all folds and the rule that chooses among them."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..bdt.forest import Forest
from ..core.arrays import Array
from ..core.atomic import PathLike, replacing
from ..core.errors import RootCVError
from ..core.names import safe_name
from ..model.model import Model
from .description import Nodes, describe, float_bits, nodes_of
from .source import check_export, render

_LANES = 16
# The other 17 bits of a node's upper half reach across the largest tree that a Forest holds.
_VARIABLE_BITS = 15
_EMPTY_TREE = Nodes(*(np.zeros(1, dtype) for dtype in ("i8", "i8", "f4", "i8")))


class _Table(NamedTuple):
    """The `Forest` of the template, which describes the layout."""

    nodes: Array
    groups: Array


def write_header(
    model: Model, path: PathLike, *, assume_new: bool = False, overwrite: bool = False
) -> Path:
    """Write the header. `name.h` defines `rootcv_name::score`; its top says how to call it."""
    description = describe(model, assume_new)
    if len(model.variables) >= 1 << _VARIABLE_BITS:
        raise RootCVError(f"A header holds at most {(1 << _VARIABLE_BITS) - 1} variables.")
    target, given = check_export(model, path, overwrite), Path(path)
    tables = [_table(forest) for forest in description.forests]
    space = safe_name("rootcv_" + given.stem.replace("-", "_"))
    digest = hashlib.sha256(repr((space, model.folds, model.recipe)).encode())
    for table in tables:
        digest.update(table.nodes.data)
    text = render(
        "header.jinja",
        description,
        file=given.name,
        space=space,
        digest=digest.hexdigest()[:16],
        tables=tables,
        lanes=_LANES,
        variable_bits=_VARIABLE_BITS,
    )
    with replacing(target) as stream:
        stream.writelines(map(str.encode, text))
    return given


def _table(forest: Forest) -> _Table:
    trees = [nodes_of(tree) for tree in forest]
    trees += [_EMPTY_TREE] * (-len(trees) % _LANES)
    roots = np.cumsum([0] + [len(tree.left) for tree in trees[:-1]]).reshape(-1, _LANES)
    depths = np.reshape([tree.depth.max() for tree in trees], (-1, _LANES)).max(axis=1)
    nodes = np.concatenate([_packed(tree, forest.n_variables) for tree in trees])
    return _Table(nodes, np.column_stack([depths, roots]).ravel())


def _packed(tree: Nodes, spare_variable: int) -> Array:
    is_leaf = tree.left == 0
    bits = float_bits(tree.number).astype(np.int64)
    key = np.where(bits >> 31, -(bits & 0x7FFFFFFF), bits) & 0xFFFFFFFF
    link = (tree.left - np.arange(len(bits))) << _VARIABLE_BITS | tree.variable
    upper, lower = np.where(is_leaf, spare_variable, link), np.where(is_leaf, bits, key)
    return upper.astype(np.uint64) << np.uint64(32) | lower.astype(np.uint64)
