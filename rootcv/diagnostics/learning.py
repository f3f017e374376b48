"""Performance against the number of training events."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..classifiers import adapter
from ..core.arrays import Array
from ..core.errors import RootCVError, whole_number
from ..core.text import Table
from ..core.workers import run_jobs
from ..data.dataset import Dataset
from ..data.folds import Folds, fold_rows
from ..data.weights import describe_policy
from ..metrics import Metric, inputs
from ..metrics.p_values import LEVEL, p_clause
from ..metrics.paired import Difference, direction, measured_alike, metric_label
from ..metrics.tasks import MAIN_METRIC, definition_of, measure_task, summarise_task
from ..validation.loop import score_name
from ..validation.study import Study
from ..validation.training import train_fold
from .diagnostic import Diagnostic

_FEWEST = 25  # training events of a class at the smallest default size


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LearningCurve(Diagnostic):
    """A metric against the size of the training sets; the held-out events stay the same.

    Attributes
    ----------
    fractions, sizes
        The share of each fold's training events that was used, and their mean number.
    test
        The held-out `Metric` at each size.
    train_per_fold
        The metric on the events trained on, sizes × folds.
    gain
        The held-out metric at the last size minus that at the one before.
    name, notes
        The name of the score, and remarks to print below the verdict.
    metric
        The key of the metric.

    Examples
    --------
    >>> import rootcv
    >>> data = rootcv.toy.toy_dataset(300)
    >>> curve = rootcv.learning_curve(rootcv.BDT(20), data, fractions=[0.5, 1])
    >>> len(curve.test_mean)
    2
    """

    name: str
    metric: str
    fractions: Array
    sizes: Array
    test: tuple[Metric, ...]
    train_per_fold: Array
    gain: Difference

    @property
    def test_mean(self) -> Array:
        """The held-out metric at each size."""
        return np.array([metric.mean for metric in self.test])

    @property
    def test_error(self) -> Array:
        """The error of `test_mean`."""
        return np.array([metric.error for metric in self.test])

    @property
    def train_mean(self) -> Array:
        """The metric on the events trained on, at each size."""
        return self.train_per_fold.mean(axis=1)

    @property
    def train_std(self) -> Array:
        """The spread of `train_per_fold` over folds."""
        return self.train_per_fold.std(axis=1, ddof=1)

    @property
    def flagged(self) -> bool:
        """Whether the curve is still improving at its end."""
        return self.gain.p_value < LEVEL and direction(self.metric) * self.gain.value > 0

    @property
    def title(self) -> str:
        """What was examined."""
        return f"Learning curve of {self.name}"

    @property
    def verdict(self) -> str:
        """The answer, in words."""
        step = (
            f"going from {self.sizes[-2]:.0f} to {self.sizes[-1]:.0f} training events changed the "
            f"held-out {metric_label(self.metric)} by {self.gain}, {p_clause(self.gain.p_value)}"
        )
        if self.flagged:
            return f"More simulation would help: {step}."
        return f"No significant gain from more simulation: {step}."

    def table(self) -> Table:
        rows = [
            [f"{size:.0f}", f"{fraction:.3g}", str(test), f"{train:.4f}"]
            for size, fraction, test, train in zip(
                self.sizes, self.fractions, self.test, self.train_mean, strict=True
            )
        ]
        held_out = f"held-out {metric_label(self.metric)}"
        return ["training events", "fraction", held_out, "training"], rows


@dataclass(frozen=True)
class _Fit:
    size: int
    threshold: float
    scores: Array  # of the held-out fold
    test: dict[str, float]
    train: dict[str, float]


def learning_curve(
    classifier: Any,
    data: Dataset,
    folds: int | Folds = 5,
    *,
    fractions: Sequence[float] | None = None,
    metric: str | None = None,
    seed: int = 0,
    name: str | None = None,
    negative_weights: str = "auto",
    n_jobs: int | None = -1,
    progress: bool | None = None,
) -> LearningCurve:
    """Cross-validate on growing parts of the training events: would more simulation help?

    Parameters
    ----------
    classifier, data, folds, name, negative_weights, n_jobs, progress
        As for `cross_validate`.
    fractions
        The parts, by default 1/16, 1/8 … 1. Each holds the smaller ones.
    metric
        A key of a result's `metrics`: by default the ROC integral, or the log loss of several
        classes, or the RMSE of a regression.
    seed
        Draws the parts.

    Returns
    -------
    LearningCurve
        It prints as a table with a verdict.

    Examples
    --------
    >>> import rootcv
    >>> data = rootcv.toy.toy_dataset(300)
    >>> curve = rootcv.learning_curve(rootcv.BDT(20), data, fractions=[0.5, 1])
    >>> curve.sizes.round(-1)
    array([240., 480.])
    """
    study = Study.of(classifier, data, folds, negative_weights)
    name, k = score_name(name, classifier), study.folds.k
    task = data.task
    metric = MAIN_METRIC[task.kind] if metric is None else metric
    definition_of(metric, task=task)
    direction(metric)
    shares = _fractions(fractions, data, k)
    place = _places(data, whole_number("seed", seed, 0))
    with adapter.one_thread(classifier):
        fits = run_jobs(
            _fit,
            len(shares) * k,
            study,
            classifier,
            shares,
            place,
            n_jobs=n_jobs,
            progress=progress,
            label=name,
            unit="fit",
            at_once=study.at_once(classifier),
        )
    by_size = [fits[start : start + k] for start in range(0, len(fits), k)]
    threshold, held_out = fits[0].threshold, np.concatenate(fold_rows(study.fold))
    scores = np.empty((len(shares), len(data), *fits[0].scores.shape[1:]))
    test = []
    for of_size, row in zip(by_size, scores, strict=True):
        row[held_out] = np.concatenate([fit.scores for fit in of_size])
        events = data.y, row, data.weight, study.fold, data.groups
        per_fold = [fit.test for fit in of_size]
        test.append(summarise_task(task, per_fold, *events, threshold)[metric])

    how = definition_of(metric, threshold, task)
    last, before = measured_alike(data, study.fold, [(test[i], how, scores[i]) for i in (-1, -2)])
    return LearningCurve(
        name=name,
        metric=metric,
        fractions=shares,
        sizes=np.array([np.mean([fit.size for fit in of_size]) for of_size in by_size]),
        test=tuple(test),
        train_per_fold=np.array([[fit.train[metric] for fit in of_size] for of_size in by_size]),
        gain=last.minus(before, data.groups),
        notes=tuple(describe_policy(data, study.policy)),
    )


def _fractions(fractions: Sequence[float] | None, data: Dataset, k: int) -> Array:
    if fractions is None:
        shares = 0.5 ** np.arange(4, -1, -1)
        rarer = np.unique(_strata(data), return_counts=True)[1].min() * (k - 1) / k
        return shares[(shares * rarer >= _FEWEST) | (shares >= 0.5)]
    shares = np.unique(inputs.column("fractions", np.atleast_1d(fractions))).astype(np.float64)
    if len(shares) < 2 or shares[0] <= 0 or shares[-1] > 1:
        raise RootCVError(
            f"fractions must be two or more numbers above 0 and at most 1, not {fractions!r}."
        )
    return shares


def _strata(data: Dataset) -> Array:
    """A number for each row's class and category."""
    labels = data.labels.astype(np.int64)
    return labels if data.category is None else labels * len(data.categories) + data.category


