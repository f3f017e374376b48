"""Writing a file so that a failure, even a kill, leaves what was there before."""

import os
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from .errors import RootCVError

PathLike: TypeAlias = str | os.PathLike[str]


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
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise RootCVError(f"Cannot write {path}: there is no directory {target.parent}.")
    if not os.access(target.parent, os.W_OK):
        raise RootCVError(f"Cannot write {path}: the directory {target.parent} is read-only.")
    if not target.exists():
        return target
    if not target.is_file():
        raise RootCVError(f"Cannot write {path}: it is a directory or a device, not a file.")
    if any(Path(source).exists() and target.samefile(source) for source in inputs):
        raise RootCVError(f"Cannot write {path}: it is an input. Choose another name.")
    if not overwrite and (reason := objection(target)):
        raise RootCVError(f"{path} exists and {reason}. Choose another name or overwrite=True.")
    return target


@contextmanager
def replacing(target: Path) -> Iterator[BinaryIO]:
    """A file that takes the name `target` only once it is complete and on disk."""
    partial = target.with_name(f".{target.name[:200]}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with partial.open("x+b") as stream:
            yield stream
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        partial.replace(target)
    except OSError as error:
        raise RootCVError(f"Cannot write {target}: {error.strerror or error}.") from error
    finally:
        partial.unlink(missing_ok=True)
