"""`dataset/TestTree`: one row per event, named as TMVA names it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.names import safe_names
from ..data.dataset import Dataset
from ..io.objects import write_tree
from ..validation.result import CVResult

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
    tree = file[PATH]
    branches = {branch.name: branch for branch in tree.branches}

    def column(name: str) -> Array:
        return branches[name].array(library="np", array_cache=None)

    X = np.empty((tree.num_entries, len(names["variables"])), np.float32)
    for j, name in enumerate(names["variables"]):
        X[:, j] = column(name)
    spectators = zip(description["spectators"], map(column, names["spectators"]), strict=True)
    data = Dataset.from_description(
        description,
        X=X,
        y=1 - column("classID"),
        spectators=dict(spectators),
        **{name: column(name) for name in _OWN if name in branches},
    )
    scores = {"scores": column(names["score"]), "train_scores": column(names["train_score"])}
    return data, {"fold": column("fold"), **scores}
