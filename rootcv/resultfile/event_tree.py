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
_OWN = ("weight", "event_id", "train_weight", "sample", "file", "entry")


def branch_names(cv: CVResult) -> dict[str, Any]:
    """The branches for names that the user chose; one that clashes gets a trailing underscore."""
    data = cv.data
    wanted = [cv.name, *data.variables, *data.spectators, f"{cv.name}_train"]
    score, *names, train_score = safe_names(wanted, taken=[*_OWN, "classID", "fold"])
    return {
        "score": score,
        "train_score": train_score,
        "variables": names[: len(data.variables)],
        "spectators": names[len(data.variables) :],
    }


def write_events(file: Any, cv: CVResult, names: Mapping[str, Any]) -> None:
    data = cv.data
    columns = {
        "classID": (1 - data.y).astype(np.int32),
        **dict(zip(names["variables"], data.X.T, strict=True)),
        **dict(zip(names["spectators"], data.spectators.values(), strict=True)),
        names["score"]: cv.scores,
        names["train_score"]: cv.train_scores,
        "fold": cv.fold,
        **{name: getattr(data, name) for name in _OWN if getattr(data, name) is not None},
    }
    write_tree(file, PATH, columns, "Events with their out-of-fold scores")


def read_events(
    file: Any, description: Mapping[str, Any], names: Mapping[str, Any]
) -> tuple[Dataset, dict[str, Array]]:
    """The dataset, and the per-event fields of the result."""
    column = columns_of(file[PATH])
    own = {name: column[name]() for name in _OWN if name in column}
    own["y"] = 1 - column["classID"]()
    own["X"] = np.empty((len(own["y"]), len(names["variables"])), np.float32)
    for j, name in enumerate(names["variables"]):
        own["X"][:, j] = column[name]()
    own |= {name: np.ascontiguousarray(own[name], dtype) for name, dtype in DTYPES.items()}
    spectators = zip(description["spectators"], names["spectators"], strict=True)
    data = from_record(
        Dataset, description, spectators={key: column[name]() for key, name in spectators}, **own
    )
    per_event = {"fold": "fold", "scores": names["score"], "train_scores": names["train_score"]}
    return data, {field: column[name]() for field, name in per_event.items()}
