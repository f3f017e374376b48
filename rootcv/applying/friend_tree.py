"""The tree that `apply` writes: the score, its fold and the kept branches."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import awkward as ak
import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..core.names import distinct_names, safe_name, safe_names
from ..io.columns import Chunk, check
from ..io.tree import Tree

NO_SCORE, NO_FOLD = -999.0, -1


class FriendLayout:
    """The names of the output's branches, and what is kept under each."""

    def __init__(self, branch: str, keep: str | Iterable[str]) -> None:
        if not isinstance(branch, str) or not branch or safe_name(branch) != branch:
            raise RootCVError(
                f"branch must be a name that ROOT's formulas and C++ accept, such as "
                f"{safe_name(str(branch)) or 'score'!r}, not {branch!r}."
            )
        self.score, self.fold = branch, f"{branch}_fold"
        self.kept: dict[str, str] = {}
        for text in distinct_names("keep", keep):
            name, renamed, formula = map(str.strip, text.partition(":="))
            # A branch keeps its name, unless that has signs which ROOT reads as a leaf's type.
            name = name if re.fullmatch(r"[\w.-]+", name, re.ASCII) else safe_name(name)
            if not name or name in (self.score, self.fold, *self.kept):
                raise RootCVError(
                    f"Cannot keep {text!r} under the name {name!r}, which is taken. "
                    f'Name it as in "other := {formula or text}".'
                )
            self.kept[name] = formula if renamed else text

    def kept_types(self, tree: Tree) -> dict[str, Any]:
        """Checks `tree`, and gives the type of each kept branch; None for a formula."""
        for name in (self.score, self.fold):
            if tree.has(name):
                raise RootCVError(
                    f"{tree.source} already has a branch {name!r}, which would hide that of the "
                    "friend. Choose another name with branch=."
                )
        types = dict.fromkeys(self.kept)
        for name, formula in self.kept.items():
            if not tree.has(formula):
                check(tree, None, [formula])
                continue
            check(tree, None, raw=[formula])
            types[name] = _writable(tree.empty(formula).type.content)
            if types[name] is None:
                raise RootCVError(
                    f"Cannot keep {formula!r} of {tree.source}: only numbers, strings and flat "
                    "arrays of numbers can be written."
                )
        return types

    def needs(self, types: Mapping[str, Any]) -> tuple[list[str], list[str]]:
        """The formulas to evaluate, and the branches to copy."""
        formulas = [self.kept[name] for name, kind in types.items() if kind is None]
        return formulas, [self.kept[name] for name, kind in types.items() if kind is not None]

    def make_tree(self, file: Any, name: str, title: str, types: Mapping[str, Any]) -> Any:
        branches = {self.score: np.float64, self.fold: np.int32}
        branches |= {key: np.float64 if kind is None else kind for key, kind in types.items()}
        counters = safe_names([f"n{key}" for key in types], taken=branches)
        counter_of = dict(zip(types, counters, strict=True))
        return file.mktree(name, branches, title=title, counter_name=counter_of.get)

    def columns(
        self, chunk: Chunk, types: Mapping[str, Any], rows: Array, scores: Array, fold: Array
    ) -> dict[str, Any]:
        """Every branch for every entry of `chunk`, of which `rows` were scored."""
        n = len(chunk.entries)
        columns = {self.score: np.full(n, NO_SCORE), self.fold: np.full(n, NO_FOLD, np.int32)}
        columns[self.score][rows], columns[self.fold][rows] = scores, fold
        for name, formula in self.kept.items():
            columns[name] = _doubles(chunk, formula) if types[name] is None else chunk.raw(formula)
        return columns


def _writable(kind: Any) -> Any:
    """`kind` without the notes that a reader attaches to it, or None if uproot cannot write it."""
    if kind.parameter("__array__") == "string":
        return ak.types.from_datashape("string", highlevel=False)
    if isinstance(kind, ak.types.NumpyType):
        return ak.types.NumpyType(kind.primitive)
    if isinstance(kind, ak.types.ListType) and isinstance(kind.content, ak.types.NumpyType):
        return ak.types.ListType(_writable(kind.content))
    if isinstance(kind, ak.types.RegularType):
        content = _writable(kind.content)
        if isinstance(content, ak.types.NumpyType | ak.types.RegularType):
            return ak.types.RegularType(content, kind.size)
    return None


def _doubles(chunk: Chunk, formula: str) -> Array:
    values = chunk.values(formula, slice(None))
    doubles = values.astype(np.float64)
    if values.dtype.kind in "iu" and (np.abs(doubles) >= 2.0**53).any():
        raise RootCVError(
            f"{formula!r} in {chunk.source} has integers that a double cannot hold. "
            "Keep the branch under its own name, which keeps its type."
        )
    return doubles
