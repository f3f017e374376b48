"""From what users type to the files that it means."""

import glob
import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import takewhile, zip_longest
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import fsspec

from ..core.errors import RootCVError, suggest

# What comes along with a name from a list of files, a web page or a file manager.
_PASTED = " \t\r\n\u00a0\u200b\u202a\u202c\ufeff\"'“”‘’"


@dataclass(frozen=True)
class Location:
    """Where one tree is, and what its sample adds to it."""

    path: str  # resolved, or a URL
    tree: str | None = None  # None for the file's only tree
    friends: tuple[tuple[str | None, "Location"], ...] = ()  # each with the prefix given to it
    aliases: Mapping[str, str] = field(default_factory=dict, hash=False)
    defaults: frozenset[str] = frozenset()  # aliases that are meant only for trees with no branch
    directory: Any = field(default=None, compare=False, repr=False)  # if the file is open already


def is_url(text: str) -> bool:
    return re.match(r"[A-Za-z][\w+.-]+://", text) is not None


def without_secrets(path: str) -> str:
    """The name under which a file is recorded. Results get shared, so no password or token."""
    if not is_url(path):
        return path
    address, _, query = path.partition("?")
    # A digest still tells apart two files that differ only in their query.
    digest = f"?{hashlib.sha256(query.encode()).hexdigest()[:8]}" if query else ""
    return re.sub(r"://[^/]*@", "://", address) + digest


def split_tree(text: str) -> tuple[str, str | None]:
    """The file and tree of "file.root:tree". Colons inside a path stay where they are."""
    if not os.path.lexists(text):
        text = text.strip(_PASTED)
    if is_url(text):
        # Ports and access tokens have colons too, so here the file must end in .root.
        url = re.fullmatch(r"(.+://.*/.*\.root(?:\.\d+)?):([^:=&]*)", text)
        return (url[1], url[2] or None) if url else (text, None)
    if (chain := re.fullmatch(r"(.+\.root)(?:\??#|/)([^*?]+)", text)) and not _matches(text):
        # As TChain::Add takes it, unless the first part is a directory.
        files = _matches(chain[1])
        if files and not any(path.is_dir() for path in files):
            return chain[1], chain[2]
    drive, rest = os.path.splitdrive(text)
    file, colon, tree = rest.rpartition(":")
    if not colon or tree.endswith(".root") or _matches(text):
        return text, None
    return drive + file, tree or None


def resolved(file: str) -> str:
    return file if is_url(file) else str(Path(file).resolve())


def expand(pattern: str) -> list[str]:
    """The files that a path or glob stands for: at least one, in sorted order."""
    if pattern.startswith("file://"):
        pattern = url2pathname(urlsplit(pattern).path)
    elif is_url(pattern):
        return _remote_matches(pattern)
    # glob skips a directory that it may not read, and so would lose its files.
    for parent in filter(glob.has_magic, map(str, _home(pattern).parents)):
        for directory in glob.glob(f"{parent}/", recursive=True):  # noqa: PTH207
            if not os.access(directory, os.R_OK | os.X_OK):
                raise RootCVError(
                    f"Cannot read the directory {directory}, which {pattern} matches."
                )
    paths = _matches(pattern)
    for path in paths:
        if path.is_dir():
            raise RootCVError(f"{path} is a directory. For its files, use {path / '*.root'}.")
    if paths:
        return [str(path.absolute()) for path in paths]
    wanted = _home(pattern)
    fault = "No file matches" if glob.has_magic(pattern) else "There is no file"
    nearby = sorted(path.name for path in _matches(f"{glob.escape(str(wanted.parent))}/*.root"))
    hint = f" {suggest(wanted.name, nearby)}" if nearby else ""
    raise RootCVError(f"{fault} {wanted.absolute()}.{hint}")


def pair_by_name(files: list[str], friends: list[str]) -> list[int] | None:
    """Each file's place in `friends`, if both lists vary in the same parts of their names.

    Sorting does not do it: 1.root comes before 10.root, but 1_sf.root after 10_sf.root.
    """
    ours, theirs = _varying_parts(files), _varying_parts(friends)
    places = {parts: place for place, parts in enumerate(theirs)}
    if len(places) < len(friends) or places.keys() != set(ours):
        return None
    return [places[parts] for parts in ours]


