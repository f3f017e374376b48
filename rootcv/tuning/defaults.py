"""The spaces that `tune` searches when it is given none."""

from typing import Any

import numpy as np

from ..classifiers.adapter import final_step, is_staged
from ..core.arrays import Array
from ..core.errors import RootCVError
from .space import Range

BDT_LENGTHS = Range(1, 2000, log=True, integer=True)
_MANY_EVENTS = 50_000
# Coarse bins and small bags curb overtraining at less cost than a short forest does. These are the
# further ranges of a search under `max_gap`, and where it starts.
_TAME_SPACE = {
    "max_depth": Range(1, 8),
    "min_leaf_fraction": Range(0.001, 0.25, log=True),
    "subsample": Range(0.03, 1.0, log=True),
    "max_bins": Range(8, 256, log=True, integer=True),
}
TAME_START = {"max_depth": 3, "min_leaf_fraction": 0.08, "subsample": 0.15, "max_bins": 32}

_TREES = Range(30, 600, log=True)
_RATE = Range(0.01, 0.3, log=True)
_LEAVES = Range(4, 128, log=True)
_LEAF_EVENTS = Range(5, 500, log=True)
_COST = Range(0.03, 100.0, log=True)

_SPACES: dict[str, dict[str, Any]] = {
    "BDT": {
        "max_depth": Range(2, 8),
        "min_leaf_fraction": Range(0.001, 0.1, log=True),
        "subsample": Range(0.4, 1.0),
    },
    "MLP": {
        "weight_decay": Range(0.003, 3.0, log=True),
        "sparsity": Range(0.002, 0.4, log=True),
        "learning_rate": Range(0.003, 0.03, log=True),
    },
    "Ensemble": {},
    "XGBClassifier": {
        "n_estimators": _TREES,
        "max_depth": Range(2, 8),
        "learning_rate": _RATE,
        "min_child_weight": Range(0.5, 200.0, log=True),
        "subsample": Range(0.4, 1.0),
    },
    "LGBMClassifier": {
        "n_estimators": _TREES,
        "num_leaves": _LEAVES,
        "learning_rate": _RATE,
        "min_child_samples": _LEAF_EVENTS,
    },
    "HistGradientBoostingClassifier": {
        "max_iter": _TREES,
        "max_leaf_nodes": _LEAVES,
        "learning_rate": _RATE,
        "min_samples_leaf": _LEAF_EVENTS,
    },
    "GradientBoostingClassifier": {
        "n_estimators": _TREES,
        "max_depth": Range(2, 6),
        "learning_rate": _RATE,
        "min_samples_leaf": _LEAF_EVENTS,
    },
    "AdaBoostClassifier": {"n_estimators": _TREES, "learning_rate": Range(0.05, 1.5, log=True)},
    # Random forests and extra trees.
    "ForestClassifier": {
        "max_features": Range(0.1, 1.0),
        "min_samples_leaf": Range(1, 200, log=True),
    },
    "DecisionTreeClassifier": {"max_depth": Range(2, 12), "min_samples_leaf": _LEAF_EVENTS},
    "MLPClassifier": {
        "hidden_layer_sizes": [(32,), (64,), (32, 32), (64, 64), (128, 64)],
        "alpha": Range(1e-5, 1.0, log=True),
        "learning_rate_init": Range(3e-4, 3e-2, log=True),
    },
    "LogisticRegression": {"C": Range(1e-3, 1e3, log=True)},
    "Ridge": {"alpha": Range(1e-3, 1e3, log=True)},
    "KNeighborsClassifier": {"n_neighbors": Range(3, 100, log=True)},
    "SVC": {"C": _COST},
    "SVM": {"C": _COST},
}


def _kind(estimator: Any) -> str | None:
    """Its key in `_SPACES`. A regressor has the space of its classifier."""
    for cls in type(estimator).__mro__:
        ours = cls.__module__.startswith("rootcv.")
        if (name := cls.__name__.replace("Regressor", "" if ours else "Classifier")) in _SPACES:
            return name
    return None


