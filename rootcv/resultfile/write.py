"""The result file."""

import sys
import warnings
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.atomic import PathLike
from ..core.errors import RootCVError, RootCVWarning
from ..core.names import safe_names
from ..data.dataset import Dataset
from ..data.folds import fold_rows
from ..io.objects import graph, write_tree
from ..io.output import new_file
from ..metrics import roc_curve
from ..model.model import Model
from ..tuning.result import TuneResult
from ..tuning.space import Range
from ..validation.result import CVResult
from .event_tree import branch_names, write_events
from .gui_histograms import write_gui_histograms
from .schema import to_record
from .stored_model import StoredModel

_LIBRARIES = ("numpy", "numba", "scipy", "scikit-learn", "iminuit", "uproot", "awkward")
_OPTIONAL = ("skops", "xgboost", "lightgbm")
_GRAPH_POINTS = 10_000


def write_result(cv: CVResult, tuned: TuneResult | None, path: PathLike, overwrite: bool) -> Path:
    names = branch_names(cv)
    record = to_record({"dataset": cv.data, "branches": names, "result": cv, "tuning": tuned})
    kind = "cross-validation" if tuned is None else "tuning"
    stored = StoredModel.of(cv.model)
    # Classifiers that could not be restored live on only in the file that they were read from.
    inputs = cv.model.inputs if stored.failure else cv.model.training_files
    with new_file(path, kind, overwrite=overwrite, inputs=inputs, record=record) as file:
        record |= {"model": stored.write(file), "libraries": _versions()}
        file["summary"] = str(tuned or cv)
        if cv.study_text:
            file["study"] = cv.study_text
        write_events(file, cv, names)
        _write_names(file, cv.data)
        _write_metrics(file, cv, tuned)
        _write_roc_curves(file, cv)
        write_gui_histograms(file, cv)
        if tuned is not None:
            _write_trials(file, tuned)
    if stored.failure:
        message = f"{stored.failure} Everything else is in {path}."
        warnings.warn(message, RootCVWarning, stacklevel=3)
    return Path(path)


def write_model_file(model: Model, path: PathLike, overwrite: bool) -> Path:
    stored = StoredModel.of(model)
    if stored.failure:
        raise RootCVError(f"{stored.failure} Nothing was written.")
    record: dict[str, Any] = {"libraries": _versions()}
    inputs = model.training_files
    with new_file(path, "model", overwrite=overwrite, inputs=inputs, record=record) as file:
        record["model"] = stored.write(file)
    return Path(path)


def _versions() -> dict[str, str]:
    loaded = {name: sys.modules[name].__version__ for name in _OPTIONAL if name in sys.modules}
    return {name: version(name) for name in _LIBRARIES} | loaded


def _write_names(file: Any, data: Dataset) -> None:
    if data.task.kind == "multiclass":
        write_tree(file, "classes", {"name": data.classes}, "One row per classID")
    if cuts := data.recipe.categories:
        columns = {"name": list(cuts), "cut": list(cuts.values())}
        write_tree(file, "categories", columns, "One row per category")


def _write_metrics(file: Any, cv: CVResult, tuned: TuneResult | None) -> None:
    metrics = cv.metrics | {f"train_{name}": one for name, one in cv.train_metrics.items()}
    fields = ("mean", "error", "std", "pooled", "uses_pooled", "note")
    overall = {field: [getattr(one, field) for one in metrics.values()] for field in fields}
    write_tree(file, "metrics", {"name": list(metrics), **overall}, "One row per metric")

    columns = {"fold": np.arange(cv.folds.k, dtype=np.int32), "events": np.bincount(cv.fold)}
    columns |= {name: metric.per_fold for name, metric in metrics.items()}
    if tuned is not None:
        held_out = tuned.held_out
        columns |= {
            "fom_inner": tuned.inner,
            "fom": held_out.per_fold,
            "fom_untuned": held_out.untuned,
        }
        for category in tuned.categories or [""]:
            prefix = category and f"{category}_"
            columns |= _parameter_columns(tuned, tuned.of_category(category)[0], columns, prefix)
    write_tree(file, "folds", columns, "One row per fold")


def _write_trials(file: Any, tuned: TuneResult) -> None:
    fields = {"fold": "i4", "number": "i4", "value": "f8", "roc_integral": "f8", "failure": "U"}
    fields |= {"stopped": "?"} | ({"category": "U"} if tuned.categories else {})
    columns = {
        name: np.array([getattr(trial, name) for trial in tuned.trials], dtype)
        for name, dtype in fields.items()
    }
    columns |= _parameter_columns(tuned, [trial.params for trial in tuned.trials], columns)
    write_tree(file, "trials", columns, f"One row per trial; value is the inner {tuned.fom}")


def _parameter_columns(
    tuned: TuneResult, rows: Sequence[dict[str, Any]], taken: Iterable[str], prefix: str = ""
) -> dict[str, Array]:
    axes = tuned.space.all_axes
    columns = {}
    for name, axis in zip(
        safe_names([prefix + axis.name for axis in axes], taken), axes, strict=True
    ):
        span, values = axis.values, [axis.read(params) for params in rows]
        if isinstance(span, Range) or all(isinstance(one, int | float) for one in span):
            # A fold that kept its given value may have none, or a word such as "auto".
            numbers = [one if isinstance(one, int | float) else np.nan for one in values]
            columns[name] = np.array(numbers, float)
        else:
            columns[name] = np.array(list(map(str, values)))
    return columns


def _write_roc_curves(file: Any, cv: CVResult) -> None:
    """Of two classes, for each fold, each category and all events; else of each class."""
    data = cv.data
    if data.task.kind == "binary":
        parts: dict[str, Any] = {f"fold{i}": rows for i, rows in enumerate(fold_rows(cv.fold))}
        parts["pooled"] = slice(None)
        for index, name in enumerate(safe_names(f"category_{one}" for one in data.categories)):
            parts[name] = data.category == index
        for name, rows in parts.items():
            if len(y := data.y[rows]):  # the result of one category has no events of the others
                _write_curve(file, cv, name, y, cv.scores[rows], data.weight[rows])
    elif data.task.kind == "multiclass":
        for label, name in enumerate(safe_names(f"class_{one}" for one in data.classes)):
            _write_curve(file, cv, name, data.y == label, cv.scores[:, label], data.weight)


def _write_curve(file: Any, cv: CVResult, name: str, *events: Array) -> None:
    background, signal, _ = roc_curve(*events)
    kept = np.linspace(0, len(signal) - 1, min(len(signal), _GRAPH_POINTS)).round().astype(int)
    labels = f"{cv.name}, {name}", "Signal efficiency", "Background rejection"
    file[f"roc/{name}"] = graph(signal[kept], 1 - background[kept], *labels)
