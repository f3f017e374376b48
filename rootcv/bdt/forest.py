"""A trained forest as plain arrays, and scoring with it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from .binning import BINS, Grid, bin_values, frozen, make_grid
from .jit import kernel
from .memory import aligned_zeros
from .routing import BLOCK, MAX_LEAVES, Scratch, add_tree, routing_scratch
from .team import share_out

EVENTS_PER_CALL = 1 << 16  # Python sees Ctrl-C between calls


@dataclass(frozen=True, eq=False)
class Tree:
    """Events start in leaf 0. In order, split s moves the events of `leaf[s]` that have
    `x[variable[s]] >= cut[s]` to leaf s + 1. A missing value fails every cut.
    """

    leaf: Array
    variable: Array
    cut: Array
    value: Array  # one per leaf


@dataclass(frozen=True, eq=False)
class Forest:
    """The arrays of all trees, end to end.

    Tree t adds a leaf's value to the sum of output t % `outputs`, and an output's margin is
    `offset` + sum / `norm`. The `link` makes scores of the margins: "tanh" for gradient boosting
    of two classes, "softmax" for more, "identity" for regression, and "clip" for AdaBoost, whose
    leaves are ±α and whose norm is Σα.
    """

    n_variables: int
    link: str
    n_splits: Array  # int32, per tree
    leaf: Array  # int32, per split
    variable: Array  # int32, per split
    cut: Array  # float32, per split
    value: Array  # float32, per leaf
    norm: float = 1.0
    outputs: int = 1
    offset: float = 0.0

    def __post_init__(self) -> None:
        if fault := self._fault():
            raise RootCVError(f"The forest is damaged: {fault}.")

    def _fault(self) -> str | None:
        """Scoring checks no bounds, so arrays from a file are checked here."""
        integers, floats = (self.n_splits, self.leaf, self.variable), (self.cut, self.value)
        kinds = [(a.ndim, a.dtype.type) for a in integers + floats]
        if kinds != [(1, np.int32)] * 3 + [(1, np.float32)] * 2:
            return "an array has the wrong type"
        if ((self.n_splits < 0) | (self.n_splits >= MAX_LEAVES)).any():
            return f"a tree has no leaf or more than {MAX_LEAVES}"
        total = int(self.n_splits.sum(dtype=np.int64))
        lengths = {len(self.leaf), len(self.variable), len(self.cut)}
        if lengths != {total} or len(self.value) != total + len(self):
            return "the lengths of its arrays disagree"
        position = np.arange(total) - np.repeat(self._starts[:-1], self.n_splits)
        if ((self.leaf < 0) | (self.leaf > position)).any():
            return "a child index is out of range"
        if ((self.variable < 0) | (self.variable >= self.n_variables)).any():
            return "a variable index is out of range"
        if np.isnan(self.cut).any() or not np.isfinite(self.value).all():
            return "a cut or leaf value is not a number"
        if self.link not in ("tanh", "clip", "softmax", "identity"):
            return f"its link {self.link!r} is unknown"
        if not (1 < self.outputs <= len(self) if self.link == "softmax" else self.outputs == 1):
            return f"it cannot have {self.outputs} outputs"
        if not np.isfinite(self.offset):
            return "its offset is not a number"
        if not 0 < self.norm < np.inf:
            return "its norm is not a positive number"
        return None

    def __len__(self) -> int:
        return len(self.n_splits)

    def __iter__(self) -> Iterator[Tree]:
        for t, (a, b) in enumerate(zip(self._starts[:-1], self._starts[1:], strict=True)):
            values = self.value[a + t : b + t + 1]
            yield Tree(self.leaf[a:b], self.variable[a:b], self.cut[a:b], values)

    @cached_property
    def _starts(self) -> Array:
        return np.r_[0, np.cumsum(self.n_splits, dtype=np.int64)]

    @cached_property
    def _binned(self) -> tuple[Grid, Array]:
        """A grid of the cuts in use, and the splits on it. 255 cuts make one column."""
        variables: list[int] = []
        edges: list[Array] = []
        splits = np.empty((len(self.leaf), 3), np.int32)
        for variable in np.unique(self.variable):
            on_it = np.flatnonzero(self.variable == variable)
            cuts, place = np.unique(self.cut[on_it], return_inverse=True)
            column, below = np.divmod(place, BINS - 1)
            splits[on_it] = np.column_stack([self.leaf[on_it], len(edges) + column, below + 1])
            edges += [cuts[start : start + BINS - 1] for start in range(0, len(cuts), BINS - 1)]
            variables += [variable] * (len(edges) - len(variables))
        return make_grid(variables, edges), splits

    def scores(self, X: Array, threads: int = 1) -> Array:
        """The score of each row of X, or its probabilities if there are several outputs."""
        X = frozen(X)
        if X.ndim != 2 or X.shape[1] != self.n_variables:
            raise RootCVError(f"Expected events × {self.n_variables} variables, not {X.shape}.")
        grid, splits = self._binned
        values = np.require(self.value, requirements=["C", "W"])

        def sum_trees(start: int, stop: int) -> Array:
            room = aligned_zeros((len(grid.variable), BLOCK), np.uint8)
            sums = aligned_zeros((self.outputs, -((start - stop) // BLOCK) * BLOCK), np.float64)
            _sum_trees(
                X[start:stop], grid, self._starts, splits, values, room, routing_scratch(), sums
            )
            return sums[:, : stop - start]

        return linked(sum_trees, len(X), self.link, self.norm, self.outputs, self.offset, threads)


def linked(
    sums_of: Callable[[int, int], Array],
    n_events: int,
    link: str,
    norm: float,
    outputs: int,
    offset: float,
    threads: int,
) -> Array:
    """Scores from `sums_of(start, stop)`, which gives outputs × events for a range of events."""
    scores = np.empty((n_events, outputs))

    def score_part(first: int, last: int) -> None:
        for start in range(first, last, EVENTS_PER_CALL):
            stop = min(start + EVENTS_PER_CALL, last)
            margins = sums_of(start, stop) / norm + offset
            if link == "tanh":
                np.tanh(margins, out=margins)
            elif link == "clip":
                np.clip(margins, -1, 1, out=margins)
            elif link == "softmax":
                np.exp(margins - margins.max(axis=0), out=margins)
                margins /= sum(margins)  # numpy's own order of adding depends on the shape
            scores[start:stop] = margins.T

    share_out(score_part, n_events, threads, 8 * BLOCK)
    return scores if outputs > 1 else scores[:, 0]


@kernel
def _sum_trees(
    X: Array,
    grid: Grid,
    starts: Array,
    splits: Array,
    values: Array,
    columns: Array,
    scratch: Scratch,
    sums: Array,
) -> None:
    for first in range(0, len(X), BLOCK):
        bin_values(X[first : first + BLOCK], grid, columns, np.int64(1), np.int64(BLOCK))
        output = 0
        for t in range(len(starts) - 1):
            a, b = starts[t], starts[t + 1]
            add_tree(
                columns, np.int64(0), splits[a:b], values[a + t :], scratch, sums[output][first:]
            )
            output = output + 1 if output + 1 < len(sums) else 0
