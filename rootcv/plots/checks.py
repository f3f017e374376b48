"""Is the classifier overtrained, and does it sculpt the background?"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..core.errors import RootCVError
from ..data.task import BINARY
from ..diagnostics.overtraining import Overtraining
from ..diagnostics.sculpting import Sculpting, WorkingPoint
from ..metrics.p_values import p_clause
from ..validation.result import CVResult
from . import style
from .histograms import centres, draw_class
from .subjects import Result, diagnostic_of


def overtraining(
    result: Result | Overtraining,
    *,
    log: bool = False,
    xlabel: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each class's scores on held-out events (histograms) and training events (points).

    Parameters
    ----------
    result
        What `cross_validate` or `tune` returned, or its `overtraining()` to choose that check's
        options.
    log
        Use a logarithmic y axis, which shows the tails.
    xlabel
        The label of the x axis.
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
    >>> ax = rootcv.plots.overtraining(cv, log=True)
    """
    found = diagnostic_of(result, Overtraining, CVResult.overtraining)
    ax = style.axes(ax)
    classes = {1: found.signal, 0: found.background}
    handles, tests = [], []
    for number, (label, scores) in enumerate(classes.items()):
        kind = BINARY.names[label]
        name = kind.capitalize()
        handles.append(draw_class(ax, label, found.edges, *scores.test, f"{name}, test"))
        look = style.points(number, label=f"{name}, training", zorder=4, markersize=22 * style.em())
        handles.append(ax.errorbar(centres(found.edges), *scores.train, **look))
        tests.append(f"{kind} {p_clause(scores.p_value)}")
    ax.set(
        xlabel=xlabel or style.score_label(found.name),
        ylabel="(1/N) dN/dx",
        xlim=found.edges[[0, -1]],
    )
    if log:
        ax.set_yscale("log")
    elif all((scores.test.values >= 0).all() for scores in classes.values()):
        ax.set_ylim(bottom=0)
    style.legend_above(ax, handles, ncols=2, title=f"KS test: {', '.join(tests)}")
    return ax


def sculpting(
    result: Result | Sculpting,
    spectator: str | None = None,
    *,
    xlabel: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the background's shape in a spectator, before any cut and at each working point.

    Parameters
    ----------
    result
        What `cross_validate` or `tune` returned, or its `sculpting()` to choose that check's
        options.
    spectator
        The name of a spectator or variable, such as a mass. A finished check needs none.
    xlabel
        The label of the x axis, such as "$m_{bb}$ [GeV]"; by default the name.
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
    >>> ax = rootcv.plots.sculpting(cv, "m_bb")
    """
    found = _sculpting_of(result, spectator)
    ax = style.axes(ax)
    values, errors = found.inclusive
    handles = [ax.stairs(values, found.edges, fill=True, color="0.8", label="No cut")]
    ax.vlines(centres(found.edges), values - errors, values + errors, style.GREY)
    for number, point in enumerate(found.points):
        look = style.line(number, linestyle="-", linewidth=7 * style.em())
        ax.stairs(point.shape.values, found.edges, baseline=None, **look)
        handles.append(_draw_points(ax, found, number, point.shape))
    ax.set_ylabel("Background, (1/N) dN/dx")
    if all((point.shape.values >= 0).all() for point in found.points):
        ax.set_ylim(bottom=0)
    return _finish(ax, found, handles, xlabel)


def sculpting_efficiency(
    result: Result | Sculpting,
    spectator: str | None = None,
    *,
    xlabel: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the background efficiency against a spectator. Without sculpting it is flat.

    Parameters
    ----------
    result
        What `cross_validate` or `tune` returned, or its `sculpting()` to choose that check's
        options.
    spectator
        The name of a spectator or variable, such as a mass. A finished check needs none.
    xlabel
        The label of the x axis, such as "$m_{bb}$ [GeV]"; by default the name.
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
    >>> ax = rootcv.plots.sculpting_efficiency(cv, "m_bb")
    """
    found = _sculpting_of(result, spectator)
    ax = style.axes(ax)
    handles = []
    for number, point in enumerate(found.points):
        ax.axhline(point.background_efficiency, **style.line(number, linewidth=6 * style.em()))
        # Where weights cancel, an error can be of any size: bars stop at 1.
        values, errors = point.efficiency
        bars = [errors, np.clip(1 - values, 0, errors)]
        handles.append(_draw_points(ax, found, number, (values, bars)))
    ax.set(ylabel="Background efficiency", ylim=(0, min(ax.get_ylim()[1], 1.05)))
    _finish(ax, found, handles, xlabel)
    ax.set_yticks([tick for tick in ax.get_yticks() if tick <= min(ax.get_ylim()[1], 1.001)])
    return ax


def _sculpting_of(result: Result | Sculpting, spectator: str | None) -> Sculpting:
    def compute(cv: CVResult) -> Sculpting:
        if spectator is None:
            raise RootCVError('Name the spectator to check, as in sculpting(result, "mass").')
        return cv.sculpting(spectator)

    found = diagnostic_of(result, Sculpting, compute)
    if spectator not in (None, found.spectator):
        raise RootCVError(f"This check is of {found.spectator!r}, not of {spectator!r}.")
    return found


def _draw_points(ax: Axes, found: Sculpting, number: int, histogram: Any) -> Any:
    point: WorkingPoint = found.points[number]
    # Side by side in their bin, so that the error bars stay apart.
    shift = 0.6 * ((number + 0.5) / len(found.points) - 0.5) * np.diff(found.edges)
    label = f"{100 * point.background_efficiency:.2g}% (score ≥ {point.cut:.4g})".replace("-", "−")
    look = style.points(number, label=label, zorder=4)
    return ax.errorbar(centres(found.edges) + shift, *histogram, **look)


def _finish(ax: Axes, found: Sculpting, handles: list[Any], xlabel: str | None) -> Axes:
    ax.set(xlabel=xlabel or style.plain(found.spectator), xlim=found.edges[[0, -1]])
    style.round_ticks(ax.xaxis, 8)
    title = f"Background kept by {style.plain(found.name, 20)}"
    if np.isfinite(found.p_value):
        title += f"; shape test {p_clause(found.p_value)}"
    style.legend_above(ax, handles, ncols=2, title=title)
    return ax
