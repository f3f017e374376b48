"""The folds' ROC curves and ROC integrals."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..data.folds import fold_rows
from ..metrics import Ranking, effective_events
from ..validation.result import CVResult
from . import style
from .subjects import Result, cv_of, two_class

# Curves are sampled, and averaged, at equal sums of both efficiencies. An average at equal signal
# efficiency would keep the steps of small folds and be biased at both ends. The area is the same.
_SUMS = 1 - np.cos(np.linspace(0, np.pi, 301))


def roc_curves(
    result: Result | Mapping[str, Result], *, log: bool = False, ax: Axes | None = None
) -> Axes:
    """Draw every fold's ROC curve, their mean, and a band of one standard deviation over folds.

    Parameters
    ----------
    result
        What `cross_validate` or `tune` returned. Of a dict of results by name, only the means are
        drawn.
    log
        Draw 1 / background efficiency on a logarithmic axis, instead of 1 − efficiency.
    ax
        The axes to draw on; by default those of a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    Examples
    --------
    >>> import rootcv
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), folds=3)
    >>> rootcv.plots.roc_curves(cv).figure.savefig("roc.pdf")
    """
    if not isinstance(result, Mapping) and (cv := cv_of(result)).task.kind == "multiclass":
        result = {name: cv.versus(name) for name in cv.data.classes}
    several = isinstance(result, Mapping)
    named = result.items() if isinstance(result, Mapping) else [(cv_of(result).name, result)]
    results = {name: two_class(one, "roc_curves") for name, one in named}
    if not results:
        raise RootCVError("There are no results to draw.")
    ax = style.axes(ax)
    options: dict[str, Any] = {"loc": "upper right" if log else "lower left"}
    if several:
        handles = [
            _draw_mean(ax, _fold_gaps(cv), log, _integral(name, cv, ""), **style.line(number))
            for number, (name, cv) in enumerate(results.items())
        ]
        style.legend(ax, handles, title="Mean over folds, and ROC integral", **options)
    else:
        ((name, cv),) = results.items()
        title = _integral(name, cv, "ROC integral ")
        style.legend(ax, _draw_folds(ax, cv, log), title=title, **options)
    ax.set(xlabel="Signal efficiency", xlim=(0, 1))
    if log:
        reach = max(map(_reach, results.values()))
        ax.set(ylabel="1 / background efficiency", yscale="log", ylim=(1, max(reach, 10)))
    else:
        ax.set(ylabel="Background rejection", ylim=(0, 1.03))
    return ax


def _integral(name: str, cv: CVResult, words: str) -> str:
    metric = cv.metrics["roc_integral"]
    return f"{style.plain(name, 24)}: {words}{style.with_error(metric.mean, metric.error)}"


def _reach(cv: CVResult) -> float:
    """The rejection beyond which less than one background event passes."""
    return effective_events(cv.data.weight[cv.data.y == 0])


def _fold_gaps(cv: CVResult) -> Array:
    """Signal minus background efficiency, for each fold at each of `_SUMS`."""
    gaps = []
    for rows in fold_rows(cv.fold, cv.folds.k):
        curve = Ranking(cv.data.y[rows], cv.scores[rows], cv.data.weight[rows])
        reached = np.maximum.accumulate(curve.signal + curve.background)  # weights have signs
        gaps.append(np.interp(_SUMS[1:-1], reached, curve.signal - curve.background))
    return np.pad(gaps, [(0, 0), (1, 1)])


def _path(gap: Array, log: bool, infinity: float = np.nan) -> Array:
    """The points of a curve as they are drawn. On a log axis it ends with the background."""
    signal, background = (_SUMS + gap) / 2, (_SUMS - gap) / 2
    if not log:
        return np.column_stack([signal, 1 - background])
    rejection = np.full(len(gap), infinity)
    return np.column_stack([signal, np.divide(1, background, rejection, where=background > 1e-12)])


def _draw_mean(ax: Axes, gaps: Array, log: bool, label: str, **look: Any) -> Line2D:
    path = _path(gaps.mean(axis=0), log)
    return ax.plot(*path.T, label=label, zorder=4, **look)[0]


def _draw_folds(ax: Axes, cv: CVResult, log: bool) -> list[Any]:
    gaps, k = _fold_gaps(cv), cv.folds.k
    thin: dict[str, Any] = {"color": style.GREY, "linewidth": 5 * style.em()}
    paths = [_path(gap, log) for gap in gaps]
    if log:
        reach = 1.01 * _reach(cv) / k
        paths = [path[path[:, 1] <= reach] for path in paths]
    ax.add_collection(LineCollection(paths, alpha=style.fold_alpha(k), zorder=2, **thin))
    mean, spread = gaps.mean(axis=0), gaps.std(axis=0, ddof=1)
    possible = np.minimum(_SUMS, 2 - _SUMS)
    upper = np.minimum(mean + spread, np.maximum(possible, mean))
    outline = np.concatenate([_path(upper, log, 1e12), _path(mean - spread, log, 1e12)[::-1]])
    (band,) = ax.fill(*outline.T, color=style.SKY, alpha=0.5, linewidth=0, zorder=3)
    band.set_label("Spread of the folds (±1 s.d.)")
    return [
        _draw_mean(ax, gaps, log, f"Mean of {k} folds", **style.line(0)),
        band,
        Line2D([], [], label="Single folds", **thin),
    ]


def roc_integrals(result: Result, *, ax: Axes | None = None) -> Axes:
    """Draw the histogram of the folds' ROC integrals, with their mean and its uncertainty.

    Parameters
    ----------
    result
        What `cross_validate` or `tune` returned.
    ax
        The axes to draw on; by default those of a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    Examples
    --------
    >>> import rootcv
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), folds=3)
    >>> ax = rootcv.plots.roc_integrals(cv)
    """
    cv = two_class(result, "roc_integrals")
    metric, k = cv.metrics["roc_integral"], cv.folds.k
    ax = style.axes(ax)
    half = max(np.abs(metric.per_fold - metric.mean).max(), metric.error, 1e-4)
    locator = MaxNLocator(int(np.clip(2 * k**0.5, 10, 40)), steps=[1, 2, 2.5, 5, 10])
    edges = np.array(locator.tick_values(metric.mean - 1.1 * half, metric.mean + 1.1 * half))
    counts = np.histogram(metric.per_fold, edges)[0]
    label = f"{k} folds, spread (s.d.) {metric.std:#.2g}"
    folds = ax.stairs(counts, edges, fill=True, color=style.SKY, alpha=0.6, label=label)
    ax.stairs(counts, edges, color=style.BLUE, linewidth=8 * style.em())

    top = 1.08 * counts.max()
    ends = [metric.mean - metric.error, metric.mean + metric.error]
    look: dict[str, Any] = {"color": style.RED, "zorder": 3}
    error = ax.fill_between(ends, 0, top, alpha=0.25, linewidth=0, **look)
    error.set_label(f"Uncertainty of the {'pooled value' if metric.uses_pooled else 'mean'}")
    what = "Pooled" if metric.uses_pooled else "Mean"
    label = f"{what} {style.with_error(metric.mean, metric.error)}"
    (mean,) = ax.plot([metric.mean] * 2, [0, top], label=label, **look)

    ax.set(xlabel="ROC integral", ylabel=f"Folds / {edges[1] - edges[0]:.3g}", ylim=(0, top))
    style.round_ticks(ax.xaxis)
    style.round_ticks(ax.yaxis, 6, integer=True)
    style.legend_above(ax, [folds, mean, error], title=style.plain(cv.name))
    return ax
