"""Ranking the variables by shuffling each in held-out events."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from ..classifiers import adapter
from ..core.arrays import Array
from ..core.errors import whole_number
from ..core.text import Table
from ..core.workers import run_jobs
from ..data.folds import fold_rows
from ..metrics import roc_integral
from ..metrics.p_values import LEVEL
from ..metrics.paired import corrected_error
from ..validation.result import CVResult
from .diagnostic import Diagnostic

_FEWEST_PER_CLASS = 100  # a fold is never thinned below this


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Importance(Diagnostic):
    """The ROC integral that the trained models lose when a variable is shuffled.

    Attributes
    ----------
    variables
        Most important first. The arrays follow this order.
    per_fold
        The loss, folds × variables.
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
    def flagged(self) -> bool:
        """Never set: a ranking is no fault."""
        return False

    @property
    def title(self) -> str:
        """What was examined."""
        return f"Variable ranking of {self.name}"

    @property
    def verdict(self) -> str:
        """The answer, in words."""
        idle = self.idle
        if len(idle) == len(self.variables):
            return "No single variable has a measurable effect on the ROC integral."
        firsts = np.count_nonzero(self.per_fold.argmax(axis=1) == 0)
        verdict = (
            f"{self.variables[0]} matters most: shuffling it costs {self.mean[0]:.4f} ± "
            f"{self.error[0]:.4f} of ROC integral, and it ranks first in {firsts} of "
            f"{len(self.per_fold)} folds."
        )
        more = f" and {len(idle) - 8} more" if len(idle) > 8 else ""
        return verdict + (f" No measurable effect: {', '.join(idle[:8])}{more}." if idle else "")

    def table(self) -> Table:
        numbers = np.column_stack([self.mean, self.error, self.std])
        rows = [
            [name, str(i + 1), *(f"{number:.4f}" for number in numbers[i])]
            for i, name in enumerate(self.variables)
        ]
        return ["variable", "rank", "ROC integral lost", "± error", "fold std"], rows


def importance(
    result: CVResult, repeats: int, max_events: int | None, seed: int, n_jobs: int | None
) -> Importance:
    data, classifiers = result.data, result.model.classifiers
    repeats, seed = whole_number("repeats", repeats, 1, 1000), whole_number("seed", seed, 0)
    quota = len(data)
    if max_events is not None and whole_number("max_events", max_events, 1) < len(data):
        quota = max(max_events // (2 * result.folds.k), _FEWEST_PER_CLASS)

    # Spawned streams differ from the one that dealt the folds with the same seed.
    rng, *streams = np.random.default_rng(seed).spawn(result.folds.k + 1)
    folds = []
    for rows in fold_rows(result.fold):
        parts = [_thinned(rows[data.y[rows] == label], data.weight, quota, rng) for label in (1, 0)]
        kept, weight = map(np.concatenate, zip(*parts, strict=True))
        folds.append((data.X[kept], data.y[kept], weight))
    with adapter.one_thread(classifiers[0]):
        jobs = run_jobs(_losses, len(folds), classifiers, folds, streams, repeats, n_jobs=n_jobs)

    losses = np.array(jobs)
    order = np.argsort(-losses.mean(axis=0), kind="stable")
    used = sum(len(X) for X, _, _ in folds)
    note = f"Measured on a subsample of {used} of the {len(data)} held-out events (seed {seed})."
    return Importance(
        name=result.name,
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
    i: int,
    classifiers: list[Any],
    folds: list[tuple[Array, Array, Array]],
    streams: list[np.random.Generator],
    repeats: int,
) -> Array:
    (X, y, weight), rng = folds[i], streams[i]
    # Values come from the class-balanced, weighted events, so that the result does not depend on
    # how much of each process was simulated. For equal weights this is a plain permutation.
    sizes = np.abs(weight) / np.bincount(y, np.abs(weight))[y]
    shuffled = X.copy()
    integrals = np.empty((repeats, X.shape[1]))
    with adapter.one_thread(classifiers[i]):
        whole = roc_integral(y, adapter.score(classifiers[i], X), weight)
        for repeat, column in np.ndindex(integrals.shape):
            shuffled[:, column] = X[rng.permutation(_draw(sizes, len(X), rng)), column]
            scores = adapter.score(classifiers[i], shuffled)
            integrals[repeat, column] = roc_integral(y, scores, weight)
            shuffled[:, column] = X[:, column]
    return (whole - integrals).mean(axis=0)
