"""From the folds' metrics to their means and errors."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..data.folds import fold_rows
from . import definitions, inputs
from .definitions import Definition, FoldSize
from .influence import Draws
from .metric import Metric
from .ranking import Ranking

# With fewer effective events of a class, a fold cannot estimate its own variance.
FEWEST_FOR_VARIANCE = 5


def measure(
    y: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None, threshold: float = 0.0
) -> dict[str, float]:
    """Every standard metric on one set of events, for the price of one sort.

    Parameters
    ----------
    y, score, weight
        For each event: 1 for signal or 0 for background, its score, and its signed weight.
    threshold
        The cut for `error_rate`.

    Returns
    -------
    dict
        The value of each metric, with the keys of a result's `metrics`.

    Examples
    --------
    >>> from rootcv import metrics
    >>> metrics.measure([1, 1, 0, 0], [0.9, 0.5, 0.7, 0.1])['roc_integral']
    0.75
    """
    ranking = Ranking(y, score, weight)
    return {name: metric.value(ranking) for name, metric in definitions.standard(threshold).items()}


def summarise(
    per_fold: Sequence[Mapping[str, float]],
    y: ArrayLike,
    score: ArrayLike,
    weight: ArrayLike | None,
    fold: ArrayLike,
    groups: ArrayLike | None = None,
    threshold: float = 0.0,
    *,
    training: bool = False,
) -> dict[str, Metric]:
    """Every standard metric over the folds, with its error.

    Parameters
    ----------
    per_fold
        `measure` of each fold.
    y, score, weight
        For each event: 1 for signal or 0 for background, its score, and its signed weight.
    fold
        Each row's fold, numbered from 0.
    groups
        A whole number for each row, shared by the candidates of one event.
    threshold
        The cut for `error_rate`.
    training
        Whether `per_fold` was measured on the events outside each fold. `score` then has each
        event's score from one model that trained on it.

    Returns
    -------
    dict
        A `Metric` by name.

    Examples
    --------
    >>> from rootcv import metrics
    >>> y, score = [1, 0, 1, 0], [0.9, 0.1, 0.5, 0.7]
    >>> per_fold = [metrics.measure(y[:2], score[:2]), metrics.measure(y[2:], score[2:])]
    >>> metrics.summarise(per_fold, y, score, None, [0, 0, 1, 1])["roc_integral"].per_fold
    array([1., 0.])
    """
    events = _FoldedEvents(y, score, weight, fold, groups)
    if len(per_fold) != len(events.rows):
        raise RootCVError(f"per_fold has {len(per_fold)} entries for {len(events.rows)} folds.")
    return _summarise(definitions.standard(threshold), per_fold, events, training)


def working_point(
    y: ArrayLike,
    score: ArrayLike,
    weight: ArrayLike | None,
    fold: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    background: float | None = None,
    signal: float | None = None,
) -> Metric:
    """The signal efficiency at a `background` efficiency, or the rejection at a `signal` one.

    Parameters
    ----------
    y, score, weight
        For each event: 1 for signal or 0 for background, its score, and its signed weight.
    fold
        Each row's fold, numbered from 0.
    groups
        A whole number for each row, shared by the candidates of one event.
    background, signal
        The efficiency that places the cut. Give one of them.

    Returns
    -------
    Metric

    Examples
    --------
    >>> from rootcv import metrics
    >>> y, score, fold = [1, 0, 1, 0], [0.9, 0.1, 0.5, 0.7], [0, 0, 1, 1]
    >>> metrics.working_point(y, score, None, fold, background=0.5).pooled
    1.0
    """
    if (background is None) == (signal is None):
        raise RootCVError(
            "Give either background= (for the signal efficiency there) "
            "or signal= (for the background rejection there)."
        )
    if signal is None:
        metric = definitions.efficiency_at(inputs.efficiency("background", background))
    else:
        metric = definitions.rejection_at(inputs.efficiency("signal", signal))
    events = _FoldedEvents(y, score, weight, fold, groups)
    per_fold = [{"point": metric.value(ranking)} for ranking, _ in events.rankings()]
    return _summarise({"point": metric}, per_fold, events, training=False)["point"]


class _FoldedEvents:
    """Checked events, and the rows of each fold."""

    def __init__(
        self,
        y: ArrayLike,
        score: ArrayLike,
        weight: ArrayLike | None,
        fold: ArrayLike,
        groups: ArrayLike | None,
    ) -> None:
        self.is_signal, self.score, self.weight = inputs.events(y, score, weight)
        count = len(self.score)
        self.groups = None if groups is None else inputs.numbering("groups", groups, count)
        folds = inputs.numbering("fold", fold, count)
        last = int(folds.max(initial=0))
        if not 0 < last < count:
            raise RootCVError(f"fold must number two or more folds from 0, but ends at {last}.")
        self.rows = fold_rows(folds)

    def rankings(self) -> Iterator[tuple[Ranking, Array | None]]:
        """Each fold's ranking and groups, one at a time to save memory."""
        for number, rows in enumerate(self.rows):
            weight = None if self.weight is None else self.weight[rows]
            try:
                ranking = Ranking(self.is_signal[rows], self.score[rows], weight)
            except RootCVError as error:
                raise RootCVError(f"In fold {number}: {error}") from None
            yield ranking, None if self.groups is None else self.groups[rows]

    def pooled(self) -> Draws:
        return Draws(Ranking(self.is_signal, self.score, self.weight), self.groups)


