"""How a stack and its ratio panel are drawn. `x` holds the places of the bin edges."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator
from scipy.special import gammaincinv, ndtr

from ..core.arrays import Array
from ..metrics.counting import ratio
from . import style
from .histograms import centres

_BAND: dict[str, Any] = {"facecolor": "none", "edgecolor": "0.35", "hatch": "////", "linewidth": 0}
_LARGEST_RATIO = 3.0


class Yields(NamedTuple):
    values: Array
    variances: Array


def draw_yields(
    ax: Axes,
    x: Array,
    backgrounds: Mapping[str, Yields],
    signals: Mapping[str, Yields],
    scale: float,
) -> tuple[Yields, list[Any]]:
    """The total background, and the entries of the legend."""
    handles: list[Any] = []
    total = np.zeros(len(x) - 1)
    # A process keeps its colour from plot to plot. The smallest lie lowest, to show on a log axis.
    numbered = sorted(enumerate(backgrounds.items()), key=lambda one: one[1][1].values.sum())
    for number, (name, one) in numbered:
        look: dict[str, Any] = style.area(number) | {"label": style.plain(name, 24)}
        handles.insert(0, ax.stairs(total + one.values, x, baseline=total, fill=True, **look))
        total = total + one.values
    variances = np.sum([one.variances for one in backgrounds.values()], axis=0)
    error = np.sqrt(variances)
    band = ax.stairs(total + error, x, baseline=total - error, fill=True, **_BAND)
    band.set_label("Stat. uncertainty")
    for number, (name, one) in enumerate(signals.items()):
        label = style.plain(name, 24) + f" × {scale:g}" * (scale != 1)
        look = style.signal_line(number)
        handles.append(ax.stairs(scale * one.values, x, baseline=None, label=label, **look))
    return Yields(total, variances), [*handles, band]


def draw_expected_ratio(ax: Axes, x: Array, total: Yields, signals: Iterable[Yields]) -> None:
    """The background's uncertainty around 1, and where each signal would put the data."""
    error = ratio(np.sqrt(total.variances), total.values)
    ax.stairs(1 + error, x, baseline=1 - error, fill=True, **_BAND)
    ax.axhline(1, **style.guide())
    for number, one in enumerate(signals):
        excess = 1 + ratio(one.values, total.values)
        ax.stairs(excess, x, baseline=None, **style.signal_line(number))
    _limit_ratio(ax, *ax.get_ylim())


def _limit_ratio(ax: Axes, low: float, high: float) -> None:
    """The huge ratios of nearly empty bins must not squeeze all others."""
    ax.set_ylim(np.clip(low, 0, 0.9), np.clip(high, 1.1, _LARGEST_RATIO))
    style.round_ticks(ax.yaxis, 4)


def draw_data(upper: Axes, lower: Axes, x: Array, seen: Yields, expected: Array) -> list[Any]:
    """`seen` holds the first bins alone. The others are marked as blind."""
    n = len(seen.values)
    at, errors = centres(x)[:n], _intervals(seen)
    look = style.points(color=style.ink(), zorder=5)
    handles: list[Any] = [upper.errorbar(at, seen.values, errors, label="Data", **look)]
    share = ratio(np.ones(n), expected[:n])
    ratios = seen.values * share
    lower.errorbar(at, ratios, errors * share, **look)
    _limit_ratio(lower, np.nanmin([0.5, *(ratios - 0.1)]), np.nanmax([1.5, *(1.1 * ratios)]))
    beyond = at[seen.values > _LARGEST_RATIO * np.maximum(expected[:n], 0)]
    arrows: dict[str, Any] = look | {"marker": "^", "transform": lower.get_xaxis_transform()}
    lower.errorbar(beyond, np.full(len(beyond), 0.93), **arrows)
    if n < len(expected):
        veil: dict[str, Any] = {"color": style.GREY, "alpha": 0.25, "linewidth": 0, "zorder": 0}
        handles.append(lower.axvspan(x[n], x[-1], label="Blinded", **veil))
    return handles


def _intervals(seen: Yields) -> Array:
    """Garwood's 68% intervals for counts, and √Σw² for weighted events."""
    counts = seen.values
    if not np.array_equal(counts, seen.variances):
        return np.tile(np.sqrt(seen.variances), (2, 1))
    low = np.nan_to_num(gammaincinv(counts, ndtr(-1)))
    return np.array([counts - low, gammaincinv(counts + 1, ndtr(1)) - counts])


def label_x(ax: Axes, x: Array, edges: Array, label: str) -> None:
    ax.set(xlabel=label, xlim=x[[0, -1]])
    if x is not edges:
        step = 1 + len(x) // 12
        digits = next(n for n in range(3, 18) if len({f"{e:.{n}g}" for e in edges}) == len(edges))
        texts = [f"{edge:.{digits}g}".replace("-", "−") for edge in edges[::step]]
        ax.set_xticks(x[::step], texts, fontsize=72 * style.em() * min(1, 36 / len("".join(texts))))
        ax.xaxis.set_minor_locator(NullLocator())


def finish(
    ax: Axes, edges: Array, handles: list[Any], log: bool, xlabel: str, note: str | None = None
) -> None:
    """The y axis, per bin width in the unit of `xlabel`, and the legend."""
    widths, unit = np.diff(edges), re.search(r"\[([^\[\]$]+)\]$", xlabel)
    width = f"{widths[0]:.3g} {unit[1] if unit else ''}".strip()
    ax.set_ylabel(f"Events / {width if np.allclose(widths, widths[0], 1e-6, 0) else 'bin'}")
    if log:
        ax.set_yscale("log")
        ax.set_ylim(bottom=ax.get_ylim()[0] / 2)  # or the smallest bin has no height
    else:
        ax.set_ylim(bottom=0)
        style.round_ticks(ax.yaxis, 7)
    columns = 1 if len(handles) < 4 else 2 if len(handles) < 11 else 3
    style.legend_above(ax, handles, loc="upper right", ncols=columns, title=note)
