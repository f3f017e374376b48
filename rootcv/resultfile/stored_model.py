"""The `model` directory of a file: flat TTrees of the classifiers and the training events."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

import numpy as np

from ..bdt.estimator import BDT
from ..bdt.forest import Forest
from ..classifiers import adapter
from ..classifiers.storage.checks import Unstorable, require
from ..core.arrays import Array
from ..core.errors import RootCVError
from ..data.folds import Folds
from ..data.provenance import Recipe, Source
from ..io.objects import columns_of, write_tree
from ..model.fold_rule import FoldRule
from ..model.model import Model
from .migrations import link_and_norm, tagged_archive
from .schema import from_record, to_record

Tables: TypeAlias = dict[str, dict[str, Array]]

_FOREST = {"trees": ["n_splits"], "splits": ["leaf", "variable", "cut"], "leaves": ["value"]}
# Networks compute in float32, and another processor rounds their sums differently.
_TOLERANCE = 1e-5


@dataclass(frozen=True)
class _Absent(Sequence[Any]):
    """Stands for classifiers that could not be stored or restored, and says why when used."""

    reason: str
    k: int

    def __len__(self) -> int:
        return self.k

    def __getitem__(self, index: Any) -> NoReturn:
        raise RootCVError(self.reason)


@dataclass(frozen=True)
class StoredModel:
    """A model as trees and a JSON record. `failure` says why its classifiers are left out."""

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
            "folds": model.folds,
            "variables": model.variables,
            "recipe": model.recipe,
            "training_files": model.training_files,
            "uses_ids": model.rule.uses_ids,
            "sources": model.sources,
        }
        failure = None
        if isinstance(model.classifiers, _Absent):
            failure = model.classifiers.reason
        elif all(map(adapter.is_own, model.classifiers)):
            record["forests"] = _pack_forests(model.classifiers, tables)
        else:
            try:
                record["archives"] = _pack_archives(model, tables)
            except MemoryError:
                raise
            except Exception as error:  # a user's own class can fail in any way
                failure = f"The classifiers of {model.name} could not be stored: {_cause(error)}."
        return cls(tables, to_record(record | {"failure": failure}), failure)

    def write(self, file: Any) -> dict[str, Any]:
        """Write the trees, and return the model's part of the file's record."""
        for name, columns in self.tables.items():
            write_tree(file, f"model/{name}", columns)
        layout = {name: list(columns) for name, columns in self.tables.items()}
        return self.record | {"tables": layout, "sha256": _digest(self.tables, self.record)}


def read_model(file: Any, record: Mapping[str, Any], path: Path | None) -> Model:
    record = dict(record)
    layout, digest = record.pop("tables"), record.pop("sha256")
    tables: Tables = {}
    for name, columns in layout.items():
        column = columns_of(file[f"model/{name}"])
        tables[name] = {key: column[key]() for key in columns}
    folds, variables = from_record(Folds, record["folds"]), record["variables"]
    classifiers: Sequence[Any] = _Absent(record["failure"], folds.k)
    if "forests" in record:  # before the checksum, since a forest can name its fault
        classifiers = _unpack_forests(record["forests"], tables, len(variables))
    require(_digest(tables, record) == digest, "it was changed after it was written")
    examples = tables["examples"]["value"].reshape(-1, len(variables))
    if "archives" in record:
        try:
            classifiers = _unpack_archives(record["archives"], tables, examples)
        except (Unstorable, ImportError, AttributeError, TypeError) as error:  # other libraries
            reason = f"The classifiers of {record['name']} cannot be restored: {_cause(error)}."
            advice = "The JSON record 'rootcv' in the file lists the libraries that wrote them."
            classifiers = _Absent(f"{reason} {advice}", folds.k)
    require(len(classifiers) == folds.k, "it does not have one classifier per fold")
    sources = tuple(from_record(Source, source) for source in record["sources"])
    rule = FoldRule(folds, record["uses_ids"], sources, tables.get("training_events", {}))
    rule.check()
    recipe = from_record(Recipe, record["recipe"])
    require(len(recipe.variables) == len(variables), "it does not have one formula per variable")
    files = record["training_files"]
    return Model(record["name"], classifiers, variables, recipe, rule, examples, files, path)


def _pack_forests(bdts: Sequence[BDT], tables: Tables) -> list[dict[str, Any]]:
    forests = [bdt.forest_ for bdt in bdts]
    for tree, names in _FOREST.items():
        tables[tree] = {name: np.concatenate([getattr(f, name) for f in forests]) for name in names}
    return [
        {
            "params": bdt.get_params(),
            "norm": None if bdt.forest_.link == "tanh" else bdt.forest_.norm,
            "sizes": {tree: len(getattr(bdt.forest_, names[0])) for tree, names in _FOREST.items()},
        }
        for bdt in bdts
    ]


def _unpack_forests(stored: list[dict[str, Any]], tables: Tables, n_variables: int) -> list[BDT]:
    arrays: dict[str, list[Array]] = {}
    for tree, names in _FOREST.items():
        ends = np.cumsum([one["sizes"][tree] for one in stored])[:-1]
        arrays |= {name: np.split(tables[tree][name], ends) for name in names}
    bdts = []
    for i, one in enumerate(stored):
        parts: Any = {name: pieces[i] for name, pieces in arrays.items()}
        forest = Forest(n_variables=n_variables, **link_and_norm(one["norm"]), **parts)
        bdts.append(BDT(**one["params"]).with_forest(forest))
    return bdts


def _pack_archives(model: Model, tables: Tables) -> list[int]:
    """Adds the archives to `tables` if they give the same scores again; returns their sizes."""
    from ..classifiers.storage.archive import to_bytes  # skops takes a second to import

    archives = [to_bytes(classifier) for classifier in model.classifiers]
    scores = [adapter.score(classifier, model.examples) for classifier in model.classifiers]
    packed = {
        "archives": {"byte": np.frombuffer(b"".join(archives), np.uint8)},
        "example_scores": {"score": np.concatenate(scores)},
    }
    sizes = list(map(len, archives))
    del archives
    _unpack_archives(sizes, packed, model.examples)
    tables |= packed
    return sizes


def _unpack_archives(sizes: list[int], tables: Tables, examples: Array) -> list[Any]:
    from ..classifiers.storage.archive import from_bytes

    archives = np.split(tables["archives"]["byte"], np.cumsum(sizes)[:-1])
    classifiers = [from_bytes(tagged_archive(archive.tobytes())) for archive in archives]
    scores = np.concatenate([adapter.score(classifier, examples) for classifier in classifiers])
    if not np.allclose(scores, tables["example_scores"]["score"], _TOLERANCE, _TOLERANCE):
        raise Unstorable("once reloaded, they give other scores")
    return classifiers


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
