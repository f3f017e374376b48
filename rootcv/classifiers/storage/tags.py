"""Our own estimators as dicts of plain values, so that no module path of ours is in a file.

Tags and keys are the format and never change. When an attribute is renamed, its entry becomes
`key=attribute`. Parameters are stored under their public names.
"""

from dataclasses import is_dataclass
from typing import Any

from ...bdt.estimator import BDT
from ...bdt.forest import Forest
from ..fisher import Fisher
from ..svm import SVM
from .boosters import booster_from

TAG = "rootcv"
_FITTED = "n_features_in_ feature_names_in_ classes_"
_KINDS: dict[str, tuple[type, str]] = {
    "forest": (Forest, "n_variables link norm n_splits leaf variable cut value"),
    "bdt": (BDT, f"{_FITTED} forest_"),
    "svm": (SVM, f"{_FITTED} scaling_ stretch_ notes_ basis_ dual_coef_ intercept_"),
    "fisher": (Fisher, f"{_FITTED} scaling_ direction_ offset_"),
}
TAGS = {kind: tag for tag, (kind, _) in _KINDS.items()}


def fields_by_key(entries: str) -> dict[str, str]:
    """From "a b=c", the attribute that each key holds: {"a": "a", "b": "c"}."""
    return {entry.split("=")[0]: entry.split("=")[-1] for entry in entries.split()}


def tagged(value: Any) -> Any:
    """One of ours as a dict with its tag. Anything else is left as it is."""
    if (tag := TAGS.get(type(value))) is None:
        return value
    stored = {} if is_dataclass(value) else value.get_params(deep=False)
    fields = fields_by_key(_KINDS[tag][1])
    stored |= {key: getattr(value, name) for key, name in fields.items() if hasattr(value, name)}
    return {TAG: tag} | {key: tagged(one) for key, one in stored.items()}


def is_tagged(value: Any) -> bool:
    return isinstance(value, dict) and TAG in value


def untagged(value: Any) -> Any:
    """The inverse of `tagged`, which also builds a booster from its library's text."""
    if not is_tagged(value):
        return value
    if value[TAG] in ("xgboost", "lightgbm"):
        return booster_from(value[TAG], value["content"])
    kind, entries = _KINDS[value[TAG]]
    stored = {key: untagged(one) for key, one in value.items() if key != TAG}
    state = {name: stored.pop(key) for key, name in fields_by_key(entries).items() if key in stored}
    if is_dataclass(kind):
        return kind(**state)
    estimator = kind(**stored)
    vars(estimator).update(state)
    return estimator
