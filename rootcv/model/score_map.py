"""A monotone, piecewise-linear map of the score, which may depend on one or two columns."""

import itertools
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError


@dataclass(frozen=True, eq=False)
class ScoreMap:
    """Multilinear interpolation in `values`, whose axes are the `grids` and then the `knots`.

    Each grid belongs to one of the model's `columns`, and the knots are raw scores. Beyond the
    ends of any axis the last node holds, and a missing value counts as the lowest.
    """

    knots: Array
    values: Array
    grids: tuple[Array, ...] = ()
    columns: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        axes = *self.grids, self.knots
        if not (
            len(self.grids) == len(self.columns)
            and self.values.shape == tuple(map(len, axes))
            and all(np.isfinite(array).all() for array in (*axes, self.values))
            and all(len(axis) > 1 and (np.diff(axis) > 0).all() for axis in axes)
        ):
            raise RootCVError("A score map is damaged: its nodes do not fit its values.")

    def __call__(self, scores: Array, X: Array) -> Array:
        if not self.grids:
            return np.interp(scores, self.knots, self.values)
        points = [*(X[:, column] for column in self.columns), scores]
        flat, mapped = self.values.ravel(), np.zeros(len(scores))
        for node, share in corners((*self.grids, self.knots), points):
            mapped += share * flat[node]
        return mapped


def place_on(axis: Array, point: Array) -> tuple[Array, Array]:
    """The node below each point, and how far the point is towards the next, from 0 to 1."""
    point = np.fmin(np.fmax(point, axis[0]), axis[-1])
    low = axis[1:-1].searchsorted(point, "right")
    return low, (point - axis[low]) / (axis[low + 1] - axis[low])


def corners(axes: tuple[Array, ...], points: list[Array]) -> list[tuple[Array, Array]]:
    """For each corner of the box around each point: its flat index, and its share of the point."""
    sides = []
    for axis, point in zip(axes, points, strict=True):
        low, upper = place_on(axis, point)
        sides.append([(low, 1 - upper), (low + 1, upper)])
    shape = tuple(map(len, axes))
    return [
        (np.asarray(np.ravel_multi_index(nodes, shape)), np.prod(shares, axis=0))
        for nodes, shares in (zip(*corner, strict=True) for corner in itertools.product(*sides))
    ]
