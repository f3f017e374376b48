"""The correlation matrix of one class."""

from collections.abc import Iterable

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes

from ..core.arrays import Array
from ..core.errors import RootCVError, suggest
from ..core.names import distinct_names
from ..data.dataset import Dataset
from ..metrics.correlation import correlation_matrix
from . import style
from .subjects import Result, data_of

_MOST_NAMED = 40
_MOST_WITH_NUMBERS = 12


def correlations(
    data: Dataset | Result,
    of: str = "signal",
    names: Iterable[str] | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the weighted linear correlations among the variables, in one class.

    Each pair uses the events that have both values. Constant variables are grey.

    Parameters
    ----------
    data
        A `Dataset`, or a result.
    of
        The class: "signal" or "background".
    names
        The variables; by default all.
    ax
        The axes to draw on; by default those of a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    Examples
    --------
    >>> import rootcv
    >>> ax = rootcv.plots.correlations(rootcv.toy.toy_dataset(300), "background")
    """
    data = data_of(data)
    labels = {kind: label for label, kind in data.task.names.items()}
    if of not in labels:
        raise RootCVError(f"There is no class {of!r}. {suggest(of, labels)}")
    names = data.variables if names is None else distinct_names("names", names)
    for name in names:
        if name not in data.variables:
            raise RootCVError(f"There is no variable {name!r}. {suggest(name, data.variables)}")
    rows = np.flatnonzero(data.y == labels[of])
    if not names or not len(rows):
        raise RootCVError(f"There is nothing to draw: {len(names)} variables, {len(rows)} events.")
    columns = [data.variables.index(name) for name in names]
    percent = 100 * correlation_matrix(data.X, data.weight, rows, columns)

    ax = style.axes(ax, matrix_size(len(names)))
    colours = mpl.colormaps["RdBu_r"].with_extremes(bad="0.75")
    image = ax.imshow(percent, colours, vmin=-100, vmax=100, aspect="auto", interpolation="none")
    ax.figure.colorbar(image, ax=ax, pad=0.02, label=f"Linear correlation in {of} [%]")
    ax.tick_params(which="both", length=0)
    ax.grid(False)
    if len(names) > _MOST_NAMED:
        ax.set(xlabel="Variable number", ylabel="Variable number")
        for axis in (ax.xaxis, ax.yaxis):
            style.round_ticks(axis, integer=True)
    else:
        _name_cells(ax, percent, names)
    return ax


def matrix_size(count: int) -> tuple[float, float]:
    side = 34 + (max(count - 8, 0) if count <= _MOST_NAMED else 10)
    return (side + 8) * style.em(), side * style.em()


def _name_cells(ax: Axes, percent: Array, names: list[str]) -> None:
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    cell = 72 * min(box.width, box.height) / ax.figure.dpi / len(names)  # in points
    size = min(72 * style.em(), 0.8 * cell)
    texts = [style.plain(name, 24) for name in names]
    ax.set_yticks(range(len(names)), texts, fontsize=size)
    slant = 45 if len(names) <= _MOST_WITH_NUMBERS else 90
    ax.set_xticks(
        range(len(names)),
        texts,
        fontsize=size,
        rotation=slant,
        rotation_mode="anchor",
        ha="right",
        va="top" if slant == 45 else "center",
    )
    if len(names) <= _MOST_WITH_NUMBERS:
        for (row, column), value in np.ndenumerate(percent):
            ax.text(
                column,
                row,
                "" if np.isnan(value) else str(round(value)).replace("-", "−"),
                ha="center",
                va="center",
                fontsize=min(size, 0.33 * cell),
                color="white" if abs(value) > 60 else "black",
            )
