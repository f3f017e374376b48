"""Cross-validation with XGBoost and LightGBM, set up to grow the forest that a BDT grows."""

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

    def min_leaf_hessian(self, n_events: int) -> float:
        """The leaf's share of the first tree's hessian: 1/4 for each event that it draws."""
        return self.min_leaf_fraction * self.subsample * n_events / 4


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
    # Keeping the booster spares it a round trip through text.
    return lightgbm.train(
        dataset.params | parameters, dataset, forest.n_trees, keep_training_booster=True
    )


def xgboost_roc(forest: Forest, train: Events, test: Events, threads: int) -> float:
    booster = train_xgboost(forest, train.for_training(), threads)
    return test.roc_integral(booster.inplace_predict(test.X))


def lightgbm_roc(forest: Forest, train: Events, test: Events, threads: int) -> float:
    booster = train_lightgbm(forest, train.for_training(), threads)
    return test.roc_integral(booster.predict(test.X, num_threads=threads))


# From training events, test events and a number of threads to the test events' ROC integral.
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
    """The mean ROC integral over the folds."""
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
    first_rows = [np.flatnonzero(events.y == label)[: 100 * CORES] for label in (0, 1)]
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
    """Both libraries in each layout, timed from binning to the held-out ROC integral."""
    require("xgboost", "lightgbm")
    small = replace(forest, n_trees=2)
    return [
        contender(name, partial(roc, forest), partial(roc, small), data, fold, layout)
        for name, roc in {"XGBoost": xgboost_roc, "LightGBM": lightgbm_roc}.items()
        for layout in layouts
    ]
