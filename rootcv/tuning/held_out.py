"""The figure of merit on the outer folds, tuned against untuned.

A search needs floors on the background and picks its own best cut. The figure that is quoted
must have neither, so it is measured as the result's metrics and its cut scan are.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Array
from ..data.folds import fold_rows
from ..metrics import Metric, definitions, discovery, standard_error
from ..metrics.merit import (
    BackgroundEfficiency,
    BestCut,
    Custom,
    FigureOfMerit,
    Scored,
    SignalEfficiency,
    Standard,
    least_background,
)
from ..metrics.paired import Difference, Measured, measured_alike
from ..metrics.tasks import definition_of
from ..validation.result import CVResult
from .bootstrap import replicas
from .inner import validating

_REPLICAS = 100


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The figure of merit on events that the search never saw.

    Attributes
    ----------
    per_fold, mean, error
        With each fold's own parameters. As in a `Metric`, `mean` is pooled for small folds.
    as_searched
        `mean` with the floors and the yields of the search, to set against the inner score.
    untuned
        Per fold, with the classifier as it was given; NaN if that gave no usable scores.
    difference, paired_error
        Tuned minus untuned, and its error from the events that they share.
    p_value
        Of that difference, as `compare` tests it.
    """

    per_fold: Array
    mean: float
    error: float
    as_searched: float
    untuned: Array
    difference: float = math.nan
    paired_error: float = math.nan
    p_value: float = math.nan


class _Estimate(NamedTuple):
    """The tuned figure first, then the untuned one if there is one."""

    values: list[float]
    per_fold: list[Array]
    error: float
    paired_error: float
    as_searched: float
    notes: tuple[str, ...] = ()


def compare_held_out(
    fom: FigureOfMerit, tuned: CVResult, untuned: CVResult | None, inner_folds: int
) -> tuple[HeldOut, tuple[str, ...]]:
    """The figures, and notes on how they were read."""
    results = [tuned] if untuned is None else [tuned, untuned]
    if isinstance(fom, Standard):
        sides = [
            (cv.metrics[fom.key], definition_of(fom.key, cv.threshold, fom.task)) for cv in results
        ]
        found = _of_metrics(results, sides)
    elif isinstance(fom, SignalEfficiency):
        found = _signal_efficiency(fom, results, _floors(tuned, inner_folds))
    elif isinstance(fom, BackgroundEfficiency):
        found = _background_efficiency(fom, results, _floors(tuned, inner_folds))
    elif isinstance(fom, BestCut):
        found = _cross_fitted(fom, results)
    else:
        assert isinstance(fom, Custom)
        found = _custom(fom, results, inner_folds)

    notes = found.notes
    missing = np.full(tuned.folds.k, np.nan)
    held_out = HeldOut(found.per_fold[0], found.values[0], found.error, found.as_searched, missing)
    if untuned is None:
        return held_out, notes
    gain = Difference.of(
        found.values[0] - found.values[1], found.paired_error, found.per_fold[0] - found.per_fold[1]
    )
    paired: dict[str, Any] = {"paired_error": gain.event_error, "p_value": gain.p_value}
    return replace(held_out, untuned=found.per_fold[1], difference=gain.value, **paired), notes


def _of_measured(measured: list[Measured], error: float, groups: Array | None) -> _Estimate:
    paired_error = measured[0].minus(measured[-1], groups).event_error
    values = [one.value for one in measured]
    return _Estimate(values, [one.per_fold for one in measured], error, paired_error, values[0])


def _of_metrics(results: list[CVResult], metrics: Sequence[tuple[Metric, Any]]) -> _Estimate:
    data, fold = results[0].data, results[0].fold
    sides = [(*metric, cv.scores) for metric, cv in zip(metrics, results, strict=True)]
    found = _of_measured(measured_alike(data, fold, sides), metrics[0][0].error, data.groups)
    return found._replace(notes=tuple(metric.note for metric, _ in metrics if metric.note)[:1])


