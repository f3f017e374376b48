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


def three_classes(n=600, seed=0, ids=True):
    rng = np.random.default_rng(seed)
    y = np.repeat([0, 1, 2], [n // 2, n // 3, n - n // 2 - n // 3])
    X = rng.normal(size=(n, 3)) + np.array([[0, 0, 0], [1.2, 0, 0], [0, 1.2, 0]])[y]
    options = {"weight": rng.lognormal(0, 0.5, n), "event_id": rng.permutation(n) if ids else None}
    return Dataset.from_arrays(
        X, y, classes=["top", "ggH", "VBF"], variables=list("abc"), **options
    )


def regression(n=600, seed=0, ids=True):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    target = 50 + 10 * X[:, 0] + 3 * X[:, 1] ** 2 + rng.normal(size=n)
    options = {"weight": rng.lognormal(0, 0.5, n), "event_id": rng.permutation(n) if ids else None}
    return Dataset.from_arrays(X, target=target, variables=list("abc"), **options)


def categorised(data, **cuts):
    """The same events, by default in the categories c < 0 and c >= 0."""
    truth = {"target": data.y} if data.task.kind == "regression" else {"y": data.y}
    return Dataset.from_arrays(
        data.X,
        **truth,
        classes=data.classes if data.task.kind == "multiclass" else None,
        weight=data.weight,
        event_id=data.event_id,
        variables=data.variables,
        spectators=data.spectators,
        categories=cuts or {"low": "c < 0", "high": "c >= 0"},
    )


def with_mass(n=6000, seed=0):
    """The first variable follows the spectator `m`, so a cut on a plain score sculpts it."""
    data = gaussians(n, seed=seed)
    rng = np.random.default_rng(seed + 1)
    mass = 100 + 20 * (0.7 * data.X[:, 0] + 0.7 * rng.normal(size=n))
    return replace(data, spectators={"m": mass, "p": data.X[:, 1] + rng.normal(size=n)})