def _summarise(
    metrics: Mapping[str, Definition],
    per_fold: Sequence[Mapping[str, float]],
    events: _FoldedEvents,
    training: bool,
) -> dict[str, Metric]:
    folds = len(events.rows)
    whole = events.pooled()
    # Sizes come from the whole sample: a small fold rarely holds one of the heavy events, and so
    # looks better than it is.
    parts = folds / (folds - 1) if training else folds
    total = FoldSize(whole.effective_signal, whole.effective_background, 1)
    size = FoldSize(total.signal / parts, total.background / parts, parts)
    pooled = {name: metric.value(whole.ranking) for name, metric in metrics.items()}
    objections = {name: metric.objection(size, pooled[name]) for name, metric in metrics.items()}

    # Training sets overlap, so that only the whole sample counts each event once.
    by_fold = not training and min(size.signal, size.background) >= FEWEST_FOR_VARIANCE
    variances = _fold_variances(
        {name: metrics[name] for name in metrics if by_fold and not objections[name]}, events
    )

    summary = {}
    for name, metric in metrics.items():
        values = np.array([measured[name] for measured in per_fold], np.float64)
        mean, std, note = float(values.mean()), float(values.std(ddof=1)), ""
        variance = variances[name] if name in variances else whole.variance(metric.response(whole))
        bias = metric.bias(size, pooled[name])
        if objections[name]:
            mean, note = pooled[name], _note(size, objections[name], training)
            bias = metric.bias(total, mean)
        elif not by_fold and not training:
            # Tiny folds compare few pairs, so their mean is noisier than the pooled value.
            variance = max(variance, std**2 / folds)
        summary[name] = Metric(values, mean, std, math.sqrt(variance + bias**2), pooled[name], note)
    return summary


def _fold_variances(metrics: Mapping[str, Definition], events: _FoldedEvents) -> dict[str, float]:
    """The variance of each metric's mean over folds, whose scores need share no common scale."""
    variances = dict.fromkeys(metrics, 0.0)
    for ranking, groups in events.rankings() if metrics else ():
        draws = Draws(ranking, groups)
        for name, metric in metrics.items():
            variances[name] += draws.variance(metric.response(draws)) / len(events.rows) ** 2
    return variances


def _note(size: FoldSize, objection: str, training: bool) -> str:
    return (
        f"Pooled value in place of the mean: {'a training set' if training else 'a fold'} has "
        f"about {size.signal:.0f} signal and {size.background:.0f} background events "
        f"(effective), {objection}."
    )
