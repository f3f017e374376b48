"""Writing a file so that a failure, even a kill, leaves what was there before."""

import os
import shutil
import stat
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from .errors import RootCVError

PathLike: TypeAlias = str | os.PathLike[str]


def local_path(path: PathLike) -> Path:
    """An output's name as a path."""
    if not isinstance(path, str | os.PathLike) or "://" in os.fspath(path) or path == "":
        raise RootCVError(f"Cannot write {path!r}: the output must be a local path.")
    return Path(path).expanduser()


def make_directory(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise RootCVError(f"Cannot make the directory {path}: {error.strerror}.") from error


def check_output(
    path: PathLike,
    *,
    overwrite: bool,
    objection: Callable[[Path], str | None],
    inputs: Iterable[PathLike] = (),
) -> Path:
    """The resolved `path`, once it is known that writing there loses nothing.

    `objection` looks at an existing file and gives the reason to keep it, or None for a rerun.
    """
    target = local_path(path).resolve()
    if not os.path.isdir(target.parent):  # noqa: PTH112 (pathlib raises if it may not look)
        raise RootCVError(f"Cannot write {path}: there is no directory {target.parent}.")
    if not os.access(target.parent, os.W_OK | os.X_OK):
        raise RootCVError(f"Cannot write {path}: the directory {target.parent} is read-only.")
    if (status := _status(target)) is None:
        return target
    if not stat.S_ISREG(status.st_mode):
        raise RootCVError(f"Cannot write {path}: it is a directory or a device, not a file.")
    if any(os.path.samestat(status, one) for one in map(_status, inputs) if one):
        raise RootCVError(f"Cannot write {path}: it is an input. Choose another name.")
    if not status.st_mode & stat.S_IWUSR:  # which would not stop a rename
        raise RootCVError(f"Cannot write {path}: it is write-protected. Choose another name.")
    if not overwrite and (reason := objection(target)):
        raise RootCVError(f"{path} exists and {reason}. Choose another name or overwrite=True.")
    return target


def _status(path: PathLike) -> os.stat_result | None:
    try:
        return Path(path).stat()
    except OSError:  # a colleague's training files may lie where we cannot look
        return None


@contextmanager
def replacing(target: Path) -> Iterator[BinaryIO]:
    """A file that takes the name `target` only once it is complete and on disk."""
    partial = target.with_name(f".{target.name[:50]}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with partial.open("x+b") as stream:
            yield stream
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        with suppress(OSError):  # there is no earlier file, or its file system has no modes
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise RootCVError(f"Cannot write {target}: {error.strerror or error}.") from error
    finally:
        partial.unlink(missing_ok=True)
