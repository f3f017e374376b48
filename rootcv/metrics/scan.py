"""S and B at every cut on the score, for the cut scan, the binning and the tuner."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from .counting import Rows, effective
from .discovery import MIN_BACKGROUND, Counting
from .ranking import Ranking


class Scored(NamedTuple):
    """Validation events with their scores."""

    y: Array
    score: Array
    weight: Array
    threshold: float
    scale: float  # all events over these events, which turns weights into yields
    groups: Array | None = None
    inside: Array | None = None  # which rows lie in the window, if there is one


class Yields(NamedTuple):
    """Of `score >= cut`, for each cut of a scan."""

    signal: Array
    background: Array
    effective_background: Array


class Scan:
    """The events in the window by falling score, to be summed above every distinct score.

    A cut must leave `floor` effective background events. Rows are numbered in the order of `order`,
    and `place` is each one's position in `cuts`. A `ranking` of the events saves a sort.
    """

    def __init__(
        self,
        events: Scored,
        counting: Counting,
        floor: float = MIN_BACKGROUND,
        ranking: Ranking | None = None,
    ) -> None:
        self.events, self.counting, self.floor = events, counting, floor
        self._given = counting.background_yield, counting.signal_yield
        weight = events.weight if events.inside is None else events.weight * events.inside
        whole, inside = (np.bincount(events.y, w, 2) for w in (events.weight, weight))
        if events.inside is not None and not (inside > 0).all():
            raise RootCVError(
                f"The window {counting.window!r} holds no "
                f"{'signal' if inside[0] > 0 else 'background'}: no events, or no positive weight."
            )
        if ranking is None or events.inside is not None:
            ranking = Ranking(events.y, events.score, weight)
        # By label, as below: background, then signal.
        self.expected = np.array(
            [given or events.scale * one for given, one in zip(self._given, whole, strict=True)]
        )
        self.factors, self.totals = self.expected / whole, self.expected * inside / whole
        self.cuts, self.order = ranking.cuts, ranking.order
        self.place = ranking.places()
        weight = ranking.sorted_weights()
        groups = None if events.groups is None else events.groups[self.order]
        self.background = background = Rows(weight * ~ranking.is_signal, groups)
        self._steps = weight * ranking.is_signal, background.weight, background.variance_steps()

    def yields(self, rows: Array | slice = slice(None)) -> Yields:
        """Sorted `rows` stand in for all."""
        place = self.place[rows]
        signal, background, variance = (
            np.bincount(place, steps[rows], len(self.cuts)).cumsum() for steps in self._steps
        )
        if not min(signal[-1], background[-1]) > 0:
            raise RootCVError(
                "Too few events to choose on some folds and count on another: without one fold, "
                "the weights of a class do not sum above 0."
            )
        return Yields(
            signal * (self.totals[1] / signal[-1]),
            background * (self.totals[0] / background[-1]),
            effective(background, variance),
        )

    def figure(self, signal: Array, background: Array) -> Array:
        return self.counting.figure(np.maximum(signal, 0), background, self.expected[1])

    def allowed(self, yields: Yields) -> Array:
        """The cuts above the floor, and the last, which keeps everything."""
        allowed = (yields.effective_background >= self.floor - 1e-9) & (yields.background > 0)
        allowed[-1] = True
        return np.flatnonzero(allowed)

    def best(self, yields: Yields) -> tuple[int, float]:
        """The position of the best cut, and its figure."""
        allowed = self.allowed(yields)
        figures = self.figure(yields.signal[allowed], yields.background[allowed])
        if np.isnan(figures).all():
            raise RootCVError(f"The figure of merit {self.counting.name} is not finite at any cut.")
        best = np.nanargmax(figures)
        return int(allowed[best]), float(figures[best])

    def others(self, fold: Array) -> Iterator[Array]:
        """For each fold, the rows outside it."""
        ordered = fold[self.order]
        return (np.flatnonzero(ordered != i) for i in range(int(fold.max()) + 1))

    def fold_cuts(self, fold: Array) -> Array:
        """For each fold, the cut at which the other folds do best."""
        return self.cuts[[self.best(self.yields(rows))[0] for rows in self.others(fold)]]

    def counted(self, cuts: Array | float) -> tuple[float, Array]:
        """The figure of the events that pass their cut, and how far each moves it."""
        failed = (self.events.score < cuts).astype(np.intp)
        return self.binned(failed, 1, lambda figures: figures[0])

    def binned(
        self, cell: Array, n_bins: int, combine: Callable[[Array], float]
    ) -> tuple[float, Array]:
        """The combined figure of the bins below `n_bins`, and how far each event moves it.

        It is NaN unless every bin has some positive background.
        """
        y, inside = self.events.y, self.events.inside
        cell = 2 * (cell if inside is None else np.where(inside, cell, n_bins)) + y
        weight = self.events.weight * self.factors[y]
        sums = np.bincount(cell, weight, 2 * n_bins + 2).reshape(-1, 2)
        if not (sums[:-1, 0] > 0).all():
            return math.nan, np.zeros(len(y))

        def figure(sums: Array) -> float:
            return float(combine(self.figure(sums[:-1, 1], sums[:-1, 0])))

        value, slopes, step = figure(sums), np.zeros(sums.shape), 1e-4
        for at in zip(*np.nonzero(sums[:-1]), strict=True):
            moved = sums.copy()
            moved[at] *= 1 + step
            slopes[at] = (figure(moved) - value) / (step * sums[at])
        # Where a class's yield is given, only its shares fluctuate.
        is_given = [given is not None for given in self._given]
        slopes -= is_given * (slopes * sums).sum(axis=0) / self.expected
        return value, weight * slopes.ravel()[cell]
