"""What rootcv costs around another library's classifier, and the SVM."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

import rootcv
from benchmarks import ours
from benchmarks.datasets import higgs4, higgs28, toy
from benchmarks.peers import boosters
from benchmarks.peers.events import Events
from benchmarks.registry import Bench, case, require
from benchmarks.rows import Row, costs_at_most, roc_keeps_up
from benchmarks.timing import Contender, race


def _by_hand(classifier: Any, train: Events, test: Events, threads: int) -> float:
    """One fold with the ROC curves of test and training events, from which metrics follow."""
    fitted, balanced = clone(classifier), train.for_training()
    if "n_jobs" in fitted.get_params():
        fitted.set_params(n_jobs=threads)
    weight = balanced.weight_unless_uniform()
    with threadpool_limits(threads, "openmp"):
        fitted.fit(balanced.X, balanced.y, **{} if weight is None else {"sample_weight": weight})
        if hasattr(fitted, "predict_proba"):
            scores = [fitted.predict_proba(events.X)[:, 1] for events in (train, test)]
        else:
            scores = [fitted.decision_function(events.X) for events in (train, test)]
    train.roc_integral(scores[0])
    return test.roc_integral(scores[1])


def _contender(classifier: Any, data: "rootcv.Dataset") -> Contender:
    def run(events: "rootcv.Dataset") -> float:
        return ours.mean_roc(rootcv.cross_validate(classifier, events, progress=False))

    few = data.subset(np.arange(0, len(data), len(data) // 500))
    return Contender("rootcv", partial(run, data), partial(run, few))


def _against_a_loop(bench: Bench, work: str, data: "rootcv.Dataset", own: Any, theirs: Any) -> Row:
    job, fold = partial(_by_hand, theirs), rootcv.Folds.stratified(5).assign(data)
    loops = [
        boosters.contender(f"loop over {type(theirs).__name__}", job, job, data, fold, layout)
        for layout in boosters.LAYOUTS
    ]
    measured, loop = race([_contender(own, data), *loops], bench.repeat)
    return Row(work, measured, [loop], [costs_at_most(1.1), roc_keeps_up()])


@case
def overhead(bench: Bench) -> Iterator[Row]:
    """XGBoost and LightGBM in cross_validate, against a hand-written loop."""
    require("xgboost", "lightgbm")
    from lightgbm import LGBMClassifier
    from xgboost import XGBClassifier

    for name, data in [("Higgs-28", higgs28(bench)), ("Toy 200k × 12", toy(200_000, 12))]:
        for classifier in (XGBClassifier(), LGBMClassifier(verbose=-1)):
            work = f"{name}, 5 folds, `{type(classifier).__name__}()`"
            yield _against_a_loop(bench, work, data, classifier, classifier)


@case
def svm(bench: Bench) -> Iterator[Row]:
    """The exact SVM against a loop over scikit-learn's, and the approximation on 1M events."""
    data = higgs4(bench, n_signal=4000, n_background=4000)
    theirs = make_pipeline(StandardScaler(), SVC())
    yield _against_a_loop(bench, "Higgs-4, 8k events, 5 folds, `SVM()`", data, rootcv.SVM(), theirs)
    (measured,) = race([_contender(rootcv.SVM(), toy(1_000_000, 12))], 1)
    yield Row("Toy 1M × 12, 5 folds, `SVM()` with its kernel approximation", measured)
