"""Cross-validation with XGBoost and LightGBM, set up to grow the forest that a BDT grows."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from benchmarks.peers.events import Events
from benchmarks.registry import CORES, require
from benchmarks.timing import Contender


@dataclass(frozen=True)
class Forest:
    """Settings for every side, named as `rootcv.BDT` names them."""

    n_trees: int
    max_depth: int
    learning_rate: float = 0.05
    min_leaf_fraction: float = 0.005
    subsample: float = 1.0
    max_bins: int = 256

    def min_leaf_hessian(self, n_events: int, n_classes: int = 2) -> float:
        """The leaf's share of the first tree's hessian, p·(1 − p) or 1 for each event drawn."""
        each = (1 - 1 / n_classes) / n_classes if n_classes else 1
        return self.min_leaf_fraction * self.subsample * n_events * each


def count_classes(events: Events) -> int:
    """Zero for a target."""
    return 0 if events.y.dtype.kind == "f" else int(events.y.max()) + 1


def for_training(events: Events) -> Events:
    """Classes of equal total weight, with a mean weight of 1."""
    if (k := count_classes(events)) == 0:
        return events
    balanced = events.for_training()
    return replace(balanced, weight=balanced.weight * (2 / k))


def figure(test: Events, found: np.ndarray) -> float:
    """The ROC integral, the log loss or the RMSE, as the task asks."""
    if count_classes(test) == 0:
        return float(np.sqrt(np.mean((found - test.y) ** 2)))
    if count_classes(test) == 2:
        return test.roc_integral(found)
    losses = -np.log(np.maximum(found[np.arange(len(test)), test.y], 1e-15))
    return float(np.average(losses, weights=test.for_training().weight))


def train_xgboost(forest: Forest, train: Events, threads: int) -> Any:
    import xgboost

    matrix = xgboost.QuantileDMatrix(
        train.X,
        train.y,
        weight=train.weight_unless_uniform(),
        max_bin=forest.max_bins,
        nthread=threads,
    )
    parameters = {
        "objective": "binary:logistic",
        "tree_method": "hist",
        "max_bin": forest.max_bins,
        "max_depth": forest.max_depth,
        "learning_rate": forest.learning_rate,
        "min_child_weight": forest.min_leaf_hessian(len(train)),
        "subsample": forest.subsample,
        "reg_lambda": 0,
        "nthread": threads,
    }
    k = count_classes(train)
    if k == 0:
        least = forest.min_leaf_hessian(len(train), 0)
        parameters |= {"objective": "reg:squarederror", "min_child_weight": least}
    elif k > 2:  # XGBoost doubles the hessian, where the others take k / (k − 1) of it
        parameters |= {
            "objective": "multi:softprob",
            "num_class": k,
            "learning_rate": forest.learning_rate * 2 * (k - 1) / k,
            "min_child_weight": 2 * forest.min_leaf_hessian(len(train), k),
        }
    return xgboost.train(parameters, matrix, forest.n_trees)


def lightgbm_dataset(train: Events, max_bins: int, threads: int) -> Any:
    import lightgbm

    # Without the pre-filter, one binned dataset serves any leaf size.
    binning = {"max_bin": max_bins, "feature_pre_filter": False}
    return lightgbm.Dataset(
        train.X,
        train.y,
        weight=train.weight_unless_uniform(),
        params=binning | {"num_threads": threads, "verbosity": -1},
    ).construct()


def lightgbm_parameters(forest: Forest, n_events: int, threads: int) -> dict[str, Any]:
    return {
        "objective": "binary",
        "metric": "auc",
        "max_depth": forest.max_depth,
        "num_leaves": 2**forest.max_depth,
        "learning_rate": forest.learning_rate,
        "min_sum_hessian_in_leaf": forest.min_leaf_hessian(n_events),
        "min_data_in_leaf": 0,
        "bagging_fraction": forest.subsample,
        "bagging_freq": int(forest.subsample < 1),
        "lambda_l2": 0,
        "num_threads": threads,
        "verbosity": -1,
    }


def train_lightgbm(forest: Forest, train: Events, threads: int) -> Any:
    import lightgbm

    dataset = lightgbm_dataset(train, forest.max_bins, threads)
    parameters = lightgbm_parameters(forest, len(train), threads)
    k = count_classes(train)
    if k != 2:
        least = forest.min_leaf_hessian(len(train), k) * (k / (k - 1) if k else 1)
        parameters |= {"min_sum_hessian_in_leaf": least, "metric": "None", "num_class": k or 1}
        parameters["objective"] = "multiclass" if k else "regression"
    # Keeping the booster spares it a round trip through text.
    return lightgbm.train(
        dataset.params | parameters, dataset, forest.n_trees, keep_training_booster=True
    )


def xgboost_roc(forest: Forest, train: Events, test: Events, threads: int) -> float:
    booster = train_xgboost(forest, for_training(train), threads)
    return figure(test, booster.inplace_predict(test.X))


def lightgbm_roc(forest: Forest, train: Events, test: Events, threads: int) -> float:
    booster = train_lightgbm(forest, for_training(train), threads)
    return figure(test, booster.predict(test.X, num_threads=threads))


def _by_default(
    library: str, options: dict[str, Any], train: Events, test: Events, threads: int
) -> float:
    prefix, quiet = ("XGB", {}) if library == "xgboost" else ("LGBM", {"verbose": -1})
    k = count_classes(train)
    kind = getattr(importlib.import_module(library), prefix + ("Classifier" if k else "Regressor"))
    train = for_training(train)
    fitted = kind(n_jobs=threads, **quiet, **options)
    fitted.fit(train.X, train.y, sample_weight=train.weight_unless_uniform())
    found = fitted.predict_proba(test.X) if k else fitted.predict(test.X)
    return figure(test, found[:, 1] if k == 2 else found)


# From training events, test events and a number of threads to the test events' `figure`.
FoldJob = Callable[[Events, Events, int], float]


@dataclass(frozen=True)
class Layout:
    """A way of keeping all cores busy."""

    name: str
    workers: int
    backend: str


ONE_FOLD_AT_A_TIME = Layout("threads within each fit", 1, "sequential")
FOLDS_ON_THREADS = Layout("folds on threads", CORES, "threading")
FOLDS_IN_PROCESSES = Layout("folds in processes", CORES, "loky")
LAYOUTS = (ONE_FOLD_AT_A_TIME, FOLDS_ON_THREADS, FOLDS_IN_PROCESSES)


def cross_validate(job: FoldJob, events: Events, fold: np.ndarray, layout: Layout) -> float:
    """The mean figure over the folds."""
    threads = CORES // layout.workers
    rocs = Parallel(layout.workers, backend=layout.backend, batch_size=1)(
        delayed(_hold_out)(job, events, fold == index, threads) for index in np.unique(fold)
    )
    return float(np.mean(rocs))


def _hold_out(job: FoldJob, events: Events, held_out: np.ndarray, threads: int) -> float:
    return job(events[~held_out], events[held_out], threads)


def contender(
    name: str, job: FoldJob, small_job: FoldJob, data: Any, fold: np.ndarray, layout: Layout
) -> Contender:
    """Cross-validation of `job`, warmed up with `small_job` on a few events in every worker."""
    events = Events.of(data)
    labels = data.labels
    first_rows = [np.flatnonzero(labels == label)[: 100 * CORES] for label in np.unique(labels)]
    few = events[np.concatenate(first_rows)]
    return Contender(
        name,
        partial(cross_validate, job, events, fold, layout),
        partial(cross_validate, small_job, few, np.arange(len(few)) % (2 * CORES), layout),
        layout.name,
    )


def contenders(
    forest: Forest, data: Any, fold: np.ndarray, layouts: tuple[Layout, ...] = LAYOUTS
) -> list[Contender]:
    """Both libraries in each layout, timed from binning to the held-out figure."""
    require("xgboost", "lightgbm")
    small = replace(forest, n_trees=2)
    return [
        contender(name, partial(roc, forest), partial(roc, small), data, fold, layout)
        for name, roc in {"XGBoost": xgboost_roc, "LightGBM": lightgbm_roc}.items()
        for layout in layouts
    ]


def defaults(data: Any, fold: np.ndarray) -> list[Contender]:
    """Both libraries as they come, with the folds on threads."""
    require("xgboost", "lightgbm")
    return [
        contender(
            name,
            partial(_by_default, name.lower(), {}),
            partial(_by_default, name.lower(), {"n_estimators": 2}),
            data,
            fold,
            FOLDS_ON_THREADS,
        )
        for name in ("XGBoost", "LightGBM")
    ]
