"""What every export needs to know of a model: its inputs, its fold rule and its folds' trees."""

from typing import NamedTuple

import numpy as np

from ..bdt.forest import Forest, Tree
from ..classifiers import adapter
from ..core.arrays import Array
from ..core.errors import RootCVError
from ..core.names import safe_names
from ..model.model import Model


class Input(NamedTuple):
    """One column, as a program that has to compute it sees it."""

    identifier: str
    formula: str
    sentinels: dict[int, float]  # by their float32 bits


class Description(NamedTuple):
    """A model, checked to be one that other programs can score with as `Model.predict` does."""

    model: Model
    inputs: list[Input]
    event: str | None  # the name of the id; without one, the bits of the inputs choose the fold
    forests: list[Forest]  # by fold; each has its link function


def describe(model: Model, assume_new: bool) -> Description:
    for classifier in model.classifiers:
        if not adapter.is_own(classifier):
            raise RootCVError(
                f"Cannot export {adapter.describe(classifier)}: only a plain rootcv.BDT can be "
                "written as trees that give exactly the same scores. Use Model.apply to write a "
                "friend tree."
            )
    by_event = model.folds.kind == "by_event"
    if not by_event and not assume_new:
        raise RootCVError(
            f"This model has {model.folds}, so C++ could not tell which fold trained on an event. "
            "Train with event ids and Folds.by_event, or pass assume_new=True if the export will "
            "never score an event of the training samples."
        )
    recipe, names, inputs = model.recipe, safe_names(model.variables), []
    for name, formula in zip(names, recipe.variables, strict=True):
        values = recipe.missing.get(formula, ())
        bits = float_bits(np.array(values, np.float32)).tolist()
        inputs.append(Input(name, formula, dict(zip(bits, values, strict=True))))
    event = safe_names([recipe.event_id or "event"], names)[0] if by_event else None
    return Description(model, inputs, event, [one.forest_ for one in model.classifiers])


def float_bits(values: Array) -> Array:
    """The bits of float32 values, with those of 0.0 for −0.0."""
    return (values + np.float32(0)).view(np.uint32)


class Nodes(NamedTuple):
    """A tree whose root is node 0. Events that pass a node's cut go to the node after `left`."""

    left: Array  # 0 for a leaf
    variable: Array
    number: Array  # float32: the cut, or a leaf's value
    depth: Array


def nodes_of(tree: Tree) -> Nodes:
    depth, node_of_leaf, parents = [0], [0], []
    for leaf in tree.leaf.tolist():
        parents.append(node_of_leaf[leaf])
        node_of_leaf[leaf] = len(depth)
        node_of_leaf.append(len(depth) + 1)
        depth += [depth[parents[-1]] + 1] * 2
    left, variable = np.zeros((2, len(depth)), np.int64)
    number = np.empty(len(depth), np.float32)
    left[parents], variable[parents] = np.arange(1, len(depth), 2), tree.variable
    number[parents], number[node_of_leaf] = tree.cut, tree.value
    return Nodes(left, variable, number, np.array(depth))
