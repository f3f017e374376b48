"""Where a user's formulas become columns of numbers."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from .evaluation import Evaluator, Value
from .exact import ExactEvaluator
from .loops import Flat
from .terms import Formula, is_an_array

Rows: TypeAlias = Array | slice  # sorted and distinct
ALL = slice(None)


class Columns:
    """Consecutive `entries` of named awkward arrays. Formulas are computed for the rows asked for.

    `formula` binds a text to the arrays' names, and `where` names them in errors.
    """

    def __init__(
        self,
        formula: Callable[[str], Formula],
        arrays: Mapping[str, Any],
        entries: range,
        total: int,
        where: object,
    ) -> None:
        self.entries = entries
        self.guarded: dict[str, int] = {}  # formula -> rows at which it last hit a guard
        self.undecided = 0  # rows that `passing` failed for want of a value
        self._formula, self._arrays, self._total, self._where = formula, arrays, total, where
        self._flat: dict[str, Flat] = {}

    def raw(self, name: str) -> Any:
        """A branch as an awkward array."""
        return self._arrays[name]

    def values(self, formula: str, rows: Rows = ALL) -> Array:
        """A bare branch in its own type, and anything else in float64 with NaN for missing."""
        value = self._evaluate(formula, rows, Evaluator)
        if value.missing is not None:
            return np.where(value.missing, np.nan, value.data)
        bare = self._formula(formula).bare_branch
        return value.data if bare else value.data.astype(np.float64, copy=False)

    def product(self, what: str, formulas: Sequence[str], rows: Rows, scale: float = 1) -> Array:
        """`scale` times the formulas, in float64. Each row must have a finite one, as a weight."""
        product = np.broadcast_to(np.float64(scale), len(self._numbered(rows)))  # takes no memory
        if not formulas and math.isfinite(scale):
            return product
        with np.errstate(over="ignore", invalid="ignore"):
            for text in formulas:
                value = self._evaluate(text, rows, Evaluator)
                product = product * self._present(what, text, rows, value)
        if len(bad := np.flatnonzero(~np.isfinite(product))):
            raise RootCVError(
                f"The {what} {' * '.join(map(repr, formulas)) or 'of the tree'} is "
                f"{product[bad[0]]} {self.at(self._numbered(rows)[bad[0]])}, but must be finite."
            )
        return product

    def passing(self, cuts: Iterable[str]) -> Array:
        """A mask of the entries where every cut is non-zero and not missing."""
        possible, unknown = np.ones(len(self.entries), bool), np.zeros(len(self.entries), bool)
        for cut in cuts:
            true, missing = self._test(cut, ALL)
            possible &= true | missing
            unknown |= missing
        self.undecided = int(np.count_nonzero(possible & unknown))
        return possible & ~unknown

    def mask(self, cut: str, rows: Rows = ALL) -> Array:
        """Which of `rows` pass one cut."""
        true, missing = self._test(cut, rows)
        return true & ~missing

    def exact(self, formula: str, rows: Rows = ALL) -> Array:
        """An event id, never rounded: in a numpy type, or as Python integers."""
        try:
            self._branches(formula)
        except RootCVError as error:
            raise RootCVError(f"{error} It is the event id; event_id=False uses none.") from None
        try:
            value = self._evaluate(formula, rows, ExactEvaluator)
        except RootCVError as error:
            raise RootCVError(
                f"The event id {formula!r} of {self._where} cannot be computed in exact "
                f"integers: {error}."
            ) from None
        ids = self._present("event id", formula, rows, value)
        if ids.dtype != object:
            return ids
        for row, number in zip(self._numbered(rows), ids, strict=True):
            if number.denominator != 1:
                raise RootCVError(
                    f"The event id {formula!r} is {number} {self.at(row)}, but ids must be "
                    f"exact integers. int({formula}) drops the fraction."
                )
        return np.array([int(number) for number in ids], object)

    def at(self, row: int | np.integer) -> str:
        """Where a row is, for error messages."""
        return f"at entry {self.entries[row]} of {self._where}"

    def _test(self, cut: str, rows: Rows) -> tuple[Array, Any]:
        """Where the cut is non-zero, and where it has no value."""
        value = self._evaluate(cut, rows, Evaluator)
        data, missing = value.data, np.False_ if value.missing is None else value.missing
        if data.dtype.kind == "f":
            missing = missing | np.isnan(data)
            if len(fractional := np.flatnonzero((data != np.trunc(data)) & ~missing)):
                row = self._numbered(rows)[fractional[0]]
                raise RootCVError(
                    f"The cut {cut!r} is {data[fractional[0]]:g} {self.at(row)}. "
                    "A cut only passes or fails; give a weight as weight=."
                )
        return data != 0, missing

    def _branches(self, text: str) -> Formula:
        """Unpack what a formula reads, and make sure that it has one value in every entry."""
        formula = self._formula(text)
        for name in formula.branches - self._flat.keys():
            self._flat[name] = Flat.of(self._arrays[name])
        for length in formula.lengths:
            run = Evaluator(self._flat, self.entries, self._total).run
            counts = run(length, self._numbered(ALL)).data
            if len(other := np.flatnonzero(counts != 1)):
                row = other[0]
                how = f"has {counts[row]:g} elements at entry {self.entries[row]}"
                raise is_an_array(text, self._where, length.value, how)
        return formula

    def _evaluate(self, text: str, rows: Rows, evaluator: type[Evaluator]) -> Value:
        formula = self._branches(text)
        if name := formula.bare_branch or "":
            flat = self._flat[name]
            for offsets in flat.offsets:
                rows = offsets[:-1][rows]
            return Value(flat.content[rows], None if flat.absent is None else flat.absent[rows])
        run = evaluator(self._flat, self.entries, self._total).run
        value = run(formula.term, self._numbered(rows))
        if value.guarded is not None:
            self.guarded[text] = int(np.count_nonzero(value.guarded))
        return value

    def _numbered(self, rows: Rows) -> Array:
        return np.arange(*rows.indices(len(self.entries))) if isinstance(rows, slice) else rows

    def _present(self, what: str, formula: str, rows: Rows, value: Value) -> Array:
        if value.missing is not None and value.missing.any():
            row = self._numbered(rows)[value.missing.argmax()]
            raise RootCVError(
                f"The {what} {formula!r} has no value {self.at(row)}: an element is missing. "
                "Give a default with Alt$(x[i], default), or cut such entries."
            )
        return value.data
