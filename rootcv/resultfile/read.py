"""Opening a result file again."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from ..core.atomic import PathLike
from ..core.errors import RootCVError
from ..io.files import open_file
from ..io.output import FORMAT_VERSION, stored_record
from ..io.paths import is_url
from ..model.model import Model
from ..tuning.result import TuneResult
from ..validation.result import CVResult
from .event_tree import read_events
from .migrations import upgraded_result
from .schema import from_record
from .stored_model import read_model


def read(path: PathLike) -> CVResult | TuneResult | Model:
    """Open a file that `write` made. No code in the file is run.

    Parameters
    ----------
    path
        A path or URL.

    Returns
    -------
    CVResult, TuneResult or Model
        Whichever wrote the file. The `.model` of a result scores new events.

    Examples
    --------
    >>> import rootcv
    >>> result = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), folds=2)
    >>> again = rootcv.read(result.write("result.root"))
    >>> again.metrics == result.metrics
    True
    """
    if not isinstance(path, str | os.PathLike):
        raise RootCVError(f"read takes a path or URL, not {path!r}.")
    local = None if is_url(os.fspath(path)) else Path(path).expanduser().resolve()
    if local and not local.is_file():
        raise RootCVError(f"There is no file {path}.")
    with open_file(os.fspath(local or path)) as file:
        return _read_or_explain(file, path, local)


def _read_or_explain(
    file: Any, path: PathLike, local: Path | None
) -> CVResult | TuneResult | Model:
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
    model = read_model(file, record["model"], record["format"], path)
    if record["kind"] == "model":
        return model
    record = upgraded_result(record)
    data, per_event = read_events(file, record["dataset"], record["branches"])
    if not np.array_equal(np.unique(per_event["fold"]), np.arange(model.folds.k)):
        raise RootCVError("The folds of its events are not those of its model.")
    cv = from_record(CVResult, record["result"], data=data, model=model, **per_event)
    return cv if record["tuning"] is None else from_record(TuneResult, record["tuning"], cv=cv)
