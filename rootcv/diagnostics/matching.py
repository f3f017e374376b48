"""The classifier of `reweight`: a cautious BDT, and one more tree for each variable.

A BDT that is grown until every distribution matches has also learnt much noise, which costs
effective events. So it stops early, and what is left of each variable's mismatch is taken out by
raking: a factor for each bin of that variable, adjusted in turn until the bins agree.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ..bdt.estimator import BDT
from ..bdt.forest import Forest
from ..core.arrays import Array

_BINS, _SWEEPS = 32, 6
_EVENTS_FOR_BINS = 20_000
# A difference between the factors of neighbouring bins must be backed by about so many events.
_STIFFNESS = 400, 3000  # within these limits, a tenth of the smaller sample


class MatchingBDT(BDT):
    """Its odds make the background's distribution of each variable that of the signal."""

    @classmethod
    def sized_for(cls, n_rows: int) -> "MatchingBDT":
        growth = float(np.clip(n_rows / 100_000, 1, 30))
        return cls(
            100,
            max_depth=5,
            learning_rate=0.02 * growth**0.5,
            min_leaf_fraction=0.025 / growth**0.5,
            min_leaf_events=100,
            subsample=0.3,
        )

    def fit_and_score(self, X: Array, y: Array, weight: Array, groups: Any = None) -> Array:
        scores = np.clip(super().fit_and_score(X, y, weight, groups), -0.99, 0.99)
        original, target = (np.flatnonzero((y == label) & (weight != 0)) for label in (0, 1))
        cuts = [_cuts(column) for column in X[_spread(np.r_[original, target])].T]
        wanted = [
            np.bincount(_bins(X[target, j], own), weight[target], len(own) + 1)
            for j, own in enumerate(cuts)
        ]
        bins = [_bins(X[original, j], own) for j, own in enumerate(cuts)]
        current = weight[original] * (1 + scores[original]) / (1 - scores[original])
        stiffness = np.clip(min(len(original), len(target)) / 10, *_STIFFNESS)
        logs = _raked(current, bins, wanted, stiffness)
        self.with_forest(_with_trees(self.forest_, cuts, logs))
        return self.forest_.scores(X)

    def plain(self) -> BDT:
        """The same trees in a class that files and exports know."""
        return BDT(**self.get_params()).with_forest(self.forest_)


def _spread(rows: Array) -> Array:
    return rows[:: 1 + len(rows) // _EVENTS_FOR_BINS]


def _cuts(values: Array) -> Array:
    """Missing values fail every cut, so if there are many they get a bin of their own."""
    levels = np.arange(1, _BINS) / _BINS
    ordered = np.sort(np.fmax(values, -np.inf))
    return np.unique(np.nan_to_num(ordered[(levels * len(ordered)).astype(int)]))


def _bins(values: Array, cuts: Array) -> Array:
    return cuts.searchsorted(np.fmax(values, -np.inf), "right").astype(np.uint8)


def _raked(weight: Array, bins: list[Array], wanted: list[Array], stiffness: float) -> list[Array]:
    """For each variable, the log of each bin's factor: damped Newton steps on a smooth fit."""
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
    return logs


def _with_trees(forest: Forest, cuts: list[Array], logs: list[Array]) -> Forest:
    """Each cut splits the last leaf of its variable's tree. A margin is half the log-odds."""
    sizes = list(map(len, cuts))
    return replace(
        forest,
        n_splits=np.concatenate([forest.n_splits, sizes], dtype=np.int32),
        leaf=np.concatenate([forest.leaf, *map(np.arange, sizes)], dtype=np.int32),
        variable=np.concatenate(
            [forest.variable, np.arange(len(cuts)).repeat(sizes)], dtype=np.int32
        ),
        cut=np.concatenate([forest.cut, *cuts], dtype=np.float32),
        value=np.concatenate([forest.value, *(log / 2 for log in logs)], dtype=np.float32),
    )
