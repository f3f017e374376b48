"""One self-contained HTML page: verdicts first, then plots and settings."""

import math
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import matplotlib.style

from .. import __version__
from ..core.atomic import PathLike, check_output, replacing
from ..core.errors import RootCVWarning
from ..diagnostics.diagnostic import Diagnostic
from ..plots import checks, choices, correlation, inputs, roc, search, style
from ..plots.subjects import Result, cv_of
from ..tuning.result import TuneResult
from ..validation.result import CVResult
from . import html
from .page import Section
from .settings import settings_tables

# The page begins with these bytes, by which a rerun knows that it may replace the file.
_SIGNATURE = "<!DOCTYPE html>\n<!-- rootcv report -->\n"
_MOST_VARIABLES = 32
_MOST_SPECTATORS = 8
# The same page whatever style the caller has set; the salt keeps the bytes the same, too.
_STYLE: list[Any] = ["default", {"svg.hashsalt": "rootcv"}]

Found = TypeVar("Found", bound=Diagnostic)


def write_report(result: Result, path: PathLike, *, overwrite: bool = False) -> Path:
    """Write the page. Without `overwrite`, only an earlier report is replaced."""
    cv = cv_of(result)
    target = check_report_output(path, overwrite, cv.model.inputs)
    tuned = result if isinstance(result, TuneResult) else None
    with matplotlib.style.context(_STYLE):
        sections = _sections(cv, tuned)
    heading = html.cv_view(cv).heading
    if tuned is not None:
        heading = [*html.tune_view(tuned).heading, heading[-1]]
    page = html.TEMPLATES.get_template("report.html").render(
        heading=heading, sections=sections, version=__version__
    )
    with replacing(target) as stream:
        stream.write((_SIGNATURE + page).encode(errors="replace"))
    if faults := [fault for section in sections for fault in section.faults]:
        warnings.warn(f"{path} is incomplete. {' '.join(faults)}", RootCVWarning, stacklevel=3)
    return Path(path)


def check_report_output(path: PathLike, overwrite: bool, inputs: Iterable[PathLike]) -> Path:
    return check_output(path, overwrite=overwrite, objection=_objection, inputs=inputs)


def _objection(existing: Path) -> str | None:
    try:
        with existing.open("rb") as stream:
            start = stream.read(len(_SIGNATURE))
    except OSError as error:
        return f"cannot be read ({error.strerror})"
    return None if start == _SIGNATURE.encode() else "is not a rootcv report"


def _sections(cv: CVResult, tuned: TuneResult | None) -> list[Section]:
    ranking, ranked = _ranking(cv)
    return [
        _performance(cv),
        *([] if tuned is None else [_tuning(tuned)]),
        _overtraining(cv),
        *_sculpting(cv),
        _cut(cv),
        ranking,
        _inputs(cv, ranked),
        _settings(cv, tuned),
    ]


def _diagnose(title: str, compute: Callable[[], Found]) -> tuple[Section, Found | None]:
    section = Section(title)
    with section.attempt("This section"):
        found = compute()
        section.verdict, section.flagged = [found.verdict], bool(found.flagged)
        section.show(html.diagnostic_view(found))
        return section, found
    return section, None


def _performance(cv: CVResult) -> Section:
    test = cv.metrics["roc_integral"]
    integral = style.with_error(test.mean, test.error)
    section = Section("Performance", [f"The ROC integral on held-out events is {integral}."])
    caption = "The band shows how single folds scatter; their mean is known more precisely."
    section.draw(roc.roc_curves, cv, caption=f"ROC curves on held-out events. {caption}")
    section.draw(roc.roc_integrals, cv, caption="The ROC integral of each fold.")
    section.show(html.cv_view(cv))
    return section


