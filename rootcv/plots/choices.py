"""Which variables, which classifier, and how much simulation?"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from ..core.errors import whole_number
from ..diagnostics.comparison import Comparison, compare
from ..diagnostics.importance import Importance
from ..diagnostics.learning import LearningCurve
from ..metrics.p_values import p_clause
from ..metrics.paired import metric_label
from ..validation.result import CVResult
from . import style
from .subjects import Result, data_of, diagnostic_of, wrong_subject


def importance(
    result: Result | Importance,
    *,
    top: int | None = 30,
    labels: Mapping[str, str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the ranking of the variables: what is lost when each is shuffled.

    Parameters
    ----------
    result
        What `cross_validate` or `tune` returned, or its `importance()` to choose that check's
        options.
    top
        How many of the most important variables to show; None means all.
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
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), folds=3)
    >>> ax = rootcv.plots.importance(cv, top=3)
    """
    found = diagnostic_of(result, Importance, CVResult.importance)
    total = len(found.variables)
    count = total if top is None else min(whole_number("top", top, 1), total)
    known = found.variables if isinstance(result, Importance) else data_of(result).named_columns()
    labels = style.labels_of(labels, known)
    ax = style.axes(ax, style.rows_size(count))
    rows, mean = np.arange(count), found.mean[:count]
    ax.barh(rows, mean, 0.7, color=style.SKY, alpha=0.5)
    folds = _draw_folds(ax, found.per_fold[:, :count])
    look = style.points(label="Mean and its error", zorder=4)
    means = ax.errorbar(mean, rows, xerr=found.error[:count], **look)
    ax.plot([0, 0], [-0.5, count], **style.guide())
    style.name_rows(ax, found.variables[:count], labels=labels)
    ax.use_sticky_edges = False
    ax.set_xlabel(f"{metric_label(found.metric)}: worsening when shuffled")
    style.round_ticks(ax.xaxis)
    title = style.plain(found.name, 20) + (f": first {count} of {total}" if count < total else "")
    style.legend_above(ax, [means, folds], loc="upper right", title=title)
    return ax


def _draw_folds(ax: Axes, per_fold: Any) -> Any:
    """A tick for each fold in each named row."""
    k, count = np.shape(per_fold)
    look = style.points(marker="|", color="0.35", markersize=50 * style.em(), label="Single folds")
    rows = np.tile(np.arange(count), k)
    return ax.errorbar(np.ravel(per_fold), rows, alpha=style.fold_alpha(k), **look)


def learning_curve(curve: LearningCurve, *, ax: Axes | None = None) -> Axes:
    """Draw the training and test performance against the number of training events.

    Parameters
    ----------
    curve
        What `rootcv.learning_curve` returned.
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
    >>> curve = rootcv.learning_curve(rootcv.BDT(20), data, 2, fractions=[0.5, 1])
    >>> ax = rootcv.plots.learning_curve(curve)
    """
    if not isinstance(curve, LearningCurve):
        raise wrong_subject("what rootcv.learning_curve returns", curve)
    ax = style.axes(ax)
    train = style.points(1, linestyle="--", label="Training (spread of the folds)")
    test = style.points(0, linestyle="-", label="Test (uncertainty of the mean)")
    handles = [
        ax.errorbar(curve.sizes, curve.train_mean, curve.train_std, **train),
        ax.errorbar(curve.sizes, curve.test_mean, curve.test_error, **test),
    ]
    ax.set(xlabel="Training events per fold", ylabel=metric_label(curve.metric), xscale="log")
    wide = max(curve.sizes) > 40 * min(curve.sizes)
    ax.xaxis.set(
        major_locator=LogLocator(subs=(1,) if wide else (1, 2, 5)),
        major_formatter="{x:,.0f}",
        minor_formatter=NullFormatter(),
    )
    style.legend_above(ax, handles, loc="upper right", title=style.plain(curve.name))
    return ax


def comparison(results: Comparison | Mapping[str, Result], *, ax: Axes | None = None) -> Axes:
    """Draw each classifier's paired difference to the best, with its 95% interval and p-value.

    The classifiers share their events, so their own error bars would overlap misleadingly.

    Parameters
    ----------
    results
        A dict of results by name, or what `rootcv.compare` returned.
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
    >>> results = {f"{n} trees": rootcv.cross_validate(rootcv.BDT(n), data) for n in (2, 20)}
    >>> ax = rootcv.plots.comparison(results)
    """
    found = compare(results) if isinstance(results, Mapping) else results
    if not isinstance(found, Comparison):
        raise wrong_subject("a dict of results, or what rootcv.compare returns", results)
    best, *others = names = list(found.ranking)
    ax = style.axes(ax, style.rows_size(2 * len(names)))
    ax.plot([0, 0], [-0.2, len(names)], **style.guide())
    ax.errorbar(0, 0, **style.points(color=style.ink(), marker="D"))
    kinds = {}
    for row, name in enumerate(others, 1):
        difference, differs = found.differences[name, best], bool(found.differ(name, best))
        reach = np.abs(np.subtract(difference.interval, difference.value))[:, None]
        label = "Worse than the best" if differs else "Not told apart"
        look = style.points(int(differs), label=label, elinewidth=11 * style.em())
        kinds[differs] = ax.errorbar(difference.value, row, xerr=reach, **look)
        ax.annotate(
            p_clause(found.p_values[name, best]),
            (difference.value, row),
            (0, 45 * style.em()),
            textcoords="offset points",
            ha="center",
            fontsize="small",
            bbox={"facecolor": ax.get_facecolor(), "edgecolor": "none", "pad": 0.5},
        )
    values = [style.with_error(found.metrics[n].mean, found.metrics[n].error) for n in names]
    style.name_rows(ax, names, values)
    ax.set_xlabel(f"{metric_label(found.metric)}: difference to the best")
    ax.margins(x=0.15)
    style.round_ticks(ax.xaxis)
    style.legend_above(ax, list(kinds.values()), title="Paired 95% intervals")
    return ax
