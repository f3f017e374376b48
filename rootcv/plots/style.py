"""What all figures share: colours, plain-text labels, axes and legends."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from ..core.errors import RootCVError, real_number, suggest

# Okabe and Ito's colours, which stay apart under colour blindness. Shapes repeat the distinction.
BLUE, RED, SKY, GREY = "#0072B2", "#D55E00", "#56B4E9", "#8C8C8C"
CLASS_COLOURS = {1: BLUE, 0: RED}
_SERIES = (BLUE, RED, "#009E73", "#CC79A7", "#E69F00", SKY)
_AREAS = (SKY, "#E69F00", "#009E73", "#CC79A7", "#F0E442", BLUE, "#BBBBBB", "#997700")
_SIGNALS = ("#B2182B", "#332288", "#117733", "#AA4499")
_MARKERS = "os^Dv"
_LINES = ("-", "--", "-.", ":")
_LEGEND: dict[str, Any] = {
    "alignment": "left",
    "columnspacing": 1.0,
    "fontsize": "small",
    "frameon": False,
    "handlelength": 1.6,
    "handletextpad": 0.5,
    "title_fontsize": "small",
}


def plain(name: object, width: int = 48) -> str:
    """A label that shows `name` as typed. The middle of a long one gives way to an ellipsis."""
    text = "".join(char if char.isprintable() else " " for char in str(name))
    if len(text) > width:
        text = f"{text[: width // 2]}…{text[-((width - 1) // 2) :]}"
    return text.replace("$", r"\$")


def labels_of(labels: Mapping[str, str] | None, known: Iterable[str]) -> dict[str, str]:
    """The user's labels by name, checked. They are typeset by matplotlib, as names are not."""
    if not isinstance(labels, Mapping | None):
        raise RootCVError(f'labels must be a dict such as {{"m": "Mass [GeV]"}}, not {labels!r}.')
    names = list(known)
    for name in sorted((labels or {}).keys() - names):
        raise RootCVError(f"labels= names no variable {name!r}. {suggest(name, names)}")
    return dict(labels or {})


def score_label(name: str) -> str:
    return f"{plain(name, 32)} score"


def with_error(value: float, error: float) -> str:
    """Both numbers, to two digits of the error."""
    digits = 1 - math.floor(math.log10(error)) if 0 < error < math.inf else 3
    if digits > 6:  # as a regression in small units has it
        return f"{value:.4g} ± {error:.2g}"
    digits = max(digits, 0)
    return f"{value:.{digits}f} ± {error:.{digits}f}"


def em() -> float:
    """The style's font size in inches. Figures that grow with their content count in it."""
    size = FontProperties(size=mpl.rcParams["xtick.labelsize"]).get_size()
    return float(max(size, mpl.rcParams["font.size"])) / 72


def ink() -> Any:
    """Black, or what stands for it in the style."""
    return mpl.rcParams["text.color"]


def line(number: int = 0, **changes: Any) -> dict[str, Any]:
    """The look of the `number`th curve."""
    return {
        "color": _SERIES[number % len(_SERIES)],
        "linestyle": _LINES[number % len(_LINES)],
        "linewidth": 11 * em(),
    } | changes


def area(number: int) -> dict[str, Any]:
    """The look of the `number`th process of a stack. Hatching tells apart repeated colours."""
    turn, colour = divmod(number, len(_AREAS))
    hatch = (None, "..", "xx")[turn % 3]
    return {"facecolor": _AREAS[colour], "edgecolor": "0.2", "linewidth": 3 * em(), "hatch": hatch}


def signal_line(number: int) -> dict[str, Any]:
    """The look of the `number`th signal, in colours that no area has."""
    return line(number, color=_SIGNALS[number % len(_SIGNALS)], linewidth=13 * em(), zorder=4)


def guide() -> dict[str, Any]:
    """The look of a line that marks a value."""
    return line(color=ink(), linestyle=":", linewidth=7 * em())


def fold_alpha(folds: int) -> float:
    """Many folds are drawn faintly, so that they add up to a density."""
    return min(0.9, 2.5 / math.sqrt(folds))


def points(number: int = 0, **changes: Any) -> dict[str, Any]:
    """The look of the `number`th set of points with error bars."""
    return {
        "color": _SERIES[number % len(_SERIES)],
        "marker": _MARKERS[number % len(_MARKERS)],
        "markersize": 28 * em(),
        "linestyle": "none",
        "elinewidth": 7 * em(),
        "capsize": 0,
    } | changes


def default_size() -> tuple[float, float]:
    return mpl.rcParams["figure.figsize"]


def new_figure(size: tuple[float, float] | None = None) -> Figure:
    import matplotlib.pyplot as plt  # picks a back end, which the report must do without

    return plt.figure(figsize=size, layout="constrained")


