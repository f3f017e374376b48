"""Training one classifier per fold and collecting its scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np

from ..classifiers import adapter
from ..core.arrays import Array
from ..core.blocks import gather
from ..core.errors import RootCVError
from ..core.workers import count_workers, run_jobs
from ..data.coverage import uncovered
from ..data.dataset import Dataset
from ..data.folds import Folds, fold_rows
from ..data.weights import describe_policy
from ..metrics.tasks import measure_task, summarise_task
from ..model.model import Model
from ..model.scorer import Scorer
from .maps import InnerScores
from .result import CVResult
from .study import Study
from .training import train_fold


@dataclass(frozen=True)
class _Trained:
    scorer: Scorer
    test_scores: Array
    train_scores: Array  # of the fold before, so that every event is scored once
    test_metrics: dict[str, float]
    train_metrics: dict[str, float]


def cross_validate(
    classifier: Any,
    data: Dataset,
    folds: int | Folds = 5,
    *,
    flat: str | None = None,
    flat_in: str | Sequence[str] | None = None,
    name: str | None = None,
    negative_weights: str = "auto",
    n_jobs: int | None = -1,
    progress: bool | None = None,
) -> Any:
    """Train a copy of `classifier` for each fold, and judge it on that fold.

    Parameters
    ----------
    classifier
        `Ensemble`, `BDT`, `MLP`, `SVM`, or any scikit-learn estimator or pipeline that suits the
        dataset. It is not modified. A dict of them by name trains each on the same folds.
    data
        The events, from `load` or `Dataset.from_arrays`.
    folds
        A `Folds`, or their number: by event if `data` has event ids, else stratified.
    flat
        "signal" or "background": the score is the event's quantile in that class, in [0, 1].
    flat_in
        One or two spectators or variables, such as a mass. The quantile is taken at the event's
        own values of them, in the background unless `flat` says otherwise, so no cut sculpts them.
    name
        The name of the score in tables and files; by default the classifier's class name.
    negative_weights
        How such events are trained on: "keep", "drop" or "abs". "auto" keeps them for classifiers
        that take signed weights, such as `BDT`, and drops them for others.
    n_jobs
        Number of cores; -1 is all. The result does not depend on it.
    progress
        Whether to show a progress bar; by default on terminals and in notebooks.

    Returns
    -------
    CVResult
        The out-of-fold scores, the metrics with their errors, and the trained model. For a dict
        of classifiers, a dict of results, which `compare` takes.

    Examples
    --------
    >>> import rootcv
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300), 3)
    >>> cv.metrics["roc_integral"].mean > 0.6
    True
    """
    count_workers(n_jobs)
    several = isinstance(classifier, Mapping)
    if several and (name is not None or not classifier):
        raise RootCVError("A dict of classifiers needs at least one, and its keys replace name=.")
    # All are checked before the first is trained.
    studies = {
        score_name(key, one): (one, Study.of(one, data, folds, negative_weights, flat, flat_in))
        for key, one in (classifier.items() if several else [(name, classifier)])
    }
    results = {
        key: validate(study, [one] * study.folds.k, key, n_jobs, progress)
        for key, (one, study) in studies.items()
    }
    return results if several else results.popitem()[1]


def score_name(name: str | None, classifier: Any) -> str:
    if name is None:
        return type(classifier).__name__
    if not isinstance(name, str) or not name.strip():
        raise RootCVError(f"name must be some text, not {name!r}.")
    return name


def validate(
    study: Study,
    classifiers: Sequence[Any],
    name: str,
    n_jobs: int | None,
    progress: bool | None,
    one_scale: bool = False,
    inner: Sequence[Sequence[InnerScores]] | None = None,
) -> CVResult:
    """Cross-validate with `classifiers[i]` in fold i; see `train_fold` for the rest."""
    data, fold, k = study.data, study.fold, study.folds.k
    listed = [one for own in classifiers for one in (own if isinstance(own, list) else [own])]
    given = list({id(one): one for one in listed}.values())
    at_once = study.at_once(given[0])
    with adapter.one_thread(given[0]):
        trained = run_jobs(
            _run_fold,
            k,
            study,
            (classifiers, one_scale, inner),
            n_jobs=n_jobs,
            progress=progress,
            label=name,
            at_once=at_once,
        )
    scorers = [one.scorer for one in trained]
    fitted = [part.estimator for scorer in scorers for part in scorer.parts]
    if len(set(map(adapter.threshold, fitted))) > 1:
        raise RootCVError("Some folds' classifiers give probabilities and others do not.")
    threshold, rows = scorers[0].threshold, fold_rows(fold)
    scores, train_scores = np.empty((2, len(data), *trained[0].test_scores.shape[1:]))
    for i, one in enumerate(trained):
        scores[rows[i]], train_scores[rows[i - 1]] = one.test_scores, one.train_scores
    per_fold = [[one.test_metrics for one in trained], [one.train_metrics for one in trained]]
    del trained, rows
    groups = data.groups

    def summary(training: int) -> Any:
        events = data.y, train_scores if training else scores, data.weight, fold, groups
        return summarise_task(data.task, per_fold[training], *events, threshold, bool(training))

    with joblib.parallel_config(backend="threading"):
        metrics, train_metrics = run_jobs(summary, 2, n_jobs=n_jobs, at_once=at_once)
    remarks = *describe_policy(data, study.policy), *adapter.notes(fitted, data.labels)
    settings = list(dict.fromkeys(map(adapter.describe, given)))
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
        flat=study.flat,
        flat_in=study.flat_in,
        notes=(*_on_sizes(study), *_on_flatness(study), *remarks),
        model=Model.trained(name, scorers, study.folds, data, fold, study.spectators),
    )


def _run_fold(i: int, study: Study, plan: tuple[Sequence[Any], bool, Any]) -> _Trained:
    classifiers, one_scale, inner = plan
    scorer, scores = train_fold(study, i, classifiers[i], one_scale, inner and inner[i])
    data, held_out = study.data, study.fold == i
    y, weight, cut, own = data.y, data.weight, scorer.threshold, np.flatnonzero(held_out)
    test, train = (
        measure_task(data.task, gather(y, rows), gather(scores, rows), gather(weight, rows), cut)
        for rows in (own, np.flatnonzero(~held_out))
    )
    before = np.flatnonzero(study.fold == (i - 1) % study.folds.k)
    return _Trained(scorer, gather(scores, own), gather(scores, before), test, train)


def _on_sizes(study: Study) -> list[str]:
    """A note if a fold trains on far fewer rows than its share."""
    n, k = len(study.data), study.folds.k
    if study.data.units is None:
        return []
    sizes = [np.count_nonzero(study.training(i)) for i in range(k)]
    if min(sizes) > 0.9 * n * (k - 1) / k - 3 * n**0.5:
        return []
    return [
        f"Fold {np.argmin(sizes)} trains on only {min(sizes)} of the {n} rows, since rows with one "
        "event id or with equal values are held out together. Check the ids, and look for copies."
    ]


def _on_flatness(study: Study) -> list[str]:
    if not study.flat:
        return []
    at = f", at its own {' and '.join(study.flat_in)}" if study.flat_in else ""
    at += " and in its category" if study.flat_in and study.data.categories else ""
    gaps = [gap for name in study.flat_in for gap in uncovered(study.data, name, study.flat_label)]
    return [f"The score is the event's quantile in the {study.flat}{at}.", *gaps]
