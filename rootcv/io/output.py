"""New ROOT files, each with a JSON record that says what kind of file it is."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import uproot

from .. import __version__
from ..atomic import PathLike, check_output, replacing

FORMAT_VERSION = 1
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
        try:
            with existing.open("rb") as stream, uproot.open(stream) as file:
                record, uuid = stored_record(file), str(file.file.uuid)
        except Exception:  # whatever cannot be read is not ours to replace
            record = None
        # hadd carries the record of a part over into the merged file.
        if record is None or record.get("uuid", uuid) != uuid:
            return "rootcv did not write it"
        if record["kind"] != kind:
            return f"is a {record['kind']} file, not a {kind} file"
        if record.get("identity") != identity:
            return "was made from other input (trees= scores several trees into one file)"
        return None

    return check_output(path, overwrite=overwrite, objection=objection, inputs=inputs)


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
    with replacing(target) as stream, uproot.recreate(stream, compression=_COMPRESSION) as file:
        yield file
        header = {"format": FORMAT_VERSION, "kind": kind, "rootcv": __version__}
        origin = {"uuid": str(file.file.uuid), "identity": identity}
        file[RECORD] = json.dumps({**header, **origin, **(record or {})})
