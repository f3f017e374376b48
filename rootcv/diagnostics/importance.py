"""Ranking the variables by shuffling each in held-out events."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit

from ..classifiers import adapter
from ..core.arrays import Array
from ..core.errors import whole_number
from ..core.text import Table
from ..core.workers import run_jobs
from ..data.dataset import Dataset
from ..data.folds import fold_rows
from ..metrics.merit import Scored, resolve_fom
from ..metrics.metric import value_text
from ..metrics.p_values import LEVEL
from ..metrics.paired import corrected_error, direction, metric_label
from ..metrics.tasks import MAIN_METRIC
from ..model.inputs import matrix_of
from ..model.model import Model
from ..validation.result import CVResult
from .diagnostic import Diagnostic

_FEWEST_PER_CLASS = 100  # a fold is never thinned below this


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Importance(Diagnostic):
    """How much worse the trained models do when a variable is shuffled.

    Attributes
    ----------
    variables
        Most important first. The arrays follow this order.
    metric, per_fold
        The ROC integral, or the log loss of several classes, or the RMSE of a regression, and
        how much worse it gets, folds × variables.
    n_events
        How many held-out rows were used.
    name, notes
        The name of the score, and remarks to print below the verdict.

    Examples
    --------
    >>> import rootcv
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300))
    >>> cv.importance().variables[0]
    'm_bb'
    """

    name: str
    metric: str
    variables: list[str]
    per_fold: Array
    n_events: int

    @property
    def mean(self) -> Array:
        """The loss, averaged over folds."""
        return self.per_fold.mean(axis=0)

    @property
    def std(self) -> Array:
        """The spread over folds."""
        return self.per_fold.std(axis=0, ddof=1)

    @property
    def error(self) -> Array:
        """The error of `mean`, allowing for overlapping training sets."""
        return corrected_error(self.per_fold)

    @property
    def idle(self) -> list[str]:
        """The variables whose loss is not significantly above zero."""
        needed = stdtrit(len(self.per_fold) - 1, 1 - LEVEL) * self.error
        return [self.variables[i] for i in np.flatnonzero(self.mean <= needed)]

    @property
    def title(self) -> str:
        """What was examined."""
        return f"Variable ranking of {self.name}"

    @property
    def verdict(self) -> str:
        """The answer, in words."""
        idle, label = self.idle, metric_label(self.metric)
        if len(idle) == len(self.variables):
            return f"No single variable has a measurable effect on the {label}."
        firsts = np.count_nonzero(self.per_fold.argmax(axis=1) == 0)
        verdict = (
            f"{self.variables[0]} matters most to the {label}, and ranks first in {firsts} of "
            f"{len(self.per_fold)} folds."
        )
        more = f" and {len(idle) - 8} more" if len(idle) > 8 else ""
        return verdict + (f" No measurable effect: {', '.join(idle[:8])}{more}." if idle else "")

    def table(self) -> Table:
        numbers = np.column_stack([self.mean, self.error, self.std])
        rows = [
            [name, str(i + 1), *(value_text(number, self.mean[0]) for number in numbers[i])]
            for i, name in enumerate(self.variables)
        ]
        change = "lost" if direction(self.metric) > 0 else "added"
        return [
            "variable",
            "rank",
            f"{metric_label(self.metric)} {change}",
            "± error",
            "fold std",
        ], rows


def importance(
    result: CVResult, repeats: int, max_events: int | None, seed: int, n_jobs: int | None
) -> Importance:
    data, model, k = result.data, result.model, result.folds.k
    repeats, seed = whole_number("repeats", repeats, 1, 1000), whole_number("seed", seed, 0)
    quota = len(data)
    if max_events is not None and whole_number("max_events", max_events, 1) < len(data):
        quota = max(max_events // (len(data.task.names) * k), _FEWEST_PER_CLASS)

    # Spawned streams differ from the one that dealt the folds with the same seed.
    rng, *streams = np.random.default_rng(seed).spawn(k + 1)
    folds, labels = [], data.labels
    for rows in fold_rows(result.fold):
        classes = (rows[labels[rows] == label] for label in data.task.names)
        parts = [_thinned(one, data.weight, quota, rng) for one in classes]
        kept, weight = map(np.concatenate, zip(*parts, strict=True))
        folds.append(replace(data.subset(kept), weight=weight))
    with adapter.one_thread(model.scorers[0].parts[0].estimator):
        jobs = run_jobs(_losses, k, model, folds, streams, repeats, n_jobs=n_jobs)

    losses = np.array(jobs)
    order = np.argsort(-losses.mean(axis=0), kind="stable")
    used = sum(map(len, folds))
    note = f"Measured on a subsample of {used} of the {len(data)} held-out events (seed {seed})."
    return Importance(
        name=result.name,
        metric=MAIN_METRIC[data.task.kind],
        variables=[data.variables[i] for i in order],
        per_fold=losses[:, order],
        n_events=used,
        notes=(note,) if used < len(data) else (),
    )


def _thinned(
    rows: Array, weights: Array, quota: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """At most `quota` of one class's rows, with weights that stand for all. Heavy ones stay."""
    weight = weights[rows]
    if len(rows) <= quota:
        return rows, weight
    mixed = rng.permutation(len(rows))
    drawn, times = np.unique(mixed[_draw(np.abs(weight[mixed]), quota, rng)], return_counts=True)
    signed = np.sign(weight[drawn]) * times
    return (rows[drawn], signed) if signed.sum() > 0 else (rows, weight)


def _draw(sizes: Array, count: int, rng: np.random.Generator) -> Array:
    """`count` positions, each as often as its share of `sizes` asks, to within one."""
    ends = sizes.cumsum()
    return ends[:-1].searchsorted((np.arange(count) + rng.random()) * (ends[-1] / count), "right")


def _losses(
    i: int, model: Model, folds: list[Dataset], streams: list[np.random.Generator], repeats: int
) -> Array:
    data, scorer, rng = folds[i], model.scorers[i], streams[i]
    merit, X = resolve_fom(None, data.task), matrix_of(model, data)

    def goodness(X: Array) -> float:
        return merit.evaluate(Scored(data.y, scorer(X), data.weight, 0.0, 1.0))[1]

    # Values come from the class-balanced, weighted events, so that the result does not depend on
    # how much of each process was simulated. For equal weights this is a plain permutation.
    sizes = np.abs(data.weight) / np.bincount(data.labels, np.abs(data.weight))[data.labels]
    # They stay in their category, whose classifier has seen no others.
    categories = [np.arange(len(X))] if data.category is None else fold_rows(data.category)
    shuffled, found = X.copy(), np.empty((repeats, len(data.variables)))
    with adapter.one_thread(scorer.parts[0].estimator):
        for repeat, column in np.ndindex(found.shape):
            for rows in filter(len, categories):
                donors = rows[rng.permutation(_draw(sizes[rows], len(rows), rng))]
                shuffled[rows, column] = X[donors, column]
            found[repeat, column] = goodness(shuffled)
            shuffled[:, column] = X[:, column]
        return (goodness(X) - found).mean(axis=0)
