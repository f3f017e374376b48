"""The search of one fold and category: its trials, and the choice among them."""

import contextlib
import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..classifiers import adapter
from ..core.arrays import Array
from ..core.errors import RootCVError
from ..core.workers import check_interrupt, report_step
from ..metrics.merit import FigureOfMerit
from ..validation.maps import InnerScores
from ..validation.study import Study
from .checkpoint import Checkpoint
from .defaults import TAME_START, finishing_rate
from .inner import InnerSplits
from .judge import Judge
from .optimizers import Optimizer, Problem, SearchOver
from .outcome import Outcome, best_of, choose, stands_out
from .records import Choice, Trial
from .resolve import configured
from .space import Space

# An optimizer that asks for this many known points in a row has nothing new to offer.
_MOST_REPEATS = 2000
# A growing fit is scored whenever it has grown by this factor. A finish follows the coarse one.
_FINE, _COARSE = 1.2, 1.5
# A forest is searched at this multiple of its learning rate, up to the limit. A finish would move
# the gap, so a search under `max_gap` has none and is less hasty.
_HASTE, _BOUNDED_HASTE, _FASTEST = 6, 2, 0.3


@dataclass(frozen=True)
class Plan:
    """How every fold searches."""

    classifier: Any
    space: Space
    bounded_space: Space  # searched where the choice in `space` exceeds `max_gap`
    is_default_space: bool
    fom: FigureOfMerit
    inside: Array | None  # the window of `fom`
    optimizer: Optimizer
    inner_folds: int
    trials: int
    seed: int
    max_gap: float
    checkpoint: Checkpoint | None


class Found(NamedTuple):
    params: dict[str, Any]
    inner: InnerScores
    choice: Choice
    trials: list[Trial]


class Searched(NamedTuple):
    found: Found
    unbounded: Found  # what is found without `max_gap`
    start: InnerScores | None


def search(job: int, study: Study, plan: Plan) -> Searched:
    """Jobs are numbered by fold, then by category."""
    outer, category = divmod(job, len(study.data.categories) or 1)
    with adapter.one_thread(plan.classifier):
        searcher = _Searcher(study, outer, category, plan)
        found = unbounded = searcher.find(math.inf)
        if unbounded.choice.gap > plan.max_gap:
            found = searcher.find(plan.max_gap)
    return Searched(found, unbounded, searcher.start_scores)