def _floors(cv: CVResult, inner_folds: int) -> Array:
    """The least background efficiency that each fold's search followed."""
    data, k, floors = cv.data, cv.folds.k, []
    for outer in range(k):
        rows = validating(cv.fold, outer, k, inner_folds)
        groups = None if data.groups is None else data.groups[rows]
        floors.append(least_background(data.y[rows], data.weight[rows], groups))
    return np.array(floors)


def _floor_note(floors: Array) -> str:
    return (
        f"The search followed no background efficiency below {floors.max():.2g}, where "
        f"{discovery.MIN_BACKGROUND:g} effective background events pass, so the inner scores are "
        "read there. The held-out figures are not."
    )


def _signal_efficiency(fom: SignalEfficiency, results: list[CVResult], floors: Array) -> _Estimate:
    how = definitions.efficiency_at(fom.background)
    found = _of_metrics(results, [(cv.efficiency(fom.background), how) for cv in results])
    if floors.max() <= fom.background:
        return found
    moved = results[0].efficiency(float(np.maximum(floors, fom.background).mean()))
    return found._replace(as_searched=moved.mean, notes=(*found.notes, _floor_note(floors)))


def _background_efficiency(
    fom: BackgroundEfficiency, results: list[CVResult], floors: Array
) -> _Estimate:
    how = definitions.rejection_at(fom.signal)
    found = _of_metrics(results, [(cv.rejection(fom.signal), how) for cv in results])
    efficiency = 1 - found.values[0]
    return found._replace(
        values=[fom.from_efficiency(1 - rejection) for rejection in found.values],
        per_fold=[fom.from_efficiency(1 - rejections) for rejections in found.per_fold],
        as_searched=fom.from_efficiency(float(np.maximum(floors, efficiency).mean())),
        notes=(*found.notes, *([_floor_note(floors)] if floors.max() > efficiency else [])),
    )


def _cross_fitted(fom: BestCut, results: list[CVResult]) -> _Estimate:
    data = results[0].data
    measured = [fom.cross_fitted(data, cv.fold, cv.scores) for cv in results]
    found = _of_measured(measured, standard_error(measured[0].influence, data.groups), data.groups)
    note = f"The held-out {fom.name} is cross-fitted: each fold is cut where the others do best."
    return found._replace(notes=(note,))


def _bootstrap_errors(fom: Custom, results: list[CVResult], folds: list[Array]) -> list[float]:
    """Of the mean over `folds` of the first result, and of its difference from the last."""
    data, variances = results[0].data, np.zeros(2)
    for i, rows in enumerate(folds):
        groups = None if data.groups is None else data.groups[rows]
        scores = [cv.scores[rows] for cv in results]
        events = Scored(data.y[rows], scores[0], data.weight[rows], math.nan, 1, groups)
        values = replicas(fom, events, scores, _REPLICAS, seed=i)
        first, last = values[np.isfinite(values).all(axis=1)].T[[0, -1]]
        variances += np.var([first, first - last], axis=1, ddof=1) if len(first) > 1 else math.nan
    return [math.sqrt(variance) / len(folds) for variance in variances]


def _custom(fom: Custom, results: list[CVResult], inner_folds: int) -> _Estimate:
    data, k, folds = results[0].data, results[0].folds.k, fold_rows(results[0].fold)

    def values(cv: CVResult, parts: Any) -> Array:
        return np.array([fom(data.y[rows], cv.scores[rows], data.weight[rows]) for rows in parts])

    per_fold = [values(cv, folds) for cv in results]
    means = [float(one.mean()) for one in per_fold]
    errors = _bootstrap_errors(fom, results, folds)
    # A function of the yields gives more on the many events that the search validated on.
    copies = 1 if inner_folds == 1 else k - 1
    as_searched = float(values(results[0], (np.tile(rows, copies) for rows in folds)).mean())
    notes = {
        f"{fom.name} depends on the number of events. Held-out values are for one fold's events, "
        f"inner ones for {copies} times as many.": abs(as_searched - means[0]) > errors[0] + 1e-12,
        f"{fom.name} was not finite on some held-out folds.": bool(np.isnan(means).any()),
    }
    applying = tuple(note for note, applies in notes.items() if applies)
    return _Estimate(means, per_fold, errors[0], errors[1], as_searched, applying)
