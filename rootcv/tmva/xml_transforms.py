"""The variable transformations of a weights file, rounded step by step as in `TMVA::Reader`.

A cut lies among the training values, so a last bit can decide a leaf.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from xml.etree.ElementTree import Element

import numpy as np
from scipy.special import erfinv

from ..core.arrays import Array
from .xml_parts import Unsupported, numbers, only

_FINE_BINS = 10_000  # in which TMVA tabulates a cumulative distribution
_TINY = 1e-12

Step = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class Transforms:
    """Each step with the columns that it replaces, and the ranges that normalised the target."""

    steps: list[tuple[list[int], Step]] = field(default_factory=list)
    target_ranges: list[Array] = field(default_factory=list)

    def variables(self, X: Array) -> Array:
        X = X.copy() if self.steps else X
        for columns, step in self.steps:
            X[:, columns] = step(X[:, columns])
        return X

    def target(self, response: Array) -> Array:
        value = response.astype(np.float32)
        for low, high in reversed(self.target_ranges):
            value = low + (value + 1) / (_scale(low, high) * 2)
        return value.astype(np.float64)


def read_transforms(setup: Element, labels: list[str]) -> Transforms:
    found = Transforms()
    for transform in setup.iterfind("Transformations/Transform"):
        if (name := transform.attrib["Name"]) == "Id":
            continue
        inputs = _selection(transform, "Input") or [("Variable", label) for label in labels]
        own = [i for i, (kind, _) in enumerate(inputs) if kind == "Variable"]
        elementwise = name == "Normalize" and transform.get("UseOffsetOrNot") != "NoOffset"
        if _selection(transform, "Output") not in ([], inputs):
            raise Unsupported(f"its VarTransform {name} reorders the variables")
        if len(own) < len(inputs) and not elementwise:
            raise Unsupported(f"its VarTransform {name} acts on a target or spectator")
        step: Step
        if elementwise:
            ranges = only(transform, "Class").iterfind("*/*")
            limits = np.array([(one.attrib["Min"], one.attrib["Max"]) for one in ranges], "f4")
            # Files from before TMVA 4.1 name no inputs, and list the targets after the variables.
            kinds = [kind for kind, _ in inputs] + ["Target"] * (len(limits) - len(inputs))
            if "Target" in kinds:
                found.target_ranges.append(limits[kinds.index("Target")])
            step = partial(_normalised, *limits[own].T)
        elif name == "Decorrelation":
            step = partial(_mixed, 0.0, numbers(transform, "Matrix").reshape(len(own), len(own)).T)
        elif name == "PCA":
            axes = numbers(transform, "Eigenvectors").reshape(len(own), len(own))
            step = partial(_mixed, numbers(transform, "Statistics").reshape(len(own)), axes)
        elif name in ("Gauss", "Uniform"):
            tables = [_cumulative(only(one, "*/PDF")) for one in transform.iterfind("Variable")]
            if len(tables) != len(own):
                raise KeyError("the distribution of a variable")
            step = partial(_flattened, tables, transform.get("FlatOrGauss") != "Flat")
        else:
            raise Unsupported(f"its VarTransform {name} is unknown")
        found.steps.append(([labels.index(inputs[i][1]) for i in own], step))
    return found


def _selection(transform: Element, side: str) -> list[tuple[str, str]]:
    chosen = transform.iterfind(f"Selection/{side}/{side}")
    return [(one.attrib["Type"], one.attrib["Label"]) for one in chosen]


def _scale(low: Array, high: Array) -> Array:
    return (1 / (high - low).astype(np.float64)).astype(np.float32)


def _normalised(low: Array, high: Array, X: Array) -> Array:
    return (X - low) * _scale(low, high) * 2 - 1


def _mixed(centre: Array | float, matrix: Array, X: Array) -> Array:
    return (X.astype(np.float64) - centre) @ matrix


def _cumulative(pdf: Element) -> Step:
    """Straight lines through the stored bins, sampled in fine bins, and straight lines again."""
    if (pdf.attrib["InterpolMethod"], pdf.attrib["MaxNSmooth"]) != ("1", "0"):
        raise Unsupported("its VarTransform Gauss has smoothed distributions")
    shares = numbers(pdf, "Histogram").astype(np.float32)
    low, high = (float(only(pdf, "Histogram").attrib[end]) for end in ("XMin", "XMax"))
    uneven = pdf.find("HistogramBinning") is not None
    edges = numbers(pdf, "HistogramBinning") if uneven else np.linspace(low, high, len(shares) + 1)
    fine = edges[0] + (np.arange(_FINE_BINS) + 0.5) * ((edges[-1] - edges[0]) / _FINE_BINS)
    sampled = _straight((edges[:-1] + edges[1:]) / 2, shares, fine)
    sampled = np.where(sampled > _TINY, sampled, shares[np.searchsorted(edges, fine, "right") - 1])
    return partial(_straight, fine, np.maximum(sampled, _TINY).astype(np.float32))


def _straight(nodes: Array, values: Array, x: Array) -> Array:
    """Linear interpolation that goes on beyond the ends."""
    left = nodes[1:-1].searchsorted(x)
    return values[left] + (x - nodes[left]) * (np.diff(values.astype(float)) / np.diff(nodes))[left]


def _flattened(tables: list[Step], gaussian: bool, X: Array) -> Array:
    shares = np.column_stack([table(column) for table, column in zip(tables, X.T, strict=True)])
    shares = np.minimum(np.fmax(shares, 1e-9), 1 - 1e-9)
    if not gaussian:
        return shares
    return 1.414213562 * erfinv(np.clip(2 * shares - 1, -0.99999999, 0.99999999))  # TMVA's √2
