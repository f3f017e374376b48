"""One TTree: open it, check it, and stream its branches."""

import os
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import uproot
from joblib import cpu_count

from ..arrays import Array
from ..errors import RootCVError, suggest
from ..provenance import Recipe, Source
from .paths import Location

CHUNK_ENTRIES = 200_000
_TREE_CLASSES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple", "ROOT::Experimental::RNTuple")


class Tree:
    """An open TTree. uproot is never handed a user's string, since it would `eval` it."""

    def __init__(self, tree: Any, source: Source, file_size: int) -> None:
        self.source = source
        self.identity = (source.uuid, file_size, source.tree)  # shared by links and copies
        self.weight = float(tree.member("fWeight"))  # from TTree::SetWeight
        self.branches: dict[str, list[Any]] = {}  # split objects can repeat a name
        for branch in tree.itervalues(recursive=True):
            self.branches.setdefault(branch.name, []).append(branch)
        self._tree = tree

    def objection(self, name: str) -> str | None:
        """Why the branch `name` is not one number per entry, or None if it is."""
        branch, *namesakes = self.branches[name]
        if namesakes:
            return f"is the name of {len(namesakes) + 1} branches"
        kind = branch.interpretation
        if isinstance(kind, uproot.interpretation.numerical.Numerical):
            if kind.to_dtype.kind in "biuf":
                return None
            if kind.to_dtype.names:
                return "is a list of leaves, not one number per event"
        return f"holds {branch.typename}, not one number per event"

    def empty(self, name: str) -> Any:
        return self.branches[name][0].array(entry_stop=0)

    def chunks(self, names: Collection[str]) -> Iterator[tuple[range, dict[str, Array]]]:
        """Consecutive ranges of entries, each with its values of the named branches."""
        entries = range(self.source.entries)
        spans = [entries[start : start + CHUNK_ENTRIES] for start in entries[::CHUNK_ENTRIES]]
        if not names or not spans:
            yield from ((span, {}) for span in spans)
            return
        with _reading(self.source), ThreadPoolExecutor(min(cpu_count(), 8)) as threads:
            arrays = self._tree.iterate(
                filter_branch=lambda branch: branch.name in names,
                step_size=CHUNK_ENTRIES,
                library="ak",
                how=dict,
                decompression_executor=threads,
            )
            for span, chunk in zip(spans, arrays, strict=True):
                for name in names:
                    if len(chunk[name]) != len(span):
                        raise RootCVError(f"Branch {name!r} is shorter than {self.source}.")
                yield span, chunk


@contextmanager
def open_tree(location: Location, recipe: Recipe | None = None) -> Iterator[Tree]:
    """The tree at `location`."""
    path, name = Path(location.path), location.tree
    with ExitStack() as stack:
        with _reading(path):
            # An open stream, because uproot reads meaning into the colons of a path.
            stream = stack.enter_context(path.open("rb"))
            if stream.read(4) != b"root":
                raise RootCVError(f"{path} is not a ROOT file.")
            file = stack.enter_context(uproot.ReadOnlyFile(stream, array_cache=None))
            size = os.fstat(stream.fileno()).st_size
            if size < file.fEND:
                raise RootCVError(f"{path} is truncated: it has {size} of {file.fEND} bytes.")
            name = _find(file.root_directory, path, name)
            found = file.root_directory[name]
            tree = Tree(found, Source(str(path), name, str(file.uuid), found.num_entries), size)
        yield tree


def tree_names(path: str) -> list[str]:
    with _reading(path), uproot.open(Path(path)) as file:
        return [key for key, kind in file.classnames(cycle=False).items() if kind in _TREE_CLASSES]


def _find(directory: Any, path: Path, name: str | None) -> str:
    """The tree's path in its file, with a cycle only if an older one was asked for."""
    classes = directory.classnames(cycle=False)
    trees = [key for key, kind in classes.items() if kind in _TREE_CLASSES]
    if not classes:
        raise RootCVError(f"{path} is empty. If it was never closed, ROOT may recover it (hadd).")
    if not trees:
        raise RootCVError(f"{path} holds no tree.")
    if name is None and len(trees) > 1:
        raise RootCVError(
            f'{path} holds {len(trees)} trees: name one, as in "{path.name}:{trees[0]}". '
            + suggest("", trees)
        )
    name = (name or trees[0]).strip("/")
    bare = name.partition(";")[0]
    if bare in classes and bare not in trees:
        raise RootCVError(f"{bare!r} in {path} is a {classes[bare]}. {suggest(bare, trees)}")
    if bare not in trees or (name != bare and name not in directory.classnames()):
        raise RootCVError(f"{path} has no tree {name!r}. {suggest(name, trees)}")
    if classes[bare].endswith("RNTuple"):
        raise RootCVError(f"{path}:{bare} is an RNTuple, which is not supported yet.")
    return bare if directory.key(name).fCycle == directory.key(bare).fCycle else name


@contextmanager
def _reading(what: object) -> Iterator[None]:
    try:
        yield
    except (RootCVError, MemoryError):
        raise
    except Exception as error:  # damage surfaces as any kind of error, from any codec
        raise RootCVError(f"Cannot read {what}: {error}") from error
