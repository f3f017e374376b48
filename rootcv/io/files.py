"""Open a ROOT file, make sure that it is whole, and find a tree in it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import uproot

from ..core.errors import RootCVError, suggest
from .local_file import LocalFile
from .paths import is_url, reading

_TREE_CLASSES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple", "ROOT::Experimental::RNTuple")
_KEY_BYTES = 42  # of a TKey, up to the end of its class name


@contextmanager
def open_file(path: str, **options: Any) -> Iterator[Any]:
    """The top directory of a local or remote file."""
    with reading(path):
        if is_url(path):
            file = uproot.ReadOnlyFile(path, array_cache=None, **options)
        else:
            with Path(path).open("rb") as stream:
                if stream.read(4) != b"root":
                    raise RootCVError(f"{path} is not a ROOT file.")
            file = uproot.ReadOnlyFile(path, array_cache=None, handler=LocalFile, **options)
    with closing(file):
        with reading(path):
            if (size := file.source.num_bytes) < file.fEND:
                raise RootCVError(f"{path} is truncated: it has {size} of {file.fEND} bytes.")
            if _runs_on(file, size):
                raise RootCVError(
                    f"{path} was never closed, or is still being written: it has entries beyond "
                    "its last AutoSave. To keep those before it, copy the file with hadd."
                )
            directory = file.root_directory
        yield directory


def _runs_on(file: Any, size: int) -> bool:
    """Whether a live basket follows the recorded end. A deleted one has a negative length."""
    if size < file.fEND + _KEY_BYTES:
        return False
    key = file.source.chunk(file.fEND, file.fEND + _KEY_BYTES).raw_data.tobytes()
    return key[0] < 0x80 and b"\x07TBasket" in key


def trees_in(directory: Any) -> list[str]:
    return [key for key, kind in directory.classnames(cycle=False).items() if kind in _TREE_CLASSES]


def find_tree(directory: Any, path: str, name: str | None) -> str:
    """The tree's path in its file, with a cycle only if an older one was asked for."""
    classes, trees = directory.classnames(cycle=False), trees_in(directory)
    if not classes:
        raise RootCVError(f"{path} is empty. If it was never closed, ROOT may recover it (hadd).")
    if not trees:
        raise RootCVError(f"{path} holds no tree.")
    if name is None and len(trees) > 1:
        raise RootCVError(
            f'{path} holds {len(trees)} trees: name one, as in "{Path(path).name}:{trees[0]}". '
            + suggest("", trees)
        )
    name = (name or trees[0]).strip().strip("/")
    bare = name.partition(";")[0]
    if bare in classes and bare not in trees:
        raise RootCVError(f"{bare!r} in {path} is a {classes[bare]}. {suggest(bare, trees)}")
    if bare not in trees or (name != bare and name not in directory.classnames()):
        raise RootCVError(f"{path} has no tree {name!r}. {suggest(name, trees)}")
    return bare if directory.key(name).fCycle == directory.key(bare).fCycle else name
