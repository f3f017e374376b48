"""What both exports need of a model: its forests, as trees of linked nodes."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..bdt.forest import Forest, Tree
from ..classifiers.adapter import describe, is_bdt
from ..core.arrays import Array
from ..core.errors import RootCVError

if TYPE_CHECKING:
    from ..model.model import Model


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


def exportable_forests(model: "Model", assume_new: bool) -> list[Forest]:
    """The forest of each fold, if C++ can score with them as `Model.predict` does."""
    for classifier in model.classifiers:
        if not is_bdt(classifier):
            raise RootCVError(
                f"Cannot export {describe(classifier)}: only a plain rootcv.BDT can be written as "
                "trees that give exactly the same scores. Use Model.apply to write a friend tree."
            )
    if model.folds.kind != "by_event" and not assume_new:
        raise RootCVError(
            f"This model has {model.folds}, so C++ could not tell which fold trained on an event. "
            "Train with event ids and Folds.by_event, or pass assume_new=True if the export will "
            "never score an event of the training samples."
        )
    return [classifier.forest_ for classifier in model.classifiers]
