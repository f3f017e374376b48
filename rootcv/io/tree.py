"""One TTree or RNTuple with its friends and aliases: its names, and its entries in chunks."""

import warnings
from bisect import bisect_right
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any

import uproot
from joblib import cpu_count

from ..core.errors import RootCVError, RootCVWarning, suggest
from ..data.provenance import Recipe, Source
from ..formula.binding import bind
from ..formula.loops import fixed_lengths
from ..formula.terms import Formula
from .branches import Branch, Catalogue, Leaf
from .conventions import EVENT_NUMBERS, IN_COLLECTIONS, plain
from .files import find_tree, open_file
from .links import index_keys, require_same_events, saved_friends
from .paths import Location, reading, without_secrets

CHUNK_ENTRIES = 200_000
_THREADS = min(cpu_count(), 8)


class Tree:
    """An open tree. A name is looked for in the tree, then in its friends, then among aliases."""

    def __init__(self, stored: Any, source: Source, path: str, file_size: int) -> None:
        self.source = source
        self.identity = (source.uuid, file_size, source.tree)  # shared by links and copies
        classic = isinstance(stored, uproot.TTree)
        # That of TTree::SetWeight, which the oldest trees do not have.
        self.weight = float(stored.all_members.get("fWeight", 1)) if classic else 1.0
        self.aliases: dict[str, str] = dict(stored.aliases) if classic else {}
        self._catalogue = Catalogue(stored, source)
        self.branches = self._catalogue.branches
        self.columns = dict.fromkeys(self._catalogue.columns)
        self.friends: list[tuple[str, Tree]] = []
        self._stored = stored
        self._saved_friends = saved_friends(stored, path, source.tree)
        self._given: dict[str, str] = {}
        self._defaults: frozenset[str] = frozenset()
        self._varying: dict[str, tuple[str, ...]] = {}
        self._formulas: dict[str, Formula] = {}

    def __str__(self) -> str:
        return str(self.source)

    def add_friend(self, prefix: str | None, friend: "Tree") -> None:
        if friend.source.entries != self.source.entries:
            raise RootCVError(
                f"The friend {friend} has {friend.source.entries} entries, "
                f"but {self} has {self.source.entries}."
            )
        self.friends.append((prefix or _bare(friend.source.tree), friend))
        self.branches = self.branches | friend.branches
        self.columns |= friend.columns
        self.aliases = friend.aliases | self.aliases

    def add_aliases(self, location: Location, recipe: Recipe) -> None:
        """The sample's go before the recipe's, and those before the ones that are stored."""
        given, varying = {**recipe.aliases, **location.aliases}, recipe.varying
        sole = {name: texts[0] for name, texts in varying.items() if len(texts) == 1}
        self.aliases = sole | self.aliases | given
        self._given, self._varying, self._defaults = given, varying, location.defaults

    @property
    def unread_friends(self) -> str:
        """A sentence on the friends that are saved in the tree but were not given, if any."""
        given = {_bare(friend.source.tree) for _, friend in self.friends}
        unread = [
            f"{without_secrets(file) or self.source.path}:{tree}"
            for file, tree in self._saved_friends
            if _bare(tree) not in given
        ]
        if not unread:
            return ""
        return (
            f"{self} was saved with friends, whose branches (an event number too) are seen only "
            f"if you give Sample(..., friends={unread})."
        )

    @cached_property
    def names(self) -> Collection[str]:
        names = list(self._catalogue.names)
        for prefix, friend in self.friends:
            names += [*friend.names, *(f"{prefix}.{name}" for name in friend.names)]
        return dict.fromkeys(names)

    def has(self, name: str) -> bool:
        return bool(self._find(name))

    def leaf(self, name: str) -> Leaf:
        return self._find(name)[0]

    def objection(self, name: str) -> str | None:
        """Why `name` does not stand for numbers or arrays of them, or None if it does."""
        leaf, *namesakes = self._find(name)
        if namesakes:
            owners = " and ".join(repr(each.branch.name) for each in [leaf, *namesakes])
            return f"is ambiguous: it is found in {owners}"
        if leaf.dimensions is not None:
            return None
        members = [other for other in self.names if other.startswith(f"{name}.")]
        members += [] if leaf.empty is None else [f"{name}.{f}" for f in leaf.empty.fields]
        hint = f". Name a member, such as {members[0]!r}" if members else ""
        kind = leaf.branch.stored.typename
        kind = "objects" if members and leaf.empty is None else kind  # else named by its counter
        return f"holds {kind}, not one number per event{hint}"

    def type_name(self, name: str) -> str:
        found = self._find(name)
        return found[0].type_name if len(found) == 1 else ""

    def holds_text(self, name: str) -> bool:
        return [leaf.element for leaf in self._find(name)] == ["string"]

    def shape(self, name: str) -> tuple[int | None, ...]:
        return fixed_lengths(self.empty(name))

    def is_number(self, name: str) -> bool:
        """Whether the branch holds one number per entry, and no array."""
        return not self.objection(name) and not self.shape(name)

    def advice(self, name: str) -> str:
        if name not in self._varying:
            return self.unread_friends and f"{suggest(name, self.names)} {self.unread_friends}"
        return (
            f"In training it was an alias for {' or '.join(map(repr, self._varying[name]))}, "
            "by sample. Choose with Sample(..., aliases=...)."
        )

    def empty(self, name: str) -> Any:
        """An array of the branch's type with no entries."""
        return self.leaf(name).empty

    def formula(self, text: str) -> Formula:
        """`text` bound to this tree's names. Reads no entries."""
        if text not in self._formulas:
            formula = bind(text, self)
            stored = sorted(formula.aliases.keys() - self._given.keys())
            if stored and self.unread_friends:
                raise RootCVError(
                    f"{stored[0]!r} is an alias in {self}, but ROOT would prefer a friend's branch "
                    f"of that name. {self.unread_friends} Or repeat the alias in aliases=."
                )
            self._formulas[text] = formula
            hidden = [
                f"{self} has a branch {name!r}, which is used in place of the alias "
                f"{name} = {self._given[name]}."
                for name in sorted(formula.branches & self._given.keys())
                if self._given[name].strip() != name and name not in self._defaults
            ]
            for message in (*formula.cautions, *hidden):
                warnings.warn(message, RootCVWarning, stacklevel=2)
        return self._formulas[text]

    def conventional(self, usual: Collection[str]) -> list[str]:
        """The branches that have one of the `usual` names, each in one spelling."""
        found: dict[Leaf, str] = {}
        for name, spelt in self._plain_names.items():
            if spelt not in usual or self.objection(name):
                continue
            if spelt in IN_COLLECTIONS or not self.shape(name):
                found.setdefault(self.leaf(name), name)
        return list(found.values())

    @cached_property
    def _plain_names(self) -> dict[str, str]:
        return {name: plain(name) for name in [*self.branches, *self.names]}

    def chunks(self, names: Collection[str]) -> Iterator[tuple[range, dict[str, Any]]]:
        """Consecutive ranges of entries, each with the awkward arrays of the named branches."""
        leaves = {name: self.leaf(name) for name in sorted(names)}
        twins = self._keys_of_friends({leaf.branch.source for leaf in leaves.values()})
        wanted = [*leaves.values(), *(leaf for pair in twins for leaf in pair)]
        branches = list(dict.fromkeys(leaf.branch for leaf in wanted))
        spans = _spans(self.source.entries, branches)
        streams = [branch.stream(spans) for branch in branches]
        with ThreadPoolExecutor(_THREADS) as threads:
            coming = [threads.submit(next, stream, None) for stream in streams]
            for span in spans:
                arrays = {}
                for k, branch in enumerate(branches):
                    arrays[branch] = coming[k].result()
                    # Asked for at once, so that no thread waits for the last branch or the caller.
                    coming[k] = threads.submit(next, streams[k], None)
                for pair in twins:
                    require_same_events(span, pair, arrays)
                yield span, {name: leaf.of(arrays[leaf.branch]) for name, leaf in leaves.items()}

    def _find(self, name: str) -> list[Leaf]:
        own = self._catalogue.find
        found = own(name) or own(name.removeprefix(f"{_bare(self.source.tree)}."))
        for prefix, friend in self.friends:
            found = found or friend._find(name) or friend._find(name.removeprefix(f"{prefix}."))
        return found

    def _keys_of_friends(self, used: set[Source]) -> list[tuple[Leaf, Leaf]]:
        """The branches on which the tree and a friend in use must agree, entry by entry.

        These are the event numbers that both have, and the keys of the friend's index.
        """
        pairs = []
        for _, friend in self.friends:
            if friend.source not in used:
                continue
            with reading(friend):
                keys = [friend.formula(key).branches for key in index_keys(friend._stored)]
            for name in sorted(set(friend.conventional(EVENT_NUMBERS)).union(*keys)):
                leaves = [*self._catalogue.find(name)[:1], friend.leaf(name)]
                if [leaf.dimensions for leaf in leaves] == [0, 0]:
                    pairs.append((leaves[0], leaves[1]))
        return pairs


