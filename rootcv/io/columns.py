"""A tree's entries, a chunk at a time, as the rows of a dataset or a model."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError, suggest
from ..data.categories import category_of
from ..data.events import combine_ids, exact_ids
from ..data.provenance import Recipe
from ..formula.columns import ALL, Columns, Rows
from .tree import Tree

# Values transposed together: few enough for the cache, and enough that this thread seldom has to
# take the GIL from those that unpack.
_BLOCK = 1 << 18


class Chunk(Columns):
    """Consecutive entries of one tree."""

    def __init__(self, tree: Tree, entries: range, arrays: dict[str, Any]) -> None:
        super().__init__(tree.formula, arrays, entries, tree.source.entries, tree.source)
        self.source, self._tree_weight = tree.source, tree.weight

    def fill(self, X: Array, recipe: Recipe, rows: Rows) -> list[Array]:
        """Write the variables of `rows` into the float32 matrix `X`, sentinels as NaN.

        Returns them as they were before rounding.
        """
        columns = [self.values(formula, rows) for formula in recipe.variables]
        step = max(_BLOCK // len(columns), 4096)
        with np.errstate(over="ignore"):  # too large for float32 is infinite, and counted as such
            for start in range(0, len(X), step):
                block = X[start : start + step]
                for out, formula, values in zip(block.T, recipe.variables, columns, strict=True):
                    out[:] = values[start : start + step]
                    for sentinel in recipe.missing.get(formula, ()):
                        out[out == np.float32(sentinel)] = np.nan
        return columns

    def weights(self, formulas: Iterable[str], rows: Rows, scale: float = 1.0) -> Array:
        """The product of the formulas, `scale` and the weight of `TTree::SetWeight`."""
        return self.product("weight", list(formulas), rows, scale * self._tree_weight)

    def categories(self, recipe: Recipe, rows: Rows = ALL) -> Array:
        """The index of each row's category, or −1. Raises if a row is in two."""
        masks = {name: self.mask(cut, rows) for name, cut in recipe.categories.items()}
        return category_of(masks, lambda row: self.at(self._numbered(rows)[row]))

    def event_ids(self, recipe: Recipe, rows: Rows) -> Array | None:
        """The ids that decide the folds of `rows`, or None if the recipe has none."""
        if not recipe.event_id:
            return None
        parts = [self.id_part(text, rows, not recipe.hashed_id) for text in recipe.fold_formulas]
        return combine_ids(parts, hashed=True)[0] if recipe.hashed_id else parts[0]

    def id_part(self, formula: str, rows: Rows, whole: bool) -> Array:
        """One formula of an event id. Unless it must be `whole`, real numbers stay real."""
        part = self.exact(formula, rows)
        what = f"The event id {formula!r} of {self.source} (event_id=False uses none)"
        if whole or part.dtype.kind != "f":
            return exact_ids(part, what)
        if not np.isfinite(part).all():
            raise RootCVError(f"{what} must be finite.")
        return part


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
