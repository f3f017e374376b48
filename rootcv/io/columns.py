"""Where a user's formulas become columns of numbers, and columns become rows."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError, suggest
from ..data.events import exact_ids
from ..data.provenance import Recipe
from ..formula.columns import Columns, Rows
from .tree import Tree

# Values transposed together: few enough for the cache, and enough that this thread seldom has to
# take the GIL from those that unpack.
_BLOCK = 1 << 18


class Chunk(Columns):
    """Consecutive entries of one tree. Formulas are computed for just the rows asked for."""

    def __init__(self, tree: Tree, entries: range, arrays: dict[str, Any]) -> None:
        super().__init__(tree.formula, arrays, entries, tree.source.entries, tree.source)
        self.source = tree.source

    def present(self, what: str, formula: str, rows: Rows) -> Array:
        return self.product(what, [formula], rows)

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
        ids = self.exact(formula, rows)
        return exact_ids(ids, f"{what} (event_id=False uses none)")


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
