"""What a report shows for two classes, for several, and for a regression.

Each function adds its plots to the section `performance`, and gives the further sections.
"""

from functools import partial

from ..diagnostics.cuts import CutScan
from ..metrics.counting import Histogram
from ..plots import checks, classes, cuts, regression, roc, stacks, style
from ..validation.result import CVResult
from .page import Section, diagnose
from .sections import MOST_PARTS

_UNCERTAINTIES = (0.0, 0.1)


def for_two_classes(cv: CVResult, performance: Section) -> list[Section]:
    caption = "The band shows how single folds scatter; their mean is known more precisely."
    performance.draw(roc.roc_curves, cv, caption=f"ROC curves on held-out events. {caption}")
    performance.draw(roc.roc_integrals, cv, caption="The ROC integral of each fold.")
    return [_overtraining(cv), *_sculpting(cv), *_samples(cv), _cut(cv)]


def for_several_classes(cv: CVResult, performance: Section) -> list[Section]:
    names = cv.data.classes[:MOST_PARTS]
    parts = {name: cv.versus(name) for name in names}
    performance.draw(roc.roc_curves, parts, caption="Each class against all others.")
    confusion, found = diagnose("Confusion", cv.confusion)
    if found is not None:
        caption = "The predicted class is the one with the highest score."
        confusion.draw(classes.confusion, found, caption=caption)
    for name in names:
        caption = f"The score for {name}, with each class normalised to 1."
        performance.draw(classes.class_score, cv, name, log=True, caption=caption)
    advice = f"For a cut, samples and sculpting, make the report of result.versus({names[0]!r})."
    if skipped := cv.data.classes[MOST_PARTS:]:
        advice += f" {', '.join(skipped)} have no plots or checks of their own here."
    return [confusion, _overtraining_by_class(parts), Section("One class as signal", [advice])]


def _overtraining_by_class(parts: dict[str, CVResult]) -> Section:
    section = Section("Overtraining")
    with section.attempt("This section"):
        found = {name: part.overtraining() for name, part in parts.items()}
        flagged = [name for name, check in found.items() if check.flagged]
        which = f"Flagged for {', '.join(flagged)}" if flagged else "Not flagged for any class"
        section.flagged, section.verdict = bool(flagged), [f"{which}, each against all others."]
        section.verdict += [f"{name}: {found[name].verdict}" for name in flagged[:1]]
        tables = {name: check.table() for name, check in found.items()}
        rows = [[name, *row] for name, (_, own) in tables.items() for row in own]
        section.tables = [(["signal", *next(iter(tables.values()))[0]], rows)]
        for name, check in found.items():
            section.draw(checks.overtraining, check, caption=f"{name} against all others.")
    return section


def for_regression(cv: CVResult, performance: Section) -> list[Section]:
    performance.draw(regression.residuals, cv, caption="The residuals of held-out events.")
    caption = (
        "In bins of the target. Where the variables do not fix the target, any regression leans "
        "towards its mean, which shows here as a falling bias."
    )
    performance.draw(regression.resolution, cv, caption=caption)
    return []


def _overtraining(cv: CVResult) -> Section:
    section, found = diagnose("Overtraining", cv.overtraining)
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
    for name in names[:MOST_PARTS]:
        section, found = diagnose(f"Sculpting of {name}", partial(cv.sculpting, name))
        if found is not None:
            section.draw(checks.sculpting, found, caption="The background before and after cuts.")
            caption = "Without sculpting, the points follow their lines."
            section.draw(checks.sculpting_efficiency, found, caption=caption)
        sections.append(section)
    if skipped := names[MOST_PARTS:]:
        verdict = f"Not checked for {', '.join(skipped)}: call result.sculpting(name)."
        sections.append(Section("Sculpting", [verdict]))
    if not names:
        verdict = "Not checked: load the mass, or another quantity, as a spectator."
        sections.append(Section("Sculpting", [verdict]))
    return sections


def _samples(cv: CVResult) -> list[Section]:
    """With one sample in each class, this would repeat the performance."""
    if len(cv.data.samples) <= 2:
        return []
    section, found = diagnose("Samples", cv.by_sample)
    if found is not None:
        section.verdict.insert(0, f"{found.title}:")
    section.draw(stacks.score_by_sample, cv, caption="The held-out score, stacked by process.")
    section.draw(stacks.score_by_sample, cv, log=True, caption="The same, to show the tails.")
    return [section]


def _cut(cv: CVResult) -> Section:
    section = Section("Cut")
    with section.attempt("This section"):
        scans = [cv.cut_scan(background_uncertainty=share) for share in _UNCERTAINTIES]
        section.verdict = [*map(_cut_verdict, scans), scans[0].assumption]
        section.flagged = any(scan.flagged for scan in scans)
        columns = [_cut_column(scan) for scan in scans]
        rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
        header = ["background uncertainty", *(f"{share:.0%}" for share in _UNCERTAINTIES)]
        section.tables = [(header, rows)]
        for scan in scans:
            caption = f"With {scan.background_uncertainty:.0%} uncertainty on the background."
            section.draw(cuts.cut_scan, scan, caption=caption)
        section.draw(cuts.cut_efficiencies, scans[0], caption="Efficiencies of score ≥ cut.")
    return section


def _cut_verdict(scan: CutScan) -> str:
    verdict = (
        f"With {scan.background_uncertainty:.0%} uncertainty on the background, "
        f"{scan.name} ≥ {scan.best_cut} gives an expected significance of "
        f"{style.with_error(scan.significance, scan.significance_error)}."
    )
    return verdict + " Few simulated background events pass: more would help." * scan.flagged


def _cut_column(scan: CutScan) -> dict[str, str]:
    best = scan.best

    def folds(efficiency: Histogram) -> str:
        return f"{efficiency.values.min():.3g} to {efficiency.values.max():.3g}"

    return {
        "best cut": str(scan.best_cut),
        "significance, cross-fitted": style.with_error(scan.significance, scan.significance_error),
        "signal yield": f"{scan.signal_yield[best]:.4g}",
        "background yield": f"{scan.background_yield[best]:.4g}",
        "effective background events": f"{scan.effective_background[best]:.0f}",
        "signal efficiency": f"{scan.signal_efficiency[best]:.3g}",
        "signal efficiency of single folds": folds(scan.fold_signal_efficiency),
        "background efficiency": f"{scan.background_efficiency[best]:.3g}",
        "background efficiency of single folds": folds(scan.fold_background_efficiency),
    }
