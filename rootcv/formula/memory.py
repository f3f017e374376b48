"""Formulas on columns in memory: a dict, a DataFrame, a record array or an awkward array."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import awkward as ak
import numpy as np

from ..core.errors import RootCVError, RootCVWarning
from .binding import bind
from .columns import Columns
from .loops import element_type, fixed_lengths, is_number
from .terms import Formula


def in_memory(table: Any, aliases: Mapping[str, str] | None = None, where: str = "X") -> Columns:
    """The columns of `table`, ready for formulas. `where` names it in errors.

    A formula that is exactly a column's name is that column. Only columns in use are converted.
    """
    scope = _Table(table, aliases or {}, where)
    return Columns(scope.formula, scope, range(scope.rows), scope.rows, where)


class _Table(Mapping[str, Any]):
    """The awkward array of each name, and the `Scope` that formulas are bound to."""

    def __init__(self, table: Any, aliases: Mapping[str, str], where: str) -> None:
        self.aliases, self._where = aliases, where
        self._columns = dict(_columns(table, ""))
        self.names = self._columns.keys()
        self._arrays: dict[str, Any] = {}
        self._formulas: dict[str, Formula] = {}
        sized = (len(column) for column in self._columns.values() if _is_column(column))
        self.rows = next(sized, 0)

    def __str__(self) -> str:
        return self._where

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __getitem__(self, name: str) -> Any:
        if name not in self._arrays:
            column = self._columns[name]
            if not _is_column(column) or len(column) != self.rows:
                raise RootCVError(
                    f"The column {name!r} of {self} must have one item per event ({self.rows})."
                )
            try:
                self._arrays[name] = _awkward(column)
            except (TypeError, ValueError) as error:
                raise RootCVError(f"The column {name!r} of {self} must hold numbers.") from error
        return self._arrays[name]

    def formula(self, text: str) -> Formula:
        if text not in self._formulas:
            self._formulas[text] = bind(text, self)
            for caution in self._formulas[text].cautions:
                warnings.warn(caution, RootCVWarning, stacklevel=2)
        return self._formulas[text]

    def has(self, name: str) -> bool:
        return name in self._columns

    def objection(self, name: str) -> str | None:
        numeric = is_number(element_type(self[name]))
        return None if numeric else f"holds {self[name].type.content}, not numbers"

    def type_name(self, name: str) -> str:
        return (self.has(name) and self[name].layout.purelist_parameter("__record__")) or ""

    def holds_text(self, name: str) -> bool:
        return element_type(self[name]) == "string"

    def shape(self, name: str) -> tuple[int | None, ...]:
        return fixed_lengths(self[name])

    def advice(self, name: str) -> str:
        return ""


def _columns(table: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    """Each column by its name, and the members of records as `jets.pt`."""
    if isinstance(table, ak.Array):
        keys = table.fields
    elif isinstance(table, np.ndarray):
        keys = table.dtype.names or ()
    else:
        keys = table if isinstance(table, Mapping) else getattr(table, "columns", ())
    for key in keys:
        column = table[key]
        yield f"{prefix}{key}", column
        if isinstance(column, ak.Array | np.ndarray | Mapping):
            yield from _columns(column, f"{prefix}{key}.")


def _is_column(column: Any) -> bool:
    sized = hasattr(column, "__len__") and getattr(column, "ndim", 1) > 0
    return sized and not isinstance(column, str | Mapping)


def _awkward(column: Any) -> Any:
    if hasattr(column, "iloc") and not isinstance(column.dtype, np.dtype):
        column = column.to_numpy(object, na_value=None)  # pandas' own types, with their NA
    elif hasattr(column, "__array__") and not isinstance(column, ak.Array):
        column = np.asanyarray(column)
    if isinstance(column, np.ndarray) and column.dtype != object:
        column = ak.from_numpy(column.astype(column.dtype.newbyteorder("="), copy=False))
    array = column if isinstance(column, ak.Array) else ak.from_iter(column)
    # Lists that are all empty have no type of their own.
    untyped = element_type(array) == "unknown"
    return ak.values_astype(array, np.float64, including_unknown=True) if untyped else array
