"""Yields stacked by process, and collision data against them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..core.arrays import Array
from ..core.errors import RootCVError, real_number, suggest
from ..core.names import distinct_names
from ..metrics.counting import Rows, bin_of
from ..metrics.edges import bin_edges
from . import style
from .subjects import Result, two_class, wrong_subject
from .yields import (
    Yields,
    draw_data,
    draw_expected_ratio,
    draw_yields,
    finish,
    label_x,
)

_MOST_PROCESSES = 8


def stack(
    histograms: Mapping[str, Any],
    *,
    data: Any = None,
    signal: str | Iterable[str] = (),
    blind: float | None = None,
    signal_scale: float = 1.0,
    log: bool = False,
    equal_widths: bool = False,
    xlabel: str | None = None,
    ax: Any = None,
) -> list[Axes]:
    """Draw stacked backgrounds, signals as lines and data as points, above a ratio panel.

    Parameters
    ----------
    histograms
        One-dimensional `hist.Hist` objects with the same bins, by name, as `model.histograms`
        gives them. All that are neither `data` nor `signal` are stacked, the largest on top.
    data
        The name of the collision data in `histograms`, or their histogram.
    signal
        The names of the signals.
    blind
        Data in any bin that reaches above this value are not drawn, and nothing in the figure
        depends on them.
    signal_scale
        A factor for the signals in the upper panel, which the legend states.
    log
        Use a logarithmic y axis.
    equal_widths
        Draw all bins equally wide, which suits the narrow top bins of `result.binning()`.
    xlabel
        The label of the x axis, such as "$m_{bb}$ [GeV]"; by default that of the histograms.
    ax
        The upper and the lower axes; by default those of a new figure.

    Returns
    -------
    list of Axes
        The upper and the lower panel.

    Examples
    --------
    >>> import hist, rootcv
    >>> def filled(*scores):
    ...     return hist.Hist.new.Reg(4, -1, 1, label="score").Weight().fill(scores)
    >>> found = {"top": filled(-0.9, -0.2, 0.1), "H": filled(0.8), "data": filled(-0.7, 0.9)}
    >>> upper, lower = rootcv.plots.stack(found, data="data", signal="H", blind=0.5)
    """
    simulated, observed = _without_data(histograms, data)
    signals = distinct_names("signal", signal)
    for name in signals:
        if name not in simulated:
            raise RootCVError(f"There is no histogram {name!r}. {suggest(name, simulated)}")
    if not simulated.keys() - signals:
        raise RootCVError("There is no background to stack: all histograms are data or signal.")
    if blind is not None and observed is None:
        raise RootCVError("blind= hides collision data: say with data= which histogram they are.")
    scale = real_number("signal_scale", signal_scale, above=0)
    edges = _common_edges(simulated | ({} if observed is None else {"data": observed}))
    # The edge meant as 0.6 may be 0.6000000000000001.
    limit = np.inf if blind is None else real_number("blind", blind) + 1e-9 * np.diff(edges).min()
    n_open = int((edges[1:] <= limit).sum())
    backgrounds = {name: _yields(one) for name, one in simulated.items()}
    lines = {name: backgrounds.pop(name) for name in signals}

    upper, lower = _two_panels(ax)
    x = np.arange(len(edges), dtype=float) if equal_widths else edges
    total, handles = draw_yields(upper, x, backgrounds, lines, scale)
    draw_expected_ratio(lower, x, total, lines.values())
    if observed is not None:
        seen = Yields(*(column[:n_open] for column in _yields(observed)))
        handles = [*draw_data(upper, lower, x, seen, total.values), *handles]
    lower.set_ylabel("Ratio to bkg." if observed is None else "Data / bkg.")
    first = next(iter(simulated.values()))
    label_x(lower, x, edges, xlabel or getattr(first.axes[0], "label", "") or "Score")
    label_x(upper, x, edges, "")
    upper.tick_params(labelbottom=False)
    finish(upper, edges, handles, log, lower.get_xlabel(), _outside(simulated.values()))
    upper.figure.align_ylabels([upper, lower])
    return [upper, lower]


def score_by_sample(
    result: Result,
    *,
    bins: int | Sequence[float] = 20,
    signal_scale: float | None = None,
    log: bool = False,
    equal_widths: bool = False,
    xlabel: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the out-of-fold score with the backgrounds stacked by sample, and the signals as lines.

    Parameters
    ----------
    result
        What `cross_validate` or `tune` returned, for two classes.
    bins
        The number of bins, or their edges, such as `result.binning().edges`. The outer bins hold
        what lies beyond them.
    signal_scale
        A factor for the signals, which the legend states; by default a round one that shows them.
    log
        Use a logarithmic y axis.
    equal_widths
        Draw all bins equally wide.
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
    >>> ax = rootcv.plots.score_by_sample(cv, log=True)
    """
    cv = two_class(result, "score_by_sample")
    data = cv.data
    edges = bin_edges([cv.scores], bins, tail=0).edges
    cell, sizes = bin_of(cv.scores, edges), np.bincount(data.sample, data.weight, len(data.samples))
    classes: dict[int, dict[str, Yields]] = {0: {}, 1: {}}
    for label, found in classes.items():
        present = np.flatnonzero(np.bincount(data.sample[data.y == label]))
        groups = {data.samples[i].name: [i] for i in sorted(present, key=lambda i: -sizes[i])}
        if len(groups) > _MOST_PROCESSES:
            rest = [groups.pop(name)[0] for name in list(groups)[_MOST_PROCESSES - 1 :]]
            groups[f"{len(rest)} other samples"] = rest
        for name, members in groups.items():
            rows = np.isin(data.sample, members) & (data.y == label)
            sums, covariance = Rows.of(data, rows).binned(cell[rows], len(edges) - 1)
            found[name] = Yields(sums, covariance.diagonal())
    if signal_scale is None:
        background, signal = (
            np.sum([one.values for one in c.values()], 0) for c in classes.values()
        )
        signal_scale = (
            1 if log else 10 ** max(0, np.floor(np.log10(background.max() / signal.max())))
        )
    scale = real_number("signal_scale", signal_scale, above=0)
    ax = style.axes(ax)
    x = np.arange(len(edges), dtype=float) if equal_widths else edges
    handles = draw_yields(ax, x, classes[0], classes[1], scale)[1]
    label_x(ax, x, edges, xlabel or style.score_label(cv.name))
    finish(ax, edges, handles, log, ax.get_xlabel())
    return ax


