"""Ways of searching the unit cube.

An optimizer calls `problem.loss` on points until it is done or `loss` raises `SearchOver`. The
best trial is the answer, wherever the optimizer ends. Its choices must follow from `problem`
alone, which is what lets a checkpoint replay them.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError, suggest
from .space import Range, Space


class SearchOver(Exception):
    """The budget is spent, or the space is."""


@dataclass(frozen=True)
class Problem:
    loss: Callable[[Sequence[float] | Array], float]  # always finite; lower is better
    space: Space
    start: list[float]  # the classifier as it was given
    trials: int
    random: np.random.Generator


Optimizer: TypeAlias = Callable[[Problem], None]


def _spread_points(problem: Problem, count: int) -> Array:
    """A Latin hypercube: every axis is covered evenly."""
    shape = len(problem.start), count
    strata = problem.random.permuted(np.broadcast_to(np.arange(count), shape), axis=1)
    return ((strata + problem.random.random(shape)) / count).T


def minuit(problem: Problem) -> None:
    """Minuit's simplex from the best of a few spread points, restarted until the budget is spent.

    The figure of merit is a step function, so MIGRAD's derivatives would see nothing.
    """
    seen: list[tuple[float, list[float]]] = []

    def loss(point: Array) -> float:
        inside = np.clip(np.nan_to_num(point, nan=0.5), 0, 1)
        seen.append((problem.loss(inside), inside.tolist()))
        return seen[-1][0]

    for point in [np.array(problem.start), *_spread_points(problem, max(1, problem.trials // 4))]:
        loss(point)
    # A step must reach the next value of a coarse axis.
    steps = np.array([max(0.25, 1 / axis.count) for axis in problem.space.axes])
    stalled = False
    while True:
        best, found = min(seen)
        origin = problem.random.random(len(steps)) if stalled else np.array(found)
        spread = float(np.ptp([value for value, _ in seen])) or 1.0
        _simplex(loss, origin, np.where(origin > 0.5, -steps, steps), spread)
        stalled = min(seen)[0] >= best


def _simplex(loss: Callable[[Array], float], origin: Array, steps: Array, unit: float) -> None:
    from iminuit import Minuit

    def scaled(x: Array) -> float:
        point = origin + steps * x
        # The slope outside the cube leads the simplex back in.
        return loss(point) / unit + 0.01 * float(np.abs(point - np.clip(point, 0, 1)).sum())

    search = Minuit(scaled, np.zeros(len(steps)))
    search.errors, search.tol = 1.0, 1e-3
    search.simplex(ncall=10 * (len(steps) + 1))


def random_search(problem: Problem) -> None:
    while True:
        problem.loss(problem.random.random(len(problem.start)))


def genetic(problem: Problem) -> None:
    """Differential evolution, with a population small enough for several generations."""
    from scipy.optimize import differential_evolution

    while True:
        population = _spread_points(problem, min(max(problem.trials // 4, 5), 20))
        population[0] = problem.start
        bounds = [(0, 1)] * len(problem.start)
        differential_evolution(
            problem.loss, bounds, init=population, tol=0, polish=False, rng=problem.random
        )


def scan(problem: Problem, thinned: bool = False) -> None:
    for point in itertools.product(*scan_grid(problem.space, problem.trials, thinned)):
        problem.loss(point)


def scan_grid(space: Space, trials: int, thinned: bool = False) -> list[Array]:
    """Every choice and integer, and as many real values, ends included, as `trials` allows.

    With `thinned`, ranges of integers are sampled as real ones are.
    """
    real = [
        isinstance(axis.values, Range) and (thinned or not axis.values.integer)
        for axis in space.axes
    ]
    counts = [2 if is_real else axis.count for axis, is_real in zip(space.axes, real, strict=True)]
    if (size := math.prod(counts)) > trials:
        raise RootCVError(
            f"The scan has {size} points or more ({' × '.join(map(str, counts))}), but the budget "
            f"is trials={trials}. Raise it, list fewer values, or use another optimizer."
        )
    for i in itertools.cycle(np.flatnonzero(real)):
        if math.prod(counts) // counts[i] * (counts[i] + 1) > trials:
            break
        counts[i] += 1
    grid = []
    for axis, count, is_real in zip(space.axes, counts, real, strict=True):
        if is_real:
            grid.append(np.linspace(0, 1, count))
        else:
            ranged = isinstance(axis.values, Range)
            values: Any = range(axis.value(0), axis.value(1) + 1) if ranged else axis.values
            grid.append(np.array([axis.position(value) for value in values]))
    return grid


_OPTIMIZERS = {"Minuit": minuit, "Scan": scan, "FitGA": genetic, "Random": random_search}


def resolve_optimizer(optimizer: str | Optimizer) -> tuple[str, Optimizer]:
    if callable(optimizer):
        return getattr(optimizer, "__name__", type(optimizer).__name__), optimizer
    for name, function in _OPTIMIZERS.items():
        if str(optimizer).lower() == name.lower():
            return name, function
    raise RootCVError(f"Unknown optimizer {optimizer!r}. {suggest(optimizer, _OPTIMIZERS)}")
