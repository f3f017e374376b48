"""Toy datasets for the tests of cross-validation and tuning."""

from dataclasses import replace

import numpy as np

from rootcv import Dataset


def gaussians(n=600, shift=0.7, seed=0, weighted=True, negative=0.0, ids=True):
    rng = np.random.default_rng(seed)
    y = (np.arange(n) < n // 2).astype(int)
    X = rng.normal(size=(n, 3)) + shift * y[:, None] * [1, 0.5, 0]
    weight = rng.lognormal(0, 0.5, n) if weighted else np.ones(n)
    weight = np.where(rng.random(n) < negative, -0.5 * weight, weight)
    event_id = rng.permutation(n) + 2**40 if ids else None
    return Dataset.from_arrays(X, y, weight=weight, event_id=event_id, variables=["a", "b", "c"])


def tampered(data, rows, seed=0):
    """The same events, with other labels and weights in `rows`."""
    rng = np.random.default_rng(seed)
    y, weight = data.y.copy(), data.weight.copy()
    y[rows] = rng.permutation(y[rows])
    y[np.flatnonzero(rows)[:9]] = 0
    weight[rows] = rng.lognormal(2, 1, rows.sum())
    return replace(data, y=y, weight=weight, sample=(1 - y).astype(np.int16))


def rescaled(data, signal=1.0, background=1.0):
    return replace(data, weight=data.weight * np.where(data.y, signal, background))
