"""Where to cut on the score."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..diagnostics.cuts import CutScan
from ..validation.result import CVResult
from . import style
from .subjects import Result, diagnostic_of


def cut_scan(result: Result | CutScan, *, ax: Axes | None = None) -> Axes:
    """Draw the significance against the cut, and the cross-fitted value at the best cut.

    Parameters
    ----------
    result
        What `cross_validate` or `tune` returned, or its `cut_scan()` to choose that check's
        options.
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
    >>> ax = rootcv.plots.cut_scan(cv.cut_scan(scale=0.1))
    """
    scan = diagnostic_of(result, CutScan, CVResult.cut_scan)
    ax = style.axes(ax)
    curves = {"Asimov significance": scan.asimov, "S / √(S + B)": scan.s_over_sqrt_s_plus_b}
    if scan.fom not in ("Asimov", "SOverSqrtSPlusB"):
        curves = {style.plain(scan.fom_label, 24): scan.figure}
    handles: list[Any] = [
        ax.plot(scan.cuts, values, label=label, **style.line(2 * number))[0]
        for number, (label, values) in enumerate(curves.items())
    ]
    if np.isfinite(scan.significance):
        label = f"Cross-fitted: {style.with_error(scan.significance, scan.significance_error)}"
        look = style.points(color=style.ink(), marker="D", label=label, zorder=4)
        handles.append(
            ax.errorbar(scan.best_cut, scan.significance, scan.significance_error, **look)
        )
    ax.set(ylabel="Expected significance" if len(curves) > 1 else "Figure of merit", ylim=(0, None))
    uncertainty = f"{100 * scan.background_uncertainty:g}% uncertainty on the background"
    return _finish_scan(ax, scan, handles, uncertainty if scan.background_uncertainty else None)


def cut_efficiencies(result: Result | CutScan, *, ax: Axes | None = None) -> Axes:
    """Draw both classes' efficiencies against the cut, with each fold's at the best cut.

    Parameters
    ----------
    result
        What `cross_validate` or `tune` returned, or its `cut_scan()` to choose that check's
        options.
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
    >>> ax = rootcv.plots.cut_efficiencies(cv)
    """
    scan = diagnostic_of(result, CutScan, CVResult.cut_scan)
    ax = style.axes(ax)
    classes = {
        "Signal": (scan.signal_efficiency, scan.fold_signal_efficiency),
        "Background": (scan.background_efficiency, scan.fold_background_efficiency),
    }
    handles: list[Any] = []
    for number, (name, (curve, folds)) in enumerate(classes.items()):
        label = f"{name}: {100 * curve[scan.best]:.3g}%"
        handles += ax.plot(scan.cuts, curve, label=label, **style.line(number))
        k = len(folds.values)
        look = style.points(marker="_", color="0.35", markersize=70 * style.em())
        look |= {"label": "Single folds", "alpha": style.fold_alpha(k), "zorder": 4}
        ticks = ax.errorbar(np.full(k, scan.best_cut), folds.values, **look)
    ax.set(ylabel="Efficiency", ylim=(0, 1.02), yticks=np.linspace(0, 1, 6))
    return _finish_scan(ax, scan, [*handles, ticks])


def _finish_scan(ax: Axes, scan: CutScan, handles: list[Any], title: str | None = None) -> Axes:
    """Mark the best cut, and the cuts that leave too little background to judge."""
    top = ax.get_ylim()[1]
    label = f"Best cut: {scan.best_cut:g}".replace("-", "−")
    handles += ax.plot([scan.best_cut] * 2, [0, top], label=label, **style.guide())
    starved = np.isnan(scan.asimov) & (scan.cuts > scan.best_cut)
    if starved.any():
        look: dict[str, Any] = {"color": style.GREY, "alpha": 0.25, "linewidth": 0}
        label = f"< {scan.min_background:g} effective bkg."
        handles.append(ax.fill_between(scan.cuts, 0, top, where=starved, label=label, **look))
    ax.set(xlabel=f"Cut on {style.score_label(scan.name)}", ylim=(0, top))
    ax.margins(x=0)
    style.legend_above(ax, handles, ncols=2, title=title)
    return ax
