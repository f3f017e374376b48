"""The correlation matrix of one class."""

from collections.abc import Callable, Iterable, Mapping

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
    of: str | None = None,
    names: Iterable[str] | None = None,
    *,
    labels: Mapping[str, str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the weighted linear correlations among the variables, in one class.

    Each pair uses the events that have both values. Constant variables are grey.

    Parameters
    ----------
    data
        A `Dataset`, or a result.
    of
        The name of the class; by default the signal, or else the first class.
    names
        The variables; by default all.
    labels
        Labels by name, such as {"m_bb": "$m_{bb}$ [GeV]"}.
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
    labels = style.labels_of(labels, [*data.variables, *data.spectators])
    classes = {kind: label for label, kind in data.task.names.items()}
    of = next(iter(classes)) if of is None else of
    if of not in classes:
        raise RootCVError(f"There is no class {of!r}. {suggest(of, classes)}")
    names = data.variables if names is None else distinct_names("names", names)
    for name in names:
        if name not in data.variables:
            raise RootCVError(f"There is no variable {name!r}. {suggest(name, data.variables)}")
    rows = np.flatnonzero(data.labels == classes[of])
    if not names or not len(rows):
        raise RootCVError(f"There is nothing to draw: {len(names)} variables, {len(rows)} events.")
    columns = [data.variables.index(name) for name in names]
    percent = 100 * correlation_matrix(data.X, data.weight, rows, columns)

    ax = style.axes(ax, matrix_size(len(names)))
    colours = mpl.colormaps["RdBu_r"].with_extremes(bad="0.75")
    image = ax.imshow(percent, colours, vmin=-100, vmax=100, aspect="auto", interpolation="none")
    where = f" in {style.plain(of, 20)}" if data.classes else ""
    ax.figure.colorbar(image, ax=ax, pad=0.02, label=f"Linear correlation{where} [%]")
    ax.tick_params(which="both", length=0)
    ax.grid(False)
    if len(names) > _MOST_NAMED:
        ax.set(xlabel="Variable number", ylabel="Variable number")
        for axis in (ax.xaxis, ax.yaxis):
            style.round_ticks(axis, integer=True)
    else:
        texts = [labels.get(name, style.plain(name, 24)) for name in names]
        name_cells(ax, percent, texts, lambda value: str(round(value)).replace("-", "−"))
    return ax


def matrix_size(count: int) -> tuple[float, float]:
    side = 34 + (max(count - 8, 0) if count <= _MOST_NAMED else 10)
    return (side + 8) * style.em(), side * style.em()


def name_cells(ax: Axes, percent: Array, texts: list[str], written: Callable[[float], str]) -> None:
    """Label the rows and columns of a square matrix, and write in its cells if they are few."""
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    cell = 72 * min(box.width, box.height) / ax.figure.dpi / len(texts)  # in points
    size = min(72 * style.em(), 0.8 * cell)
    ax.set_yticks(range(len(texts)), texts, fontsize=size)
    slant = 45 if len(texts) <= _MOST_WITH_NUMBERS else 90
    ax.set_xticks(
        range(len(texts)),
        texts,
        fontsize=size,
        rotation=slant,
        rotation_mode="anchor",
        ha="right",
        va="top" if slant == 45 else "center",
    )
    if len(texts) <= _MOST_WITH_NUMBERS:
        for (row, column), value in np.ndenumerate(percent):
            ax.text(
                column,
                row,
                "" if np.isnan(value) else written(value),
                ha="center",
                va="center",
                fontsize=min(size, 0.33 * cell),
                color="white" if abs(value) > 60 else "black",
            )
