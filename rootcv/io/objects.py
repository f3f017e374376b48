"""Plain ROOT objects from arrays."""

from collections.abc import Mapping
from typing import Any

import awkward as ak
import numpy as np
import uproot
from uproot.writing.identify import to_TAxis, to_TH1x

from ..core.arrays import Array

# Each call of `extend` is one basket, and small baskets read slowly.
ROWS_PER_BASKET = 1 << 19


def write_tree(file: Any, path: str, columns: Mapping[str, Any], title: str = "") -> None:
    """A TTree of flat columns. Anything but numbers is written as text."""
    arrays = {name: np.asarray(column) for name, column in columns.items()}
    types = {name: a.dtype if a.dtype.kind in "biuf" else "string" for name, a in arrays.items()}
    tree = file.mktree(path, types, title=title)
    for start in range(0, len(next(iter(arrays.values()))), ROWS_PER_BASKET):
        parts = {name: array[start : start + ROWS_PER_BASKET] for name, array in arrays.items()}
        tree.extend(
            {
                name: part if part.dtype.kind in "biuf" else ak.Array(list(map(str, part)))
                for name, part in parts.items()
            }
        )


def graph(x: Array, y: Array, title: str, x_label: str, y_label: str) -> Any:
    return uproot.as_TGraph({"x": x, "y": y}, title=title, xAxisLabel=x_label, yAxisLabel=y_label)


def histogram(values: Array, weight: Array, edges: Array, title: str, x_label: str = "") -> Any:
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
        fSumw2=np.bincount(place, weight * weight, bins + 2),
        fXaxis=to_TAxis("xaxis", x_label, bins, float(edges[0]), float(edges[-1])),
    )
