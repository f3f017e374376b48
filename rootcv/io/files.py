"""Open a ROOT file, make sure that it is whole, and find trees in it."""

import glob
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import uproot

from ..core.errors import RootCVError, suggest
from .local_file import LocalFile
from .paths import Location, is_url, reading, remote, resolved

_TREE_CLASSES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple", "ROOT::Experimental::RNTuple")
_KEY_BYTES = 42  # of a TKey, up to the end of its class name


class _File(uproot.ReadOnlyFile):
    def hook_before_interpret(self, **kwargs: Any) -> None:
        start = self.begin_chunk.raw_data[:4].tobytes()
        if start != b"root":
            kind = "a Parquet file, not" if start == b"PAR1" else "not"
            reader = "pandas.read_parquet" if start == b"PAR1" else "pandas"
            raise RootCVError(
                f"{self.file_path} is {kind} a ROOT file. Read a table with {reader} or the like, "
                "and give it to rootcv.Dataset.from_arrays."
            )


@contextmanager
def open_file(path: str, **options: Any) -> Iterator[Any]:
    """The top directory of a local or remote file."""
    directory = _top_directory(path, **options)
    with closing(directory.file):
        yield directory


def _top_directory(path: str, **options: Any) -> Any:
    with reading(path):
        address, access = remote(path) if is_url(path) else (path, {"handler": LocalFile})
        file = _File(address, array_cache=None, object_cache=None, **access, **options)
        # Not every server tells a file's size, so the end is looked at instead.
        end = _bytes(file, file.fEND - 1, file.fEND + _KEY_BYTES)
        if not end:
            raise RootCVError(f"{path} is truncated: it has fewer than its {file.fEND} bytes.")
        # A deleted basket has a negative length.
        if b"\x07TBasket" in end and end[1] < 0x80:
            raise RootCVError(
                f"{path} was never closed, or is still being written: it has entries beyond "
                "its last AutoSave. To keep those before it, copy the file with hadd."
            )
        return file.root_directory


def _bytes(file: Any, start: int, stop: int) -> bytes:
    """As many of them as there are."""
    try:
        return bytes(file.source.chunk(start, stop).future.result())
    except Exception as error:
        if getattr(error, "status", None) == 416:  # HTTP's answer to a range past the end
            return b""
        raise


def trees_in(directory: Any) -> list[str]:
    return [key for key, kind in directory.classnames(cycle=False).items() if kind in _TREE_CLASSES]


def tree_names(path: str) -> list[str]:
    """Every TTree and RNTuple of a file, those in its directories too."""
    with open_file(path) as directory, reading(path):
        return trees_in(directory)


def find_tree(directory: Any, path: str, name: str | None) -> str:
    """The tree's path in its file, with a cycle only if an older one was asked for."""
    if name is not None:
        name = name.strip().strip("/")
        bare = name.partition(";")[0]
        # Without listing the file, which may have thousands of directories.
        with suppress(KeyError):
            if "//" not in name and (key := directory.key(name)).fClassName in _TREE_CLASSES:
                return bare if name == bare or key.fCycle == directory.key(bare).fCycle else name
    classes, trees = directory.classnames(cycle=False), trees_in(directory)
    if not classes:
        raise RootCVError(f"{path} is empty. If it was never closed, ROOT may recover it (hadd).")
    if not trees:
        raise RootCVError(f"{path} holds no tree.")
    if name is None:
        if len(trees) == 1:
            return trees[0]
        raise RootCVError(
            f'{path} holds {len(trees)} trees: name one, as in "{Path(path).name}:{trees[0]}". '
            + (_in_directories(trees[0], trees) or suggest("", trees))
        )
    if name in classes:
        raise RootCVError(f"{name!r} in {path} is a {classes[name]}. {suggest(name, trees)}")
    hint = _in_directories(name, trees) or suggest(name, trees)
    raise RootCVError(f"{path} has no tree {name!r}. {hint}")


def _in_directories(name: str, trees: list[str]) -> str:
    pattern = f"*/{name.rpartition('/')[2]}"
    count = sum(fnmatchcase(tree, pattern) for tree in trees)
    return f"{pattern!r} reads that tree of all {count} directories." if count > 1 else ""


def locate_trees(path: str, tree: str | None) -> list[Location]:
    """The one tree that is named, or those that a pattern matches, in the file's order."""
    path = resolved(path)
    if tree is None or not glob.has_magic(tree):
        return [Location(path, tree)]
    directory, pattern = _top_directory(path), tree.strip().strip("/")
    with reading(path):
        names = trees_in(directory)
    matches = [pattern] if pattern in names else [n for n in names if fnmatchcase(n, pattern)]
    if not matches:
        raise RootCVError(f"{path} has no tree {tree!r}. {suggest(pattern, names)}")
    return [Location(path, name, directory=directory) for name in matches]


def split_url(url: str) -> tuple[str, str | None]:
    """The file and tree of "https://host/f.root?download=1:tree".

    A token may have colons too, so the end is taken for a tree only if the file has such a one.
    """
    if parts := re.fullmatch(r"(.+://[^/]*/[^*]*):([A-Za-z_*][^:?&=]*)", url):
        with suppress(RootCVError):
            first = locate_trees(parts[1], parts[2])[0]
            with open_file(first.path) as directory, reading(url):
                find_tree(directory, url, first.tree)
            return parts[1], parts[2]
    return url, None
