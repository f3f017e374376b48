"""New ROOT files, each with a JSON record that says what kind of file it is."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import uproot

from .. import __version__
from ..core.atomic import PathLike, check_output, replacing
from ..core.errors import RootCVError

FORMAT_VERSION = 2
RECORD = "rootcv"
# Several times faster than zlib at the same size; ROOT has read it since 6.20.
_COMPRESSION = uproot.ZSTD(1)


def stored_record(file: Any) -> dict[str, Any] | None:
    """The record of an open ROOT file, or None if rootcv did not write it."""
    if file.classnames(cycle=False, recursive=False).get(RECORD) != "TObjString":
        return None
    try:
        record = json.loads(str(file[RECORD]))
    except json.JSONDecodeError:
        return None
    return record if isinstance(record, dict) and "kind" in record else None


def _contents(file: Any) -> dict[str, int]:
    """The size of each object but the record."""
    names = [name for name in file.iterkeys() if name != f"{RECORD};1"]
    return {name: file.key(name).fObjlen for name in names}


def _earlier_run(path: Path) -> tuple[dict[str, Any], dict[str, int]] | None:
    """The record and present contents of a file, if rootcv wrote it."""
    try:
        with path.open("rb") as stream, uproot.open(stream) as file:
            record, uuid = stored_record(file), str(file.file.uuid)
            # hadd carries the record of a part over into the merged file.
            return (record, _contents(file)) if record and record["uuid"] == uuid else None
    except Exception:  # whatever cannot be read is not ours to replace
        return None


def earlier_record(path: Path) -> dict[str, Any]:
    """The record of the file that is about to be replaced; empty if there is none."""
    return found[0] if (found := _earlier_run(path)) else {}


def check_root_output(
    path: PathLike,
    kind: str,
    *,
    overwrite: bool = False,
    inputs: Iterable[PathLike] = (),
    identity: Any = None,
) -> Path:
    """The resolved `path`, if it is free or holds an earlier run of this kind and identity."""

    def objection(existing: Path) -> str | None:
        if (found := _earlier_run(existing)) is None:
            return "rootcv did not write it"
        record, contents = found
        if record["kind"] != kind:
            return f"is a {record['kind']} file, not a {kind} file"
        if record.get("identity") != identity:
            return "was made from other input (trees= scores several trees into one file)"
        if added := contents.items() - record.get("contents", contents).items():
            return f"holds {min(added)[0].partition(';')[0]!r}, which was added or changed later"
        return None

    target = check_output(path, overwrite=overwrite, objection=objection, inputs=inputs)
    if re.search(r"\.root:", target.name):
        raise RootCVError(f"Cannot write {os.fspath(path)}: name only the file, without a tree.")
    return target


@contextmanager
def new_file(
    path: PathLike,
    kind: str,
    *,
    overwrite: bool = False,
    inputs: Iterable[PathLike] = (),
    identity: Any = None,
    record: Mapping[str, Any] | None = None,
) -> Iterator[Any]:
    """An uproot file to fill, which appears under `path` only if nothing fails.

    `identity` is any JSON value that a rerun must share to replace the file. `record` is stored
    last, so it can be added to while the file is filled.
    """
    target = check_root_output(path, kind, overwrite=overwrite, inputs=inputs, identity=identity)
    uuid = uuid4()  # for the directories too: on an update, ROOT gives the file that of the top one
    with (
        replacing(target) as stream,
        uproot.recreate(stream, compression=_COMPRESSION, uuid_function=lambda: uuid) as file,
    ):
        yield file
        stream.flush()
        with Path(stream.name).open("rb") as written, uproot.open(written) as reopened:
            contents = _contents(reopened)
        header = {"format": FORMAT_VERSION, "kind": kind, "rootcv": __version__}
        origin = {"uuid": str(uuid), "identity": identity, "contents": contents}
        file[RECORD] = json.dumps({**header, **origin, **(record or {})})
        # Another job may have taken the name in the meantime.
        check_root_output(path, kind, overwrite=overwrite, identity=identity)
