"""The fewest variables that lose nothing measurable, judged on events that did not choose them."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata

from ..classifiers import adapter
from ..core.arrays import Array
from ..core.errors import RootCVError, real_number, whole_number
from ..core.text import Table
from ..core.workers import run_jobs
from ..data.dataset import Dataset
from ..data.folds import Folds, fold_rows
from ..metrics import Metric
from ..metrics.p_values import LEVEL
from ..metrics.paired import Difference, Measured, direction, measured_alike, metric_label
from ..metrics.tasks import MAIN_METRIC, definition_of, measure_task, summarise_task
from ..validation.loop import score_name, validate
from ..validation.result import CVResult
from ..validation.study import Study
from ..validation.training import train_fold
from .diagnostic import Diagnostic
from .importance import importance

_INNER_FOLDS = 3
_MEASURABLE = 1.645  # errors: a one-sided test at the 5% level
_EVENTS_TO_RANK = 20_000
_NAMES_SHOWN = 6


class Attempt(NamedTuple):
    """One step of a search: the variables tried, those just left out, and how that went."""

    variables: list[str]
    without: list[str]
    value: float
    accepted: bool


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Selection(Diagnostic):
    """The variables to keep, and what leaving out the others costs.

    Attributes
    ----------
    variables
        Chosen on all events, most important first. Pass them to `Dataset.select`.
    per_fold
        The variables that each fold chose from its own training events.
    selected, full
        The held-out `Metric` with each fold's own choice, and with all variables.
    difference
        `selected` minus `full`, with its errors.
    attempts
        The steps of the search on all events. Their values helped to choose, so they flatter.
    name, metric, notes
        The classifier's name, the key of the metric, and remarks to print below the verdict.

    Examples
    --------
    >>> import rootcv
    >>> found = rootcv.select_variables(rootcv.BDT(20), rootcv.toy.toy_dataset(300), folds=2)
    >>> len(found.per_fold), found.selected.mean > 0.6
    (2, True)
    """

    name: str
    metric: str
    variables: list[str]
    per_fold: list[list[str]]
    selected: Metric
    full: Metric
    difference: Difference
    attempts: list[Attempt]

    @property
    def flagged(self) -> bool:
        """Whether the held-out events show a loss after all."""
        is_loss = direction(self.metric) * self.difference.value < 0
        return is_loss and self.difference.p_value < LEVEL

    @property
    def title(self) -> str:
        """What was examined."""
        return f"Variable selection for {self.name}"

    @property
    def verdict(self) -> str:
        """The answer, in words."""
        return (
            f"Keep {len(self.variables)} of the {len(self.attempts[0].variables)} variables: "
            f"{', '.join(self.variables)}. On events that did not help to choose, the "
            f"{metric_label(self.metric)} is {self.selected}, against {self.full} with all. The "
            f"difference is {self.difference}{', a measurable loss' * self.flagged}."
        )

    def table(self) -> Table:
        rows = [
            [
                _listed(one.without),
                str(len(one.variables)),
                f"{one.value:.4f}",
                "yes" if one.accepted else "no",
            ]
            for one in self.attempts
        ]
        return [
            "left out next",
            "variables",
            f"{metric_label(self.metric)} in the search",
            "accepted",
        ], rows


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _NAMES_SHOWN} more" * (len(names) > _NAMES_SHOWN)
    return ", ".join(names[:_NAMES_SHOWN]) + more


def select_variables(
    classifier: Any,
    data: Dataset,
    folds: int | Folds = 5,
    *,
    tolerance: float = 0.0,
    seed: int = 0,
    name: str | None = None,
    negative_weights: str = "auto",
    n_jobs: int | None = -1,
    progress: bool | None = None,
) -> Selection:
    """Find the fewest variables that lose nothing measurable.

    The least useful variables are left out, a few at a time, until the ROC integral (the log loss
    of several classes, the RMSE of a regression) falls significantly behind the best so far. Each
    fold repeats the search on its own training events, so the figure that is quoted comes from
    events that did not help to choose.

    Parameters
    ----------
    classifier, data, folds, name, negative_weights, n_jobs, progress
        As for `cross_validate`.
    tolerance
        A loss that you accept even if it is measurable, such as 0.002. On a large sample almost
        every variable has a measurable effect.
    seed
        Seed of the search's own folds and shuffles.

    Returns
    -------
    Selection
        Its `variables` are the ones to keep. Print it for the steps and the verdict.

    Examples
    --------
    >>> import rootcv
    >>> data = rootcv.toy.toy_dataset(300)
    >>> found = rootcv.select_variables(rootcv.BDT(20), data, folds=2)
    >>> data.select(found.variables).variables == found.variables
    True
    """
    study = Study.of(classifier, data, folds, negative_weights)
    name, k = score_name(name, classifier), study.folds.k
    if (tolerance := real_number("tolerance", tolerance)) < 0:
        raise RootCVError(f"tolerance must not be negative, but is {tolerance}.")
    with adapter.one_thread(classifier):
        *in_folds, on_all = run_jobs(
            _select,
            k + 1,
            study,
            (classifier, tolerance, whole_number("seed", seed, 0)),
            n_jobs=n_jobs,
            progress=progress,
            label=name,
            unit="search",
            at_once=study.at_once(classifier),
        )
    full = validate(study, [classifier] * k, name, n_jobs, False)
    metric, scores, per_fold = MAIN_METRIC[data.task.kind], np.empty_like(full.scores), []
    for rows, found in zip(fold_rows(study.fold), in_folds, strict=True):
        scores[rows] = found.scores
        per_fold.append(
            measure_task(data.task, data.y[rows], found.scores, data.weight[rows], full.threshold)
        )
    events = data.y, scores, data.weight, study.fold, data.groups
    selected = summarise_task(data.task, per_fold, *events, full.threshold)[metric]
    how = definition_of(metric, full.threshold, data.task)
    sides = (selected, how, scores), (full.metrics[metric], how, full.scores)
    ours, theirs = measured_alike(data, study.fold, sides)
    return Selection(
        name=name,
        metric=metric,
        variables=on_all.variables,
        per_fold=[found.variables for found in in_folds],
        selected=selected,
        full=full.metrics[metric],
        difference=ours.minus(theirs, data.groups),
        attempts=on_all.attempts,
        notes=(_on_agreement(on_all.variables, [one.variables for one in in_folds]), *full.notes),
    )


def _on_agreement(variables: list[str], per_fold: list[list[str]]) -> str:
    sizes = sorted({len(own) for own in per_fold})
    span = f"{sizes[0]} to {sizes[-1]}" if len(sizes) > 1 else sizes[0]
    unsure = [name for name in variables if not all(name in own for own in per_fold)]
    doubt = f" Not every fold kept {_listed(unsure)}." * bool(unsure)
    return f"Choosing on their own training events, the folds kept {span}.{doubt}"


class _Found(NamedTuple):
    variables: list[str]
    attempts: list[Attempt]
    scores: Array  # of the held-out fold, if there is one


def _select(i: int, study: Study, plan: tuple[Any, float, int]) -> _Found:
    """Choose on the training events of fold i and score that fold; for i = k, choose on all."""
    (classifier, tolerance, seed), data, is_fold = plan, study.data, i < study.folds.k
    rows = np.flatnonzero(study.training(i)) if is_fold else np.arange(len(data))
    inner = study.folds.inner(data, rows, i, _INNER_FOLDS, seed)
    within = replace(study, data=data.subset(rows), folds=Folds(_INNER_FOLDS), fold=inner)
    variables, attempts = _search(within, classifier, tolerance, seed)
    if not is_fold:
        return _Found(variables, attempts, np.zeros(0))
    scores = train_fold(replace(study, data=data.select(variables)), i, classifier)[1]
    return _Found(variables, attempts, scores[study.fold == i])


def _search(
    study: Study, classifier: Any, tolerance: float, seed: int
) -> tuple[list[str], list[Attempt]]:
    """Leave out a third at a time; after a failure half as many.

    One failure can be chance, so the search ends when neither of the last two can go.
    """
    data, metric = study.data, MAIN_METRIC[study.data.task.kind]

    def tried(names: list[str]) -> tuple[CVResult, Measured]:
        fewer = replace(study, data=data.select(names))
        cv = validate(fewer, [classifier] * _INNER_FOLDS, "the search", 1, False)
        side = cv.metrics[metric], definition_of(metric, cv.threshold, data.task), cv.scores
        return cv, measured_alike(data, study.fold, [side])[0]

    cv, best = tried(data.variables)
    kept, step, retrying = _by_use(cv, seed), len(data.variables), False
    attempts = [Attempt(kept, [], best.value, True)]
    while len(kept) > 1 and (step := min(step, max(1, len(kept) // 3))):
        without = [kept[-2]] if retrying else kept[-step:]
        names = [name for name in data.variables if name in kept and name not in without]
        if all(one.variables != names for one in attempts):
            try:
                cv, measured = tried(names)
                change = measured.minus(best, data.groups)
                value, loss = measured.value, -direction(metric) * change.value
                accepted = loss <= max(tolerance, _MEASURABLE * change.event_error)
            except adapter.UselessScores:  # as with only jet variables, in events without jets
                value, accepted = np.nan, False
            attempts.append(Attempt(names, without, value, accepted))
            if accepted:
                kept, best, retrying = _by_use(cv, seed), measured if loss < 0 else best, False
                continue
        if step == 1 and not retrying:
            retrying = True
        else:
            step //= 2
    return kept, attempts


def _by_use(cv: CVResult, seed: int) -> list[str]:
    """The variables, those last that would be missed least.

    Shuffling a variable hurts even if another could stand in for it. So that loss is scaled by
    the share of its variance that the variables before it do not explain.
    """
    ranking = importance(cv, 1, _EVENTS_TO_RANK, seed, 1)
    names, losses = list(ranking.variables), ranking.mean
    some = cv.data.X[
        :: 1 + len(cv.data) // _EVENTS_TO_RANK, list(map(cv.data.variables.index, names))
    ]
    ranks = rankdata(np.fmax(some, -np.inf), axis=0) - (len(some) + 1) / 2
    ranks /= np.maximum(np.linalg.norm(ranks, axis=0), 1)
    # In the order of importance, the diagonal of this factor holds what is new in each variable.
    own = np.linalg.cholesky(ranks.T @ ranks + 1e-6 * np.eye(len(names))).diagonal() ** 2
    return [names[i] for i in np.argsort(-np.minimum(losses, losses * own), kind="stable")]
