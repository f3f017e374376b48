"""One fold's function from rows to scores."""

from dataclasses import dataclass
from typing import Any

from ..classifiers import adapter
from ..core.arrays import Array


@dataclass(frozen=True, eq=False)
class Scorer:
    """A trained estimator, and how its output becomes the score."""

    estimator: Any

    @property
    def threshold(self) -> float:
        """The score above which it calls an event signal."""
        return adapter.threshold(self.estimator)

    def __call__(self, X: Array) -> Array:
        return adapter.score(self.estimator, X)
