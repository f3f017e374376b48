"""`dataset/TestTree`: one row per event, named as TMVA names it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.names import safe_names
from ..data.dataset import DTYPES, Dataset
from ..io.objects import columns_of, write_tree
from ..validation.result import CVResult
from .schema import from_record

PATH = "dataset/TestTree"
# Branches, and the fields of a `Dataset` that they hold.
_OWN = {
    **{name: name for name in ("weight", "event_id", "train_weight", "sample", "file", "entry")},
    "event_run": "run",
    "category": "category",
}
_MORE = "more_variables"
# uproot's time to make a tree grows with the square of its branches.
_MOST_BRANCHES = 500


def _own_columns(cv: CVResult) -> dict[str, Array]:
    data = cv.data
    class_id = 1 - data.y if data.task.kind == "binary" else data.labels
    columns = {name: getattr(data, field) for name, field in _OWN.items()}
    columns |= {"classID": class_id.astype(np.int32), "fold": cv.fold}
    columns["target"] = data.y if data.task.kind == "regression" else None
    columns[_MORE] = data.X[:, _MOST_BRANCHES:] if data.X.shape[1] > _MOST_BRANCHES else None
    return {name: column for name, column in columns.items() if column is not None}


def branch_names(cv: CVResult) -> dict[str, list[str]]:
    """The branches for names that the user chose; one that clashes gets a trailing underscore."""
    data = cv.data
    scores = [cv.name] if cv.scores.ndim == 1 else [f"{cv.name}_{one}" for one in data.classes]
    wanted = {
        "scores": scores,
        "variables": data.variables[:_MOST_BRANCHES],
        "spectators": list(data.spectators),
        "train_scores": [f"{score}_train" for score in scores],
    }
    taken = [*_own_columns(cv), "event_id", "train_weight"]
    safe = iter(safe_names([name for names in wanted.values() for name in names], taken))
    return {key: [next(safe) for _ in names] for key, names in wanted.items()}


def write_events(file: Any, cv: CVResult, names: Mapping[str, list[str]]) -> None:
    data = cv.data
    named: dict[str, Any] = {
        "variables": data.X.T[:_MOST_BRANCHES],
        "spectators": data.spectators.values(),
        "scores": cv.scores.reshape(len(data), -1).T,
        "train_scores": cv.train_scores.reshape(len(data), -1).T,
    }
    columns = _own_columns(cv)
    for key, values in named.items():
        columns |= dict(zip(names[key], values, strict=True))
    write_tree(file, PATH, columns, "Events with their out-of-fold scores")


def read_events(
    file: Any, description: Mapping[str, Any], names: Mapping[str, list[str]]
) -> tuple[Dataset, dict[str, Array]]:
    """The dataset, and the per-event fields of the result."""
    column = columns_of(file[PATH])
    named = {key: [column.pop(name) for name in branches] for key, branches in names.items()}
    own = {field: column[name]() for name, field in _OWN.items() if name in column}
    class_id = column["classID"]()
    own["y"] = 1 - class_id if description["task"]["kind"] == "binary" else class_id
    own["X"] = np.empty((len(class_id), len(description["variables"])), np.float32)
    for j, read in enumerate(named["variables"]):
        own["X"][:, j] = read()
    if (n_named := len(named["variables"])) < own["X"].shape[1]:
        own["X"][:, n_named:] = column[_MORE]()
    own |= {name: np.ascontiguousarray(own[name], dtype) for name, dtype in DTYPES.items()}
    if "target" in column:
        own["y"] = column["target"]()
    spectators = zip(description["spectators"], named["spectators"], strict=True)
    data = from_record(
        Dataset, description, spectators={k: read() for k, read in spectators}, **own
    )
    per_event = {"fold": column["fold"]()}
    for key in ("scores", "train_scores"):
        scores = [read() for read in named[key]]
        per_event[key] = scores[0] if len(scores) == 1 else np.column_stack(scores)
    return data, per_event