def default_space(
    classifier: Any, variables: list[str], n_events: int = 0, member: bool = False
) -> dict[str, Any]:
    """The default ranges of the classifier, or of the last step of a pipeline.

    They follow the number of events but never their labels or weights, as all folds share them.
    """
    prefix, last = final_step(classifier)
    kind = _kind(last)
    if kind is None:
        raise RootCVError(
            f"There is no default search space for {type(last).__name__}. Give one, as in "
            'space={"parameter": Range(0.1, 10, log=True), "other": ["a", "b"]}.'
        )
    space = dict(_SPACES[kind])
    if kind == "LogisticRegression" and hasattr(last, "alpha") and isinstance(last.C, str):
        space = {"alpha": space["C"]}  # scikit-learn 1.10 deprecates C for its inverse
    if kind == "BDT" and n_events > _MANY_EVENTS:
        space |= {"max_depth": Range(3, 10), "min_leaf_fraction": Range(5e-5, 0.05, log=True)}
    if kind == "BDT" and (member or not is_staged(classifier)):
        # Only a plain BDT gives its length for free.
        space |= {"n_trees": _TREES, "learning_rate": Range(0.02, 0.3, log=True)}
    if kind == "BDT" and _is_adaboost(last):
        space["learning_rate"] = Range(0.05, 1.0, log=True)
    if kind == "MLP":
        space["n_steps"] = Range(300, max(4000, n_events // 10), log=True, integer=True)
    if kind == "Ensemble":
        for name, one in dict(last.named_members()).items():
            if _kind(final_step(one)[1]):
                ranges = default_space(one, variables, n_events, member=True)
                space |= {f"{name}__{parameter}": span for parameter, span in ranges.items()}
    if kind in ("SVM", "SVC"):
        # An earlier step of a pipeline is taken to standardise.
        scaling = getattr(last, "scaling", None) or ("standard" if prefix else None)
        space |= _kernel_space(last, scaling, variables)
    return {prefix + name: values for name, values in space.items()}


def _is_adaboost(bdt: Any) -> bool:
    return getattr(bdt, "boost", None) == "ada"


def tame_space(classifier: Any, variables: list[str]) -> dict[str, Any] | None:
    """The default space under `max_gap`, if it is not the usual one."""
    is_bdt = _kind(classifier) == "BDT" and is_staged(classifier)
    return default_space(classifier, variables) | _TAME_SPACE if is_bdt else None


def finishing_rate(classifier: Any, X: Array, y: Array, weight: Array) -> float:
    """The learning rate at which a search of the default space ends; 0 if it has no finish.

    A low rate is nearly always best, and a high one ranks the shapes of the trees alike.
    """
    if _kind(classifier) != "BDT" or not is_staged(classifier) or _is_adaboost(classifier):
        return 0.0
    return float(type(classifier)().resolved(X, y, weight)["learning_rate"])


def _kernel_space(svm: Any, scaling: str | None, variables: list[str]) -> dict[str, Range]:
    """Squared distances grow with the number of scaled variables, so γ must fall with it."""
    degree = {"degree": Range(2, 5)} if svm.kernel == "poly" else {}
    # Without scaling, only the given γ knows the units, and "scale" cannot be multiplied.
    if svm.kernel == "linear" or (scaling is None and isinstance(svm.gamma, str)):
        return degree
    # Mapped to [−1, 1], a variable with tails has a variance of about a tenth.
    unit = (10 if scaling == "range" else 1) / len(variables)
    units = [unit] if scaling else [unit, *filter(None, np.ravel(svm.gamma).tolist())]
    widths = Range(0.03 * min(units), (1.0 if degree else 10.0) * max(units), log=True)
    if svm.kernel == "multigauss":
        return {f"gamma[{name}]": widths for name in variables}
    return {"gamma": widths} | degree
