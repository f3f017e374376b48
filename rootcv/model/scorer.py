"""One fold's function from rows to scores."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..classifiers import adapter
from ..core.arrays import Array
from ..data.task import Task
from .score_map import ScoreMap

NO_SCORE = -999.0


@dataclass(frozen=True, eq=False)
class Part:
    """The trained estimator of one category, and the maps that its score passes through."""

    estimator: Any
    maps: tuple[ScoreMap, ...] = ()


@dataclass(frozen=True, eq=False)
class Scorer:
    """Takes rows of a model's `columns`, of which the first `n_variables` go to an estimator.

    If `routed`, the last column is the index of the row's part. A `contrast` (i, j) turns the
    probabilities of several classes into p_i / (p_i + p_j), or into p_i if j is None.
    """

    task: Task
    parts: tuple[Part, ...]
    n_variables: int
    threshold: float  # above which an event is called signal; NaN if that has no meaning
    routed: bool = False
    contrast: tuple[int, int | None] | None = None

    def __call__(self, X: Array) -> Array:
        """One score a row, or a probability for each class."""
        if not self.routed:
            return self._of_part(self.parts[0], X)
        several = self.task.kind == "multiclass" and self.contrast is None
        scores = np.full((len(X), len(self.task.classes)) if several else len(X), NO_SCORE)
        for index, part in enumerate(self.parts):
            if len(rows := np.flatnonzero(X[:, -1] == index)):
                scores[rows] = self._of_part(part, X.take(rows, axis=0))
        return scores

    def _of_part(self, part: Part, X: Array) -> Array:
        raw = adapter.score(part.estimator, np.ascontiguousarray(X[:, : self.n_variables]))
        return self.finish(part, raw, X)

    def finish(self, part: Part, scores: Array, X: Array) -> Array:
        """From what the estimator of `part` gave for the rows `X` to their scores."""
        for score_map in part.maps:
            scores = score_map(scores, X)
        if self.task.is_pair:
            scores = both_probabilities(scores, adapter.threshold(part.estimator))
        return scores if self.contrast is None else contrasted(scores, *self.contrast)

    def unmapped(self) -> "Scorer":
        """The same, without its score maps."""
        return replace(self, parts=tuple(Part(part.estimator) for part in self.parts))


def both_probabilities(scores: Array, threshold: float) -> Array:
    """Of two named classes, from the first one's probability, or its score if `threshold` is 0."""
    first = scores if threshold else (1 + scores) / 2
    return np.column_stack([first, 1 - first])


def contrasted(probabilities: Array, one: int, other: int | None) -> Array:
    """The probability of one class, given that the event is of that or the `other`."""
    own = probabilities[:, one].copy()
    if other is None:
        return own
    both = own + probabilities[:, other]
    return np.divide(own, both, out=np.full(len(own), 0.5), where=both > 0)
