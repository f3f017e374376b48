"""The classifier of `reweight`: a cautious BDT, and one more tree for each variable.

A BDT that is grown until every distribution matches has also learnt much noise, which costs
effective events. So it is only as bold as the correlations need. What is left of each variable's
own mismatch is taken out by raking: a factor for each bin, adjusted in turn until the bins agree.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import ndtri

from ..bdt.estimator import BDT
from ..bdt.forest import Forest
from ..core.arrays import Array

_BOLDNESS = 1, 2, 4, 8, 16
_CORRELATION_TOLERANCE, _FALSE_ALARMS = 0.05, 0.01
_BINS, _SWEEPS = 32, 6
_ENOUGH_EVENTS = 50_000  # to place bins, or to measure a correlation
# A difference between the factors of neighbouring bins must be backed by about so many events:
# a tenth of the smaller sample, within these limits.
_STIFFNESS = 400, 3000


class MatchingBDT(BDT):
    """Its odds give the background (the original) the distributions of the signal (the target)."""

    def fit_and_score(self, X: Array, y: Array, weight: Array, groups: Any = None) -> Array:
        original, target = (np.flatnonzero((y == label) & (weight != 0)) for label in (0, 1))
        cuts = [_cuts(column) for column in X[_some(np.r_[original, target])].T]
        bins, target_bins = (_bins(X, rows, cuts) for rows in (original, target))
        wanted = [
            np.bincount(own, weight[target], len(edges) + 1)
            for own, edges in zip(target_bins, cuts, strict=True)
        ]
        stiffness = np.clip(min(len(original), len(target)) / 10, *_STIFFNESS)
        for boldness in _BOLDNESS:
            self.set_params(
                n_trees=100,
                max_depth=5,
                learning_rate=0.02 * boldness,
                min_leaf_fraction=0.025 / boldness,
                min_leaf_events=100,
                subsample=0.3,
            )
            scores = super().fit_and_score(X, y, weight)[original].clip(-0.99, 0.99)
            odds = (1 + scores) / (1 - scores)
            logs, raked = _raked(weight[original] * odds, bins, wanted, stiffness)
            if _correlations_agree((bins, raked), (target_bins, weight[target])):
                break
        return self.with_forest(_with_trees(self.forest_, cuts, logs)).forest_.scores(X)

    def plain(self) -> BDT:
        """The same trees in a class that files and exports know."""
        return BDT(**self.get_params()).with_forest(self.forest_)


def _some(rows: Array) -> Array:
    return rows[:: 1 + len(rows) // _ENOUGH_EVENTS]


def _cuts(values: Array) -> Array:
    """Missing values fail every cut, so if there are many they get a bin of their own."""
    ordered = np.sort(np.fmax(values, -np.inf))
    return np.unique(np.nan_to_num(ordered[np.arange(1, _BINS) * len(ordered) // _BINS]))


def _bins(X: Array, rows: Array, cuts: list[Array]) -> Array:
    """Variables × rows."""
    bins = np.empty((len(cuts), len(rows)), np.uint8)
    for j, own in enumerate(cuts):
        bins[j] = own.searchsorted(np.fmax(X[rows, j], -np.inf), "right")
    return bins


def _raked(
    weight: Array, bins: Array, wanted: list[Array], stiffness: float
) -> tuple[list[Array], Array]:
    """The log of each bin's factor, by damped Newton steps on a smooth fit, and the new weights."""
    logs = [np.zeros(len(sums)) for sums in wanted]
    for _ in range(_SWEEPS):
        for own, goal, log in zip(bins, wanted, logs, strict=True):
            differences = np.diff(np.eye(len(log)), axis=0)
            penalty = stiffness * differences.T @ differences
            found = np.bincount(own, weight, len(log))
            curvature = np.diag(np.maximum(found, goal).clip(1)) + penalty
            step = np.linalg.solve(curvature, goal - found - penalty @ log).clip(-1, 1)
            log += step
            weight = weight * np.exp(step)[own]
    return logs, weight


def _correlations_agree(*samples: tuple[Array, Array]) -> bool:
    """Whether two samples' correlations of ranks, and of distances from the centre, are alike."""
    found, variance = [], np.zeros((2 * len(samples[0][0]),) * 2)
    centre = samples[1][0].mean(axis=1, keepdims=True)
    for bins, weight in samples:
        rows = _some(np.arange(len(weight)))
        ranks, shares = bins[:, rows] - centre, weight[rows] / weight[rows].sum()
        features = np.r_[ranks, np.abs(ranks)]
        features -= (features @ shares)[:, None]
        features /= np.sqrt((features**2 @ shares).clip(1e-6))[:, None]
        found.append((features * shares) @ features.T)
        variance += (features * shares) ** 2 @ features.T**2
    variable = np.tile(np.arange(len(centre)), 2)
    pairs = variable[:, None] < variable
    chance = -ndtri(_FALSE_ALARMS / 2 / max(pairs.sum(), 1)) * np.sqrt(variance)
    return bool((np.abs(found[0] - found[1]) <= chance.clip(_CORRELATION_TOLERANCE))[pairs].all())


def _with_trees(forest: Forest, cuts: list[Array], logs: list[Array]) -> Forest:
    """Each cut splits the last leaf of its variable's tree. A margin is half the log-odds."""
    sizes = list(map(len, cuts))
    variables = np.arange(len(cuts)).repeat(sizes)
    return replace(
        forest,
        n_splits=np.concatenate([forest.n_splits, sizes], dtype=np.int32),
        leaf=np.concatenate([forest.leaf, *map(np.arange, sizes)], dtype=np.int32),
        variable=np.concatenate([forest.variable, variables], dtype=np.int32),
        cut=np.concatenate([forest.cut, *cuts], dtype=np.float32),
        value=np.concatenate([forest.value, *(log / 2 for log in logs)], dtype=np.float32),
    )
