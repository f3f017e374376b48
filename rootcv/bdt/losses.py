"""What distinguishes the kinds of boosting: leaf values, and the next tree's targets."""

import math
from typing import Any

from ..core.arrays import Array
from .jit import inlined, kernel
from .routing import BLOCK
from .simd import (
    full_like,
    interleave,
    load16,
    round_to_float32,
    store,
    view_as_float32,
    view_as_uint32,
    where,
)

LOGISTIC, ADABOOST, SOFTMAX, SQUARED = range(4)
# A Newton step in the log-odds is capped: signed weights or a rare class can make it huge.
MAX_STEP = 8.0
MAX_LOG_ODDS = 30.0
# An AdaBoost tree without mistakes would otherwise get an infinite weight.
LEAST_ERROR = 1e-7
# Boosted weights below this become zero, since subnormal floats are slow.
_LEAST_WEIGHT = 1e-25
# Their mean is 1. Only cancelling weights take one this far, on its way to infinity.
_MOST_WEIGHT = 1e10
# Adding this leaves a small float32 rounded to a whole number, in its lowest bits.
_ROUNDER = 1.5 * 2**23


@inlined
def _exp(x: Any) -> Any:
    """exp of a float32 vector, to 3e-7."""
    shifted = x * (1 / math.log(2)) + _ROUNDER
    power = shifted - _ROUNDER
    r = x - power * 0.693359375 + power * 2.12194440e-4  # ln 2 in two parts
    series = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    return view_as_float32(view_as_uint32(series) + (view_as_uint32(shifted) << 23))


@inlined
def absolute(x: Any) -> Any:
    return view_as_float32(view_as_uint32(x) & 0x7FFFFFFF)


@kernel
def newton_values(leaf_sums: Array, rate: float, most: float, values: Array) -> None:
    for leaf in range(len(values)):
        gradient, hessian = leaf_sums[leaf, 0], leaf_sums[leaf, 1]
        step = gradient / hessian if hessian > 0 else 0.0
        values[leaf] = rate * min(max(step, -most), most)


@inlined
def _odds(log_odds: Any) -> Any:
    x = round_to_float32(log_odds)
    return _exp(where(x > MAX_LOG_ODDS, MAX_LOG_ODDS, where(x < -MAX_LOG_ODDS, -MAX_LOG_ODDS, x)))


@kernel
def logistic_pairs(margin: Array, weights: Array, start: int, pairs: Array) -> None:
    """Hessian and gradient of the log loss for one block. The margin is half the log-odds.

    Every hessian takes |weight|. That keeps it positive and leaves the minimum where it is.
    """
    for at in range(start, start + BLOCK, 16):
        odds_against = _odds(load16(margin, at) * -2)
        p = 1 / (1 + odds_against)
        q = odds_against * p
        background, signal = load16(weights, at), load16(weights, weights.shape[1] + at)
        hessian = (absolute(signal) + absolute(background)) * (p * q)
        store(pairs, 2 * at, interleave(hessian, signal * q - background * p))


@kernel
def softmax_pairs(margins: Array, weights: Array, start: int, pairs: Array) -> None:
    """The same for each of several classes. `pairs` is classes × cells × 2."""
    n_classes, n_cells = weights.shape
    for at in range(start, start + BLOCK, 16):
        top = load16(margins, at)
        for k in range(1, n_classes):
            margin = load16(margins, k * margins.shape[1] + at)
            top = where(margin > top, margin, top)
        all_odds = total = size = full_like(load16(weights, at), 0)
        for k in range(n_classes):
            odds = _odds(load16(margins, k * margins.shape[1] + at) - top)
            store(pairs, 2 * (k * n_cells + at), odds)
            weight = load16(weights, k * n_cells + at)
            all_odds, total, size = all_odds + odds, total + weight, size + absolute(weight)
        for k in range(n_classes):
            here = k * n_cells + at
            p = load16(pairs, 2 * here) / all_odds
            # The floor stands for what float32 loses of 1 − p.
            hessian = size * (p * (1 - p + 1e-7))
            store(pairs, 2 * here, interleave(hessian, load16(weights, here) - total * p))


@kernel
def squared_pairs(margin: Array, weights: Array, start: int, pairs: Array) -> None:
    for at in range(start, start + BLOCK, 16):
        weight, wanted = load16(weights, at), load16(weights, weights.shape[1] + at)
        gradient = wanted - weight * round_to_float32(load16(margin, at))
        store(pairs, 2 * at, interleave(absolute(weight), gradient))


@kernel
def adaboost_values(
    leaf_sums: Array, beta: float, target: float, values: Array
) -> tuple[float, float]:
    """Leaf values ±α. Returns e^α and the factor that brings the weights back to `target`."""
    total = lead = 0.0
    for leaf in range(len(values)):
        lead += abs(leaf_sums[leaf, 0])
        total += leaf_sums[leaf, 1]
    # Negative weights can make the error negative; TMVA takes its size too.
    error = min(max(abs(1 - lead / total) / 2, LEAST_ERROR), 0.5) if total > 0 else 0.5
    alpha = beta * math.log((1 - error) / error)
    for leaf in range(len(values)):
        values[leaf] = alpha if leaf_sums[leaf, 0] > 0 else -alpha
    boost = math.exp(min(alpha, MAX_LOG_ODDS))
    return boost, target / (total * (1 - error + error * boost)) if total > 0 else 1.0


@inlined
def _boosted(weight: Any, wrong: Any, boost: float, scale: float) -> Any:
    """As in TMVA, a negative weight shrinks where a positive one grows."""
    grown = where(weight < 0, full_like(weight, scale / boost), scale * boost)
    weight = weight * where(wrong, grown, scale)
    weight = where(weight < _MOST_WEIGHT, weight, _MOST_WEIGHT)
    weight = where(weight > -_MOST_WEIGHT, weight, -_MOST_WEIGHT)
    return where(absolute(weight) < _LEAST_WEIGHT, 0, weight)


@kernel
def adaboost_pairs(
    votes: Array, boost: float, scale: float, weights: Array, start: int, pairs: Array
) -> None:
    """Boost the weights of a block's misclassified events, and give their sum and difference."""
    for at in range(start, start + BLOCK, 16):
        vote = load16(votes, at - start)
        background = _boosted(load16(weights, at), vote > 0, boost, scale)
        signal = _boosted(load16(weights, weights.shape[1] + at), vote < 0, boost, scale)
        store(weights, at, background)
        store(weights, weights.shape[1] + at, signal)
        store(pairs, 2 * at, interleave(signal + background, signal - background))
