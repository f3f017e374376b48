"""Which of several classes are told apart, and which are mistaken for each other?"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..core.errors import RootCVError, suggest
from ..diagnostics.confusion import Confusion
from ..validation.result import CVResult
from . import style
from .correlation import matrix_size, name_cells
from .histograms import bin_count, class_shapes
from .inputs import draw_shapes
from .subjects import Result, diagnostic_of, of_task


def confusion(result: Result | Confusion, *, ax: Axes | None = None) -> Axes:
    """Draw the confusion matrix: what share of each true class is taken for each class.

    Parameters
    ----------
    result
        What `cross_validate` or `tune` returned, or its `confusion()`.
    ax
        The axes to draw on; by default those of a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    Examples
    --------
    >>> import rootcv
    >>> data = rootcv.toy.toy_dataset(300)
    >>> label = data.y + data.y * (data.X[:, 0] > 0.9)
    >>> three = rootcv.Dataset.from_arrays(data.X, label, classes=["top", "light", "heavy"])
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), three, folds=3)
    >>> ax = rootcv.plots.confusion(cv)
    """
    found = diagnostic_of(result, Confusion, CVResult.confusion)
    ax = style.axes(ax, matrix_size(len(found.classes)))
    percent = 100 * found.matrix
    image = ax.imshow(percent, "Blues", vmin=0, vmax=100, aspect="auto", interpolation="none")
    ax.figure.colorbar(image, ax=ax, pad=0.02, label="Share of the true class [%]")
    ax.set(xlabel="Predicted class", ylabel="True class")
    ax.tick_params(which="both", length=0)
    ax.grid(False)
    name_cells(ax, percent, [style.plain(name, 24) for name in found.classes], "{:.1f}".format)
    return ax


def class_score(
    result: Result,
    name: str,
    *,
    bins: int | None = None,
    log: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw the score for one class, in the held-out events of every class.

    Parameters
    ----------
    result
        What `cross_validate` or `tune` returned, for several classes.
    name
        The class whose score is drawn.
    bins
        The number of bins; by default 10 to 50, as many as the events can fill.
    log
        Use a logarithmic y axis, which shows the tails.
    ax
        The axes to draw on; by default those of a new figure.

    Returns
    -------
    Axes
        The axes drawn on.

    Examples
    --------
    >>> import rootcv
    >>> data = rootcv.toy.toy_dataset(300)
    >>> label = data.y + data.y * (data.X[:, 0] > 0.9)
    >>> three = rootcv.Dataset.from_arrays(data.X, label, classes=["top", "light", "heavy"])
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), three, folds=3)
    >>> ax = rootcv.plots.class_score(cv, "top")
    """
    cv = of_task(result, "multiclass", "class_score")
    data = cv.data
    if name not in data.classes:
        raise RootCVError(f"There is no class {name!r}. {suggest(name, data.classes)}")
    scores = np.ascontiguousarray(cv.scores[:, data.classes.index(name)])
    shapes = class_shapes(scores, data, np.linspace(0, 1, bin_count(bins, data) + 1))
    return draw_shapes(style.axes(ax), shapes, data.task, f"Score for {style.plain(name, 24)}", log)


def class_scores(
    result: Result, *, bins: int | None = None, log: bool = False, ax: Any = None
) -> list[Axes]:
    """Draw a `class_score` panel for each class.

    Parameters
    ----------
    result
        What `cross_validate` or `tune` returned, for several classes.
    bins
        The number of bins; by default 10 to 50, as many as the events can fill.
    log
        Use a logarithmic y axis, which shows the tails.
    ax
        One axes for each panel; by default those of a new figure.

    Returns
    -------
    list of Axes
        The axes of each panel.

    Examples
    --------
    >>> import rootcv
    >>> data = rootcv.toy.toy_dataset(300)
    >>> label = data.y + data.y * (data.X[:, 0] > 0.9)
    >>> three = rootcv.Dataset.from_arrays(data.X, label, classes=["top", "light", "heavy"])
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), three, folds=3)
    >>> len(rootcv.plots.class_scores(cv))
    3
    """
    data = of_task(result, "multiclass", "class_scores").data
    bins = bin_count(bins, data)
    pairs = zip(data.classes, style.panels(ax, len(data.classes)), strict=True)
    return [class_score(result, name, bins=bins, log=log, ax=panel) for name, panel in pairs]
