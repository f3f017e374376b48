"""The branches of a TTree and the fields of an RNTuple, behind one interface.

uproot is never handed a user's string, since it would `eval` it.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import awkward as ak
import numpy as np
import uproot

from ..core.errors import RootCVError
from ..data.provenance import Source
from ..formula.loops import element_type, is_number
from .clones import VectorClones
from .packed import interpretation
from .paths import reading

_SPLIT_CLONES = 3  # TBranchElement::kClonesNode


class Branch:
    """What is read from the file in one piece."""

    def __init__(self, stored: Any, name: str, source: Source) -> None:
        self.stored, self.name, self.source = stored, name, source

    @cached_property
    def _clones(self) -> VectorClones | None:
        return VectorClones.of(self.stored) if isinstance(self.stored, uproot.TBranch) else None

    @cached_property
    def _how(self) -> dict[str, Any]:
        if not isinstance(self.stored, uproot.TBranch):
            return {}
        own = self._clones and self._clones.interpretation
        return {"interpretation": own or interpretation(self.stored)}

    @cached_property
    def type_name(self) -> str:
        """Its C++ type; for a split TClonesArray, that of the objects."""
        if isinstance(self.stored, uproot.TBranch) and self._is_split_clones:
            return str(self.stored.member("fClonesName"))
        return self.stored.typename

    @property
    def _is_split_clones(self) -> bool:
        return self.stored.member("fType", none_if_missing=True) == _SPLIT_CLONES

    @cached_property
    def empty(self) -> Any:
        """An array of its type with no entries; None if it cannot be read as one."""
        try:
            if not isinstance(self.stored, uproot.TBranch):
                return self.read(0, 0)
            if self._clones:
                return self._clones.empty
            kind = self._how["interpretation"]
            # A split TClonesArray would read as its length, and pass for one number.
            if self._is_split_clones or isinstance(kind, uproot.AsGrouped):
                return None
            item = kind.content if isinstance(kind, uproot.AsJagged) else kind
            if isinstance(item, uproot.AsDtype) and not isinstance(item, uproot.AsStridedObjects):
                return _no_numbers(item.to_dtype, jagged=item is not kind)
            return ak.Array(kind.awkward_form(self.stored.file).length_zero_array())
        except Exception:  # uproot has many ways to say that it does not know a class
            return None

    @cached_property
    def edges(self) -> list[int]:
        """The entries at which its baskets or clusters end."""
        with reading(self.source):
            if isinstance(self.stored, uproot.TBranch):
                return [int(edge) for edge in self.stored.entry_offsets[1:]]
            clusters = self.stored.ntuple.cluster_summaries
            return [int(each.num_first_entry + each.num_entries) for each in clusters]

    def read(self, start: int, stop: int) -> Any:
        with reading(f"{self.source}, branch {self.name!r}"):
            span = {"entry_start": start, "entry_stop": stop}
            array = self.stored.array(**self._how, **span, array_cache=None)
            array = self._clones.objects(array) if self._clones else array
        if len(array) != stop - start:
            raise RootCVError(f"Branch {self.name!r} is shorter than {self.source}.")
        return array

    def stream(self, spans: list[range]) -> Iterator[Any]:
        """Its values for consecutive spans of entries. No basket is unpacked twice."""
        held: Any = []
        for span in spans:
            left, held = held[: len(span)], held[len(span) :] if len(held) > len(span) else []
            needed = len(span) - len(left)
            if needed:
                after = bisect_left(self.edges, span.stop)
                edge = self.edges[after] if after < len(self.edges) else span.stop
                fresh = self.read(span.stop - needed, min(edge, self.source.entries))
                if len(fresh) > needed:
                    fresh, held = fresh[:needed], fresh[needed:]
                left = ak.concatenate([left, fresh]) if len(left) else fresh
            yield left


@dataclass(frozen=True)
class Leaf:
    """What a name stands for: a branch, or a member of the records that it holds."""

    branch: Branch
    members: tuple[str, ...] = ()

    def of(self, array: Any) -> Any:
        for member in self.members:
            array = array[member]
        return array

    @cached_property
    def empty(self) -> Any:
        return None if self.branch.empty is None else self.of(self.branch.empty)

    @cached_property
    def dimensions(self) -> int | None:
        """How many indices lead to a number; None if it holds something else."""
        return self.empty.ndim - 1 if is_number(self.element) else None

    @cached_property
    def element(self) -> str:
        return "" if self.empty is None else element_type(self.empty)

    @property
    def type_name(self) -> str:
        """The C++ class of the objects that it holds."""
        if self.empty is not None and (name := self.empty.layout.purelist_parameter("__record__")):
            return name
        return "" if self.members else self.branch.type_name


class Catalogue:
    """Every spelling by which ROOT finds the branches of one tree."""

    def __init__(self, stored: Any, source: Source) -> None:
        self.branches: dict[str, None] = {}  # each once, under its own name
        self.columns: list[str] = []  # what a wildcard can match: those with no sub-branches
        self.names: dict[str, list[Leaf]] = {}  # more than one if the name is ambiguous
        if not isinstance(stored, uproot.TTree):
            # Not `iteritems`, whose time grows as the square of the number of fields.
            for field in stored.all_fields:
                if not field.is_anonymous and not field.in_variant:
                    self.branches[field.path] = None
                    self.names[field.path] = [Leaf(Branch(field, field.path, source))]
            parents = {name.rpartition(".")[0] for name in self.names}
            self.columns = [name for name in self.names if name not in parents]
            return
        short: dict[str, list[Leaf]] = {}
        for path, branch in _walk(stored, ""):
            if path in self.names:  # of two branches with one name, ROOT finds the first
                continue
            leaf = Leaf(Branch(branch, path, source))
            self.branches[branch.name] = None
            self.names[path] = [leaf]
            spellings = dict.fromkeys([branch.name, _without_sizes(branch.name).rstrip(".")], leaf)
            own = [] if branch.branches else [path]
            if branch.classname == "TBranch":
                leaves = [each.member("fName") for each in branch.member("fLeaves")]
                own = [f"{path}.{name}" for name in leaves] if len(leaves) > 1 else own
                for name in leaves if leaves != [path] else ():
                    member = Leaf(leaf.branch, (name,)) if len(leaves) > 1 else leaf
                    spellings |= {f"{path}.{name}": member, name: member}
            self.columns += own
            for name, meant in spellings.items():
                short.setdefault(name, []).append(meant)
        self.names |= {name: meant for name, meant in short.items() if name not in self.names}

    def find(self, name: str) -> list[Leaf]:
        if name in self.names:
            return self.names[name]
        # The members of an object that is not split are known only from its type.
        head, members = name, list[str]()
        while head not in self.names and "." in head and len(members) < 16:
            head, _, member = head.rpartition(".")
            members.insert(0, member)
        found = self.names.get(head, [])[:1]
        for member in members:
            found = [
                Leaf(leaf.branch, (*leaf.members, member))
                for leaf in found
                if leaf.empty is not None and member in leaf.empty.fields
            ]
        return found


@cache  # a thousand files have the same few types
def _no_numbers(dtype: Any, jagged: bool) -> Any:
    numbers = ak.from_numpy(np.zeros(0, dtype), regulararray=True)
    return ak.unflatten(numbers, np.zeros(0, int)) if jagged else numbers


def _walk(parent: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    """Each branch with its dotted path. A sub-branch's name may repeat the end of its parent's."""
    for branch in parent.branches:
        path = _without_sizes(branch.name) if prefix else branch.name
        if prefix:
            outer, inner = prefix.rstrip(".").split("."), path.split(".")
            shared = max(n for n in range(len(inner)) if outer[len(outer) - n :] == inner[:n])
            path = ".".join(outer + inner[shared:])
        yield path, branch
        yield from _walk(branch, path)


def _without_sizes(name: str) -> str:
    return re.sub(r"(\[\d+\])+$", "", name) if name.endswith("]") else name
