"""Look at every input tree before any is read, so that a fault shows at once."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from ..core.errors import RootCVError
from ..data.provenance import Source
from ..io.columns import check
from ..io.lacking import naming_all_that_lack
from ..io.paths import Location
from ..io.tree import Tree, open_tree
from .process import Process
from .request import Request

# Opening a tree is slow, but memory would run out if the descriptions of all branches were kept.
_KEPT_BRANCHES = 20_000
_PER_FILE = 30  # what a file costs besides, in branches


@dataclass(frozen=True)
class _Use:
    """One process's view of one tree."""

    location: Location
    sources: list[Source]  # the tree's and its friends'
    cuts: set[Any]
    weights: Counter[Any]
    kept: Tree | None


class Inputs(ExitStack):
    """The distinct trees of a load, each known to have the branches that are asked of it."""

    def __init__(self, request: Request) -> None:
        super().__init__()
        self._request = request
        self.guesses_ids = request.id_branches is not None
        self.processes: list[Process] = []
        self.sources: list[Source] = []
        self.friends: dict[Source, None] = {}
        self.notes: list[str] = []
        self._index: dict[object, int] = {}
        self._uses: dict[int, dict[Process, _Use]] = {}
        self._room = _KEPT_BRANCHES
        self._told_of_friends = False  # once is enough for a thousand files
        self._aliases: list[dict[str, str]] = []

    def add(self, process: Process) -> None:
        """Check the trees of `process` and fill in its `files`."""
        self.processes.append(process)
        locations = process.sample.locate()
        with naming_all_that_lack(locations):
            for location in locations:
                self._add_tree(process, location)

    def _add_tree(self, process: Process, location: Location) -> None:
        with ExitStack() as stack:
            tree = stack.enter_context(open_tree(location))
            replayed = self._request.formulas_for(tree)
            check(tree, None, [*replayed, *process.formulas])
            file = self._register(tree, replayed)
            self._room -= _PER_FILE + len(tree.branches)
            use = _Use(
                location,
                _sources(tree),
                {_meaning(tree, cut) for cut in process.cuts},
                Counter(_meaning(tree, weight) for weight in process.weights),
                tree if self._room >= 0 else None,
            )
            if use.kept:
                self.push(stack.pop_all())
        self._record(process, file, use)

    @contextmanager
    def tree(self, process: Process, file: int) -> Iterator[Tree]:
        """The open tree of `sources[file]`, with the friends and aliases of `process`."""
        use = self._uses[file][process]
        if use.kept:
            yield use.kept
            return
        with open_tree(use.location) as tree:
            if _sources(tree) != use.sources:
                raise RootCVError(f"{tree} or a friend of it changed while it was being loaded.")
            yield tree

    def rivals(self, process: Process, file: int) -> list[Process]:
        """The other processes that read this tree with the same weights."""
        uses = self._uses[file]
        return [p for p in uses if p is not process and uses[p].weights == uses[process].weights]

    def aliases(self) -> tuple[dict[str, str], dict[str, tuple[str, ...]]]:
        """The aliases to replay: those that all trees share, and the definitions of the others."""
        shared, varying = {}, {}
        for name in dict.fromkeys(name for used in self._aliases for name in used):
            texts = dict.fromkeys(used.get(name, "") for used in self._aliases)
            if len(texts) == 1:
                (shared[name],) = texts
            else:
                varying[name] = tuple(filter(None, texts))
        return shared, varying

    def _register(self, tree: Tree, replayed: list[str]) -> int:
        if self._request.id_branches:
            self._request.id_branches.look_at(tree)
        used = (tree.formula(text).aliases for text in replayed)
        self._aliases.append({name: text for aliases in used for name, text in aliases.items()})
        self.friends |= dict.fromkeys(_sources(tree)[1:])
        if tree.unread_friends and not self._told_of_friends:
            self._told_of_friends = True
            self.notes.append(tree.unread_friends)
        file = self._index.setdefault(tree.identity, len(self.sources))
        if file == len(self.sources):
            self.sources.append(tree.source)
            if not tree.source.entries:
                self.notes.append(f"{tree} has no entries.")
            elif tree.weight != 1:
                self.notes.append(f"{tree} has the tree weight {tree.weight:g}.")
        return file

    def _record(self, process: Process, file: int, use: _Use) -> None:
        first, source = self.sources[file], use.sources[0]
        what = str(source) if source == first else f"{source} (a copy of {first.path})"
        uses = self._uses.setdefault(file, {})
        if process in uses:
            raise RootCVError(f"{what} is listed twice in the sample {process.name!r}.")
        uses[process] = use
        process.files.append(file)
        for other in self.rivals(process, file):
            if uses[other].cuts == use.cuts:
                raise used_twice(what, other, process)


def _sources(tree: Tree) -> list[Source]:
    return [tree.source, *(friend.source for _, friend in tree.friends)]


def _meaning(tree: Tree, text: str) -> Any:
    """Tells apart formulas that are spelt alike but use other aliases or friends."""
    formula = tree.formula(text)
    owners = {tree.leaf(name).branch.source for name in formula.branches} - {tree.source}
    return "".join(text.split()), frozenset(formula.aliases.items()), frozenset(owners)


def used_twice(what: str, first: Process, second: Process) -> RootCVError:
    """The error for entries that two samples take with the same weight."""
    return RootCVError(
        f"{what} is used twice: as {first.role} in the sample {first.name!r} and "
        f"as {second.role} in {second.name!r}. Samples that share a tree need "
        "disjoint cuts or different weights."
    )
