"""Checks of the estimators whose scoring code indexes arrays without bounds.

That code reads private attributes, so these are what must be checked. A test tampers with each.
"""

from typing import Any

import numpy as np
from sklearn import ensemble, neighbors, svm, tree

from ..adapter import library_of
from .checks import Unstorable, check_tree, require

_ONE_WIDTH = (
    ensemble.RandomForestClassifier,
    ensemble.ExtraTreesClassifier,
    ensemble.RandomTreesEmbedding,
    ensemble.GradientBoostingClassifier,
)
SEARCH_TREES = (neighbors.KDTree, neighbors.BallTree)


def secure(part: Any) -> None:
    """Raise if scoring with `part` could crash, and rebuild what was not stored."""
    if isinstance(part, tree.BaseDecisionTree) and hasattr(part, "tree_"):
        _check_decision_tree(part.tree_, part.n_features_in_)
    elif isinstance(part, _ONE_WIDTH) and hasattr(part, "estimators_"):
        _check_ensemble(part)
    elif isinstance(part, ensemble.HistGradientBoostingClassifier) and hasattr(part, "_predictors"):
        _check_histogram_trees(part)
    elif isinstance(part, svm.SVC | svm.NuSVC) and hasattr(part, "support_vectors_"):
        _check_support_vectors(part)
    elif isinstance(part, svm.SVR | svm.NuSVR | svm.OneClassSVM) and hasattr(part, "support_"):
        raise Unstorable(f"it holds a {type(part).__name__}, which rootcv does not load")
    elif isinstance(part, neighbors.KNeighborsClassifier) and hasattr(part, "_fit_X"):
        require(np.isin(part._y, (0, 1)).all(), "a class index is out of range")
        part.fit(part._fit_X, part.classes_[part._y])  # its search tree is quick to grow again
    elif library_of(part) == "lightgbm" and getattr(part, "_Booster", None):
        require(part.n_classes_ == 2, "it has more than one output")
        part.set_params(n_jobs=1)  # as in training; OpenMP aborts if it cannot start its threads


def _check_decision_tree(nodes: Any, n_variables: int) -> None:
    require(isinstance(nodes, tree._tree.Tree), "a tree is missing")
    require(0 < nodes.node_count == nodes.capacity and nodes.value.size, "a tree has lost nodes")
    left = nodes.children_left
    check_tree(left, nodes.children_right, nodes.feature, left != -1, n_variables)


def _check_ensemble(forest: Any) -> None:
    # The members are called without their own check of the input's width.
    for member in np.ravel(forest.estimators_):
        _check_decision_tree(member.tree_, forest.n_features_in_)
    if isinstance(forest, ensemble.GradientBoostingClassifier):
        require(np.shape(forest.estimators_)[1:] == (1,), "it has more than one output")


def _check_histogram_trees(booster: Any) -> None:
    require(booster.n_trees_per_iteration_ == 1, "it has more than one output")
    for (predictor,) in booster._predictors:
        nodes = predictor.nodes
        if nodes["is_categorical"].any() or booster._preprocessor is not None:
            raise Unstorable("categorical splits are not supported")
        sides = nodes["left"], nodes["right"]
        check_tree(*sides, nodes["feature_idx"], nodes["is_leaf"] == 0, booster.n_features_in_)


def _check_support_vectors(machine: Any) -> None:
    if machine.kernel == "precomputed" or machine._sparse:
        raise Unstorable("an SVC on sparse input or a precomputed kernel is not supported")
    n = len(machine.support_)
    require(
        machine.support_vectors_.shape == (n, machine.n_features_in_)
        and machine._dual_coef_.shape == (1, n)
        and machine._intercept_.shape == (1,)
        and machine._n_support.shape == (2,)
        and machine._n_support.min() >= 0
        and sum(machine._n_support.tolist()) == n
        and machine._probA.shape == machine._probB.shape in ((0,), (1,)),
        "its support vectors do not fit their coefficients",
    )
