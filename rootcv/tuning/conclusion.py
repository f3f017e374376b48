"""From the searches to the result: each fold trains its choice, and is judged on its events."""

import math
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ..bdt.estimator import BDT
from ..classifiers import adapter
from ..core.arrays import Array
from ..validation.loop import validate
from ..validation.maps import InnerScores
from ..validation.result import CVResult
from ..validation.study import Study
from .held_out import HeldOut, compare_held_out
from .inner import Validation, shared_out
from .resolve import configured
from .result import TuneResult
from .search import Found, Plan, Searched

T = TypeVar("T")


@dataclass(frozen=True)
class Conclusion:
    study: Study
    plan: Plan
    searches: list[Searched]  # by fold, then by category
    name: str
    n_jobs: int | None
    progress: bool | None

    def result(self, optimizer: str) -> TuneResult:
        plan, categories = self.plan, self.study.data.categories
        found = [one.found for one in self.searches]
        cv = self._validate(found)
        notes = []
        if len(cv.task.classes) > 2 and plan.fom.name != "LogLoss":
            notes.append(
                "Only the log loss keeps the probabilities of all folds on one scale. "
                "Tune for it if you will cut on them."
            )
        try:
            untuned = self._untuned(cv)
        except adapter.UselessScores as error:
            untuned = None
            notes.append(f"There is no untuned result to compare with. {error}")
        held_out, remarks = compare_held_out(plan.fom, cv, untuned, plan.inner_folds)
        bounded = plan.max_gap < math.inf
        return TuneResult(
            cv=cv,
            classifier=adapter.describe(plan.classifier),
            space=plan.bounded_space,
            fom=plan.fom.label,
            maximised=plan.fom.sign > 0,
            optimizer=optimizer,
            inner_folds=plan.inner_folds,
            seed=plan.seed,
            trials=[trial for one in found for trial in one.trials],
            fold_params=[
                dict(zip(categories, own, strict=True)) if categories else own[0]
                for own in self._by_fold([one.params for one in found])
            ],
            inner=np.array(list(map(self._inner_value, self._by_fold(self.searches)))),
            held_out=held_out,
            notes=(*remarks, *notes),
            choices=tuple(one.choice for one in found),
            max_gap=plan.max_gap if bounded else None,
            gap_cost=self._gap_cost(cv) if bounded else None,
            category_held_out={name: self._in_category(name, cv, untuned) for name in categories},
        )

    def _by_fold(self, values: list[T]) -> list[list[T]]:
        count = len(values) // self.study.folds.k
        return [values[start : start + count] for start in range(0, len(values), count)]

    @property
    def _starts_at_reference(self) -> bool:
        """Whether the start is the default BDT, whose scores set the common scale."""
        return adapter.is_own(self.plan.classifier) and repr(self.plan.classifier) == repr(BDT())

    def _inner(self, scores: list[Any]) -> list[list[InnerScores]] | None:
        """The searches' inner scores serve the score maps too, which saves their fits."""
        if any(one is None for one in scores):
            return None
        # All folds need the same reference, and a space of the user's may leave the start out.
        shared = self._starts_at_reference and self.plan.is_default_space
        inner = [
            own._replace(reference=searched.start.scores) if shared and searched.start else own
            for searched, own in zip(self.searches, scores, strict=True)
        ]
        return self._by_fold(inner)

    def _validate(self, found: list[Found]) -> CVResult:
        tuned = self._by_fold([configured(self.plan.classifier, one.params) for one in found])
        inner = self._inner([one.inner for one in found])
        return validate(self.study, tuned, self.name, self.n_jobs, self.progress, True, inner)

    def _untuned(self, cv: CVResult) -> CVResult:
        if self._starts_at_reference and all(one.found.choice.kept_start for one in self.searches):
            return cv
        given = [self.plan.classifier] * self.study.folds.k
        inner = self._inner([one.start for one in self.searches])
        name = f"{self.name}, untuned"
        return validate(self.study, given, name, self.n_jobs, self.progress, False, inner)

    def _gap_cost(self, cv: CVResult) -> tuple[float, float]:
        if all(one.found is one.unbounded for one in self.searches):
            return 0.0, 0.0
        free = self._validate([one.unbounded for one in self.searches])
        against, _ = compare_held_out(self.plan.fom, free, cv, self.plan.inner_folds)
        return self.plan.fom.sign * against.difference, against.paired_error

    def _inner_value(self, searches: list[Searched]) -> float:
        """Of one fold, with all its categories together."""
        if len(searches) == 1:
            return searches[0].found.choice.value
        rows: Array = np.concatenate([one.found.inner.rows for one in searches])
        scores = np.concatenate([one.found.inner.scores for one in searches])
        plan = self.plan
        events = Validation(self.study, rows, len(self.study.data), plan.fom, plan.inside)
        return plan.fom.evaluate(events.scored(scores, adapter.threshold(plan.classifier)))[0]

    def _in_category(self, name: str, cv: CVResult, untuned: CVResult | None) -> HeldOut:
        data = self.study.data
        fom = shared_out(self.plan.fom, data, np.arange(len(data)), data.categories.index(name))
        parts = cv.category(name), untuned and untuned.category(name)
        return compare_held_out(fom, *parts, self.plan.inner_folds)[0]