def _places(data: Dataset, seed: int) -> Array:
    """A random number in (0, 1) for each row: shared within an event, evenly spread in a sample."""
    groups = np.arange(len(data)) if data.units is None else data.units
    stratum = np.zeros(int(groups.max()) + 1, np.int64)
    stratum[groups] = data.sample + len(data.samples) * _strata(data)
    # With the stream that dealt the folds, a small part would lie within one fold.
    (rng,) = np.random.default_rng(seed).spawn(1)
    place = np.empty(len(stratum))
    for one in np.unique(stratum):
        events = np.flatnonzero(stratum == one)
        place[events] = (rng.permutation(len(events)) + 0.5) / len(events)
    return place[groups]


def _fit(job: int, study: Study, classifier: Any, shares: Array, place: Array) -> _Fit:
    step, i = divmod(job, study.folds.k)
    data, held_out = study.data, study.fold == i
    training = study.training(i) & (place < shares[step])
    try:
        scorer, scores = train_fold(study, i, classifier, training=training)
        test, train = (
            measure_task(data.task, data.y[rows], scores[rows], data.weight[rows], scorer.threshold)
            for rows in (held_out, training)
        )
    except RootCVError as error:
        raise RootCVError(f"In fold {i} at fraction {shares[step]:g}: {error}") from error
    return _Fit(int(training.sum()), scorer.threshold, scores[held_out], test, train)