def _without_data(histograms: Any, data: Any) -> tuple[dict[str, Any], Any]:
    """The simulation and the data. Data that were stacked by mistake would not be blind."""
    if not isinstance(histograms, Mapping):
        raise wrong_subject("a dict of histograms by name", histograms)
    if isinstance(data, str):
        if data not in histograms:
            raise RootCVError(f"There is no histogram {data!r}. {suggest(data, histograms)}")
        return {name: one for name, one in histograms.items() if name != data}, histograms[data]
    return {name: one for name, one in histograms.items() if one is not data}, data


def _common_edges(histograms: dict[str, Any]) -> Array:
    found: list[Array] = []
    for name, histogram in histograms.items():
        axes: Any = getattr(histogram, "axes", ())
        if not hasattr(histogram, "variances") or len(axes) != 1 or axes[0].traits.discrete:
            raise RootCVError(f"{name!r} is not a hist.Hist with one numeric axis.")
        if histogram.variances() is None:
            raise RootCVError(f"{name!r} has weights but no errors: give it the storage Weight.")
        bins = np.array(list(axes[0]), float)
        found.append(np.append(bins[:, 0], bins[-1, 1]))
        if found[-1].shape != found[0].shape or not np.allclose(found[-1], found[0], 1e-9, 1e-12):
            raise RootCVError(f"{name!r} has other bins than {next(iter(histograms))!r}.")
    if not np.isfinite(found[0]).all():
        raise RootCVError("A bin that reaches infinity cannot be drawn.")
    return found[0]


def _yields(histogram: Any) -> Yields:
    return Yields(np.array(histogram.values(), float), np.array(histogram.variances(), float))


def _outside(histograms: Iterable[Any]) -> str | None:
    inside, whole = np.sum([[h.values().sum(), h.values(flow=True).sum()] for h in histograms], 0)
    if np.isclose(inside, whole, rtol=1e-9, atol=0):
        return None
    return f"{whole - inside:.3g} simulated events lie outside the bins"


def _two_panels(ax: Any) -> list[Axes]:
    if ax is not None:
        return style.panels(ax, 2)
    width, height = style.default_size()
    figure = style.new_figure((width, max(height, 0.9 * width)))
    return list(figure.subplots(2, sharex=True, height_ratios=[3, 1]))
