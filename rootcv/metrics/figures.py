"""Figures of merit: what a search follows."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..data.dataset import Dataset
from ..data.task import BINARY, Task
from . import definitions
from .counting import Rows
from .discovery import MIN_BACKGROUND, Counting
from .losses import LOSSES, Loss
from .paired import Measured, direction
from .ranking import Ranking
from .scan import Scan, Scored
from .tasks import MAIN_METRIC, definition_of


@dataclass(frozen=True)
class FigureOfMerit(ABC):
    name: str
    task: Task = field(default=BINARY, kw_only=True)

    @property
    def sign(self) -> int:
        """−1 if lower is better."""
        return 1

    @property
    def label(self) -> str:
        """The name, with any options."""
        return self.name

    def inside(self, data: Dataset) -> Array | None:
        """Which rows lie in the window, if there is one."""
        return None

    @abstractmethod
    def _value(self, events: Scored, ranking: Any) -> float:
        """`ranking` is that of the events, or None unless the task has two classes."""

    @abstractmethod
    def influence(self, events: Scored) -> Array | None:
        """How far each row moves the value, if that is known."""

    def evaluate(self, events: Scored) -> tuple[float, float]:
        """The value, and the task's main metric to break ties, signed so that higher is better."""
        if self.task.kind == "binary":
            ranking = Ranking(events.y, events.score, events.weight)
            return self._value(events, ranking), ranking.roc_integral()
        main = LOSSES[self.task.kind][MAIN_METRIC[self.task.kind]]
        return self._value(events, None), -main.value(events.y, events.score, events.weight)


def _influence(how: definitions.Definition | Loss, events: Scored) -> Array:
    return how.measure(events.y, events.score, events.weight, events.groups)[1]


@dataclass(frozen=True)
class Standard(FigureOfMerit):
    """One of a result's `metrics`."""

    key: str

    @property
    def sign(self) -> int:
        return direction(self.key)

    def _value(self, events: Scored, ranking: Any) -> float:
        how = definition_of(self.key, events.threshold, self.task)
        if isinstance(how, Loss):
            return how.value(events.y, events.score, events.weight)
        return how.value(ranking)

    def influence(self, events: Scored) -> Array:
        return _influence(definition_of(self.key, events.threshold, self.task), events)


@dataclass(frozen=True)
class SignalEfficiency(FigureOfMerit):
    background: float

    def _point(self, events: Scored) -> float:
        return max(self.background, least_background(events.y, events.weight, events.groups))

    def _value(self, events: Scored, ranking: Ranking) -> float:
        return ranking.signal_efficiency(self._point(events))

    def influence(self, events: Scored) -> Array:
        return _influence(definitions.efficiency_at(self._point(events)), events)


@dataclass(frozen=True)
class BackgroundEfficiency(FigureOfMerit):
    signal: float
    as_rejection: bool

    @property
    def sign(self) -> int:
        return 1 if self.as_rejection else -1

    def from_efficiency(self, efficiency: Any) -> Any:
        return 1 - efficiency if self.as_rejection else efficiency

    def _value(self, events: Scored, ranking: Ranking) -> float:
        least = least_background(events.y, events.weight, events.groups)
        return self.from_efficiency(max(ranking.background_efficiency(self.signal), least))

    def influence(self, events: Scored) -> Array:
        return self.sign * _influence(definitions.rejection_at(self.signal), events)


@dataclass(frozen=True)
class BestCut(FigureOfMerit):
    """A figure of S and B, at the cut that suits it best."""

    counting: Counting

    @property
    def function(self) -> Callable[..., Any] | None:
        return self.counting.function

    @property
    def label(self) -> str:
        keys = "background_uncertainty", "signal_yield", "background_yield", "window"
        given = [f"{key}={value!r}" for key in keys if (value := getattr(self.counting, key))]
        return f"{self.name} ({', '.join(given)})" if given else self.name

    def inside(self, data: Dataset) -> Array | None:
        if self.counting.window is None:
            return None
        from ..formula.memory import in_memory  # loads awkward

        columns = data.named_columns()
        return in_memory(columns, where="the variables and spectators").mask(self.counting.window)

    def scan(
        self, data: Dataset, scores: Array, scale: float = 1.0, floor: float = MIN_BACKGROUND
    ) -> Scan:
        """Of a whole dataset, with S and B times `scale`."""
        events = Scored(data.y, scores, data.weight, 0.0, scale, data.groups, self.inside(data))
        return Scan(events, self.counting.scaled(scale), floor)

    def _value(self, events: Scored, ranking: Ranking) -> float:
        scan = Scan(events, self.counting, ranking=ranking)
        return scan.best(scan.yields())[1]

    def influence(self, events: Scored) -> Array:
        scan = Scan(events, self.counting)
        return scan.counted(scan.cuts[scan.best(scan.yields())[0]])[1]

    def cross_fitted(self, data: Dataset, fold: Array, scores: Array) -> Measured:
        """With each fold cut where the others do best."""
        scan, k = self.scan(data, scores), int(fold.max()) + 1
        value, influence = scan.counted(scan.fold_cuts(fold)[fold])
        # A single fold may have no background left, so its value is taken to first order.
        pulls = k * np.bincount(fold, influence, k)
        return Measured(value, value + pulls - pulls.mean(), influence)


@dataclass(frozen=True)
class Custom(FigureOfMerit):
    function: Callable[[Array, Array, Array], float]

    def __call__(self, y: Array, score: Array, weight: Array) -> float:
        """NaN unless the function gives a finite number. It may change its arguments."""
        found = self.function(y.copy(), score.copy(), weight.copy())
        try:
            value = float(found)
        except (TypeError, ValueError):
            raise RootCVError(
                f"The figure of merit {self.name} must return one number, "
                f"not {type(found).__name__}."
            ) from None
        return value if math.isfinite(value) else math.nan

    def _value(self, events: Scored, ranking: Any) -> float:
        return self(events.y, events.score, events.weight)

    def influence(self, events: Scored) -> None:
        return None


def least_background(y: Array, weight: Array, groups: Array | None) -> float:
    """The background efficiency below which too few events pass for a search to follow."""
    return min(MIN_BACKGROUND / Rows(weight, groups)[y == 0].effective(), 0.5)
