"""The tree that `apply` writes: the score, its fold and the kept branches."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import awkward as ak
import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..core.names import distinct_names, safe_name, safe_names
from ..formula.nodes import split_label
from ..io.columns import Chunk, check
from ..io.patterns import expand_patterns
from ..io.tree import Tree
from ..model.scorer import NO_SCORE
from .scoring import Scored

NO_FOLD = -1


class Kept(NamedTuple):
    """A branch that is copied with its type, or a formula (of no `type`) written as a double."""

    formula: str
    type: Any


class FriendLayout:
    """The names of the output's branches, and what is kept under each."""

    def __init__(self, branch: str, keep: str | Iterable[str], classes: Sequence[str]) -> None:
        if not isinstance(branch, str) or not branch or safe_name(branch) != branch:
            raise RootCVError(
                f"branch must be a name that ROOT's formulas and C++ accept, such as "
                f"{safe_name(str(branch)) or 'score'!r}, not {branch!r}."
            )
        self.fold, self._keep = f"{branch}_fold", distinct_names("keep", keep)
        self.scores = safe_names([f"{branch}_{name}" for name in classes], [self.fold]) or [branch]
        self.own = [*self.scores, self.fold]

    def kept(self, tree: Tree) -> dict[str, Kept]:
        """Checks `tree`, and gives what is kept of it by name."""
        for name in filter(tree.has, self.own):
            raise RootCVError(
                f"{tree.source} already has a branch {name!r}, which would hide that of the "
                "friend. Choose another name with branch=."
            )
        kept: dict[str, Kept] = {}
        for text in self.expanded(tree)[0]:
            name, formula = (text, text) if tree.has(text) else split_label(text)
            # A branch keeps its name, unless that has signs which ROOT reads as a leaf's type.
            name = name if re.fullmatch(r"[\w.-]+", name, re.ASCII) else safe_name(name)
            if not name or name in self.own or name in kept:
                raise RootCVError(
                    f"Cannot keep {text!r} under the name {name!r}, which is taken. "
                    f'Name it as in "other := {formula}".'
                )
            kept[name] = kept_of(tree, formula)
        return kept

    def expanded(self, tree: Tree) -> tuple[list[str], list[str]]:
        """`keep` with its wildcards filled in, and their matches that cannot be written."""
        return expand_patterns(tree, self._keep, lambda name: _type_of(tree, name) is not None)

    def make_tree(self, file: Any, name: str, title: str, kept: Mapping[str, Kept]) -> Any:
        branches = dict.fromkeys(self.scores, np.float64) | {self.fold: np.int32}
        branches |= {key: np.float64 if one.type is None else one.type for key, one in kept.items()}
        counters = safe_names([f"n{key}" for key in kept], taken=branches)
        counter_of = dict(zip(kept, counters, strict=True))
        return file.mktree(name, branches, title=title, counter_name=counter_of.get)

    def columns(self, part: Scored, kept: Mapping[str, Kept]) -> dict[str, Any]:
        """Every branch for every entry of the chunk, whether it was scored or not."""
        chunk, n = part.chunk, len(part.chunk.entries)
        scores, fold = np.full((len(self.scores), n), NO_SCORE), np.full(n, NO_FOLD, np.int32)
        scores[:, part.rows], fold[part.rows] = part.scores.T, part.choice.fold
        columns = dict(zip(self.own, [*scores, fold], strict=True))
        for name, (formula, kind) in kept.items():
            columns[name] = _doubles(chunk, formula) if kind is None else chunk.raw(formula)
        return columns


def kept_of(tree: Tree, formula: str) -> Kept:
    if not tree.has(formula):
        check(tree, None, [formula])
        return Kept(formula, None)
    check(tree, None, raw=[formula])
    if (kind := _type_of(tree, formula)) is None:
        raise RootCVError(
            f"Cannot keep {formula!r} of {tree.source}: only numbers, strings and flat arrays of "
            "numbers can be written."
        )
    return Kept(formula, kind)


def _type_of(tree: Tree, name: str) -> Any:
    return None if (empty := tree.empty(name)) is None else _writable(empty.type.content)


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
