"""Streaming samples into histograms of the score."""

from collections.abc import Mapping, Sequence
from typing import Any

import hist
import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..core.names import distinct_names
from ..data.columns import real_numbers
from ..loading.sample import Samples, as_samples, optional_text
from ..model.model import Model
from .score_plan import plan_inputs
from .scoring import Input


def histograms(
    model: Model,
    samples: Mapping[str, Samples],
    bins: Any,
    cut: str | None,
    weight: str | None,
    event_id: str | Sequence[str] | None,
    assume_new: bool,
) -> "dict[str, hist.Hist[Any]]":
    """See `Model.histograms`."""
    if model.task.kind == "multiclass":
        model.task.require("binary", "histograms")
    if not isinstance(samples, Mapping) or not samples:
        raise RootCVError('samples must be a dict by name, as in {"top": "top.root:tree"}.')
    edges, cut, weight = _edges(bins), optional_text("cut", cut), optional_text("weight", weight)
    planned: dict[str, list[tuple[Input, list[str], float]]] = {}
    for name in distinct_names("samples", list(samples)):
        planned[name], seen = [], set()
        for sample in as_samples(f"The sample {name!r}", samples[name]):
            weights = list(filter(None, [weight, sample.weight]))
            for one, tree in plan_inputs(model, [sample], cut, None, event_id, assume_new, weights):
                if (use := (tree.identity, sample.cut, sample.weight)) in seen:
                    raise RootCVError(f"{tree} is listed twice in the sample {name!r}.")
                seen.add(use)
                planned[name].append((one, weights, sample.scale))
    found = {}
    for name, inputs in planned.items():
        axis = hist.axis.Variable(edges, name="score", label=model.name)
        found[name] = hist.Hist(axis, storage=hist.storage.Weight(), name=name, label=name)
        for one, weights, scale in inputs:
            for part in one.scored(model, weights):
                scores = np.minimum(part.scores, np.nextafter(edges[-1], -np.inf))
                scores = np.where(part.scores > edges[-1], part.scores, scores)
                found[name].fill(scores, weight=part.chunk.weights(weights, part.rows, scale))
    return found


def _edges(bins: Any) -> Array:
    edges = real_numbers("bins", getattr(bins, "edges", bins), np.float64)
    if edges.ndim != 1 or len(edges) < 2 or not (np.diff(edges) > 0).all():
        raise RootCVError(
            "bins must be rising edges, such as numpy.linspace(-1, 1, 11), or the result of "
            f"binning(), not {bins!r}."
        )
    return edges