class _Searcher:
    def __init__(self, study: Study, outer: int, category: int, plan: Plan) -> None:
        self._plan, self._outer = plan, outer
        self._category = "".join(study.data.categories[category : category + 1])
        self._is_binary = study.data.task.kind == "binary"
        splits = InnerSplits.of(study, outer, plan.inner_folds, plan.seed)
        self.judge = Judge(splits, category, plan.fom, plan.inside)

        classifier, axes = plan.classifier, plan.space.all_axes
        # "auto" values are fixed here, or they would follow the inner folds and each other.
        own = adapter.is_own(classifier) and hasattr(classifier, "resolved")
        own = own and all(axis.parameter != "members" for axis in axes)  # or they would not fit
        self._auto = classifier.resolved(*self.judge.training) if own else {}
        self._seeded = adapter.prepared(classifier)
        self._given = classifier.get_params() | self._auto
        if plan.bounded_space is not plan.space:  # so that all trials name the same parameters
            self._auto |= {name: self._given[name] for name in TAME_START}
        self._rate = (
            finishing_rate(classifier, *self.judge.training) if plan.is_default_space else 0
        )
        self._start = Outcome()
        self.start_scores: InnerScores | None = None
        # A user's own space is binding, so a start outside it cannot be kept.
        inside = all(axis.position(axis.read(self._given)) is not None for axis in axes)
        if inside or plan.is_default_space:
            self._start, self.start_scores = self.judge.judge(self._with(self._auto))

    def find(self, max_gap: float) -> Found:
        plan, start = self._plan, self._start
        tried = self._try(max_gap)
        outcome, scores, params = Outcome(), None, {}
        if chosen := choose([outcome for _, outcome in tried], max_gap):
            params = next(params for params, outcome in tried if outcome is chosen)
            lengths = []
            if self._rate and max_gap == math.inf:
                params = params | {"learning_rate": self._rate}
                lengths = self._finishing_lengths(chosen)
            outcome, scores = self.judge.judge(self._with(params), lengths)
            params = self._at_length(params, outcome)
        if start.within(max_gap):
            keep = not (outcome.within(max_gap) and stands_out(outcome, start))
        else:
            keep = start.within(math.inf) and not outcome.within(start.gap)
        if keep:
            outcome, scores = start, self.start_scores
            names = [axis.parameter for axis in plan.space.all_axes]
            names += ["learning_rate"] if self._rate else []
            params = self._auto | {name: self._given[name] for name in names}
        elif not outcome.within(math.inf):
            raise RootCVError(f"Every trial failed. {outcome.failure or tried[0][1].failure}")
        assert scores is not None
        params, inert = self._without_inert(params, scores.scores)
        value = plan.fom.sign * outcome.whole.value
        choice = Choice(self._outer, self._category, value, outcome.gap, keep, inert)
        return Found(params, scores, choice, [self._trial(i, *one) for i, one in enumerate(tried)])

    def _search_rate(self, haste: float) -> float:
        return max(self._rate, min(round(haste * self._rate, 4), _FASTEST))

    def _finishing_lengths(self, chosen: Outcome) -> list[int]:
        """From half of what the hasty length comes to: before that, a peak is only noise."""
        lengths = self._plan.space.lengths(_FINE)
        equal = (chosen.length or 0) * self._search_rate(_HASTE) / self._rate
        return [length for length in lengths if length >= min(equal / 2, lengths[-1])]

    def _with(self, params: dict[str, Any]) -> Any:
        if adapter.is_staged(self._seeded):  # it is never fitted, and cloning is slow
            return copy.copy(self._seeded).set_params(**params)
        return configured(self._plan.classifier, params)

    def _at_length(self, params: dict[str, Any], outcome: Outcome) -> dict[str, Any]:
        axis = self._plan.space.length
        return params | {axis.name: outcome.length} if axis and outcome.length else params

    def _try(self, max_gap: float) -> list[tuple[dict[str, Any], Outcome]]:
        """Let the optimizer spend the budget. A point that was tried before costs nothing."""
        plan, bounded = self._plan, max_gap < math.inf
        space = plan.bounded_space if bounded else plan.space
        given = self._given | ({} if space is plan.space else TAME_START)
        name = repr((self._outer, self._category, max_gap))
        saved = plan.checkpoint.outcomes(name) if plan.checkpoint else {}
        tried: dict[str, tuple[dict[str, Any], Outcome]] = {}
        rate = self._search_rate(_BOUNDED_HASTE if bounded else _HASTE)
        hasty = {"learning_rate": rate} if self._rate else {}
        lengths = space.lengths(_COARSE if hasty and not bounded else _FINE)
        best, worst, repeats = None, math.inf, 0

        def loss(point: Sequence[float] | Array) -> float:
            nonlocal best, worst, repeats
            check_interrupt()
            params = self._auto | space.at(np.clip(point, 0, 1).tolist(), given) | hasty
            key = repr([axis.position(axis.read(params)) for axis in space.axes])
            repeats += 1
            if key not in tried:
                if (outcome := saved.get(key)) is None:
                    outcome, _ = self.judge.judge(self._with(params), lengths, best, max_gap)
                    if plan.checkpoint:
                        plan.checkpoint.save(name, key, outcome)
                tried[key], repeats = (self._at_length(params, outcome), outcome), 0
                best = best_of(filter(None, [best, outcome]), max_gap)
                worst = float(np.fmin(worst, outcome.whole.value))
                report_step()
            if len(tried) >= min(plan.trials, space.count) or repeats > _MOST_REPEATS:
                raise SearchOver
            outcome = tried[key][1]
            if outcome.stopped or outcome.within(max_gap):
                return -outcome.whole.value
            if worst == math.inf:
                return 1e6  # nothing has worked yet; this is worse than any figure in use
            # Worse than all that is allowed, with a slope that leads back within the bound.
            spread = best.whole.value - worst if best else 0.0
            return -worst + 1e-3 + (spread if outcome.failure else outcome.gap - max_gap)

        start, random = space.point(given), np.random.default_rng([plan.seed, self._outer])
        with contextlib.suppress(SearchOver):
            if space.axes:
                plan.optimizer(Problem(loss, space, start, plan.trials, random))
            if not tried:
                loss(start)
        return list(tried.values())

    def _without_inert(
        self, params: dict[str, Any], scores: Array
    ) -> tuple[dict[str, Any], tuple[str, ...]]:
        """Leave out each parameter whose given value, ends and choices all give these scores."""
        if self._plan.is_default_space and adapter.is_own(self._plan.classifier):
            return params, ()
        inert = []
        for axis in self._plan.space.axes:
            if axis.element is None and axis.count > 1:
                values = [*axis.extremes(), self._given[axis.name]]
                others = (value for value in values if repr(value) != repr(params[axis.name]))
                if all(
                    self.judge.gives(self._with(params | {axis.name: v}), scores) for v in others
                ):
                    params = {name: value for name, value in params.items() if name != axis.name}
                    inert.append(axis.name)
        return params, tuple(inert)

    def _trial(self, number: int, params: dict[str, Any], outcome: Outcome) -> Trial:
        known = self._is_binary and not outcome.stopped
        return Trial(
            fold=self._outer,
            number=number,
            params=params,
            value=self._plan.fom.sign * outcome.whole.value,
            roc_integral=outcome.main if known else None,
            failure=outcome.failure,
            stopped=outcome.stopped,
            category=self._category,
        )
