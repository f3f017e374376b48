"""How far is a regression from its target, and where?"""

import contextlib
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from ..core.arrays import Array
from ..core.errors import RootCVError, whole_number
from ..data.folds import fold_rows
from ..metrics.counting import bin_of
from ..metrics.edges import bin_edges
from ..metrics.tasks import estimate
from ..validation.result import CVResult
from . import style
from .histograms import bin_count
from .inputs import column
from .subjects import Result, of_task


def residuals(
    result: Result,
    against: str | None = None,
    *,
    relative: bool = False,
    bins: int | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the held-out events by their target and their residual, prediction − target.

    Parameters
    ----------
    result
        What `cross_validate` or `tune` returned, for a regression.
    against
        A variable or spectator for the x axis, instead of the target. Events without a value of it
        are left out.
    relative
        Divide each residual by its target.
    bins
        The number of bins on each axis; by default 10 to 50.
    xlabel, ylabel
        The labels of the axes, such as "True energy [GeV]".
    ax
        The axes to draw on; by default those of a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    Examples
    --------
    >>> import rootcv
    >>> X = rootcv.toy.toy_dataset(300).X
    >>> data = rootcv.Dataset.from_arrays(X[:, :3], target=X[:, 3])
    >>> cv = rootcv.cross_validate(rootcv.BDTRegressor(20), data, folds=3)
    >>> ax = rootcv.plots.residuals(cv)
    """
    cv = of_task(result, "regression", "residuals")
    x, residual, rows = _pairs(cv, against, relative)
    edges = [bin_edges([values], bin_count(bins, cv.data)).edges for values in (x, residual)]
    shape = len(edges[0]) - 1, len(edges[1]) - 1
    cell = bin_of(x, edges[0]) * shape[1] + bin_of(residual, edges[1])
    sums = np.bincount(cell, cv.data.weight[rows], np.prod(shape)).reshape(shape)
    ax = style.axes(ax)
    shown = np.ma.masked_less_equal(sums.T, 0)
    mesh = ax.pcolormesh(*edges, shown, cmap="viridis", norm=LogNorm(), rasterized=True)
    ax.figure.colorbar(mesh, ax=ax, pad=0.02, label="Events (outer bins include overflow)")
    ax.axhline(0, **style.line(1, linestyle="-"))
    ylabel = ylabel or ("(Prediction − target) / target" if relative else "Prediction − target")
    ax.set(xlabel=xlabel or _name(cv, against), ylabel=ylabel)
    style.round_ticks(ax.xaxis)
    return ax


def resolution(
    result: Result,
    against: str | None = None,
    *,
    relative: bool = False,
    bins: int = 10,
    xlabel: str | None = None,
    ylabel: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the resolution and the bias, with errors, in bins of the target.

    Parameters
    ----------
    result
        What `cross_validate` or `tune` returned, for a regression.
    against
        A variable or spectator for the x axis, instead of the target. Events without a value of it
        are left out.
    relative
        Divide each residual by its target.
    bins
        The number of bins. They hold equally many events.
    xlabel, ylabel
        The labels of the axes, such as "True energy [GeV]".
    ax
        The axes to draw on; by default those of a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    Examples
    --------
    >>> import rootcv
    >>> X = rootcv.toy.toy_dataset(300).X
    >>> data = rootcv.Dataset.from_arrays(X[:, :3], target=X[:, 3])
    >>> cv = rootcv.cross_validate(rootcv.BDTRegressor(20), data, folds=3)
    >>> ax = rootcv.plots.resolution(cv, relative=True)
    """
    cv = of_task(result, "regression", "resolution")
    x, residual, rows = _pairs(cv, against, relative)
    shares = np.linspace(0, 1, whole_number("bins", bins, 1, 1000) + 1)[1:-1]
    cell = np.unique(np.quantile(x, shares)).searchsorted(x, side="right")
    parts = [part for part in fold_rows(cell) if len(part)]
    low, middle, high = np.transpose([np.quantile(x[part], [0.005, 0.5, 0.995]) for part in parts])
    ax = style.axes(ax)
    handles: list[Any] = []
    words = {"resolution": "Resolution (half of the central 68%)", "bias": "Bias (mean residual)"}
    for number, (metric, label) in enumerate(words.items()):
        found = [_estimate(cv, metric, residual[part], rows[part]) for part in parts]
        values, errors = np.transpose(found)
        look = style.points(number, label=label)
        handles.append(ax.errorbar(middle, values, errors, [middle - low, high - middle], **look))
    ax.axhline(0, **style.guide())
    ylabel = ylabel or ("Relative bias and resolution" if relative else "Bias and resolution")
    ax.set(xlabel=xlabel or _name(cv, against), ylabel=ylabel)
    style.round_ticks(ax.xaxis)
    style.legend_above(ax, handles, loc="upper right")
    return ax


def _pairs(cv: CVResult, against: str | None, relative: bool) -> tuple[Array, Array, Array]:
    """The x values and the residuals, and the rows that have both."""
    target = cv.data.y
    x = target if against is None else column(cv.data, against)
    if not len(rows := np.flatnonzero(np.isfinite(x))):
        raise RootCVError(f"No event has a value of {against!r}.")
    if relative and (zeros := int((target == 0).sum())):
        raise RootCVError(f"relative=True divides by the target, which is 0 in {zeros} events.")
    residual = (cv.scores - target) / (target if relative else 1)
    return x[rows].astype(float), residual[rows], rows


def _estimate(cv: CVResult, metric: str, residual: Array, rows: Array) -> tuple[float, float]:
    """NaN, which is not drawn, for a bin whose weights cancel."""
    data = cv.data
    groups = None if data.groups is None else data.groups[rows]
    with contextlib.suppress(RootCVError):
        return estimate(cv.task, metric, np.zeros(len(rows)), residual, data.weight[rows], groups)
    return np.nan, np.nan


def _name(cv: CVResult, against: str | None) -> str:
    return style.plain(against or cv.data.recipe.target or "Target", 32)
