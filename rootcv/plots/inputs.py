"""The distributions of the input variables."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..core.arrays import Array
from ..core.errors import RootCVError, suggest
from ..core.names import distinct_names
from ..data.dataset import Dataset
from . import style
from .histograms import bin_count, class_shapes, draw_class
from .subjects import Result, data_of


def variable(
    data: Dataset | Result, name: str, *, bins: int | None = None, ax: Axes | None = None
) -> Axes:
    """Draw one variable or spectator for each class, weighted and normalised to 1.

    Parameters
    ----------
    data
        A `Dataset`, or a result.
    name
        The variable or spectator.
    bins
        The number of bins; by default 10 to 50, as many as the events can fill.
    ax
        The axes to draw on; by default those of a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    Examples
    --------
    >>> import rootcv
    >>> ax = rootcv.plots.variable(rootcv.toy.toy_dataset(300), "m_bb")
    """
    data = data_of(data)
    shapes = class_shapes(_column(data, name), data, bin_count(bins, data))
    ax = style.axes(ax)
    handles = []
    for label, kind in data.task.names.items():
        missing = shapes.missing[label]
        text = kind.capitalize() + (f" ({100 * missing:.3g}% missing)" if missing else "")
        heights, errors = shapes.shares[label], shapes.errors[label]
        handles.append(draw_class(ax, label, shapes.edges, heights, errors, text))
    if shapes.log:
        ax.set_xscale("log")
    else:
        style.round_ticks(ax.xaxis, integer=bool((shapes.edges % 1 == 0.5).all()))
    ax.set(xlabel=style.plain(name, 32), ylabel="Fraction of events", xlim=shapes.edges[[0, -1]])
    ax.set_ylim(bottom=None if (shapes.shares < 0).any() else 0)
    style.legend_above(
        ax,
        handles,
        loc="upper right",
        ncols=1 if shapes.missing.any() else 2,
        title="Outer bins include overflow" if shapes.overflows else None,
        title_fontsize="x-small",
    )
    return ax


def variables(
    data: Dataset | Result,
    names: Iterable[str] | None = None,
    *,
    bins: int | None = None,
    ax: Any = None,
) -> list[Axes]:
    """Draw a `variable` panel for each of several variables.

    Parameters
    ----------
    data
        A `Dataset`, or a result.
    names
        Variables or spectators; by default all variables.
    bins
        The number of bins; by default 10 to 50, as many as the events can fill.
    ax
        One axes for each panel; by default those of a new figure.

    Returns
    -------
    list of Axes
        The axes of each panel.

    Examples
    --------
    >>> import rootcv
    >>> len(rootcv.plots.variables(rootcv.toy.toy_dataset(300)))
    4
    """
    data = data_of(data)
    names = data.variables if names is None else distinct_names("names", names)
    if not names:
        raise RootCVError("names is empty: there is nothing to draw.")
    for name in names:
        _check_name(data, name)
    bins = bin_count(bins, data)
    pairs = zip(names, style.panels(ax, len(names)), strict=True)
    return [variable(data, name, bins=bins, ax=panel) for name, panel in pairs]


def _check_name(data: Dataset, name: str) -> None:
    known = [*data.variables, *data.spectators]
    if name not in known:
        raise RootCVError(f"There is no variable or spectator {name!r}. {suggest(name, known)}")
    if name not in data.variables and data.spectators[name].dtype.kind not in "biuf":
        raise RootCVError(f"The spectator {name!r} does not hold numbers.")


def _column(data: Dataset, name: str) -> Array:
    _check_name(data, name)
    if name in data.variables:
        return np.ascontiguousarray(data.X[:, data.variables.index(name)])
    return np.asarray(data.spectators[name], float)