def _bare(tree: str) -> str:
    """A tree's name without its directory and cycle."""
    return tree.rpartition("/")[2].partition(";")[0]


def _spans(entries: int, branches: list[Branch]) -> list[range]:
    """Chunks that end where the baskets of all branches do, if that is near enough."""
    shared = sorted(set.intersection(*(set(b.edges) for b in branches))) if branches else []
    spans, start = [], 0
    while start < entries:
        stop = min(start + CHUNK_ENTRIES, entries)
        before = bisect_right(shared, stop)
        if stop < entries and before and shared[before - 1] > start:
            stop = shared[before - 1]
        spans.append(range(start, stop))
        start = stop
    return spans


@contextmanager
def open_tree(location: Location, recipe: Recipe | None = None) -> Iterator[Tree]:
    """The tree at `location`, with its friends and aliases, and those of `recipe`."""
    with ExitStack() as stack:
        directory = location.directory
        if directory is None:
            directory = stack.enter_context(open_file(location.path))
        with reading(location.path):
            name = find_tree(directory, location.path, location.tree)
            stored, file = directory[name], directory.file
            source = Source(
                without_secrets(location.path), name, str(file.uuid), int(stored.num_entries)
            )
            tree = Tree(stored, source, location.path, file.fEND)
        for prefix, friend in location.friends:
            tree.add_friend(prefix, stack.enter_context(open_tree(friend)))
        tree.add_aliases(location, recipe or Recipe(()))
        yield tree