def axes(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    """`ax`, or new axes on a figure of `size` inches."""
    if ax is not None and not isinstance(ax, Axes):
        raise RootCVError(f"ax must be one matplotlib Axes, not a {type(ax).__name__}.")
    return new_figure(size).add_subplot() if ax is None else ax


def grid_shape(count: int) -> tuple[int, int]:
    """The rows and columns for `count` panels."""
    columns = count if count < 4 else 2 if count == 4 else 3 if count < 10 else 4
    columns = max(columns, math.isqrt(count * 2 // 3))
    return math.ceil(count / columns), columns


def grid_size(count: int) -> tuple[float, float]:
    rows, columns = grid_shape(count)
    return 24 * em() * columns, 18 * em() * rows


def panels(ax: Any, count: int) -> list[Axes]:
    """The first `count` of the given axes, or a new grid of them."""
    if ax is None:
        return add_panels(new_figure(grid_size(count)), count)
    given = list(np.ravel(ax))
    if len(given) < count:
        raise RootCVError(f"There are {count} panels to draw, but ax holds {len(given)} axes.")
    return [axes(one) for one in given[:count]]


def add_panels(figure: Figure, count: int) -> list[Axes]:
    grid = figure.add_gridspec(*grid_shape(count))
    return [figure.add_subplot(grid[number]) for number in range(count)]


def rows_size(count: int) -> tuple[float, float]:
    """A figure size that gives each of `count` named rows its line."""
    return 42 * em(), (12 + 1.5 * max(count, 8)) * em()


def name_rows(
    ax: Axes,
    names: Sequence[str],
    second_lines: Sequence[str] = (),
    labels: Mapping[str, str] | None = None,
) -> None:
    """Put `names` at y = 0, 1, ..., the first on top."""
    texts = [(labels or {}).get(name, plain(name, 28)) for name in names]
    for row, second in enumerate(second_lines):
        texts[row] += f"\n{second}"
    room = 0.7 * ax.bbox.height / ax.figure.dpi / len(names) / (2 if second_lines else 1)
    ax.set_yticks(range(len(names)), texts, fontsize=72 * min(em(), room))
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", which="both", left=False, right=False)


def round_ticks(axis: Axis, most: int = 5, integer: bool = False) -> None:
    """Few ticks, written out: a common factor or offset would be printed on top of the label."""
    axis.set_major_locator(MaxNLocator(most, integer=integer, min_n_ticks=1, steps=[1, 2, 5, 10]))
    decimals = ScalarFormatter(useOffset=False)
    decimals.set_scientific(False)
    moderate = 1e-4 < np.abs(axis.get_view_interval()).max() < 1e7
    axis.set_major_formatter(decimals if moderate else "{x:.7g}")


def legend(ax: Axes, handles: Sequence[Any], **options: Any) -> Legend:
    """A legend, in smaller type if it would be wider than the frame."""
    made = ax.legend(handles=handles, **_LEGEND | options)
    fits = 0.94 * ax.bbox.width / made.get_window_extent().width
    if fits < 1 and made.get_texts():
        size = fits * float(made.get_texts()[0].get_fontsize())
        options |= {"fontsize": size, "title_fontsize": size}
        made = ax.legend(handles=handles, **_LEGEND | options)
    return made


def legend_above(ax: Axes, handles: Sequence[Any], **options: Any) -> None:
    """A legend at the top of the frame, with the y axis stretched so that it hides nothing."""
    box = legend(ax, handles, **{"loc": "upper left"} | options).get_window_extent()
    _stretch(ax, 1 / (1 - min((ax.bbox.y1 - box.y0) / ax.bbox.height + 0.02, 0.6)))


def make_room(ax: Axes, share: float = 0.15) -> Axes:
    """Clear the top of a finished plot, for an experiment's label inside the frame.

    A label above the frame needs no room: no plot has a title.

    Parameters
    ----------
    ax
        What a plot returned. Its legend moves down, and its y axis is stretched.
    share
        The share of the frame's height to clear.

    Returns
    -------
    Axes
        The same axes.

    Examples
    --------
    >>> import rootcv
    >>> ax = rootcv.plots.variable(rootcv.toy.toy_dataset(300), "m_bb")
    >>> text = rootcv.plots.make_room(ax).text(0.05, 0.9, "Simulation", transform=ax.transAxes)
    """
    share, ax = real_number("share", share, above=0, at_most=0.3), axes(ax)
    used = 1.0  # the height up to which there may be curves
    if made := ax.get_legend():
        box = made.get_window_extent().transformed(ax.transAxes.inverted())
        used = max(box.y0, 0.4) if box.y1 > 0.9 else 1.0
        made.set_bbox_to_anchor((0, 0, 1, 1 - share))
    _stretch(ax, used / (used - share))
    return ax


def _stretch(ax: Axes, factor: float) -> None:
    scale = ax.yaxis.get_transform()
    low, high = scale.transform(np.array(ax.get_ylim()))
    ax.set_ylim(*scale.inverted().transform(np.array([low, low + (high - low) * factor])))
