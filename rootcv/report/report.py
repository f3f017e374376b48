"""One self-contained HTML page: verdicts first, then plots and settings."""

import warnings
from pathlib import Path
from typing import Any

import matplotlib.style

from .. import __version__
from ..core.atomic import PathLike, replacing
from ..core.errors import RootCVWarning
from ..plots.subjects import Result, cv_of
from ..tuning.result import TuneResult
from ..validation.result import CVResult
from . import by_task, html, sections
from .output import SIGNATURE, check_report_output
from .page import Section

_BY_TASK = {
    "binary": by_task.for_two_classes,
    "multiclass": by_task.for_several_classes,
    "regression": by_task.for_regression,
}
# The same page whatever style the caller has set; the salt keeps the bytes the same, too.
_STYLE: list[Any] = ["default", {"svg.hashsalt": "rootcv"}]


def write_report(result: Result, path: PathLike, *, overwrite: bool = False) -> Path:
    """Write the page. Without `overwrite`, only an earlier report is replaced."""
    cv = cv_of(result)
    target = check_report_output(path, overwrite, cv.model.inputs)
    tuned = result if isinstance(result, TuneResult) else None
    with matplotlib.style.context(_STYLE):
        parts = _sections(cv, tuned)
    heading = cv.heading()
    if tuned is not None:
        heading = [*html.tune_view(tuned).heading, heading[-1]]
    page = html.TEMPLATES.get_template("report.html").render(
        heading=heading, sections=parts, version=__version__
    )
    with replacing(target) as stream:
        stream.write((SIGNATURE + page).encode(errors="replace"))
    if faults := [fault for section in parts for fault in section.faults]:
        warnings.warn(f"{path} is incomplete. {' '.join(faults)}", RootCVWarning, stacklevel=3)
    return Path(path)


def _sections(cv: CVResult, tuned: TuneResult | None) -> list[Section]:
    performance = sections.performance(cv)
    checks = _BY_TASK[cv.task.kind](cv, performance)
    ranking, ranked = sections.ranking(cv)
    return [
        Section("Read this first", list(cv.warnings), flagged=True),
        performance,
        *sections.categories(cv),
        *([] if tuned is None else [sections.tuning(tuned)]),
        *checks,
        ranking,
        sections.input_events(cv, ranked),
        sections.settings(cv, tuned),
    ]
