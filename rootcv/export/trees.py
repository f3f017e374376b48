"""A tree as linked nodes, the form that every export writes."""

from typing import NamedTuple

import numpy as np

from ..bdt.forest import Tree
from ..core.arrays import Array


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
