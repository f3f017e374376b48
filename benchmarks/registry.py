"""What a case is, what it is given, and how cases are found."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import joblib

from benchmarks import cases
from benchmarks.rows import Row

# What rootcv's n_jobs=-1 comes to, and so what every peer is given.
CORES = joblib.cpu_count()


class Unavailable(Exception):
    """An input or a peer is missing; the message says how to get it."""


def require(*modules: str) -> None:
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise Unavailable(f"needs {', '.join(missing)}: pip install '.[bench]'")


@dataclass(frozen=True)
class Bench:
    """The one argument of a case. `scratch` is an empty directory, removed after the case."""

    data: Path
    scratch: Path
    repeat: int

    def file(self, name: str) -> Path:
        path = self.data / name
        if not path.is_file():
            raise Unavailable(f"needs {name}: pass the directory that holds it as --data")
        return path


CaseFunction = Callable[[Bench], Iterator[Row]]


@dataclass(frozen=True)
class Case:
    name: str
    group: str
    summary: str
    run: CaseFunction


_registered: list[Case] = []


def case(function: CaseFunction) -> CaseFunction:
    """Register a generator of rows under its own name, in the group named like its module."""
    group = function.__module__.rpartition(".")[2]
    summary = (inspect.getdoc(function) or "").partition("\n")[0]
    _registered.append(Case(function.__name__, group, summary, function))
    return function


def find_cases(names: Sequence[str] = ()) -> list[Case]:
    """The cases that have one of these names or groups; all of them if none is given."""
    for module in pkgutil.iter_modules(cases.__path__):
        importlib.import_module(f"{cases.__name__}.{module.name}")
    known = {name for found in _registered for name in (found.name, found.group)}
    if unknown := sorted(set(names) - known):
        raise LookupError(
            f"no case or group {', '.join(unknown)}; choose from {', '.join(sorted(known))}"
        )
    return [found for found in _registered if not names or {found.name, found.group} & set(names)]
