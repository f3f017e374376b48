"""The search of one outer fold: its budget, its cache, and the record of its trials."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..classifiers import adapter
from ..core.arrays import Array
from ..core.workers import check_interrupt, report_step
from ..metrics.merit import FigureOfMerit
from ..validation.loop import Study
from .checkpoint import Checkpoint
from .inner import InnerSplits, Judge
from .optimizers import Optimizer, Problem, SearchOver
from .resolve import configured
from .result import Trial
from .space import Space

# An optimizer that asks for this many known points in a row has nothing new to offer.
_MOST_REPEATS = 2000


@dataclass(frozen=True)
class Plan:
    """How every fold searches."""

    classifier: Any
    space: Space
    fom: FigureOfMerit
    optimizer: Optimizer
    inner_folds: int
    trials: int
    seed: int
    checkpoint: Checkpoint | None


def search_fold(outer: int, study: Study, plan: Plan) -> list[Trial]:
    search = _Search(outer, study, plan)
    start = plan.space.point(plan.classifier.get_params())
    random = np.random.default_rng([plan.seed, outer])
    with adapter.one_thread(plan.classifier), contextlib.suppress(SearchOver):
        if plan.space.axes:
            plan.optimizer(Problem(search.loss, plan.space, start, plan.trials, random))
        else:
            search.loss(start)
    return list(search.trials.values())


class _Search:
    def __init__(self, outer: int, study: Study, plan: Plan) -> None:
        self._outer, self._plan = outer, plan
        splits = InnerSplits.of(study, outer, plan.inner_folds, plan.seed)
        self._judge = Judge(study, outer, splits, plan.fom)
        self._saved = plan.checkpoint.outcomes(outer) if plan.checkpoint else {}
        self._repeats = 0
        self.trials: dict[str, Trial] = {}

    def loss(self, point: Sequence[float] | Array) -> float:
        check_interrupt()
        plan = self._plan
        params = plan.space.at(np.clip(point, 0, 1).tolist(), plan.classifier.get_params())
        key = repr([axis.position(axis.read(params)) for axis in plan.space.axes])
        self._repeats += 1
        if key not in self.trials:
            self._repeats = 0
            self.trials[key] = self._run(key, params)
            report_step()
        if len(self.trials) >= min(plan.trials, plan.space.count) or self._repeats > _MOST_REPEATS:
            raise SearchOver
        if not self.trials[key].failure:
            return -plan.fom.sign * self.trials[key].value
        losses = [-plan.fom.sign * t.value for t in self.trials.values() if not t.failure]
        # Worse than all that worked. Before any has, worse than any figure of merit in use.
        return max(losses) + float(np.ptp(losses)) + 1e-3 if losses else 1e6

    def _run(self, key: str, params: dict[str, Any]) -> Trial:
        plan = self._plan
        outcome = self._saved.get(key)
        if outcome is None:
            outcome = self._judge.judge(configured(plan.classifier, params), plan.space.length)
            if plan.checkpoint:
                plan.checkpoint.save(self._outer, key, outcome)
        if outcome.n_trees is not None:
            params = {"n_trees": outcome.n_trees, **params}
        number = len(self.trials)
        return Trial(
            self._outer, number, params, outcome.value, outcome.roc_integral, outcome.failure
        )
