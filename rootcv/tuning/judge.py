"""Judging one set of parameters within the training events of one fold and category."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from ..classifiers import adapter
from ..core.arrays import Array
from ..core.errors import RootCVError
from ..metrics.merit import FigureOfMerit
from ..validation.maps import InnerModel, InnerScores
from .inner import InnerSplits, Validation, shared_out
from .outcome import Outcome, Reading, is_hopeless, is_real_peak

# A fit stops when this factor more stages has brought less than this relative gain.
_PATIENCE = 1.3
_LEAST_GAIN = 1e-4
# The largest share of the signal with one score that does not count as a lump.
_SMOOTH = 0.03


class _Stage(NamedTuple):
    """One inner model at some length. Its training scores are made only if they are asked for."""

    length: int | None
    scores: Array
    training_scores: Callable[[], Array]


class _Peak(NamedTuple):
    """The inner models at one length. These sort from worst to best by their first three."""

    excess: float  # minus how far the gap is above the bound
    value: float
    main: float
    stages: Sequence[_Stage]
    lumpy: bool


def _steadiness(peak: _Peak) -> tuple[float, ...]:
    return peak.excess, not peak.lumpy, peak.main, peak.value


class Judge:
    """Trains on each inner split, and gives the figure of merit of all validation events."""

    def __init__(
        self, splits: InnerSplits, category: int, fom: FigureOfMerit, inside: Array | None
    ) -> None:
        study, data = splits.study, splits.study.data
        own = np.ones(len(data), bool) if data.category is None else data.category == category
        rows, fold = splits.rows[own[splits.rows]], splits.fold[own[splits.rows]]
        self._fom = fom = shared_out(fom, data, splits.rows, category)
        self._rows = rows
        self._where = f"the search of fold {splits.outer}"
        self._X, self._y = data.X.take(rows, axis=0), data.task.fit_labels(data.y[rows])
        self._units = None if data.units is None else data.units[rows]
        self.training = self._X, self._y, splits.weights(category)[rows]
        self._weights = [splits.weights(category, j)[rows] for j in range(splits.count)]
        self._prepared: dict[int, tuple[Any, Any]] = {}

        # The fold's own model trains on more events, and a gap falls at least as their root.
        self._gap_scale = math.sqrt(1 - np.mean(fold < splits.count) / splits.count)
        # A model's training score is read on the next inner fold. Both sides of the gap then
        # have the same events, whose fluctuations cancel.
        parts = [np.flatnonzero(fold == j) for j in range(max(splits.count, 2))]
        self._held_out, self._trained = parts[: splits.count], [*parts[1:], parts[0]]
        with_cut = parts if data.task.has_one_score else []
        self._signal = [np.flatnonzero(self._y[part] == 1) for part in with_cut]

        def events(parts: list[Array]) -> Validation:
            return Validation(study, rows[np.concatenate(parts)], int(own.sum()), fom, inside)

        self.whole, self._parts = events(self._held_out), [events([part]) for part in parts]

    def judge(
        self,
        estimator: Any,
        lengths: Sequence[int] = (),
        rival: Outcome | None = None,
        max_gap: float = math.inf,
    ) -> tuple[Outcome, InnerScores | None]:
        """The outcome at the best of the `lengths`, if any, and the scores of `whole.rows`.

        A trial stops after one inner fold if it is far behind the `rival` there.
        """
        threshold = adapter.threshold(estimator)
        runs = [self._stages(estimator, j, lengths) for j in range(len(self._weights))]
        try:
            shortest = 0
            # One fold says too little about the gap, so a bounded trial always runs on.
            if rival and len(runs) > 1 and max_gap == math.inf:
                alone, runs[0] = itertools.tee(runs[0])
                first, length = self._on_first_fold(alone, threshold)
                if is_hopeless(first, rival):
                    estimate = Reading(rival.whole.value + first.value - rival.first.value)
                    return Outcome(estimate, length=length, stopped=True), None
                shortest = (length or 0) // 2
            together = (one for one in zip(*runs, strict=True) if (one[0].length or 0) >= shortest)
            peak = self._peak(together, self.whole, threshold, max_gap)
            for stage in peak.stages:
                adapter.check_scores(estimator, stage.scores, self._where)
        except adapter.UselessScores as error:
            return Outcome(failure=str(error)), None
        if peak.value == -math.inf:
            return Outcome(failure=f"{self._fom.name} was not finite in {self._where}."), None
        scores = np.concatenate([stage.scores for stage in peak.stages])
        outcome = Outcome(
            self._reading(peak, self.whole, threshold),
            self._on_first_fold(peak.stages[:1], threshold)[0],
            peak.main,
            self._gap(peak.stages, threshold),
            peak.stages[0].length if lengths else None,
            lumpy=peak.lumpy,
        )
        models = (
            InnerModel(len(stage.scores), self._rows[trained], stage.training_scores())
            for stage, trained in zip(peak.stages, self._trained, strict=False)
        )
        return outcome, InnerScores(self.whole.rows, scores, tuple(models))

    def gives(self, estimator: Any, scores: Array) -> bool:
        """Whether the estimator gives these very scores on the first inner fold."""
        try:
            own = next(self._stages(estimator, 0, ())).scores
        except RootCVError:
            return False
        return np.array_equal(own, scores[: len(own)])

    def _stages(self, estimator: Any, j: int, lengths: Sequence[int]) -> Iterator[_Stage]:
        X, y, weight = self._X, self._y, self._weights[j]
        held_out, trained = self._held_out[j], self._trained[j]
        if not adapter.is_staged(estimator):
            fitted, scores = adapter.fit_and_score(
                estimator, X, y, weight, self._where, held_out, self._units
            )
            yield _Stage(None, scores, cache(lambda: adapter.score(fitted, X[trained])))
            return
        key = estimator.preparation_key()
        if j not in self._prepared or self._prepared[j][0] != key:
            self._prepared[j] = key, estimator.prepare(X, y, weight)
        fit = estimator.start(self._prepared[j][1])
        rows = np.concatenate([held_out, trained])
        for length in lengths or [estimator.length and getattr(estimator, estimator.length)]:
            fit.grow_to(length)
            scores, n = fit.scores(rows), len(held_out)
            yield _Stage(length, scores[:n], partial(np.asarray, scores[n:]))

    def _on_first_fold(
        self, stages: Iterable[_Stage], threshold: float
    ) -> tuple[Reading, int | None]:
        """The best reading and its length; NaN if that fold's events are too few for one."""
        with contextlib.suppress(ValueError, ZeroDivisionError):
            peak = self._peak(zip(stages), self._parts[0], threshold, math.inf)
            if peak.value > -math.inf:
                return self._reading(peak, self._parts[0], threshold), peak.stages[0].length
        return Reading(), None

    def _peak(
        self, run: Iterable[Sequence[_Stage]], events: Validation, threshold: float, max_gap: float
    ) -> _Peak:
        """Let the inner models grow together until they stop improving, and take the best."""
        best = steady = None
        records, last_gain, lump = np.full(3, -np.inf), 0, 1.0
        for stages in run:
            scores = np.concatenate([stage.scores for stage in stages])
            value, main = self._fom.evaluate(events.scored(scores, threshold))
            value = -math.inf if math.isnan(value) else self._fom.sign * value
            excess = 0.0 if max_gap == math.inf else min(max_gap - self._gap(stages, threshold), 0)
            lump = lump and self._lump(stages)  # more trees only break lumps up
            peak = _Peak(excess, value, main, stages, bool(lump))
            best = max(best or peak, peak, key=lambda one: one[:3])
            steady = max(steady or peak, peak, key=_steadiness)
            # The main metric is watched too, since a noisy figure of merit would stop too soon.
            now, length = np.array([value, main, -lump]), stages[0].length or 0
            gained = now - _LEAST_GAIN * np.abs(now) > records
            if gained.any() and -excess < max_gap / 2:  # the gap is noisy, and may come back
                records, last_gain = np.where(gained, now, records), length
            elif length >= _PATIENCE * last_gain + 4:
                break
        assert best is not None
        assert steady is not None
        if best is steady or steady.value == -math.inf:
            return best
        # A noisy figure peaks anywhere, often where the forest is so short that its scores tie.
        one, other = (self._reading(peak, events, threshold) for peak in (best, steady))
        return best if is_real_peak(one, other) else steady

    def _lump(self, stages: Sequence[_Stage]) -> float:
        """The largest share of the signal to which a model gives one score, if it is too large."""
        share = 0.0
        for stage, signal in zip(stages, self._signal, strict=False):
            counts = np.unique(stage.scores[signal], return_counts=True)[1]
            share = max(share, (counts.max(initial=1) - 1) / max(len(signal), 1))
        return share if share > _SMOOTH else 0.0

    def _reading(self, peak: _Peak, events: Validation, threshold: float) -> Reading:
        scores = np.concatenate([stage.scores for stage in peak.stages])
        return Reading(peak.value, events.noise(events.scored(scores, threshold)))

    def _gap(self, stages: Sequence[_Stage], threshold: float) -> float:
        gaps = []
        for j, stage in enumerate(stages):
            trained, held_out = self._parts[(j + 1) % len(self._parts)], self._parts[j]
            # Signed weights can leave a small inner fold without a class.
            with contextlib.suppress(RootCVError):
                on_trained = trained.skill(stage.training_scores(), threshold)
                gaps.append(on_trained - held_out.skill(stage.scores, threshold))
        return self._gap_scale * sum(gaps) / max(len(gaps), 1)
