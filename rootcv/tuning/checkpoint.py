"""Finished trials on disk. A resumed search asks for the same trials and finds them here."""

import functools
import hashlib
import inspect
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import joblib
import numpy as np

from ..core.atomic import PathLike
from ..core.errors import RootCVError
from ..data.dataset import Dataset
from ..metrics.merit import FigureOfMerit, Scored
from .outcome import Outcome, Reading

# Raised whenever a stored trial comes to mean something else.
_FORMAT = 3


class Checkpoint:
    """An SQLite file, so that a kill at any moment loses no more than the running trials."""

    def __init__(self, path: PathLike, settings: Mapping[str, Any]) -> None:
        self._path = Path(path).expanduser().resolve()
        digests = {name: _digest(value) for name, value in settings.items()}
        with self._transaction() as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            if not tables and self._path.stat().st_size != 1:  # SQLite reads one byte as empty
                database.execute("CREATE TABLE rootcv_settings (name, digest)")
                database.execute("CREATE TABLE trials (search, point, outcome)")
                database.execute(f"PRAGMA user_version = {_FORMAT}")
                database.executemany("INSERT INTO rootcv_settings VALUES (?, ?)", digests.items())
            elif "rootcv_settings" not in tables:
                raise RootCVError(f"{path} exists and is not a rootcv checkpoint.")
            elif database.execute("PRAGMA user_version").fetchone() != (_FORMAT,):
                raise RootCVError(
                    f"The checkpoint {path} was written by another version of rootcv, which judged "
                    "its trials differently. Finish the run with that version, or delete the file "
                    "or choose another name to start afresh."
                )
            stored = dict(database.execute("SELECT name, digest FROM rootcv_settings"))
        if changed := [name for name in digests if stored.get(name) != digests[name]]:
            raise RootCVError(
                f"The checkpoint {path} is from a run with other {', '.join(changed)}. "
                "Delete it or choose another name."
            )

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
                database.execute("BEGIN")
                yield database
        except sqlite3.Error as error:
            raise RootCVError(f"Cannot use {self._path} as a checkpoint: {error}.") from error

    def outcomes(self, search: str) -> dict[str, Outcome]:
        with self._transaction() as database:
            rows = database.execute("SELECT point, outcome FROM trials WHERE search = ?", [search])
            stored = {point: json.loads(outcome) for point, outcome in rows}
        return {
            point: Outcome(Reading(*whole), Reading(*first), *rest)
            for point, (whole, first, *rest) in stored.items()
        }

    def save(self, search: str, point: str, outcome: Outcome) -> None:
        with self._transaction() as database:
            database.execute(
                "INSERT INTO trials VALUES (?, ?, ?)", [search, point, json.dumps(outcome)]
            )


def behaviour(fom: FigureOfMerit, data: Dataset) -> list[str]:
    """Its values on made-up scores, which show a change in anything that it calls or reads."""
    random = np.random.default_rng(0)
    noise = random.normal(size=len(data))
    if data.task.kind == "binary":
        centred = np.tanh(noise + data.y - 0.5)
        made_up = [(1 + centred) / 2, centred, noise + 3 * data.y]
    elif data.task.kind == "regression":
        made_up = [data.y + size * data.y.std() * noise for size in (0.03, 1)]
    else:
        odds = random.exponential(size=(len(data), len(data.classes)))
        odds[np.arange(len(data)), data.y] *= 3
        made_up = [odds / odds.sum(axis=1, keepdims=True)]
    values = []
    for scores in made_up:
        try:
            values.append(f"{fom.evaluate(Scored(data.y, scores, data.weight, 0, 1))[0]:.9g}")
        except Exception as error:  # it may hold only for scores in the classifier's own range
            values.append(type(error).__name__)
    return values


def _digest(value: Any) -> str:
    return hashlib.sha256(repr(_essence(value)).encode()).hexdigest()


def _essence(value: Any, outer: tuple[Any, ...] = ()) -> Any:
    """What defines a setting, without the memory addresses that change from run to run."""
    if any(value is other for other in outer):
        return "itself"
    if isinstance(value, np.ndarray) and value.dtype != object:
        return joblib.hash(np.ascontiguousarray(value))
    parts: Any
    if isinstance(value, Mapping):
        parts = list(value.items())
    elif isinstance(value, list | tuple | np.ndarray):
        parts = value
    elif isinstance(value, frozenset | set):
        parts = sorted(map(repr, value))
    elif isinstance(value, FunctionType):  # inside a classifier, as in a FunctionTransformer
        read = inspect.getclosurevars(value)
        plain = [v for v in (*read.nonlocals.values(), *read.globals.values()) if np.isscalar(v)]
        parts = [value.__code__, value.__defaults__, value.__kwdefaults__, plain]
    elif isinstance(value, CodeType):
        parts = [value.co_code, value.co_consts, value.co_names]
    elif isinstance(value, functools.partial):
        parts = [value.func, value.args, value.keywords]
    elif isinstance(value, np.random.RandomState):
        parts = value.get_state()
    elif hasattr(value, "__dict__") and not isinstance(value, type):
        state = value.get_params(deep=False) if hasattr(value, "get_params") else vars(value)
        parts = [type(value).__qualname__, state] if state else [repr(value).split(" at 0x")[0]]
    else:
        return repr(value)
    return [_essence(part, (*outer, value)) for part in parts]
