"""The fields of a `Dataset`, from what `from_arrays` is given."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError, suggest
from .categories import NO_CATEGORY, categories_in_memory
from .columns import as_given, as_matrix, column_names, real_numbers
from .events import combine_ids, exact_ids, id_columns
from .precision import Precision
from .provenance import Recipe, SampleInfo
from .task import BINARY, REGRESSION, Task


def task_of(y: Any, classes: Any, target: Any) -> tuple[Task, Any]:
    """The task, and whichever of `y` and `target` was given."""
    if (y is None) == (target is None) or (target is not None and classes is not None):
        raise RootCVError("Give y (with classes= if they have names), or else target=.")
    if target is not None:
        return REGRESSION, target
    return BINARY if classes is None else Task.of_classes(classes), y


def array_fields(
    table: Any,
    task: Task,
    truth: Any,
    weight: Any,
    variables: Any,
    event_id: Any,
    spectators: Any,
    categories: Mapping[str, Any] | None,
) -> dict[str, Any]:
    X, names = as_matrix(table, variables)
    _require_precision(table, X, names)
    n = len(X)
    y = _labels(truth, task, n) if task.classes else _finite("The target", truth, n)
    if not n:
        raise RootCVError("X has no rows.")
    # A flag may equal the labels by chance, but no variable equals a target by chance.
    for j, name in enumerate(names):
        suspect = not task.classes or name == getattr(truth, "name", None)
        if suspect and X[0, j] == np.float32(y[0]) and (X[:, j] == y.astype(np.float32)).all():
            raise RootCVError(
                f"The {'label' if task.classes else 'target'} {name!r} is among the variables, so "
                "any model would be perfect. Pick the others with variables=."
            )
    if spectators is not None and not hasattr(spectators, "items"):
        raise RootCVError("spectators must map names to arrays, as a dict or DataFrame does.")
    spectators = {
        str(name): _spectator(f"Spectator {name!r}", column, n)
        for name, column in ({} if spectators is None else spectators).items()
    }
    labels = y if task.classes else np.zeros(n, np.int8)
    # Variables that have names only here are float32 already, which would round an id.
    named = spectators | {name: table[key] for name, key in column_names(table).items()}
    ids, recipe = _ids(event_id, named, Recipe(tuple(names)), n)
    columns = ids | {
        "X": X,
        "y": y,
        "weight": np.ones(n) if weight is None else _finite("Weights", weight, n),
        "sample": np.argsort(list(task.names)).astype(np.int16)[labels],
        "file": np.full(n, -1, np.int32),
        "entry": np.arange(n, dtype=np.int64),
    }
    read, notes = np.bincount(labels), []
    if categories is not None:
        named = dict(zip(names, X.T, strict=True)) | named
        columns["category"] = categories_in_memory(categories, named)
        cuts = {name: cut if isinstance(cut, str) else "" for name, cut in categories.items()}
        recipe = replace(recipe, categories=cuts)
        if not (inside := columns["category"] != NO_CATEGORY).all():
            notes.append(f"{n - inside.sum()} events are in no category, and were left out.")
            labels = labels[inside]
            columns, spectators = (
                {name: column[inside] for name, column in of.items()}
                for of in (columns, spectators)
            )
    kept = np.bincount(labels, minlength=len(read)).tolist()
    return columns | {
        "variables": names,
        "spectators": spectators,
        "samples": tuple(
            SampleInfo(name, label, int(read[label]), kept[label], kept[label])
            for label, name in task.names.items()
        ),
        "recipe": recipe,
        "task": task,
        "notes": tuple(notes),
    }


def _require_precision(table: Any, X: Array, names: list[str]) -> None:
    keys = column_names(table)
    given = (
        [as_given(name, table[keys[name]]) for name in names] if keys else as_given("X", table).T
    )
    exact = [own if own.dtype.kind in "iuf" else X[:, j] for j, own in enumerate(given)]
    precision = Precision(names, tuple(names))
    precision.look_at(exact, X)
    precision.require_enough()


def _ids(given: Any, table: Any, recipe: Recipe, n: int) -> tuple[dict[str, Array], Recipe]:
    if given is None:
        return {}, recipe
    if (parts := id_columns(given, table)) is None:
        return {"event_id": _one_per_row("event_id", exact_ids(given), n)}, recipe
    names = tuple(parts) if isinstance(parts, dict) else ("",) * len(parts)
    ids, run, hashed = combine_ids(list(parts.values()) if isinstance(parts, dict) else parts)
    columns = {"event_id": _one_per_row("event_id", ids, n)} | ({} if run is None else {"run": run})
    return columns, replace(recipe, event_id=names[-1] or None, id_parts=names, hashed_id=hashed)


def _one_per_row(what: str, column: Array, n: int) -> Array:
    if column.shape != (n,):
        raise RootCVError(f"{what} must have one value per row of X ({n}), not {column.shape}.")
    return column


def _spectator(what: str, values: Any, n: int) -> Array:
    return _one_per_row(what, as_given(what, values), n)


def _finite(what: str, values: Any, n: int) -> Array:
    values = _one_per_row(what.lower(), real_numbers(what, values, np.float64), n)
    if len(bad := np.flatnonzero(~np.isfinite(values))):
        raise RootCVError(f"{what} must be finite, but row {bad[0]} has {values[bad[0]]}.")
    return values


def _labels(given: Any, task: Task, n: int) -> Array:
    if task.kind == "multiclass" and np.asarray(given).dtype.kind in "OUS":
        found, index = np.unique(np.asarray(given, str), return_inverse=True)
        for name in set(found.tolist()) - set(task.classes):
            raise RootCVError(f"y has the unknown class {name!r}. {suggest(name, task.classes)}")
        given = np.array([task.classes.index(name) for name in found])[index]
    y = _one_per_row("y", real_numbers("y", given, np.float64), n)
    if len(other := y[(y != np.trunc(y)) | (y < 0) | (y >= len(task.classes))]):
        wanted = f"an index into classes, from 0 to {len(task.classes) - 1}"
        if task.kind == "binary":
            wanted = "1 for signal and 0 for background"
        raise RootCVError(
            f"y must be {wanted}, but has {other[0]:g}. "
            "classes= names more classes, and target= makes a regression."
        )
    y = y.astype(np.int8)
    for label in np.flatnonzero(np.bincount(y, minlength=len(task.classes)) == 0):
        raise RootCVError(f"There are no {task.classes[label]} events: y is never {label}.")
    return y
