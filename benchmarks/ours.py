"""rootcv's side of a race."""

from typing import Any

from sklearn.base import clone

import rootcv
from benchmarks.timing import Contender

FIGURES = {"binary": "roc_integral", "multiclass": "log_loss", "regression": "rmse"}


def mean_roc(result: "rootcv.CVResult") -> float:
    return result.metrics["roc_integral"].mean


def cross_validation(bdt: Any, data: "rootcv.Dataset", folds: "rootcv.Folds") -> Contender:
    """The whole call: folding, binning, training, and all metrics on test and training events."""

    def run(classifier: Any, folds: Any) -> float:
        result = rootcv.cross_validate(classifier, data, folds, progress=False)
        return result.metrics[FIGURES[data.task.kind]].mean

    small = clone(bdt).set_params(n_trees=2)
    return Contender("rootcv", lambda: run(bdt, folds), lambda: run(small, 2))
