"""The trees of a weights file, and how `TMVA::Reader` combines them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from ..bdt.forest import Forest
from ..core.arrays import Array
from ..core.workers import fit_threads
from .options import truth
from .xml_parts import Unsupported, only

_BOOSTS = ("grad", "adaboost", "realadaboost", "adacost", "bagging", "adaboostr2")
_VALUES_PER_BLOCK = 1 << 23


class _Tree(NamedTuple):
    """As a `bdt.forest.Tree`."""

    leaf: Array
    variable: Array
    cut: Array
    value: Array


@dataclass(frozen=True, eq=False)
class Trees:
    """From transformed variables to the response.

    Each row of `fisher` is a cut on a sum of variables: its factors, its offset and the cut. Its
    outcome is a further column for the forests. `forests` is one forest whose score counts
    `weights[0]` times, or else one for each tree, to be averaged with `weights`.
    """

    forests: list[Forest]
    weights: Array
    fisher: Array
    around_median: bool = False

    def __len__(self) -> int:
        return sum(map(len, self.forests))

    def __call__(self, X: Array) -> Array:
        step = 1 + _VALUES_PER_BLOCK // (len(self.fisher) + len(self.forests))
        return np.concatenate([self._respond(X[a : a + step]) for a in range(0, len(X) or 1, step)])

    def _respond(self, X: Array) -> Array:
        if len(self.fisher):
            passed = X @ self.fisher[:, :-2].T + self.fisher[:, -2] > self.fisher[:, -1]
            X = np.hstack([X, passed], dtype=np.float32)
        each = np.stack([forest.scores(X, fit_threads()) for forest in self.forests], axis=-1)
        return _around_median(each, self.weights) if self.around_median else each @ self.weights


def _around_median(responses: Array, weights: Array) -> Array:
    """AdaBoost.R2: the mean of the third of the trees that lie around the weighted median."""
    order = np.argsort(responses, axis=1, kind="stable")
    median = 1 + (weights[order].cumsum(axis=1) <= weights.sum() / 2).sum(axis=1, keepdims=True)
    rank, reach = np.arange(len(weights)), len(weights) // 6
    near = (rank >= median - reach - 1) & (rank < median + reach)
    return np.take_along_axis(responses, order, axis=1).mean(axis=1, where=near)


def read_trees(setup: Element, analysis: str, n_variables: int, n_classes: int) -> Trees:
    """`analysis` is "classification", "multiclass" or "regression"."""
    options = {
        one.attrib["name"].lower(): (one.text or "").strip() for one in setup.iterfind("Options/*")
    }
    if truth(options.get("dopreselection", "False")):
        raise Unsupported("it has preselection cuts (DoPreselection)")
    usual = "AdaBoostR2" if analysis == "regression" else "AdaBoost"
    if (boost := options.get("boosttype", usual).lower()) not in _BOOSTS:
        raise Unsupported(f"its BoostType is {options['boosttype']!r}")
    if not (elements := setup.findall("Weights/BinaryTree")):
        raise KeyError("BinaryTree")
    votes = boost != "grad" and analysis == "classification"
    attribute = _leaf_attribute(only(setup, "Weights").attrib, votes, options)
    cuts: list[list[float]] = []
    trees = [_tree(one, attribute, n_variables, cuts) for one in elements]
    fisher = np.array(cuts).reshape(len(cuts), n_variables + 2)

    def forest(trees: list[_Tree], link: str, **more: float) -> Forest:
        leaf, variable, cut, value = map(np.concatenate, zip(*trees, strict=True))
        return Forest(
            n_variables=n_variables + len(fisher),
            link=link,
            n_splits=np.array([len(tree.leaf) for tree in trees], np.int32),
            leaf=leaf,
            variable=variable,
            cut=cut,
            value=value.astype(np.float32),
            **more,  # type: ignore[arg-type]
        )

    if analysis == "multiclass":
        return Trees([forest(trees, "softmax", outputs=n_classes)], np.ones(1), fisher)
    if analysis == "classification" and boost == "grad":
        return Trees([forest(trees, "tanh")], np.ones(1), fisher)
    weights = np.array([one.attrib["boostWeight"] for one in elements], np.float32).astype(float)
    if boost == "grad":
        return Trees([forest(trees, "identity", offset=float(weights[0]))], np.ones(1), fisher)
    share = 1 / weights.sum() if weights.sum() > np.finfo(float).eps else 0.0
    if analysis == "regression":
        single, median = [forest([tree], "identity") for tree in trees], boost == "adaboostr2"
        return Trees(single, weights if median else weights * share, fisher, median)
    weighted = [t._replace(value=w * t.value) for w, t in zip(weights, trees, strict=True)]
    return Trees([forest(weighted, "identity")], np.array([share]), fisher)


def _leaf_attribute(header: Mapping[str, str], votes: bool, options: Mapping[str, str]) -> str:
    if int(header["TreeType"] if "TreeType" in header else header["AnalysisType"]) == 1:
        return "res"
    return "nType" if votes and truth(options.get("useyesnoleaf", "True")) else "purity"


def _tree(tree: Element, attribute: str, n_variables: int, fisher: list[list[float]]) -> _Tree:
    """Adds its cuts on sums of variables to `fisher`."""
    splits: list[tuple[int, int]] = []
    cuts, values = [], {}
    pending = [(only(tree, "Node"), 0)]
    while pending:
        node, leaf = pending.pop()
        if int(node.attrib["nType"]):
            values[leaf] = float(node.attrib[attribute])
            continue
        variable, cut = int(node.attrib["IVar"]), float(np.float32(node.attrib["Cut"]))
        if n_terms := int(node.get("NCoef", 0)):
            fisher.append([*(float(node.attrib[f"fC{i}"]) for i in range(n_terms)), cut])
            variable, cut = n_variables + len(fisher) - 1, 0.5
        elif not 0 <= variable < n_variables:
            raise ValueError("a variable index is out of range.")
        splits.append((leaf, variable))
        cuts.append(cut)
        children = {child.get("pos"): child for child in node}
        if not children.keys() >= {"l", "r"}:
            raise KeyError("a child of a node")
        below, above = "lr" if int(node.attrib["cType"]) else "rl"
        pending += [(children[above], len(splits)), (children[below], leaf)]
    leaves, variables = np.array(splits, np.int32).reshape(-1, 2).T
    in_order = np.array([values[leaf] for leaf in range(len(values))], np.float32)
    return _Tree(leaves, variables, np.array(cuts, np.float32), in_order.astype(np.float64))
