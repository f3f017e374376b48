"""The sections of every report."""

import math

from ..core.text import Table
from ..metrics.paired import metric_label
from ..plots import choices, correlation, inputs, roc, search, style
from ..tuning.result import TuneResult
from ..validation.result import CVResult
from . import html
from .page import Section, diagnose
from .settings import settings_tables

_MOST_VARIABLES = 32
_MOST_EVENTS = 100_000  # for the ranking
MOST_PARTS = 8  # spectators, classes or categories with plots of their own
_HEADLINES = {
    "binary": ["roc_integral"],
    "multiclass": ["log_loss", "accuracy", "roc_integral"],
    "regression": ["rmse", "bias", "resolution"],
}


def _headline(cv: CVResult) -> dict[str, str]:
    metrics = {name: cv.metrics[name] for name in _HEADLINES[cv.task.kind]}
    return {metric_label(name): style.with_error(m.mean, m.error) for name, m in metrics.items()}


def performance(cv: CVResult) -> Section:
    """Without plots, which depend on the task."""
    figures = ", ".join(f"{label} {value}" for label, value in _headline(cv).items())
    section = Section("Performance", [f"On held-out events: {figures}."])
    section.tables, section.sentences = [cv.metric_table()], cv.remarks()
    return section


def _category_names(cv: CVResult) -> list[str]:
    """None for the result of one category alone."""
    return [str(row[0]) for row in cv.category_table()[1]]


def categories(cv: CVResult) -> list[Section]:
    if not (names := _category_names(cv)):
        return []
    section = Section("Categories")
    with section.attempt("This section"):
        parts = {name: cv.category(name) for name in names}
        rows = [
            [name, cv.data.recipe.categories[name], len(part.data), *_headline(part).values()]
            for name, part in parts.items()
        ]
        table: Table = (["category", "cut", "events", *_headline(cv)], rows)
        section.tables.append(table)
        first = ", ".join(f"{row[3]} in {row[0]}" for row in rows)
        section.verdict = [f"Each is trained apart. {table[0][3]}: {first}."]
        if cv.task.kind == "binary":
            shown = dict(list(parts.items())[:MOST_PARTS])
            section.draw(roc.roc_curves, shown, caption="Held-out events of each category.")
    return [section]


def tuning(tuned: TuneResult) -> Section:
    section = Section("Tuning")
    with section.attempt("The summary"):
        view = html.tune_view(tuned)
        verdicts = 1 if math.isnan(tuned.held_out.difference) else 2  # the second is the gain
        section.verdict = list(view.sentences[:verdicts])
        section.show(view._replace(sentences=view.sentences[verdicts:]))
    searches = {
        f"Category {name}. ": tuned.category(name)
        for name in _category_names(tuned.cv)[:MOST_PARTS]
    }
    for which, one in (searches or {"": tuned}).items():
        caption = "The search in each fold. Inner values were selected: quote the held-out one."
        section.draw(search.tuning_history, one, caption=which + caption)
        caption = which + "Every trial against each parameter. The other parameters vary too."
        section.draw(search.tuning_parameters, one, caption=caption, panels=len(one.space.all_axes))
    return section


def ranking(cv: CVResult) -> tuple[Section, list[str]]:
    """The section, and the variables with the most important first."""
    # Each variable costs one scoring of all variables, so with hundreds fewer events are used.
    events = min(_MOST_EVENTS, 100 * _MOST_EVENTS // len(cv.data.variables))
    section, found = diagnose("Variable ranking", lambda: cv.importance(max_events=events))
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


def input_events(cv: CVResult, ranked: list[str]) -> Section:
    section = Section("Input")
    data = cv.data
    names = [name for name in data.variables if name in ranked[:_MOST_VARIABLES]]
    which = "The variables"
    if len(names) < len(ranked):
        first = "first" if ranked is data.variables else "most important"
        which = f"The {len(names)} {first} of the {len(ranked)} variables"
    caption = f"{which}, weighted{', with each class normalised to 1' * bool(data.classes)}."
    section.draw(inputs.variables, data, names, caption=caption, panels=len(names))
    for kind in list(data.task.names.values())[:MOST_PARTS] if len(names) > 1 else ():
        where = f" in {kind}" * bool(data.classes)
        caption = f"{which}: weighted linear correlations{where}; grey is undefined."
        size = correlation.matrix_size(len(names))
        section.draw(correlation.correlations, data, kind, names, caption=caption, size=size)
    with section.attempt("The summary"):
        section.show(html.dataset_view(data))
    return section


def settings(cv: CVResult, tuned: TuneResult | None) -> Section:
    section = Section("Settings", listing=cv.study_text)
    with section.attempt("This section"):
        section.tables = settings_tables(cv, tuned)
    return section
