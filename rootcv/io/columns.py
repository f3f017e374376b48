"""Where a user's string becomes a column of numbers, and columns become rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from ..arrays import Array
from ..errors import RootCVError, suggest
from ..events import exact_ids
from ..provenance import Recipe, Source
from .tree import Tree

_BLOCK = 8192  # rows transposed together, few enough to stay in the cache


@dataclass(frozen=True)
class Column:
    """The branches that a formula needs, and how to get one value per entry from them."""

    branches: tuple[str, ...]
    evaluate: Callable[[Mapping[str, Array]], Array]


def column(tree: Tree, formula: str) -> Column:
    """Check `formula` against `tree`, reading no entries. It must be the name of a branch."""
    if formula not in tree.branches:
        hint = suggest(formula, tree.branches)
        if re.search(r"[^\w.]", formula):
            hint = f"Formulas are not supported yet, only the names of branches. {hint}"
        raise RootCVError(f"{tree.source} has no branch {formula!r}. {hint}")
    if objection := tree.objection(formula):
        raise RootCVError(f"{formula!r} in {tree.source} {objection}.")
    return Column((formula,), itemgetter(formula))


@dataclass(frozen=True)
class Chunk:
    """Consecutive entries of one tree, with the values of some formulas."""

    source: Source
    entries: range
    arrays: dict[str, Array]

    def values(self, formula: str, rows: Array | slice = slice(None)) -> Array:
        return np.asarray(self.arrays[formula])[rows]

    def raw(self, name: str) -> Array:
        return self.arrays[name]

    def event_ids(self, recipe: Recipe, rows: Array | slice) -> Array | None:
        what = f"The event id of {self.source}"
        return exact_ids(self.values(recipe.event_id, rows), what) if recipe.event_id else None

    def passing(self, cuts: Iterable[str]) -> Array:
        """A mask of the entries where every cut is non-zero and not missing."""
        mask = np.ones(len(self.entries), bool)
        for cut in cuts:
            values = self.values(cut)
            if values.dtype.kind == "f":
                values = np.where(np.isnan(values), 0, values)
                fractional = np.flatnonzero(values != np.trunc(values))
                if len(fractional):
                    raise RootCVError(
                        f"The cut {cut!r} is {values[fractional[0]]:g} {self.at(fractional[0])}. "
                        "A cut only passes or fails; give a weight as weight=."
                    )
            mask &= values != 0
        return mask

    def fill(self, X: Array, recipe: Recipe, rows: Array | slice) -> None:
        """Write the variables of `rows` into the float32 matrix `X`, sentinels as NaN."""
        columns = [self.values(formula, rows) for formula in recipe.variables]
        with np.errstate(over="ignore"):  # too large for float32 is infinite, and counted as such
            for start in range(0, len(X), _BLOCK):
                block = X[start : start + _BLOCK]
                for out, formula, values in zip(block.T, recipe.variables, columns, strict=True):
                    out[:] = values[start : start + _BLOCK]
                    for sentinel in recipe.missing.get(formula, ()):
                        out[out == np.float32(sentinel)] = np.nan

    def at(self, row: int | np.integer) -> str:
        """Where a row is, for error messages."""
        return f"at entry {self.entries[row]} of {self.source}"


def check(
    tree: Tree, recipe: Recipe | None, formulas: Iterable[str] = (), raw: Iterable[str] = ()
) -> set[str]:
    wanted = [*formulas, *([*recipe.variables, *filter(None, [recipe.event_id])] if recipe else [])]
    return {name for formula in wanted for name in column(tree, formula).branches} | set(raw)


def stream(
    tree: Tree, recipe: Recipe | None, formulas: Iterable[str] = (), raw: Iterable[str] = ()
) -> Iterator[Chunk]:
    for entries, arrays in tree.chunks(check(tree, recipe, formulas, raw)):
        yield Chunk(tree.source, entries, arrays)
