"""The histograms that TMVAGui's `mvas`, `efficiencies`, `correlations` and `variables` draw."""

from typing import Any

import numpy as np
from uproot.writing.identify import to_TAxis, to_TH1x, to_TH2x, to_THashList, to_TObjString

from ..core.arrays import Array
from ..data.dataset import Dataset
from ..io.objects import histogram
from ..metrics.correlation import correlation_matrix
from ..validation.result import CVResult
from .event_tree import branch_names

_CLASSES = {1: "Signal", 0: "Background"}
_BINS = 40
_CURVE_BINS = 100
_CUTS = 100_000  # behind the ROC curve; counting between them is much cheaper than sorting
# Events per class behind the pictures of the variables, which more would not change visibly.
_VALUES_DRAWN = 2_000_000
_LEAST_EVENTS_DRAWN = 20_000
# As in TMVA, outliers do not stretch an axis beyond this many standard deviations.
_VARIABLE_REACH, _SCORE_REACH = 8, 10


def write_gui_histograms(file: Any, cv: CVResult) -> None:
    """Add them below `dataset`, under the names that the branches of `TestTree` have."""
    names = branch_names(cv)
    score = names["score"]
    edges = _edges(cv.scores, _SCORE_REACH)
    method = _score_histograms(cv, edges) | _curves(cv, (edges[0], edges[-1]))
    objects = {f"Method_{score}/{score}/MVA_{score}_{key}": one for key, one in method.items()}
    objects |= _variable_histograms(cv.data, names["variables"])
    # One update writes each directory's index once, not once per histogram.
    file.update({f"dataset/{path}": one for path, one in objects.items()})


def _edges(values: Array, reach: float) -> Array:
    finite = values[np.isfinite(values)].astype(np.float64, copy=False)
    if not len(finite):
        return np.linspace(0, 1, _BINS + 1)
    mean, width = finite.mean(), reach * finite.std()
    low, high = max(finite.min(), mean - width), min(finite.max(), mean + width)
    margin = max(1e-5 * (high - low), 1e-9 * abs(high)) if high > low else max(1.0, abs(high))
    return np.linspace(low, high + margin, _BINS + 1)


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
    return {
        key: to_TH1x(
            fName=None,
            fTitle=cv.name,
            data=np.pad(values, 1),
            fEntries=_CURVE_BINS,
            fTsumw=values.sum(),
            fTsumw2=(values * values).sum(),
            fTsumwx=(values * centres).sum(),
            fTsumwx2=(values * centres**2).sum(),
            fSumw2=np.zeros(_CURVE_BINS + 2),
            fXaxis=to_TAxis("xaxis", "Signal efficiency", _CURVE_BINS, 0.0, 1.0),
        )
        for key, values in curves.items()
    }


def _drawn(data: Dataset, label: int) -> tuple[Array, Array]:
    """The rows of a class, or a random part of a large one, with weights that keep its yield."""
    rows = np.flatnonzero(data.y == label)
    most = max(_VALUES_DRAWN // data.X.shape[1], _LEAST_EVENTS_DRAWN)
    factor = max(len(rows) / most, 1)
    if factor > 1:
        rows = np.sort(np.random.default_rng(0).choice(rows, most, replace=False, shuffle=False))
    return data.X.take(rows, axis=0), data.weight[rows] * factor


def _variable_histograms(data: Dataset, names: list[str]) -> dict[str, Any]:
    classes = {name: _drawn(data, label) for label, name in _CLASSES.items()}
    found = {
        f"CorrelationMatrix{kind[0]}": _matrix(correlation_matrix(X, weight), data.variables, kind)
        for kind, (X, weight) in classes.items()
    }
    for j, (name, title) in enumerate(zip(names, data.variables, strict=True)):
        # Missing values go to the underflow, as they sort below all others in a BDT.
        columns = [np.fmax(X[:, j], -np.inf) for X, _ in classes.values()]
        edges = _edges(np.concatenate(columns), _VARIABLE_REACH)
        for column, (kind, (_, weight)) in zip(columns, classes.items(), strict=True):
            path = f"InputVariables_Id/{name}__{kind}_Id"
            found[path] = histogram(column, weight, edges, title, title)
    return found


def _matrix(correlations: Array, labels: list[str], kind: str) -> Any:
    """A TH2F of whole percents. What is undefined, as for a constant variable, is left empty."""
    n = len(labels)
    percent = np.nan_to_num(np.round(100 * correlations)).astype(np.float32)

    def axis(name: str) -> Any:
        texts = [to_TObjString(label) for label in labels]
        for number, text in enumerate(texts, 1):
            text.bases[0]._members["@fUniqueID"] = number  # ROOT finds a bin's label by this
        return to_TAxis(name, "", n, 0.0, float(n), fLabels=to_THashList(texts))

    no_statistics = dict.fromkeys(["w", "w2", "wx", "wx2", "wy", "wy2", "wxy"], 0.0)
    return to_TH2x(
        fName=None,
        fTitle=f"Correlation Matrix ({kind.lower()})",
        data=np.pad(percent, 1).ravel(),
        fEntries=n * n,
        fSumw2=np.zeros((n + 2) ** 2),
        fXaxis=axis("xaxis"),
        fYaxis=axis("yaxis"),
        fMinimum=-100.0,
        fMaximum=100.0,
        **{f"fTsum{moment}": value for moment, value in no_statistics.items()},
    )
