"""Weighted sums and their variances, with the rows of one event as one draw."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ..core.arrays import Array
from ..data.dataset import Dataset


class Histogram(NamedTuple):
    """A value and its one-sigma error in each bin."""

    values: Array
    errors: Array


@dataclass(frozen=True)
class Rows:
    """The weights of some rows, and the events that they belong to."""

    weight: Array
    groups: Array | None

    @classmethod
    def of(cls, data: Dataset, rows: Array) -> "Rows":
        return cls(data.weight, data.groups)[rows]

    def __getitem__(self, rows: Array) -> "Rows":
        return Rows(self.weight[rows], None if self.groups is None else self.groups[rows])

    def event_weights(self) -> Array:
        """For each row, the weight of its whole event."""
        if self.groups is None:
            return self.weight
        return np.bincount(self.groups, self.weight)[self.groups]

    def effective(self) -> float:
        """(Σw)² / Σw² over events."""
        return float(effective(self.weight.sum(), (self.weight * self.event_weights()).sum()))

    def variance_steps(self) -> Array:
        """What each row adds to the variance of the running sum of weights."""
        if self.groups is None:
            return np.square(self.weight)
        order = np.argsort(self.groups, kind="stable")
        weight = self.weight[order]
        before = weight.cumsum() - weight
        starts = np.flatnonzero(np.diff(self.groups[order], prepend=-1))
        before -= np.repeat(before[starts], np.diff(starts, append=len(order)))
        steps = np.empty(len(order))
        steps[order] = weight * (2 * before + weight)
        return steps

    def binned(self, cell: Array, n_cells: int) -> tuple[Array, Array]:
        """The sum of weights in each cell, and the covariance matrix of those sums."""
        sums = np.bincount(cell, self.weight, n_cells)
        if self.groups is None:
            return sums, np.diag(np.bincount(cell, np.square(self.weight), n_cells))
        shape = int(self.groups.max(initial=0)) + 1, n_cells
        by_event = csr_array((self.weight, (self.groups, cell)), shape)
        return sums, (by_event.T @ by_event).toarray()

    def density(self, values: Array, edges: Array) -> Histogram:
        """A histogram of unit area. The outer bins take what lies beyond the edges."""
        sums, covariance = self.binned(bin_of(values, edges), len(edges) - 1)
        areas = sums.sum() * np.diff(edges)
        return Histogram(ratio(sums, areas), ratio(np.sqrt(covariance.diagonal()), areas))

    def efficiency(self, passed: Array, cell: Array, n_cells: int) -> Histogram:
        """The share of each cell's weight that passed; NaN where that weight is not positive."""
        sums, covariance = self.binned(2 * cell + passed, 2 * n_cells)
        totals = sums[::2] + sums[1::2]
        share = ratio(sums[1::2], totals)
        variance = (
            share**2 * covariance.diagonal()[::2]
            + (1 - share) ** 2 * covariance.diagonal()[1::2]
            - 2 * share * (1 - share) * covariance.diagonal(1)[::2]
        )
        return Histogram(share, ratio(np.sqrt(np.maximum(variance, 0)), totals))


def bin_of(values: Array, edges: Array) -> Array:
    """Each value's bin; the outer bins are open."""
    return edges[1:-1].searchsorted(values, side="right")


def ratio(top: Array, bottom: Array) -> Array:
    """NaN where `bottom` is not positive."""
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)


def effective(total: Array, variance: Array) -> Array:
    """The effective number of events behind a sum of weights; 0 unless the sum is positive."""
    squared = np.square(np.maximum(total, 0))
    return np.divide(squared, variance, out=np.zeros(np.shape(total)), where=variance > 0)
