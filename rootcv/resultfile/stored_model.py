"""The `model` directory of a file: flat TTrees of the scorers' arrays and the training events."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from ..classifiers.storage.checks import Unstorable, require
from ..core.arrays import Array
from ..core.errors import RootCVError
from ..data.folds import Folds
from ..data.provenance import Recipe, Source
from ..data.task import Task
from ..io.objects import columns_of, write_tree
from ..model.fold_rule import FoldRule
from ..model.model import Model
from ..model.scorer import Scorer
from .migrations import upgraded_model
from .schema import from_record, to_record
from .scorers import Tables, pack, unpack

# Networks of other libraries compute in float32, and another processor rounds them differently.
_TOLERANCE = 1e-5


@dataclass(frozen=True)
class _Absent(Sequence[Any]):
    """Stands for scorers that could not be stored or restored, and says why when used."""

    reason: str
    k: int

    def __len__(self) -> int:
        return self.k

    def __getitem__(self, index: Any) -> NoReturn:
        raise RootCVError(self.reason)


@dataclass(frozen=True)
class StoredModel:
    """A model as trees and a JSON record. `failure` says why its scorers are left out."""

    tables: Tables
    record: dict[str, Any]
    failure: str | None

    @classmethod
    def of(cls, model: Model) -> "StoredModel":
        tables: Tables = {"examples": {"value": model.examples.ravel()}}
        if model.rule.events:
            tables["training_events"] = model.rule.events
        record = {
            "name": model.name,
            "task": model.task,
            "folds": model.folds,
            "variables": model.variables,
            "n_columns": model.examples.shape[1],
            "recipe": model.recipe,
            "training_files": model.training_files,
            "uses_ids": model.rule.uses_ids,
            "sources": model.sources,
        }
        scorers, failure = None, None
        if isinstance(model.scorers, _Absent):
            failure = model.scorers.reason
        else:
            try:
                scorers, arrays = _pack_checked(model)
                tables |= arrays
            except MemoryError:
                raise
            except Exception as error:  # a user's own class can fail in any way
                failure = f"The classifiers of {model.name} could not be stored: {_cause(error)}."
        return cls(tables, to_record(record) | {"scorers": scorers, "failure": failure}, failure)

    def write(self, file: Any) -> dict[str, Any]:
        """Write the trees, and return the model's part of the file's record."""
        for name, columns in self.tables.items():
            write_tree(file, f"model/{name}", columns)
        layout = {name: list(columns) for name, columns in self.tables.items()}
        return self.record | {"tables": layout, "sha256": _digest(self.tables, self.record)}


def read_model(file: Any, record: Mapping[str, Any], version: int, path: Path | None) -> Model:
    record = dict(record)
    layout, digest = record.pop("tables"), record.pop("sha256")
    tables: Tables = {}
    for name, columns in layout.items():
        column = columns_of(file[f"model/{name}"])
        tables[name] = {key: column[key]() for key in columns}
    require(_digest(tables, record) == digest, "it was changed after it was written")
    record = upgraded_model(record, tables, version)
    folds, variables = from_record(Folds, record["folds"]), record["variables"]
    examples = tables["examples"]["value"].reshape(-1, record["n_columns"])
    scorers: Sequence[Scorer] = _Absent(record["failure"], folds.k)
    if record["scorers"] is not None:
        try:
            scorers = _unpack_checked(record["scorers"], tables, examples)
        except (Unstorable, ImportError, AttributeError, TypeError) as error:  # other libraries
            reason = f"The classifiers of {record['name']} cannot be restored: {_cause(error)}."
            advice = "The JSON record 'rootcv' in the file lists the libraries that wrote them."
            scorers = _Absent(f"{reason} {advice}", folds.k)
    require(len(scorers) == folds.k, "it does not have one classifier per fold")
    sources = tuple(from_record(Source, source) for source in record["sources"])
    rule = FoldRule(folds, record["uses_ids"], sources, tables.get("training_events", {}))
    rule.check()
    recipe = from_record(Recipe, record["recipe"])
    require(len(recipe.variables) == len(variables), "it does not have one formula per variable")
    return Model(
        name=record["name"],
        scorers=scorers,
        variables=variables,
        recipe=recipe,
        rule=rule,
        examples=examples,
        training_files=record["training_files"],
        read_from=path,
        task=from_record(Task, record["task"]),
    )


def _pack_checked(model: Model) -> tuple[list[Any], Tables]:
    """What rests on another library must give the same scores again, now and when it is read."""
    records, tables, has_archives = pack(model.scorers)
    if has_archives:
        tables["example_scores"] = {"score": _raw_scores(model.scorers, model.examples)}
        _unpack_checked(records, tables, model.examples)
    return records, tables


def _unpack_checked(records: list[Any], tables: Tables, examples: Array) -> list[Scorer]:
    scorers = unpack(records, tables)
    if expected := tables.get("example_scores"):
        found = _raw_scores(scorers, examples)
        if not np.allclose(found, expected["score"], _TOLERANCE, _TOLERANCE):
            raise Unstorable("once reloaded, they give other scores")
    return scorers


def _raw_scores(scorers: Sequence[Scorer], examples: Array) -> Array:
    """Without the maps, which would magnify a difference in rounding."""
    bare = [scorer.unmapped() for scorer in scorers]
    return np.concatenate([scorer(examples).ravel() for scorer in bare])


def _digest(tables: Tables, record: Mapping[str, Any]) -> str:
    """ROOT's compression has no checksum, and a changed number would change scores unseen."""
    digest = hashlib.sha256(json.dumps(record, sort_keys=True).encode())
    for columns in tables.values():
        for column in columns.values():
            digest.update(np.ascontiguousarray(column, column.dtype.newbyteorder("<")).data)
    return digest.hexdigest()


def _cause(error: Exception) -> str:
    text = " ".join(str(error).split())[:300].rstrip(".")
    return text if isinstance(error, RootCVError) else f"{type(error).__name__}: {text}"
