"""From what users type to the files that it means."""

import glob
import os
import re
from pathlib import Path

from ..errors import RootCVError, suggest


def split_tree(text: str) -> tuple[str, str | None]:
    """The file and tree of "file.root:tree". Colons inside a path stay where they are."""
    if re.match(r"[A-Za-z][\w+.-]+://", text):
        raise RootCVError(f"Cannot read {text}: URLs are not supported yet. Copy the file first.")
    drive, rest = os.path.splitdrive(text)
    file, colon, tree = rest.rpartition(":")
    if not colon or tree.endswith(".root") or _matches(text):
        return text, None
    return drive + file, tree or None


def expand(pattern: str) -> list[Path]:
    """The resolved files that a path or glob stands for: at least one, in sorted order."""
    paths = _matches(pattern)
    for path in paths:
        if path.is_dir():
            raise RootCVError(f"{path} is a directory. For its files, use {path / '*.root'}.")
    if paths:
        return [path.resolve() for path in paths]
    wanted = _home(pattern)
    fault = "No file matches" if glob.has_magic(pattern) else "There is no file"
    nearby = sorted(path.name for path in _matches(f"{glob.escape(str(wanted.parent))}/*.root"))
    hint = f" {suggest(wanted.name, nearby)}" if nearby else ""
    raise RootCVError(f"{fault} {wanted.absolute()}.{hint}")


def _matches(pattern: str) -> list[Path]:
    path = _home(pattern)
    if os.path.lexists(path):  # a file called c[1].root is not a pattern
        return [path]
    return sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207 (may be absolute)


def _home(pattern: str) -> Path:
    return Path(os.path.expanduser(pattern))  # noqa: PTH111 (pathlib raises on an unknown user)
