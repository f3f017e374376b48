"""Where a report may be written. Finding out needs no matplotlib."""

from collections.abc import Iterable
from pathlib import Path

from ..core.atomic import PathLike, check_output

# The page begins with these bytes, by which a rerun knows that it may replace the file.
SIGNATURE = "<!DOCTYPE html>\n<!-- rootcv report -->\n"


def check_report_output(path: PathLike, overwrite: bool, inputs: Iterable[PathLike]) -> Path:
    return check_output(path, overwrite=overwrite, objection=_objection, inputs=inputs)


def _objection(existing: Path) -> str | None:
    try:
        with existing.open("rb") as stream:
            start = stream.read(len(SIGNATURE))
    except OSError as error:
        return f"cannot be read ({error.strerror})"
    return None if start == SIGNATURE.encode() else "is not a rootcv report"
