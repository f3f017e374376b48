"""A linear SVM on features that are too many to hold in memory.

scikit-learn's solvers either want the whole feature matrix or, like SGD, need a schedule that
suits the cost. Newton's method needs neither, and takes a handful of passes.
"""

from collections.abc import Callable, Iterable

import numpy as np
from scipy.special import huber

from ..core.arrays import Array

_MOST_STEPS = 30
_LEAST_GAIN = 1e-4


def minimise_hinge(
    features: Callable[[Array], Iterable[tuple[Array, Array]]],
    scores: Callable[[Array], Array],
    n_features: int,
    sign: Array,
    cost: Array,
) -> tuple[Array, bool]:
    """The coefficients followed by the intercept, and whether they converged.

    The loss is the hinge with its corner rounded: quadratic inside the margin, and linear on the
    wrong side of the boundary. `features` yields (rows, their features) piece by piece.
    """
    normal, right = np.diag(np.r_[np.ones(n_features), 1e-9]), np.zeros(n_features + 1)
    solution, margin = np.zeros(n_features + 1), np.zeros(len(sign))
    was_pulling: Array = np.zeros(len(sign))
    was_curved: Array = was_pulling

    def objective(coefficients: Array, margins: Array) -> float:
        penalty = coefficients[:-1] @ coefficients[:-1] / 2
        return float(penalty + cost @ huber(1, np.maximum(1 - margins, 0)))

    value = objective(solution, margin)
    for _ in range(_MOST_STEPS):
        # Only events that have crossed the margin or the boundary change the equations.
        pulling: Array = 1.0 * (margin < 1)
        curved = pulling * (margin >= 0)
        changed = (pulling != was_pulling) | (curved != was_curved)
        for rows, part in features(np.flatnonzero(changed)):
            part = np.column_stack([part, np.ones(len(rows))])
            right += ((pulling[rows] - was_pulling[rows]) * cost[rows] * sign[rows]) @ part
            part *= np.sqrt(cost[rows])[:, None]
            for direction in (1, -1):
                moved = part[curved[rows] - was_curved[rows] == direction]
                normal += direction * (moved.T @ moved)
        was_pulling, was_curved = pulling, curved

        step = np.linalg.solve(normal, right) - solution
        shift = sign * scores(solution + step) - margin
        for _ in range(40):
            if (lower := objective(solution + step, margin + shift)) <= value:
                break
            step, shift = step / 2, shift / 2
        solution, margin = solution + step, margin + shift
        if value - lower <= _LEAST_GAIN * value:
            return solution, True
        value = lower
    return solution, False
