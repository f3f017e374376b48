"""Plain ROOT objects from arrays."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import awkward as ak
import numpy as np
import uproot
from uproot.writing.identify import to_TAxis, to_TH1x, to_TH2x, to_THashList, to_TObjString

from ..core.arrays import Array

# Each call of `extend` is one basket, and small baskets read slowly.
ROWS_PER_BASKET = 1 << 19
_BASKET_BYTES = 1 << 26


def write_tree(file: Any, path: str, columns: Mapping[str, Any], title: str = "") -> None:
    """A TTree of columns with one value, or one row of values, per entry.

    Anything but numbers is written as text.
    """
    arrays = {name: np.asarray(column) for name, column in columns.items()}
    types = {
        name: np.dtype((a.dtype, a.shape[1:])) if a.dtype.kind in "biuf" else "string"
        for name, a in arrays.items()
    }
    tree = file.mktree(path, types, title=title)
    step = 1 + min(
        ROWS_PER_BASKET - 1, *(_BASKET_BYTES // (a[:1].nbytes or 1) for a in arrays.values())
    )
    for start in range(0, len(next(iter(arrays.values()))), step):
        parts = {name: array[start : start + step] for name, array in arrays.items()}
        tree.extend(
            {
                name: part if part.dtype.kind in "biuf" else ak.Array(list(map(str, part)))
                for name, part in parts.items()
            }
        )


def columns_of(tree: Any) -> dict[str, Callable[[], Array]]:
    """For each branch of a flat tree, a call that reads it."""
    return {one.name: partial(one.array, library="np", array_cache=None) for one in tree.branches}


def graph(x: Array, y: Array, title: str, x_label: str, y_label: str) -> Any:
    return uproot.as_TGraph({"x": x, "y": y}, title=title, xAxisLabel=x_label, yAxisLabel=y_label)


def histogram(
    values: Array, weight: Array, edges: Array, title: str, x_label: str = "", errors: bool = True
) -> Any:
    """A TH1D on evenly spaced edges, with sumw2, overflow and true statistics."""
    bins = len(edges) - 1
    place = np.searchsorted(edges, values, side="right")
    inside = (place > 0) & (place <= bins)
    x, w = values[inside].astype(np.float64), weight[inside]
    return to_TH1x(
        fName=None,
        fTitle=title,
        data=np.bincount(place, weight, bins + 2),
        fEntries=len(values),
        fTsumw=w.sum(),
        fTsumw2=(w * w).sum(),
        fTsumwx=(w * x).sum(),
        fTsumwx2=(w * x * x).sum(),
        fSumw2=np.bincount(place, weight * weight * errors, bins + 2),
        fXaxis=to_TAxis("xaxis", x_label, bins, float(edges[0]), float(edges[-1])),
    )


def percent_matrix(fractions: Array, labels: Sequence[str], title: str) -> Any:
    """A TH2F of whole percents, with the same labels on both axes. A NaN is left empty."""
    n = len(labels)

    def axis(name: str) -> Any:
        texts = [to_TObjString(label) for label in labels]
        for number, text in enumerate(texts, 1):
            # ROOT finds a bin's label by this number, which uproot has no public way to set.
            text.bases[0]._members["@fUniqueID"] = number
        return to_TAxis(name, "", n, 0.0, float(n), fLabels=to_THashList(texts))

    return to_TH2x(
        fName=None,
        fTitle=title,
        data=np.pad(np.nan_to_num(np.round(100 * fractions)).astype(np.float32), 1).ravel(),
        fEntries=n * n,
        fSumw2=np.zeros((n + 2) ** 2),
        fXaxis=axis("xaxis"),
        fYaxis=axis("yaxis"),
        fMinimum=-100.0,
        fMaximum=100.0,
        **{f"fTsum{moment}": 0.0 for moment in ("w", "w2", "wx", "wx2", "wy", "wy2", "wxy")},
    )
