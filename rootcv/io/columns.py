"""Where a user's formulas become columns of numbers, and columns become rows."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError, suggest
from ..data.events import exact_ids
from ..data.provenance import Recipe
from ..formula.evaluation import Evaluator, Value
from ..formula.exact import ExactEvaluator
from ..formula.loops import Flat
from .tree import Tree

Rows: TypeAlias = Array | slice  # sorted and distinct

# Values transposed together: few enough for the cache, and enough that this thread seldom has to
# take the GIL from those that unpack.
_BLOCK = 1 << 18
_ALL = slice(None)


class Chunk:
    """Consecutive entries of one tree. Formulas are computed for just the rows asked for."""

    def __init__(self, tree: Tree, entries: range, arrays: dict[str, Any]) -> None:
        self.source, self.entries = tree.source, entries
        self.guarded: dict[str, int] = {}  # formula -> rows at which it last hit a guard
        self.undecided = 0  # rows that `passing` failed for want of a value
        self._tree, self._arrays = tree, arrays
        self._flat: dict[str, Flat] = {}

    def raw(self, name: str) -> Any:
        """A branch as an awkward array."""
        return self._arrays[name]

    def values(self, formula: str, rows: Rows = _ALL) -> Array:
        """A bare branch in its own type, and anything else in float64 with NaN for missing."""
        value = self._evaluate(formula, rows, Evaluator)
        if value.missing is not None:
            return np.where(value.missing, np.nan, value.data)
        bare = self._tree.formula(formula).bare_branch
        return value.data if bare else value.data.astype(np.float64, copy=False)

    def present(self, what: str, formula: str, rows: Rows) -> Array:
        """The values of a formula that every row must have, such as a weight."""
        return self._whole(what, formula, rows, self._evaluate(formula, rows, Evaluator))

    def passing(self, cuts: Iterable[str]) -> Array:
        """A mask of the entries where every cut is non-zero and not missing."""
        possible, unknown = np.ones(len(self.entries), bool), np.zeros(len(self.entries), bool)
        for cut in cuts:
            value = self._evaluate(cut, _ALL, Evaluator)
            data, missing = value.data, False if value.missing is None else value.missing
            if data.dtype.kind == "f":
                missing = missing | np.isnan(data)
                fractional = np.flatnonzero((data != np.trunc(data)) & ~missing)
                if len(fractional):
                    raise RootCVError(
                        f"The cut {cut!r} is {data[fractional[0]]:g} {self.at(fractional[0])}. "
                        "A cut only passes or fails; give a weight as weight=."
                    )
            possible &= (data != 0) | missing
            unknown |= missing
        self.undecided = int(np.count_nonzero(possible & unknown))
        return possible & ~unknown

    def fill(self, X: Array, recipe: Recipe, rows: Rows) -> None:
        """Write the variables of `rows` into the float32 matrix `X`, sentinels as NaN."""
        columns = [self.values(formula, rows) for formula in recipe.variables]
        step = max(_BLOCK // len(columns), 4096)
        with np.errstate(over="ignore"):  # too large for float32 is infinite, and counted as such
            for start in range(0, len(X), step):
                block = X[start : start + step]
                for out, formula, values in zip(block.T, recipe.variables, columns, strict=True):
                    out[:] = values[start : start + step]
                    for sentinel in recipe.missing.get(formula, ()):
                        out[out == np.float32(sentinel)] = np.nan

    def event_ids(self, recipe: Recipe, rows: Rows) -> Array | None:
        """The exact ids of `rows`, or None if the recipe has none."""
        if not (formula := recipe.event_id):
            return None
        what = f"The event id {formula!r} of {self.source}"
        try:
            value = self._evaluate(formula, rows, ExactEvaluator)
        except RootCVError as error:
            raise RootCVError(f"{what} cannot be computed in exact integers: {error}.") from None
        ids = self._whole("event id", formula, rows, value)
        if ids.dtype == object:
            for row, number in zip(self._numbered(rows), ids, strict=True):
                if number.denominator != 1:
                    raise RootCVError(
                        f"The event id {formula!r} is {number} {self.at(row)}, but ids must be "
                        f"exact integers. int({formula}) drops the fraction."
                    )
            ids = np.array([int(number) for number in ids], object)
        return exact_ids(ids, f"{what} (event_id=False uses none)")

    def at(self, row: int | np.integer) -> str:
        """Where a row is, for error messages."""
        return f"at entry {self.entries[row]} of {self.source}"

    def _evaluate(self, text: str, rows: Rows, evaluator: type[Evaluator]) -> Value:
        formula = self._tree.formula(text)
        for name in formula.branches - self._flat.keys():
            self._flat[name] = Flat.of(self._arrays[name])
        if name := formula.bare_branch or "":
            flat = self._flat[name]
            return Value(flat.content[rows], None if flat.absent is None else flat.absent[rows])
        run = evaluator(self._flat, self.entries, self.source.entries).run
        value = run(formula.term, self._numbered(rows))
        if value.guarded is not None:
            self.guarded[text] = int(np.count_nonzero(value.guarded))
        return value

    def _numbered(self, rows: Rows) -> Array:
        return np.arange(*rows.indices(len(self.entries))) if isinstance(rows, slice) else rows

    def _whole(self, what: str, formula: str, rows: Rows, value: Value) -> Array:
        if value.missing is not None and value.missing.any():
            row = self._numbered(rows)[value.missing.argmax()]
            raise RootCVError(
                f"The {what} {formula!r} has no value {self.at(row)}: an element is missing. "
                "Give a default with Alt$(x[i], default), or cut such entries."
            )
        return value.data


def check(
    tree: Tree, recipe: Recipe | None, formulas: Iterable[str] = (), raw: Iterable[str] = ()
) -> set[str]:
    """The branches that a `stream` with these arguments needs. Reads no entries."""
    names = set(raw)
    for name in names:
        if not tree.has(name):
            raise RootCVError(f"{tree} has no branch {name!r}. {suggest(name, tree.names)}")
        objection = tree.objection(name)
        if objection and (tree.empty(name) is None or objection.startswith("is ambiguous")):
            raise RootCVError(f"{name!r} in {tree} {objection}.")
    for text in [*(recipe.formulas if recipe else ()), *formulas]:
        names |= tree.formula(text).branches
    return names


def stream(
    tree: Tree, recipe: Recipe | None, formulas: Iterable[str] = (), raw: Iterable[str] = ()
) -> Iterator[Chunk]:
    """Every entry of `tree` in order, a chunk at a time, reading only the branches used."""
    for entries, arrays in tree.chunks(check(tree, recipe, formulas, raw)):
        yield Chunk(tree, entries, arrays)
