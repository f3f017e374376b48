"""One small model of every kind that can be exported, and events that probe it."""

from dataclasses import replace
from functools import cache

import numpy as np
from exports import LARGEST, on_the_cuts

import rootcv
from rootcv import MLP, Ensemble, EnsembleRegressor, MLPRegressor
from rootcv.tmva import Fisher

N = 900
BDT = rootcv.BDT(18, max_depth=3, learning_rate=0.2)
ADA = rootcv.BDT(9, max_depth=2, boost="ada", learning_rate=0.5)
REGRESSOR = rootcv.BDTRegressor(18, max_depth=3, learning_rate=0.2)
NETWORK = {"layers": (9, 6), "n_steps": 40}
CATEGORIES = {"low": "m < 95", "high": "m > 96"}


def _data(task="binary", ids="event", complete=False, categories=None):
    """`a` has NaN and `c` has two sentinels, unless the data are `complete`."""
    rng = np.random.default_rng(0)
    y = np.arange(N) % (3 if task == "classes" else 2)
    X = rng.normal(size=(N, 3)) * [1, 2, 1] + np.outer(y, [0.8, 1, -0.5])
    truth = {
        "binary": {"y": y},
        "pair": {"y": y, "classes": ["top", "Higgs"]},
        "classes": {"y": y, "classes": ["top", "gg H", "<VBF>"]},
        "target": {"target": 50 + 10 * X[:, 0] + X[:, 1] ** 2},
    }[task]
    spectators = {"m": 100 + 10 * (X[:, 0] + rng.normal(size=N))}
    if not complete:
        X[rng.random(X.shape) < np.outer(0.05 + 0.1 * y, [1, 0, 1])] = np.nan
    event = rng.permutation(N) + 2**40
    event_id = {
        None: None,
        "event": event,
        "list": {"run": event % 7, "event": event},
        "hashed": {"eta": rng.normal(size=N), "phi": rng.normal(size=N)},
    }[ids]
    options = {"spectators": spectators, "event_id": event_id, "categories": categories}
    data = rootcv.Dataset.from_arrays(X, **truth, variables=list("abc"), **options)
    missing = {} if complete else {"c": (-999.0, 0.0)}
    return replace(data, recipe=replace(data.recipe, missing=missing))


def _cv(classifier, data, **options):
    return rootcv.cross_validate(classifier, data, 3, n_jobs=1, **options)


_RESULTS = {
    "mlp": lambda: _cv(MLP(**NETWORK), _data(ids="list")),
    "fisher": lambda: _cv(Fisher(), _data(ids="hashed")),
    "ensemble": lambda: _cv(Ensemble([ADA, MLP(**NETWORK), Fisher(), Ensemble([BDT])]), _data()),
    "flat_ada": lambda: _cv(ADA, _data(ids=None), flat="signal"),
    "flat_in_two": lambda: _cv(BDT, _data(), flat_in=["m", "a"]),
    "categories": lambda: _cv(Fisher(), _data(ids=None, categories=CATEGORIES), flat_in="m"),
    "pair": lambda: _cv(BDT, _data("pair", ids="hashed")),
    "classes": lambda: _cv(BDT, _data("classes")),
    "mixed_classes": lambda: _cv(
        Ensemble([BDT, MLP(**NETWORK)]), _data("classes", categories=CATEGORIES)
    ),
    "one_versus_one": lambda: zoo_result("mixed_classes").versus("<VBF>", "top"),
    "one_versus_rest": lambda: zoo_result("pair").versus("Higgs"),
    "regression": lambda: _cv(REGRESSOR, _data("target")),
    "mixed_regression": lambda: _cv(
        EnsembleRegressor([REGRESSOR, MLPRegressor(**NETWORK)]), _data("target")
    ),
    "whole_fisher": lambda: _cv(Fisher(), _data(complete=True)),
}
ZOO = list(_RESULTS)


@cache
def zoo_result(name):
    return _RESULTS[name]()


def zoo_model(name):
    return replace(zoo_result(name).model, name=name)


def _forests(estimator):
    own = [estimator.forest_] if hasattr(estimator, "forest_") else []
    return own + [forest for one in getattr(estimator, "members_", []) for forest in _forests(one)]


def events_for(model):
    """Rows on every cut and with every odd value, their ids, and Python's scores."""
    rng = np.random.default_rng(1)
    odd = [np.nan, np.inf, -np.inf, LARGEST, -LARGEST, 0.0, -0.0, 1e-45, -999.0, 0.5, -1.0]
    X = np.r_[rng.normal(size=(300, 3)), rng.choice(odd, (300, 3))].astype(np.float32)
    forests = [f for one in model.scorers for part in one.parts for f in _forests(part.estimator)]
    if forests:
        X = np.r_[X, on_the_cuts(forests, rng)]
    further = [
        rng.choice([*odd, *rng.normal(100, 20, 99)], len(X)) for _ in model.recipe.spectators
    ]
    further += [rng.integers(-1, 2, len(X))] * bool(model.recipe.categories)
    X = np.column_stack([X, *further]).astype(np.float32)
    ids = rng.integers(-(2**63), 2**63, len(X))
    ids[:5] = -(2**63), 2**63 - 1, 0, -1, 2**32 + 1
    if model.recipe.hashed_id:
        ids = rng.choice([*odd[3:], *rng.normal(size=30)], (len(X), 2)).astype(np.float32)
    if model.folds.kind != "by_event":
        ids = None
    return X, ids, model.predict(X, ids, assume_new=True)
