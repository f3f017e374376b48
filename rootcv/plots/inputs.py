"""The distributions of the input variables."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..core.names import distinct_names
from ..data.dataset import Dataset
from ..data.task import Task
from . import style
from .histograms import Shapes, bin_count, class_shapes, draw_class, draw_outline
from .subjects import Result, data_of


def variable(
    data: Dataset | Result,
    name: str,
    *,
    bins: int | None = None,
    xlabel: str | None = None,
    ax: Axes | None = None,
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
    >>> ax = rootcv.plots.variable(rootcv.toy.toy_dataset(300), "m_bb")
    """
    data = data_of(data)
    shapes = class_shapes(column(data, name), data, bin_count(bins, data))
    return draw_shapes(style.axes(ax), shapes, data.task, xlabel or style.plain(name, 32))


def draw_shapes(ax: Axes, shapes: Shapes, task: Task, xlabel: str, log: bool = False) -> Axes:
    binary = task.kind == "binary"
    handles = []
    for label, kind in task.names.items():
        missing = shapes.missing[label]
        text = kind.capitalize() if binary else style.plain(kind if task.classes else "All", 20)
        text += f" ({100 * missing:.3g}% missing)" if missing else ""
        heights, errors = shapes.shares[label], shapes.errors[label]
        draw = draw_class if binary else draw_outline
        handles.append(draw(ax, label, shapes.edges, heights, errors, text))
    if shapes.log:
        ax.set_xscale("log")
    else:
        style.round_ticks(ax.xaxis, integer=bool((shapes.edges % 1 == 0.5).all()))
    ax.set(xlabel=xlabel, ylabel="Fraction of events", xlim=shapes.edges[[0, -1]])
    if log:
        ax.set_yscale("log")
    elif (shapes.shares >= 0).all():
        ax.set_ylim(bottom=0)
    style.legend_above(
        ax,
        handles,
        loc="upper right",
        ncols=1 if shapes.missing.any() else 2 if len(handles) < 5 else 3,
        title="Outer bins include overflow" if shapes.overflows else None,
        title_fontsize="x-small",
    )
    return ax


def variables(
    data: Dataset | Result,
    names: Iterable[str] | None = None,
    *,
    bins: int | None = None,
    labels: Mapping[str, str] | None = None,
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
    labels
        Labels by name, such as {"m_bb": "$m_{bb}$ [GeV]"}.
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
        _numbers(data, name)
    bins, labels = (
        bin_count(bins, data),
        style.labels_of(labels, [*data.variables, *data.spectators]),
    )
    pairs = zip(names, style.panels(ax, len(names)), strict=True)
    return [
        variable(data, name, bins=bins, xlabel=labels.get(name), ax=panel) for name, panel in pairs
    ]


def _numbers(data: Dataset, name: str) -> Array:
    if (values := data.column(name)).dtype.kind not in "biuf":
        raise RootCVError(f"The spectator {name!r} does not hold numbers.")
    return values


def column(data: Dataset, name: str) -> Array:
    values = _numbers(data, name)
    return np.ascontiguousarray(values, None if values.dtype.kind == "f" else float)
