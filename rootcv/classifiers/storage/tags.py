"""Our own estimators as dicts of plain values, so that no module path of ours is in a file.

Tags and keys are the format and never change. When an attribute is renamed, its entry becomes
`key=attribute`. Parameters are stored under their public names.
"""

from typing import Any

import numpy as np

from ...bdt.estimator import BDT, BDTRegressor
from ...bdt.forest import Forest
from ...mlp.estimator import MLP, MLPRegressor
from ...mlp.network import Network
from ..ensemble import Ensemble, EnsembleRegressor
from ..fisher import Fisher
from ..svm import SVM
from ..transformed import Transformed, VarTransform
from .boosters import booster_from

TAG = "rootcv"
_FITTED = "n_features_in_ feature_names_in_ classes_"
_KINDS: dict[str, tuple[type, str]] = {
    "forest": (Forest, "n_variables link norm outputs offset n_splits leaf variable cut value"),
    "bdt": (BDT, f"{_FITTED} forest_ size_"),
    "bdt_regressor": (BDTRegressor, f"{_FITTED} forest_ size_"),
    "network": (Network, "knots curves missing weights biases link"),
    "mlp": (MLP, f"{_FITTED} network_ settings_"),
    "mlp_regressor": (MLPRegressor, f"{_FITTED} network_ settings_"),
    "ensemble": (Ensemble, f"{_FITTED} members_ weights_ intercept_"),
    "ensemble_regressor": (EnsembleRegressor, f"{_FITTED} members_ weights_ intercept_"),
    "svm": (SVM, f"{_FITTED} scaling_ stretch_ notes_ basis_ dual_coef_ intercept_"),
    "fisher": (Fisher, f"{_FITTED} scaling_ direction_ offset_"),
    "var_transform": (VarTransform, f"{_FITTED} scaling_ matrix_ tables_"),
    "transformed": (Transformed, "steps"),
}
TAGS = {kind: tag for tag, (kind, _) in _KINDS.items()}
# These are built from their keys alone.
_WITHOUT_PARAMETERS = ("forest", "network", "transformed")


def fields_by_key(entries: str) -> dict[str, str]:
    """From "a b=c", the attribute that each key holds: {"a": "a", "b": "c"}."""
    return {entry.split("=")[0]: entry.split("=")[-1] for entry in entries.split()}


def tagged(value: Any) -> Any:
    """`value` as numbers, text, arrays, lists and tagged dicts."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, str | int | float | np.ndarray | None):
        return value
    if type(value) is list:
        return list(map(tagged, value))
    if type(value) is dict and all(isinstance(key, str) for key in value):
        return {TAG: "dict", "content": [[key, tagged(one)] for key, one in value.items()]}
    if type(value) is tuple:
        return {TAG: "tuple", "content": list(map(tagged, value))}
    if (tag := TAGS.get(type(value))) is None:
        from .archive import to_bytes  # skops takes a second to import

        return {TAG: "skops", "content": np.frombuffer(to_bytes(value), np.uint8)}
    stored = {} if tag in _WITHOUT_PARAMETERS else value.get_params(deep=False)
    fields = fields_by_key(_KINDS[tag][1])
    stored |= {key: getattr(value, name) for key, name in fields.items() if hasattr(value, name)}
    return {TAG: tag} | {key: tagged(one) for key, one in stored.items()}


def is_tagged(value: Any) -> bool:
    return isinstance(value, dict) and TAG in value


def untagged(value: Any) -> Any:
    """The inverse of `tagged`, which also builds a booster from its library's text."""
    if isinstance(value, list):
        return list(map(untagged, value))
    if not is_tagged(value):
        return value
    tag, content = value[TAG], value.get("content")
    if tag in ("tuple", "dict"):
        return (tuple if tag == "tuple" else dict)(untagged(content))
    if tag in ("xgboost", "lightgbm"):
        return booster_from(tag, content)
    if tag == "skops":
        from .archive import from_bytes

        return from_bytes(content.tobytes())
    kind, entries = _KINDS[tag]
    stored = {key: untagged(one) for key, one in value.items() if key != TAG}
    state = {name: stored.pop(key) for key, name in fields_by_key(entries).items() if key in stored}
    if tag in _WITHOUT_PARAMETERS:
        return kind(**state)
    estimator = kind(**stored)
    vars(estimator).update(state)
    return estimator
