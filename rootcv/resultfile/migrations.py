"""What files of format 1 hold, in the terms of today's format."""

import json
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import numpy as np

from ..classifiers.storage.tags import TAG
from ..core.arrays import Array

# The keys that format 2 added, with what held for every file before.
_TASK = {"kind": "binary", "classes": ["background", "signal"]}
_RECIPE = {"id_parts": [], "hashed_id": False, "spectators": {}, "categories": {}, "target": None}
_RESULT: dict[str, Any] = {"flat": None, "flat_in": [], "study_text": ""}
_TRIAL = {"stopped": False, "category": ""}
_TUNING: dict[str, Any] = {
    "choices": [],
    "max_gap": None,
    "gap_cost": None,
    "category_held_out": {},
}
_BDT = {"cut_grid": "even", "min_leaf_events": 0}
_FOREST = {"outputs": 1, "offset": 0.0}

_FOREST_TABLES = {"trees": ["n_splits"], "splits": ["leaf", "variable", "cut"], "leaves": ["value"]}
# Format 1 has our classes in its skops archives, under the module paths of that time.
_PATHS = {
    "rootcv.bdt.estimator.BDT": "bdt",
    "rootcv.classifiers.svm.SVM": "svm",
    "rootcv.tmva.fisher.Fisher": "fisher",
    "rootcv.classifiers.storage.archive.Native": None,
}


def upgraded_result(record: dict[str, Any]) -> dict[str, Any]:
    """The record of a result, but for its model."""
    if record["format"] > 1:
        return record
    dataset, branches = record["dataset"], record["branches"]
    dataset |= {"task": _TASK, "recipe": dataset["recipe"] | _RECIPE}
    branches |= {f"{key}s": [branches.pop(key)] for key in ("score", "train_score")}
    record["result"] |= _RESULT
    if tuning := record["tuning"]:
        tuning |= _TUNING | {"trials": [trial | _TRIAL for trial in tuning["trials"]]}
        record["result"]["notes"].append(
            "These folds were tuned without a common scale, so one cut on the score can keep very "
            "different shares of them. Tune again before you cut."
        )
    return record


def upgraded_model(
    record: dict[str, Any], tables: dict[str, dict[str, Array]], version: int
) -> dict[str, Any]:
    """The record of a model. That of format 1 gets the arrays themselves, not their places."""
    if version > 1:
        return record
    n_variables = len(record["variables"])
    estimators = []
    if "forests" in record:
        estimators = _bdts(record["forests"], tables, n_variables)
    elif "archives" in record:
        archives = np.split(tables["archives"]["byte"], np.cumsum(record["archives"])[:-1])
        estimators = [{TAG: "skops", "content": _tagged_archive(one)} for one in archives]
    scorer = {"task": _TASK, "n_variables": n_variables, "threshold": None}
    scorer |= {"routed": False, "contrast": None}
    scorers = [scorer | {"parts": [{"estimator": one, "maps": []}]} for one in estimators]
    added = {"task": _TASK, "n_columns": n_variables, "scorers": scorers or None}
    return record | added | {"recipe": record["recipe"] | _RECIPE}


def _bdts(stored: list[Any], tables: dict[str, dict[str, Array]], n_variables: int) -> list[Any]:
    forests = [_forest_keys(one["norm"]) | {"n_variables": n_variables} for one in stored]
    for table, names in _FOREST_TABLES.items():
        ends = np.cumsum([one["sizes"][table] for one in stored])[:-1]
        for name in names:
            for forest, piece in zip(forests, np.split(tables[table][name], ends), strict=True):
                forest[name] = piece
    fitted = {TAG: "bdt", "n_features_in_": n_variables, "classes_": np.array([0, 1]), **_BDT}
    pairs = zip(stored, forests, strict=True)
    return [one["params"] | fitted | {"forest_": forest} for one, forest in pairs]


def _forest_keys(norm: float | None) -> dict[str, Any]:
    """Format 1 tells gradient boosting by its lack of a norm."""
    return {
        TAG: "forest",
        "link": "tanh" if norm is None else "clip",
        "norm": norm or 1.0,
    } | _FOREST


def _tagged_archive(archive: Array) -> Array:
    """A skops archive of format 1, with a tagged dict for each object of ours."""
    result = BytesIO()
    with ZipFile(BytesIO(archive.tobytes())) as old, ZipFile(result, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "schema.json":
                content = json.dumps(json.loads(content, object_hook=_tagged_node)).encode()
            new.writestr(name, content)
    return np.frombuffer(result.getvalue(), np.uint8)


def _tagged_node(node: dict[str, Any]) -> dict[str, Any]:
    if (path := f"{node.get('__module__')}.{node.get('__class__')}") not in _PATHS:
        return node
    state = node.pop("content")
    added: dict[str, Any] = {
        TAG: _PATHS[path] or json.loads(state["content"]["library"]["content"])
    }
    if added[TAG] == "bdt":
        added |= _BDT
    elif added[TAG] == "rootcv":
        state = state["content"]["content"]
        added = _forest_keys(json.loads(state["content"]["norm"]["content"]))
    text = {"__class__": "str", "__module__": "builtins", "__loader__": "JsonNode"}
    state["content"] |= {key: text | {"content": json.dumps(one)} for key, one in added.items()}
    key_types = state["key_types"]["content"]
    key_types[:] = key_types[:1] * len(state["content"])
    return node | state | {"__id__": node["__id__"]}
