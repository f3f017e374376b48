"""Checks of the estimators whose scoring code indexes arrays without bounds.

That code reads private attributes, so these are what must be checked. A test tampers with each.
"""

from itertools import chain
from typing import Any

import numpy as np
from sklearn import ensemble, neighbors, svm, tree

from ..adapter import library_of
from .checks import Unstorable, check_tree, require

_GRADIENT = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
_HISTOGRAM = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)
_ONE_WIDTH = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
    ensemble.RandomTreesEmbedding,
    *_GRADIENT,
)
SEARCH_TREES = (neighbors.KDTree, neighbors.BallTree)


def secure(part: Any) -> None:
    """Raise if copying `part` or scoring with it could crash."""
    if isinstance(part, tree.BaseDecisionTree) and hasattr(part, "tree_"):
        _check_decision_tree(part.tree_, part.n_features_in_)
    elif isinstance(part, _ONE_WIDTH) and hasattr(part, "estimators_"):
        # The members are called without their own check of the input's width.
        for member in np.ravel(part.estimators_):
            _check_decision_tree(member.tree_, part.n_features_in_)
    elif isinstance(part, _HISTOGRAM) and hasattr(part, "_predictors"):
        _check_histogram_trees(part)
    elif isinstance(part, svm.SVC | svm.NuSVC | svm.SVR | svm.NuSVR) and hasattr(part, "support_"):
        _check_support_vectors(part)
    elif isinstance(part, svm.OneClassSVM) and hasattr(part, "support_"):
        raise Unstorable("it holds a OneClassSVM, which rootcv does not load")


def complete(part: Any) -> None:
    """Once all parts are secure: rebuild what was not stored, and check what needs a trial run."""
    if isinstance(part, neighbors.KNeighborsClassifier) and hasattr(part, "_fit_X"):
        require(np.isin(part._y, range(len(part.classes_))).all(), "a class index is out of range")
        part.fit(part._fit_X, part.classes_[part._y])  # its search tree is quick to grow again
    elif isinstance(part, neighbors.KNeighborsRegressor) and hasattr(part, "_fit_X"):
        part.fit(part._fit_X, part._y)
    elif isinstance(part, _GRADIENT) and hasattr(part, "estimators_"):
        sums = part._raw_predict_init(np.zeros((1, part.n_features_in_), np.float32))
        require(np.shape(part.estimators_)[1:] == sums.shape[1:], "its numbers of classes disagree")
    elif library_of(part) == "lightgbm" and hasattr(part, "set_params") and part._Booster:
        part.set_params(n_jobs=1)  # as in training; OpenMP aborts if it cannot start its threads


def _check_decision_tree(nodes: Any, n_variables: int) -> None:
    require(isinstance(nodes, tree._tree.Tree), "a tree is missing")
    require(0 < nodes.node_count == nodes.capacity and nodes.value.size, "a tree has lost nodes")
    left = nodes.children_left
    check_tree(left, nodes.children_right, nodes.feature, left != -1, n_variables)


def _check_histogram_trees(booster: Any) -> None:
    for predictor in chain.from_iterable(booster._predictors):
        nodes = predictor.nodes
        if nodes["is_categorical"].any() or booster._preprocessor is not None:
            raise Unstorable("categorical splits are not supported")
        sides = nodes["left"], nodes["right"]
        check_tree(*sides, nodes["feature_idx"], nodes["is_leaf"] == 0, booster.n_features_in_)


def _check_support_vectors(machine: Any) -> None:
    if machine.kernel == "precomputed" or machine._sparse:
        raise Unstorable("an SVC on sparse input or a precomputed kernel is not supported")
    n, counts = len(machine.support_), machine._n_support
    regression = isinstance(machine, svm.SVR | svm.NuSVR)
    n_classes = 2 if regression else len(counts)
    n_pairs = n_classes * (n_classes - 1) // 2
    require(
        "_impl" not in vars(machine)
        and machine.support_vectors_.shape == (n, machine.n_features_in_)
        and machine._dual_coef_.shape == (n_classes - 1, n)
        and machine._intercept_.shape == (n_pairs,)
        and counts.shape == (n_classes,)
        and (regression or (counts.min() >= 0 and sum(counts.tolist()) == n))
        and machine._probA.shape == machine._probB.shape in ((0,), (n_pairs,)),
        "its support vectors do not fit their coefficients",
    )
