"""Training one classifier per fold and collecting its scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np

from ..classifiers import adapter
from ..core.arrays import Array
from ..core.errors import RootCVError
from ..core.workers import Bulky, run_jobs
from ..data.dataset import Dataset
from ..data.folds import Folds, fold_rows
from ..data.weights import (
    Policy,
    check_class_sums,
    choose_policy,
    describe_policy,
    training_weights,
)
from ..metrics import measure, summarise
from ..model.model import Model
from .result import CVResult

# Above this many values in X, folds take turns and share the cores, to bound the memory.
_LARGE = 100_000_000


@dataclass(frozen=True, eq=False)
class Study(Bulky):
    """Checked events with their folds: all that a worker needs besides the classifier."""

    data: Dataset
    folds: Folds
    fold: Array
    policy: Policy

    @classmethod
    def of(cls, classifier: Any, data: Dataset, folds: int | Folds, negative: str) -> "Study":
        adapter.check_classifier(classifier)
        if not isinstance(data, Dataset):
            raise RootCVError(
                f"data must be a Dataset, not {type(data).__name__}. "
                "Make one with rootcv.load or Dataset.from_arrays."
            )
        policy = choose_policy(negative, adapter.takes_signed_weights(classifier))
        rule = Folds.resolve(folds, data)
        fold = rule.assign(data)
        check_class_sums(data, fold, rule.k)
        return cls(data, rule, fold, policy)

    def at_once(self, classifier: Any) -> int | None:
        """The limit on folds in memory. Only some classifiers keep all cores busy on one."""
        return 1 if adapter.fills_cores(classifier) and self.data.X.size > _LARGE else None


@dataclass(frozen=True)
class _Trained:
    classifier: Any
    test_scores: Array
    train_scores: Array  # of the fold before, so that every event is scored once
    test_metrics: dict[str, float]
    train_metrics: dict[str, float]


def cross_validate(
    classifier: Any,
    data: Dataset,
    folds: int | Folds = 5,
    *,
    name: str | None = None,
    negative_weights: str = "auto",
    n_jobs: int | None = -1,
    progress: bool | None = None,
) -> CVResult:
    """Train a copy of `classifier` for each fold, and judge it on that fold.

    Parameters
    ----------
    classifier
        `BDT`, `SVM`, or any scikit-learn classifier or pipeline. It is not modified.
    data
        The events, from `load` or `Dataset.from_arrays`.
    folds
        A `Folds`, or their number: by event if `data` has event ids, else stratified.
    name
        The name of the score in tables and files; by default the classifier's class name.
    negative_weights
        How such events are trained on: "keep", "drop" or "abs". "auto" keeps them for `BDT` and
        drops them for other classifiers. Metrics always use signed weights.
    n_jobs
        Number of cores; -1 is all. The result does not depend on it.
    progress
        Whether to show a progress bar; by default on terminals and in notebooks.

    Returns
    -------
    CVResult
        The out-of-fold scores, the metrics with their errors, and the trained model.

    Examples
    --------
    >>> import rootcv
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
    >>> cv.metrics["roc_integral"].mean > 0.6
    True
    """
    study = Study.of(classifier, data, folds, negative_weights)
    name = score_name(name, classifier)
    return validate(study, [classifier] * study.folds.k, name, n_jobs, progress)


def score_name(name: str | None, classifier: Any) -> str:
    if name is None:
        return type(classifier).__name__
    if not isinstance(name, str) or not name.strip():
        raise RootCVError(f"name must be some text, not {name!r}.")
    return name


def validate(
    study: Study, classifiers: Sequence[Any], name: str, n_jobs: int | None, progress: bool | None
) -> CVResult:
    """Cross-validate with `classifiers[i]` in fold i."""
    data, fold, k = study.data, study.fold, study.folds.k
    with adapter.one_thread(classifiers[0]):
        trained = run_jobs(
            _train_fold,
            k,
            study,
            classifiers,
            n_jobs=n_jobs,
            progress=progress,
            label=name,
            at_once=study.at_once(classifiers[0]),
        )
    fitted = [one.classifier for one in trained]
    threshold, *others = {adapter.threshold(classifier) for classifier in fitted}
    if others:
        raise RootCVError("Some folds' classifiers give probabilities and others do not.")
    scores, train_scores = np.empty(len(data)), np.empty(len(data))
    rows = fold_rows(fold)
    for i, one in enumerate(trained):
        scores[rows[i]], train_scores[rows[i - 1]] = one.test_scores, one.train_scores
    per_fold = [[one.test_metrics for one in trained], [one.train_metrics for one in trained]]
    del trained, rows
    groups = data.groups

    def summary(training: int) -> Any:
        events = data.y, train_scores if training else scores, data.weight, fold, groups
        return summarise(per_fold[training], *events, threshold, training=bool(training))

    with joblib.parallel_config(backend="threading"):
        at_once = study.at_once(classifiers[0])
        metrics, train_metrics = run_jobs(summary, 2, n_jobs=n_jobs, at_once=at_once)
    remarks = dict.fromkeys(note for one in fitted for note in adapter.remarks(one, data.y))
    settings = list(dict.fromkeys(map(adapter.describe, classifiers)))
    return CVResult(
        name=name,
        classifier=settings[0] if len(settings) == 1 else f"{name}, with each fold's parameters",
        data=data,
        folds=study.folds,
        fold=fold,
        scores=scores,
        train_scores=train_scores,
        threshold=threshold,
        metrics=metrics,
        train_metrics=train_metrics,
        negative_weights=study.policy,
        notes=(*describe_policy(data, study.policy), *remarks),
        model=Model.trained(name, fitted, study.folds, data, fold),
    )


def _train_fold(i: int, study: Study, classifiers: Sequence[Any]) -> _Trained:
    data, held_out = study.data, study.fold == i
    weight = training_weights(data, ~held_out, study.policy, f"fold {i}")
    with adapter.one_thread(classifiers[i]):
        fitted, scores = adapter.fit_and_score(classifiers[i], data.X, data.y, weight, f"fold {i}")
    del weight
    test, train = (
        measure(data.y[rows], scores[rows], data.weight[rows], adapter.threshold(fitted))
        for rows in (np.flatnonzero(held_out), np.flatnonzero(~held_out))
    )
    before = study.fold == (i - 1) % study.folds.k
    return _Trained(fitted, scores[held_out], scores[before], test, train)