def _tuning(tuned: TuneResult) -> Section:
    section = Section("Tuning")
    with section.attempt("The summary"):
        view = html.tune_view(tuned)
        verdicts = 1 if math.isnan(tuned.held_out.difference) else 2  # the second is the gain
        section.verdict = list(view.sentences[:verdicts])
        section.show(view._replace(sentences=view.sentences[verdicts:]))
    caption = "The search in each fold. Inner values were selected: quote the held-out one."
    section.draw(search.tuning_history, tuned, caption=caption)
    caption = "Every trial against each parameter. The other parameters vary too."
    section.draw(search.tuning_parameters, tuned, caption=caption, panels=len(tuned.space.all_axes))
    return section


def _overtraining(cv: CVResult) -> Section:
    section, found = _diagnose("Overtraining", cv.overtraining)
    if found is not None:
        caption = "Scores of held-out and of training events. Each event counts once in either."
        section.draw(checks.overtraining, found, caption=caption)
        section.draw(checks.overtraining, found, log=True, caption="The same, to show the tails.")
    return section


def _sculpting(cv: CVResult) -> list[Section]:
    # An id or a label carried along is no mass, but only the user can tell which is which.
    names = [name for name, values in cv.data.spectators.items() if values.dtype.kind in "biuf"]
    names.sort(key=lambda name: cv.data.spectators[name].dtype.kind != "f")
    sections = []
    for name in names[:_MOST_SPECTATORS]:
        section, found = _diagnose(f"Sculpting of {name}", partial(cv.sculpting, name))
        if found is not None:
            section.draw(checks.sculpting, found, caption="The background before and after cuts.")
            caption = "Without sculpting, the points follow their lines."
            section.draw(checks.sculpting_efficiency, found, caption=caption)
        sections.append(section)
    if skipped := names[_MOST_SPECTATORS:]:
        verdict = f"Not checked for {', '.join(skipped)}: call result.sculpting(name)."
        sections.append(Section("Sculpting", [verdict]))
    if not names:
        verdict = "Not checked: load the mass, or another quantity, as a spectator."
        sections.append(Section("Sculpting", [verdict]))
    return sections


def _cut(cv: CVResult) -> Section:
    section, found = _diagnose("Cut", cv.cut_scan)
    if found is not None:
        # What S and B stand for belongs next to the significance.
        section.verdict += section.sentences
        section.sentences = []
        caption = "Yields are sums of weights: the significance is as meaningful as their scale."
        section.draw(choices.cut_scan, found, caption=caption)
        section.draw(choices.cut_efficiencies, found, caption="Efficiencies of score ≥ cut.")
    return section


def _ranking(cv: CVResult) -> tuple[Section, list[str]]:
    """The section, and the variables with the most important first."""
    section, found = _diagnose("Variable ranking", cv.importance)
    if found is None:
        return section, cv.data.variables
    section.draw(
        choices.importance,
        found,
        top=_MOST_VARIABLES,
        caption="Each variable is shuffled among held-out events.",
        size=style.rows_size(min(len(found.variables), _MOST_VARIABLES)),
    )
    return section, list(found.variables)


def _inputs(cv: CVResult, ranked: list[str]) -> Section:
    section = Section("Input")
    data = cv.data
    names = [name for name in data.variables if name in ranked[:_MOST_VARIABLES]]
    which = "The variables"
    if len(names) < len(ranked):
        first = "first" if ranked is data.variables else "most important"
        which = f"The {len(names)} {first} of the {len(ranked)} variables"
    caption = f"{which}, weighted, with each class normalised to 1."
    section.draw(inputs.variables, data, names, caption=caption, panels=len(names))
    for kind in data.task.names.values() if len(names) > 1 else ():
        caption = f"{which}: weighted linear correlations in {kind}; grey is undefined."
        size = correlation.matrix_size(len(names))
        section.draw(correlation.correlations, data, kind, names, caption=caption, size=size)
    with section.attempt("The summary"):
        section.show(html.dataset_view(data))
    return section


def _settings(cv: CVResult, tuned: TuneResult | None) -> Section:
    section = Section("Settings")
    with section.attempt("This section"):
        section.tables = settings_tables(cv, tuned)
    return section
