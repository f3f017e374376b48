"""What the tuner tried."""

import numbers
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from ..core.arrays import Array
from ..core.errors import RootCVError, suggest
from ..tuning.result import Trial, TuneResult
from ..tuning.space import Axis, Range
from . import style
from .subjects import tuning_of

_MOST_FOLDS_NAMED = 6


def tuning_history(result: TuneResult, *, ax: Axes | None = None) -> Axes:
    """Draw each trial's inner figure of merit, each fold's choice, and the held-out value.

    Parameters
    ----------
    result
        What `tune` returned.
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
    >>> tuned = rootcv.tune(rootcv.BDT(), data, {"max_depth": [1, 2], "n_trees": [20]}, 2)
    >>> ax = rootcv.plots.tuning_history(tuned)
    """
    tuned = tuning_of(result)
    ax = style.axes(ax)
    folds = _trials_by_fold(tuned)
    best = np.maximum if tuned.maximised else np.minimum
    named = len(folds) <= _MOST_FOLDS_NAMED
    handles: list[Any] = []
    for fold, trials in enumerate(folds):
        numbers, values = [trial.number + 1 for trial in trials], _values(trials)
        look = style.line(fold) if named else style.line(alpha=style.fold_alpha(len(folds)))
        ax.plot(numbers, values, ".", color=look["color"], alpha=0.4, markersize=32 * style.em())
        label = f"Fold {fold}" if named else "Each fold"
        (curve,) = ax.step(numbers, best.accumulate(values), where="post", label=label, **look)
        handles += [curve] if named or not fold else []
    held_out = tuned.held_out
    last = max(trial.number for trial in tuned.trials) + 1
    handles.append(ax.errorbar(np.full(len(folds), last * 1.05 + 0.5), tuned.inner, **_stars()))
    label = f"Held out: {style.with_error(held_out.mean, held_out.error)}"
    look = style.points(color=style.ink(), marker="D", label=label)
    handles.append(ax.errorbar(last * 1.1 + 1, held_out.mean, held_out.error, **look))
    ax.set(xlabel="Trial", ylabel=style.plain(tuned.fom, 32))
    style.round_ticks(ax.xaxis, 8, integer=True)
    ax.ticklabel_format(axis="y", useOffset=False)
    title = "Inner folds: trials (dots) and best so far (lines)"
    style.legend_above(ax, handles, ncols=3, title=title)
    return ax


def tuning_parameter(result: TuneResult, name: str, *, ax: Axes | None = None) -> Axes:
    """Draw every trial's inner figure of merit against one parameter, whatever the others were.

    Folds differ by more than good trials do, so each is drawn relative to its own best.

    Parameters
    ----------
    result
        What `tune` returned.
    name
        The parameter.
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
    >>> tuned = rootcv.tune(rootcv.BDT(), data, {"max_depth": [1, 2], "n_trees": [20]}, 2)
    >>> ax = rootcv.plots.tuning_parameter(tuned, "max_depth")
    """
    tuned = tuning_of(result)
    known = {axis.name: axis for axis in tuned.space.all_axes}
    if name not in known:
        raise RootCVError(f"{name!r} was not tuned. {suggest(name, known)}")
    axis = known[name]
    ax = style.axes(ax)
    folds = _trials_by_fold(tuned)
    best = np.max if tuned.maximised else np.min
    tops = np.array([best(_values(trials)) for trials in folds])
    behind = np.concatenate([_values(trials) - tops[i] for i, trials in enumerate(folds)])
    tried = _places(axis, [trial.params for trials in folds for trial in trials])
    chosen = _places(axis, tuned.fold_params)
    dots = style.points(alpha=min(0.5, 8 / len(tried) ** 0.5), markeredgewidth=0, label="Trials")
    handles = [
        ax.errorbar(tried, behind, **dots),
        ax.errorbar(chosen, tuned.inner - tops, **_stars()),
    ]
    ax.set(xlabel=style.plain(name, 32), ylabel=f"{style.plain(tuned.fom, 16)} − best trial")
    _scale(ax, axis)
    style.round_ticks(ax.yaxis)
    style.legend_above(ax, handles, ncols=2)
    return ax


def tuning_parameters(result: TuneResult, *, ax: Any = None) -> list[Axes]:
    """Draw a `tuning_parameter` panel for each tuned parameter.

    Parameters
    ----------
    result
        What `tune` returned.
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
    >>> tuned = rootcv.tune(rootcv.BDT(), data, {"max_depth": [1, 2], "n_trees": [20]}, 2)
    >>> panels = rootcv.plots.tuning_parameters(tuned)
    """
    searched = tuning_of(result).space.all_axes
    pairs = zip(searched, style.panels(ax, len(searched)), strict=True)
    return [tuning_parameter(result, axis.name, ax=one) for axis, one in pairs]


def _stars() -> dict[str, Any]:
    """A choice need not be the best trial: it may be the start, or be trained further."""
    return style.points(1, marker="*", markersize=60 * style.em(), label="Each fold's choice")


def _trials_by_fold(tuned: TuneResult) -> list[list[Trial]]:
    """Failed trials have no value to draw."""
    folds: list[list[Trial]] = [[] for _ in tuned.fold_params]
    for trial in tuned.trials:
        if not trial.failure:
            folds[trial.fold].append(trial)
    return folds


def _values(trials: list[Trial]) -> Array:
    return np.array([trial.value for trial in trials])


def _places(axis: Axis, params: list[dict[str, Any]]) -> Array:
    """Numbers stand for themselves, and choices at 0, 1, ..."""
    values = [axis.read(one) for one in params]
    if isinstance(axis.values, Range):
        # A fold that kept its start may have a value such as "scale".
        return np.array([v if isinstance(v, numbers.Real) else np.nan for v in values], float)
    return np.array([axis.position(value) for value in values], float) * axis.count - 0.5


def _scale(ax: Axes, axis: Axis) -> None:
    """Show the whole range that was open to the search."""
    span = axis.values
    if not isinstance(span, Range):
        texts = [style.plain(f"{v:.3g}" if isinstance(v, float) else v, 16) for v in span]
        slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if len("".join(texts)) > 24 else {}
        ax.set_xticks(range(len(span)), texts, **slant)
        ax.set_xlim(-0.5, len(span) - 0.5)
        ax.tick_params(axis="x", which="minor", bottom=False, top=False)
        return
    if span.log:
        ax.set_xscale("log")
        decades = np.log10(span.high / span.low)
        if decades < 2:
            ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades > 0.6 else "all"))
            ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter(NullFormatter())
    else:
        style.round_ticks(ax.xaxis, 6, integer=bool(span.integer))
    ax.update_datalim([(span.low, 0), (span.high, 0)])
    ax.set_xmargin(0.05)
    ax.autoscale_view()
