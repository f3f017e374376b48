"""The figure of merit on the outer folds, tuned against untuned."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import RootCVError
from ..metrics import discovery, roc_influence, standard_error
from ..validation.result import CVResult
from .merit import FigureOfMerit, Scored, least_background

_REPLICAS = 100
# Replicas move weights by this fraction, not by 100%, so that no event vanishes.
_AMPLITUDE = 0.5


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The figure of merit on events that the search never saw.

    Attributes
    ----------
    per_fold, error
        With each fold's own parameters, and the error of their mean.
    untuned
        Per fold, with the classifier as it was given; NaN if that gave no usable scores.
    paired_error
        The error of the mean difference between the two, which share their events.
    """

    per_fold: Array
    error: float
    untuned: Array
    paired_error: float

    @property
    def mean(self) -> float:
        return float(self.per_fold.mean())

    @property
    def difference(self) -> float:
        """Tuned minus untuned."""
        return self.mean - float(self.untuned.mean())

    def to_json(self) -> dict[str, Any]:
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "HeldOut":
        per_fold, untuned = np.array(record["per_fold"]), np.array(record["untuned"])
        return cls(per_fold, record["error"], untuned, record["paired_error"])


def compare_held_out(fom: FigureOfMerit, tuned: CVResult, untuned: CVResult | None) -> HeldOut:
    data, k = tuned.data, tuned.folds.k
    values, variances = np.zeros((k, 2)), np.zeros(2)
    for i in range(k):
        rows = np.flatnonzero(tuned.fold == i)
        groups = (
            None if data.groups is None else np.unique(data.groups[rows], return_inverse=True)[1]
        )
        sides = [
            Scored(
                data.y[rows],
                cv.scores[rows],
                data.weight[rows],
                cv.threshold,
                len(data) / len(rows),
            )
            for cv in (tuned, untuned or tuned)
        ]
        values[i] = [fom.evaluate(side)[0] for side in sides]
        variances += np.square(_errors(fom, sides, groups, np.random.default_rng(i)))
    error, paired = (np.sqrt(variances) / k).tolist()
    if untuned is None:
        return HeldOut(values[:, 0], error, np.full(k, np.nan), np.nan)
    return HeldOut(values[:, 0], error, values[:, 1], paired)


def _errors(
    fom: FigureOfMerit, sides: list[Scored], groups: Array | None, random: np.random.Generator
) -> list[float]:
    """One fold's error of the tuned value and of the difference. Rows of one event move as one."""
    if fom.name == "ROCIntegral":
        tuned, untuned = (roc_influence(s.y, s.score, s.weight, groups) for s in sides)
        return [standard_error(tuned, groups), standard_error(tuned - untuned, groups)]
    replicas = []
    for _ in range(_REPLICAS):
        factors = 1 + _AMPLITUDE * random.choice([-1, 1], len(sides[0].y))
        weight = sides[0].weight * (factors if groups is None else factors[groups])
        with contextlib.suppress(RootCVError):  # signed weights can leave a class without yield
            first, second = (fom.evaluate(side._replace(weight=weight))[0] for side in sides)
            replicas.append([first, first - second])
    return (np.std(replicas, axis=0, ddof=1) / _AMPLITUDE).tolist()


def floor_notes(fom: FigureOfMerit, cv: CVResult) -> list[str]:
    """Say so if a fold has too little background for the working point."""
    if fom.background is None:
        return []
    folds = (cv.fold == i for i in range(cv.folds.k))
    least = max(least_background(cv.data.y[rows], cv.data.weight[rows]) for rows in folds)
    note = (
        f"{fom.name} was read at a background efficiency of up to {least:.2g}, where "
        f"{discovery.MIN_BACKGROUND:g} effective background events of a fold pass."
    )
    return [note] if least > fom.background else []
