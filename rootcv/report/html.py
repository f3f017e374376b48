"""HTML views for notebooks. They hold the tables and sentences of the text views."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import jinja2

from ..core.text import Table
from ..data import summary

if TYPE_CHECKING:
    from ..data.dataset import Dataset
    from ..diagnostics.diagnostic import Diagnostic
    from ..tuning.result import TuneResult
    from ..validation.result import CVResult


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class View(NamedTuple):
    """Plain text throughout. The first line of the heading is the title."""

    heading: Sequence[str]
    tables: Sequence[Table]
    sentences: Sequence[str]
    warnings: Sequence[str] = ()  # shown before all else


def dataset_view(data: "Dataset") -> View:
    tables = [summary.sample_table(data), summary.variable_table(data)]
    return View([repr(data).strip("<>")], tables, summary.notes(data))


def cv_view(cv: "CVResult") -> View:
    tables = [table for table in (cv.metric_table(), cv.category_table()) if table[1]]
    return View(cv.heading(), tables, cv.remarks(), cv.warnings)


def tune_view(tuned: "TuneResult") -> View:
    search = f"{tuned.fom} by {tuned.optimizer}; {len(tuned.trials)} trials in all"
    heading = [f"Tuning of {tuned.cv.name}", tuned.classifier, search]
    return View(heading, [tuned.fold_table()], tuned.findings())


def diagnostic_view(found: "Diagnostic") -> View:
    return View([found.title, found.verdict], [found.table()], found.remarks)


def dataset_html(data: "Dataset") -> str:
    return _render(dataset_view(data))


def cv_html(cv: "CVResult") -> str:
    return _render(cv_view(cv))


def tune_html(tuned: "TuneResult") -> str:
    return _render(tune_view(tuned), cv_view(tuned.cv))


def diagnostic_html(found: "Diagnostic") -> str:
    return _render(diagnostic_view(found))


def _render(*views: View) -> str:
    return TEMPLATES.get_template("view.html").render(views=views)
