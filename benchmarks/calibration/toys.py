"""Weighted toy events, and classifiers whose behaviour is known."""

import zlib

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from rootcv import Dataset

SHIFTS = np.array([0.8, 0.4, 0.8, 0.4])  # so (a, b) and (c, d) separate equally well
VARIABLES = ["a", "b", "c", "d"]


def toy(rng, n, *, shifts=SHIFTS, heavy_tail=False) -> Dataset:
    """`n` rows of Gaussian toy data, half of them signal, with an independent `mass`.

    Weights are log-normal and 5% are negative. A third of the rows come in pairs: two similar
    candidates of one event. With `heavy_tail`, high `a` is simulated ten times more thinly.
    """
    events = n * 5 // 6
    y = np.arange(events) % 2
    X = rng.normal(size=(events, len(shifts))) + np.outer(y, shifts)
    weight = rng.lognormal(0, 0.5, events) * np.where(rng.random(events) < 0.05, -1, 1)
    mass = 100 + rng.exponential(50, events)
    event = np.r_[:events, : n - events]
    if heavy_tail:
        in_tail = X[:, 0] - y * shifts[0] > 1
        weight[in_tail] *= 10
        event = event[(~in_tail | (rng.random(events) < 0.1))[event]]
    return Dataset.from_arrays(
        X[event] + rng.normal(0, 0.2, (len(event), len(shifts))),
        y[event],
        weight=(weight * np.where(y, 0.02, 1))[event],
        variables=VARIABLES,
        event_id=rng.permutation(events)[event],
        spectators={"mass": mass[event] + rng.normal(0, 2, len(event))},
    )


def with_variables(data: Dataset, names, weight=None) -> Dataset:
    columns = [data.variables.index(name) for name in names]
    return Dataset.from_arrays(
        data.X[:, columns],
        data.y,
        weight=data.weight if weight is None else weight,
        variables=names,
        event_id=data.event_id,
    )


class Fisher(ClassifierMixin, BaseEstimator):
    """The linear discriminant: too few parameters to overtrain."""

    def fit(self, X, y, sample_weight=None):
        terms = np.column_stack([X, np.ones(len(X))])
        weighted = terms.T * (1 if sample_weight is None else sample_weight)
        self.coefficients_ = np.linalg.solve(weighted @ terms, weighted @ (2 * y - 1))
        return self

    def decision_function(self, X):
        return X @ self.coefficients_[:-1] + self.coefficients_[-1]


class Dice(ClassifierMixin, BaseEstimator):
    """Scores at random, so an event's training and held-out scores are independent."""

    def fit(self, X, y, sample_weight=None):
        self.seed_ = zlib.crc32(X.tobytes())
        return self

    def decision_function(self, X):
        return np.random.default_rng(self.seed_).normal(size=len(X))
