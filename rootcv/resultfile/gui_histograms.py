"""The histograms that TMVAGui's `mvas`, `efficiencies`, `correlations` and `variables` draw."""

from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.names import safe_names
from ..data.dataset import Dataset
from ..io.objects import histogram, percent_matrix
from ..metrics.correlation import correlation_matrix
from ..metrics.edges import bin_edges
from ..validation.result import CVResult
from .event_tree import branch_names

_CLASSES = {1: "Signal", 0: "Background"}
_MOST_VARIABLES = 200  # more pictures than this, or a larger matrix, help no one
_BINS = 40
_CURVE_BINS = 100
_CUTS = 100_000  # behind the ROC curve; counting between them is much cheaper than sorting
# Events per class behind the pictures of the variables, which more would not change visibly.
_VALUES_DRAWN = 2_000_000
_LEAST_EVENTS_DRAWN = 20_000
_OUTLIERS = 1e-4  # the share at each end of a variable that does not stretch its axis


def write_gui_histograms(file: Any, cv: CVResult) -> None:
    """Add them below `dataset`, under the names that the branches of `TestTree` have."""
    names = branch_names(cv)
    objects = _variable_histograms(cv.data, names["variables"][:_MOST_VARIABLES])
    if cv.data.task.kind == "binary":
        (score,) = names["scores"]
        edges = bin_edges([cv.scores], _BINS, tail=0).edges
        edges += 1e-6 * (edges - edges[0])  # or ROOT rounds the highest score into the overflow
        method = _score_histograms(cv, edges) | _curves(cv, (edges[0], edges[-1]))
        objects |= {f"Method_{score}/{score}/MVA_{score}_{key}": one for key, one in method.items()}
    # One update writes each directory's index once, not once per histogram.
    file.update({f"dataset/{path}": one for path, one in objects.items()})


def _score_histograms(cv: CVResult, edges: Array) -> dict[str, Any]:
    """Densities of unit area."""
    found = {}
    for label, name in _CLASSES.items():
        rows = cv.data.y == label
        weight = cv.data.weight[rows]
        weight /= weight.sum() * (edges[1] - edges[0])
        for prefix, scores in {"": cv.scores, "Train_": cv.train_scores}.items():
            found[prefix + name[0]] = histogram(scores[rows], weight, edges, f"{cv.name}, {name}")
    return found


def _efficiencies(cv: CVResult, label: int, span: tuple[float, float]) -> Array:
    """The share of a class that passes each cut, from the tightest down."""
    rows = cv.data.y == label
    counts = np.histogram(cv.scores[rows].clip(*span), _CUTS, span, weights=cv.data.weight[rows])[0]
    return np.r_[0, counts[::-1].cumsum()] / counts.sum()


def _curves(cv: CVResult, span: tuple[float, float]) -> dict[str, Any]:
    """The pooled ROC curve in TMVA's three forms, at the centres of bins of signal efficiency."""
    signal, background = (_efficiencies(cv, label, span) for label in _CLASSES)
    centres = (np.arange(_CURVE_BINS) + 0.5) / _CURVE_BINS
    # Negative weights can turn the curve back; its first passage counts.
    passing = np.interp(centres, np.maximum.accumulate(signal), background)
    inverse = np.divide(1, passing, out=np.zeros_like(passing), where=passing > 0)
    curves = {"effBvsS": passing, "rejBvsS": 1 - passing, "invBeffvsSeff": inverse}
    edges = np.linspace(0, 1, _CURVE_BINS + 1)
    return {
        key: histogram(centres, values, edges, cv.name, "Signal efficiency", errors=False)
        for key, values in curves.items()
    }


def _drawn(data: Dataset, label: int, width: int) -> tuple[Array, Array]:
    """The rows of a class, or a random part of a large one, with weights that keep its yield."""
    rows = np.flatnonzero(data.labels == label)
    most = max(_VALUES_DRAWN // width, _LEAST_EVENTS_DRAWN)
    factor = max(len(rows) / most, 1)
    if factor > 1:
        rows = np.sort(np.random.default_rng(0).choice(rows, most, replace=False, shuffle=False))
    return data.X[rows, :width], data.weight[rows] * factor


def _variable_histograms(data: Dataset, names: list[str]) -> dict[str, Any]:
    kinds = dict(zip(data.task.names, safe_names(data.task.names.values()), strict=True))
    suffixes = kinds
    if data.task.kind == "binary":
        kinds, suffixes = _CLASSES, {1: "S", 0: "B"}
    elif data.task.kind == "regression":
        kinds, suffixes = {0: "Regression"}, {0: ""}
    classes = {kind: _drawn(data, label, len(names)) for label, kind in kinds.items()}
    titles, found = data.variables[: len(names)], {}
    for suffix, (kind, (X, weight)) in zip(suffixes.values(), classes.items(), strict=True):
        matrix, title = correlation_matrix(X, weight), f"Correlation Matrix ({kind})"
        found[f"CorrelationMatrix{suffix}"] = percent_matrix(matrix, titles, title)
    for j, (name, title) in enumerate(zip(names, titles, strict=True)):
        # Missing values go to the underflow, as they sort below all others in a BDT.
        columns = [np.fmax(X[:, j], -np.inf) for X, _ in classes.values()]
        edges = bin_edges(columns, _BINS, tail=_OUTLIERS).edges
        for column, (kind, (_, weight)) in zip(columns, classes.items(), strict=True):
            path = f"InputVariables_Id/{name}__{kind}_Id"
            found[path] = histogram(column, weight, edges, title, title)
    return found