def _varying_parts(files: list[str]) -> list[tuple[str, ...]]:
    """The components of each path, without the beginnings and ends that all paths share."""
    columns = []
    for names in zip_longest(*(Path(file).parts[::-1] for file in files), fillvalue=""):
        start = _shared_length(names)
        end = _shared_length([name[start:][::-1] for name in names])
        columns.append([name[start : len(name) - end] for name in names])
    return [tuple(filter(None, parts)) for parts in zip(*columns, strict=True)]


def _shared_length(names: Sequence[str]) -> int:
    return len(list(takewhile(lambda signs: len(set(signs)) == 1, zip(*names, strict=False))))


def remote(url: str) -> tuple[str, dict[str, Any]]:
    """The URL and the options to give to fsspec."""
    scheme = urlsplit(url).scheme
    if scheme not in ("http", "https"):
        return url, {}
    from . import http  # aiohttp is slow to import

    return http.as_sent(url), {scheme: http.options()}


def _remote_matches(url: str) -> list[str]:
    with reading(url):
        address, options = remote(url)
        system, pattern = fsspec.url_to_fs(address, **options)
        # Listings and open files are kept for the life of the process, though the files change.
        system.invalidate_cache()
        if "*" not in urlsplit(url).path:
            return [url]
        parts = pattern.split("/")
        first = next(i for i, part in enumerate(parts) if glob.has_magic(part))
        paths = _below(system, "/".join(parts[:first]), parts[first:])
        found = sorted(map(system.unstrip_protocol, set(paths)))
    if not found:
        raise RootCVError(f"No file matches {url}.")
    return found


def _below(system: Any, directory: str, parts: list[str]) -> Iterator[str]:
    """The files that `parts` match. fsspec's own glob skips a directory that it cannot list."""
    with reading(f"the directory {without_secrets(system.unstrip_protocol(directory))}"):
        # A web server knows a directory by its slash.
        entries = system.ls(f"{directory}/" if is_url(directory) else directory or "/", detail=True)
        listing = {entry["name"].rstrip("/"): entry for entry in entries}
        if listing.keys() == {directory} and listing[directory]["type"] == "directory":
            raise PermissionError("the server does not list it")  # xrootd gives only its name
    for path, entry in listing.items():
        parent, _, name = path.rpartition("/")
        # A web page may link to anything.
        if parent.rstrip("/") != directory or name in (".", ".."):
            continue
        path, is_directory = f"{directory}/{name}", entry["type"] == "directory"
        own = (parts[1:] or ["*"]) if parts[0] == "**" else parts
        if is_directory and parts[0] == "**":
            yield from _below(system, path, parts)
        if fnmatchcase(name, own[0]) and is_directory == (len(own) > 1):
            yield from _below(system, path, own[1:]) if is_directory else [path]


@contextmanager
def reading(what: object) -> Iterator[None]:
    """Name the file in whatever goes wrong while it is read."""
    try:
        yield
    except (RootCVError, MemoryError):
        raise
    except FileNotFoundError as error:  # which fsspec also raises for a server that is down
        cause = error.__cause__ or "no such file"
        raise RootCVError(f"Cannot read {what}: {cause}") from error
    except Exception as error:  # damage surfaces as any kind of error, from any codec
        raise RootCVError(f"Cannot read {what}: {error}") from error


def _matches(pattern: str) -> list[Path]:
    path = _home(pattern)
    for name in (Path(pattern), path):
        if os.path.lexists(name):  # a file called c[1].root is not a pattern
            return [name]
    return sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207 (may be absolute)


def _home(pattern: str) -> Path:
    """With ~ and environment variables filled in, as ROOT does."""
    pattern = os.path.expandvars(re.sub(r"\$\((\w+)\)", r"${\1}", pattern))
    return Path(os.path.expanduser(pattern))  # noqa: PTH111 (pathlib raises on an unknown user)
