"""From a classifier's name or table to the estimator."""

import importlib
from collections.abc import Mapping
from typing import Any

from ..core.errors import RootCVError, suggest
from .description import Classifier
from .reading import home_of

# The module, the classifier and the regressor. Modules load on use: each takes up to a second.
_KINDS = {
    "BDT": ("rootcv", "BDT", "BDTRegressor"),
    "MLP": ("rootcv", "MLP", "MLPRegressor"),
    "Ensemble": ("rootcv", "Ensemble", "EnsembleRegressor"),
    "SVM": ("rootcv", "SVM", "SVM"),
    "Fisher": ("rootcv.classifiers.fisher", "Fisher", "Fisher"),
    "BDTRegressor": ("rootcv", "BDTRegressor", "BDTRegressor"),
    "MLPRegressor": ("rootcv", "MLPRegressor", "MLPRegressor"),
    "EnsembleRegressor": ("rootcv", "EnsembleRegressor", "EnsembleRegressor"),
    "XGBoost": ("xgboost", "XGBClassifier", "XGBRegressor"),
    "LightGBM": ("lightgbm", "LGBMClassifier", "LGBMRegressor"),
}


def make_estimator(described: Classifier, regression: bool) -> Any:
    """For a regression, "BDT" and the other plain names stand for their regressors."""
    params: dict[str, Any] = {"kind": described} if isinstance(described, str) else dict(described)
    kind, options = params.pop("kind", "BDT"), params.pop("tmva_options", None)
    if not isinstance(kind, str):
        raise RootCVError(f'The kind of classifier is a name such as "BDT", not {kind!r}.')
    if options is None:
        estimator = _default_of(kind, regression)
    else:
        from ..tmva import method

        estimator = method(kind, options)
    members = params.get("members")
    if isinstance(members, list | tuple) and "members" in estimator.get_params():
        # They come first, since they bring parameters of their own.
        made = [make_estimator(m, regression) if isinstance(m, str | dict) else m for m in members]
        params["members"] = made
        estimator.set_params(members=made)
    known = estimator.get_params()
    for name in sorted(params.keys() - known):
        hint = suggest(name, [*known, "kind", "tmva_options"])
        if home := home_of(name):
            hint = f"In a study file, that key belongs {home}."
        raise RootCVError(f"{kind} has no parameter {name!r}. {hint}")
    return estimator.set_params(**{k: parameter(v, regression) for k, v in params.items()})


def parameter(value: Any, regression: bool) -> Any:
    """A table with a `kind` is an estimator, and a list of numbers, such as layers, a tuple."""
    if isinstance(value, Mapping) and "kind" in value:
        return make_estimator(dict(value), regression)
    if not isinstance(value, list):
        return value
    items = [parameter(item, regression) for item in value]
    return tuple(items) if all(isinstance(item, int | float) for item in items) else items


def _default_of(kind: str, regression: bool) -> Any:
    ours = {name.lower(): home for name, home in _KINDS.items()}
    if kind.lower() in ours:
        module, *names = ours[kind.lower()]
        try:
            return getattr(importlib.import_module(module), names[regression])()
        except ModuleNotFoundError as error:
            raise RootCVError(f"{kind} is not installed: pip install {error.name}") from error

    from sklearn.utils import all_estimators

    theirs = dict(all_estimators(["classifier", "regressor"]))
    if kind not in theirs:
        raise RootCVError(f"Unknown classifier {kind!r}. {suggest(kind, [*_KINDS, *theirs])}")
    try:
        return theirs[kind]()
    except TypeError as error:
        raise RootCVError(f"{kind} has no defaults, so it must be built in Python.") from error
