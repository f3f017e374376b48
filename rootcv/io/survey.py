"""Look at every input tree before any is read, so that a fault shows at once."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from ..errors import RootCVError
from ..provenance import CLASS_NAMES, Source
from .columns import column
from .paths import Location
from .sample import Sample
from .tree import Tree, open_tree

# Opening a wide tree is slow, but handles and memory would run out if all were kept.
_KEPT_OPEN = 32

# Lower case, without underscores.
_EVENT_NUMBERS = {
    stem + ending for stem in ("event", "evt") for ending in ("", "number", "num", "no", "nr", "id")
} | {"eventinfo.eventnumber", "eventinfoauxdyn.eventnumber"}


@dataclass
class Process:
    """A `Sample` with its class, and the cuts and weights of `load` joined to its own."""

    sample: Sample
    name: str
    label: int
    cuts: tuple[str, ...]
    weights: tuple[str, ...]
    files: list[int] = field(default_factory=list)  # indices into `Survey.sources`

    @property
    def formulas(self) -> list[str]:
        factor = self.sample.train_weight
        return [*self.cuts, *self.weights, *([factor] if isinstance(factor, str) else [])]


class Survey(ExitStack):
    """The distinct trees of a load, each known to have the branches that are asked of it."""

    def __init__(self) -> None:
        super().__init__()
        self.sources: list[Source] = []
        self.notes: list[str] = []
        self._index: dict[object, int] = {}
        self._open: dict[int, Tree] = {}
        self._users: dict[int, list[Process]] = {}
        self._event_numbers: list[list[str]] = []

    def add(self, process: Process, formulas: Iterable[str]) -> None:
        """Check the trees of `process` and fill in its `files`."""
        formulas = [*formulas, *process.formulas]
        for location in process.sample.locate():
            with ExitStack() as stack:
                tree = stack.enter_context(open_tree(location))
                for formula in formulas:
                    column(tree, formula)
                file = self._index.setdefault(tree.identity, len(self.sources))
                if file == len(self.sources):
                    self._register(tree)
                    if file < _KEPT_OPEN:
                        self._open[file] = tree
                        self.enter_context(stack.pop_all())
            self._refuse_repeat(process, file, tree.source)
            self._users.setdefault(file, []).append(process)
            process.files.append(file)

    @contextmanager
    def tree(self, file: int) -> Iterator[Tree]:
        """The open tree of `sources[file]`."""
        if file in self._open:
            yield self._open[file]
            return
        source = self.sources[file]
        with open_tree(Location(source.path, source.tree)) as tree:
            if tree.source != source:
                raise RootCVError(f"{source} changed while it was being loaded.")
            yield tree

    def rivals(self, process: Process, file: int) -> list[Process]:
        """The other processes that read this tree with the same weights."""
        return [
            other
            for other in self._users.get(file, [])
            if other is not process and Counter(other.weights) == Counter(process.weights)
        ]

    def event_number(self) -> str | None:
        """The conventional event-number branch that all trees have; None if none has one."""
        names = sorted({name for found in self._event_numbers for name in found})
        if not names:
            return None
        choose = "Choose with event_id=..., or event_id=False for none."
        if len(names) > 1:
            listed = ", ".join(map(repr, names))
            raise RootCVError(f"Several branches look like the event number: {listed}. {choose}")
        if [] in self._event_numbers:
            has, lacks = (self.sources[self._event_numbers.index(found)] for found in (names, []))
            raise RootCVError(
                f"{has} has the event number {names[0]!r}, but {lacks} does not. {choose}"
            )
        return names[0]

    def _register(self, tree: Tree) -> None:
        self.sources.append(tree.source)
        self._event_numbers.append(
            [
                name
                for name in tree.branches
                if name.lower().replace("_", "") in _EVENT_NUMBERS and not tree.objection(name)
            ]
        )
        if not tree.source.entries:
            self.notes.append(f"{tree.source} has no entries.")
        elif tree.weight != 1:
            self.notes.append(f"{tree.source} has the tree weight {tree.weight:g}.")

    def _refuse_repeat(self, process: Process, file: int, source: Source) -> None:
        first = self.sources[file]
        what = str(source) if source == first else f"{source} (a copy of {first.path})"
        if any(user is process for user in self._users.get(file, [])):
            raise RootCVError(f"{what} is listed twice in the sample {process.name!r}.")
        for other in self.rivals(process, file):
            if set(other.cuts) == set(process.cuts):
                raise used_twice(what, other, process)


def used_twice(what: str, first: Process, second: Process) -> RootCVError:
    """The error for entries that two samples take with the same weight."""
    return RootCVError(
        f"{what} is used twice: as {CLASS_NAMES[first.label]} in the sample {first.name!r} and "
        f"as {CLASS_NAMES[second.label]} in {second.name!r}. Samples that share a tree need "
        "disjoint cuts or different weights."
    )
