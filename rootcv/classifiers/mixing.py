"""How the members of an ensemble are added up, and fitting their weights."""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp

from ..bdt.forest import linked
from ..core.arrays import Array
from .traits import final_step, gives_probability, predicts_target

LEAST_PROBABILITY = 1e-7  # so that a member's certainty is finite, and can be outvoted
# The weights are pulled towards equal shares as by a measurement with this error.
_PRIOR_WIDTH = 0.3


def score_kind(member: Any) -> str:
    """Whether a two-class score is a "probability" p, "centred" as 2p − 1, or "plain"."""
    if predicts_target(member):
        return "plain"
    if gives_probability(member):
        return "probability"
    return "centred" if getattr(final_step(member)[1], "centred_score", False) else "plain"


def terms_of(member: Any, scores: Array) -> Array:
    """What a member adds, as outputs × events: log-odds, log-probabilities or its plain score."""
    if scores.ndim == 2:
        return _log(scores.T)
    if (kind := score_kind(member)) == "plain":
        return scores[None]
    p = scores[None] if kind == "probability" else (1 + scores[None]) / 2
    return _log(p) - _log(1 - p)


def _log(probability: Array) -> Array:
    return np.log(np.maximum(probability, LEAST_PROBABILITY))


def _added(terms: Any, weights: Array, intercept: Array) -> Array:
    # Not BLAS, whose rounding would depend on the threads and on the other events.
    return sum(w * term for w, term in zip(weights, terms, strict=True)) + intercept[:, None]


def mixed(terms: Any, weights: Array, intercept: Array, regression: bool) -> Array:
    """The ensemble's scores, from each member's terms."""
    sums = _added(terms, weights, intercept)
    link = "identity" if regression else "softmax" if len(sums) > 1 else "tanh"
    norm = 2.0 if link == "tanh" else 1.0
    return linked(lambda a, b: sums[:, a:b], sums.shape[1], link, norm, len(sums), 0.0, 1)


def fit_weights(terms: Array, y: Array, weight: Array, regression: bool) -> tuple[Array, Array]:
    """The likeliest weights (≥ 0) and intercept. `terms` is members × outputs × events."""
    n_members, n_outputs, _ = terms.shape
    # In these units an event counts as much as it is worth, whatever the weights' scale.
    weight = (weight / np.abs(weight).max()).astype(np.float32).astype(np.float64)
    weight *= np.abs(weight).sum() / np.square(weight).sum()
    centre, unit = 0.0, 1.0
    if regression:
        centre = np.average(y, weights=np.abs(weight))
        unit = np.sqrt(np.average((terms.mean(axis=0)[0] - y) ** 2, weights=np.abs(weight))) or 1.0
        terms, y = (terms - centre) / unit, (y - centre) / unit
    truth = y == np.arange(n_outputs)[:, None] if n_outputs > 1 else y[None]
    equal = np.r_[np.full(n_members, 1 / n_members), np.zeros(n_outputs)]
    size = np.abs(weight).sum()

    def objective(values: Array) -> tuple[float, Array]:
        sums = _added(terms, values[:n_members], values[n_members:])
        losses, expected = _losses(sums, truth, regression)
        errors, pulls = (expected - truth) * weight, (values - equal) / _PRIOR_WIDTH
        slopes = np.r_[np.einsum("mke,ke->m", terms, errors), errors.sum(axis=1)]
        total = (losses * weight).sum() + np.square(pulls).sum() / 2
        return total / size, (slopes + pulls / _PRIOR_WIDTH) / size

    bounds = [(0, None)] * n_members + [(None, None)] * n_outputs
    exactly = {"ftol": 1e-13, "gtol": 1e-7}
    best = minimize(objective, equal, jac=True, method="L-BFGS-B", bounds=bounds, options=exactly).x
    # If no member helps, the score still ranks the events, and claims next to nothing.
    weights = best[:n_members] if best[:n_members].any() else equal[:n_members] / 100
    return weights, best[n_members:] * unit + centre * (1 - weights.sum())


def _losses(sums: Array, truth: Array, regression: bool) -> tuple[Array, Array]:
    """Each event's loss, and the truth that the sums expect."""
    if regression:
        return np.square(sums - truth)[0] / 2, sums
    if len(sums) == 1:
        return (np.logaddexp(0, sums) - sums * truth)[0], expit(sums)
    norm = logsumexp(sums, axis=0)
    return norm - (sums * truth).sum(axis=0), np.exp(sums - norm)
