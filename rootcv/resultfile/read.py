"""Opening a result file again."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..core.atomic import PathLike
from ..core.errors import RootCVError
from ..data.folds import Folds
from ..io.files import open_file
from ..io.output import FORMAT_VERSION, stored_record
from ..io.paths import is_url
from ..metrics import Metric
from ..model.model import Model
from ..tuning.result import TuneResult
from ..validation.result import CVResult
from .event_tree import read_events
from .stored_model import read_model


def read(path: PathLike) -> Any:
    """The `CVResult`, `TuneResult` or `Model` that wrote the file. No code in the file is run."""
    if not isinstance(path, str | os.PathLike):
        raise RootCVError(f"read takes a path or URL, not {path!r}.")
    local = None if is_url(os.fspath(path)) else Path(path).expanduser().resolve()
    if local and not local.is_file():
        raise RootCVError(f"There is no file {path}.")
    with open_file(os.fspath(local or path)) as file:
        return _read_or_explain(file, path, local)


def _read_or_explain(file: Any, path: PathLike, local: Path | None) -> Any:
    try:
        return _read(file, local)
    except RootCVError as error:
        raise RootCVError(f"Cannot read {path}. {error}") from error
    except MemoryError as error:
        raise RootCVError(f"Cannot read {path}: it is damaged, or too large for memory.") from error
    except Exception as error:  # damage can surface anywhere in uproot or in the record
        raise RootCVError(
            f"Cannot read {path}: it is damaged "
            f"({type(error).__name__}: {' '.join(str(error).split())[:200]})."
        ) from error


def _read(file: Any, path: Path | None) -> CVResult | TuneResult | Model:
    record = stored_record(file)
    if record is None:
        raise RootCVError("rootcv did not write it.")
    if record["format"] > FORMAT_VERSION:
        raise RootCVError(
            f"It has format {record['format']}, from rootcv {record['rootcv']}, and this rootcv "
            f"reads formats up to {FORMAT_VERSION}. Upgrade rootcv."
        )
    if record["kind"] not in ("model", "cross-validation", "tuning"):
        raise RootCVError(f"It is a {record['kind']} file, which holds no result or model.")
    model = read_model(file, record["model"], path)
    if record["kind"] == "model":
        return model
    cv = _read_cv(file, record, model)
    return cv if record["tuning"] is None else TuneResult.from_json(record["tuning"], cv)


def _read_cv(file: Any, record: Mapping[str, Any], model: Model) -> CVResult:
    data, per_event = read_events(file, record["dataset"], record["branches"])
    if not np.array_equal(np.unique(per_event["fold"]), np.arange(model.folds.k)):
        raise RootCVError("The folds of its events are not those of its model.")
    fields = dict(record["result"])
    for key in ("metrics", "train_metrics"):
        fields[key] = {name: Metric.from_json(one) for name, one in fields[key].items()}
    fields |= {"folds": Folds(**fields["folds"]), "notes": tuple(fields["notes"]), **per_event}
    return CVResult(data=data, model=model, **fields)
