"""Whether cutting on the score changes the background's shape in another quantity."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, rel_entr

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..core.text import Table
from ..data.coverage import uncovered
from ..data.dataset import Dataset
from ..metrics import Ranking, inputs
from ..metrics.counting import Histogram, Rows, bin_of
from ..metrics.edges import bin_edges
from ..metrics.p_values import LEVEL, p_clause, p_text
from ..metrics.sanity import negative_range
from ..validation.result import CVResult
from .diagnostic import Diagnostic, round_cut

# The χ² test wants this many effective events in each bin, on either side of the cut.
_PER_BIN = 10
_MOST_BINS = 20


@dataclass(frozen=True, eq=False)
class WorkingPoint:
    """The background that passes `score >= cut`.

    Attributes
    ----------
    divergence
        Jensen-Shannon divergence of passing and failing background: 0 for one shape, 1 for none
        in common. Like `p_value`, it is NaN if there are too few events.
    p_value
        Of a χ² test that the efficiency is flat.
    efficiency, shape
        Against the spectator: the background efficiency, and the density of what passes.
    """

    cut: float
    background_efficiency: float
    signal_efficiency: float
    effective_events: float
    divergence: float
    p_value: float
    efficiency: Histogram
    shape: Histogram


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sculpting(Diagnostic):
    """The background's shape in a spectator or variable, before and after cuts on the score.

    Attributes
    ----------
    inclusive
        Its density before any cut, in the bins `edges`.
    points
        A `WorkingPoint` for each cut, loosest first.
    negative
        A range in which the weights sum significantly below zero, as sWeights do in the mass
        that made them. If there is one, nothing is tested.
    name, notes
        The name of the score, and remarks to print below the verdict.
    spectator, edges
        Its name, and the bins of the histograms.

    Examples
    --------
    >>> import rootcv
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300))
    >>> cv.sculpting("m_bb").flagged
    True
    """

    name: str
    spectator: str
    edges: Array
    inclusive: Histogram
    points: tuple[WorkingPoint, ...]
    negative: tuple[float, float] | None

    @property
    def _tested(self) -> list[WorkingPoint]:
        return [point for point in self.points if not math.isnan(point.p_value)]

    @property
    def p_value(self) -> float:
        """The smallest p-value times the number of working points tested; NaN if none was."""
        tested = self._tested
        return min(len(tested) * min(p.p_value for p in tested), 1.0) if tested else math.nan

    @property
    def divergence(self) -> float:
        """The largest of the working points."""
        return max((point.divergence for point in self._tested), default=math.nan)

    @property
    def flagged(self) -> bool:
        """Whether some cut changes the shape."""
        return self.p_value < LEVEL

    @property
    def title(self) -> str:
        """What was examined."""
        return f"Sculpting of {self.spectator} by {self.name}"

    @property
    def verdict(self) -> str:
        """The answer, in words."""
        if self.negative:
            low, high = self.negative
            return (
                f"No verdict: bins of {self.spectator} hold no valid sum of weights, since from "
                f"{low:.4g} to {high:.4g} the background's sum is negative. sWeights do this in "
                "the variable that was fitted. Check it on simulation or on the sidebands."
            )
        if not self._tested:
            return f"Too few background events to tell whether {self.spectator} is sculpted."
        if not self.flagged:
            return (
                f"No sign that cutting on {self.name} changes the background's shape in "
                f"{self.spectator} ({p_clause(self.p_value)})."
            )
        worst = max(self._tested, key=lambda point: point.divergence)
        return (
            f"Cutting on {self.name} sculpts the background in {self.spectator} "
            f"({p_clause(self.p_value)}): the Jensen-Shannon divergence reaches "
            f"{worst.divergence:.2g}, at {worst.background_efficiency:.1%} background efficiency."
        )

    def table(self) -> Table:
        rows = [
            [
                f"{point.background_efficiency:.4f}",
                str(point.cut),
                f"{point.signal_efficiency:.4f}",
                f"{point.effective_events:.0f}",
                "" if math.isnan(point.divergence) else f"{point.divergence:.4f}",
                p_text(point.p_value),
            ]
            for point in self.points
        ]
        header = ["background eff.", "cut", "signal eff.", "effective events", "JS divergence"]
        return [*header, "p-value"], rows


def sculpting(
    result: CVResult, spectator: str, efficiencies: Sequence[float], bins: int | Sequence[float]
) -> Sculpting:
    result.data.task.require("binary", "sculpting")
    data, targets = result.data, _targets(efficiencies)
    column = _column(data, spectator)
    is_background = (data.y == 0) & (data.weight != 0)
    chosen = np.flatnonzero(is_background & np.isfinite(column))
    if not data.weight[chosen].sum() > 0 or np.ptp(column[chosen]) == 0:
        raise RootCVError(
            f"{spectator!r} is constant or missing in the background: it has no shape."
        )
    chosen = chosen[np.argsort(column[chosen])]
    values, scores, rows = column[chosen], result.scores[chosen], Rows.of(data, chosen)
    below = np.abs(rows.weight).cumsum() / np.abs(rows.weight).sum()
    edges = bin_edges([values], bins, weights=[rows.weight]).edges
    shown = bin_of(values, edges)
    ranking = Ranking(data.y, result.scores, data.weight)
    negative = negative_range(values, rows)

    def working_point(target: float) -> WorkingPoint:
        index = int(np.abs(ranking.background[1:] - target).argmin())
        passed = scores >= ranking.cuts[index]
        passing = rows[passed].effective()
        n_bins = min(int(min(passing, rows[~passed].effective()) / _PER_BIN), _MOST_BINS)
        return WorkingPoint(
            round_cut(ranking.cuts, index),
            float(ranking.background[index + 1]),
            float(ranking.signal[index + 1]),
            passing,
            *_flatness(rows, passed, _equal_shares(values, below, 0 if negative else n_bins)),
            rows.efficiency(passed, shown, len(edges) - 1),
            rows[passed].density(values[passed], edges),
        )

    missing = np.count_nonzero(is_background) - len(chosen)
    notes = [f"{missing} background events have no finite {spectator} and are left out."]
    notes = notes if missing else []
    if spectator in result.flat_in:
        notes += uncovered(data, spectator, int(result.flat == "signal"))
    return Sculpting(
        name=result.name,
        spectator=spectator,
        edges=edges,
        inclusive=rows.density(values, edges),
        points=tuple(map(working_point, targets)),
        negative=negative and (negative.low, negative.high),
        notes=tuple(notes),
    )


def _targets(efficiencies: Sequence[float]) -> list[float]:
    targets = inputs.column("efficiencies", np.atleast_1d(efficiencies)).tolist()
    if not targets or not all(0 < target < 1 for target in targets):
        raise RootCVError(f"efficiencies must lie between 0 and 1 (5% is 0.05), not {targets}.")
    return sorted(set(targets), reverse=True)


def _column(data: Dataset, name: str) -> Array:
    column = data.column(name)
    if column.dtype.kind not in "biuf":
        raise RootCVError(f"Spectator {name!r} must hold numbers, not {column.dtype}.")
    return column.astype(np.float64)


def _equal_shares(values: Array, below: Array, n_bins: int) -> Array:
    """For sorted `values`, up to `n_bins` bins of about equal weight that never part a tie."""
    starts = np.flatnonzero(np.diff(values)) + 1
    after = below[starts - 1].searchsorted(np.arange(1, n_bins) / max(n_bins, 1))
    return np.unique(starts[np.minimum(after, len(starts) - 1)]).searchsorted(
        np.arange(len(values)), side="right"
    )


def _flatness(rows: Rows, passed: Array, cell: Array) -> tuple[float, float]:
    """The divergence of passing from failing events, and the p-value of a flat efficiency."""
    n_bins = int(cell[-1]) + 1
    if n_bins < 2:
        return math.nan, math.nan
    flat, covariance = rows.binned(2 * cell + passed, 2 * n_bins)
    sums, variances = flat.reshape(n_bins, 2), covariance.diagonal().reshape(n_bins, 2)
    # A bin that fluctuates down also underestimates its variance: give it at least the expected.
    expected = np.outer(variances.sum(axis=1), variances.sum(axis=0)) / variances.sum()
    covariance = covariance + np.diag(np.maximum(expected - variances, 0).ravel())

    share, efficiency = sums.sum(axis=1) / flat.sum(), sums[:, 1].sum() / flat.sum()
    # Each bin's excess of passing weight, to first order. The last follows from the rest.
    response = np.kron(np.eye(n_bins) - share[:, None], [-efficiency, 1 - efficiency])[:-1]
    excess = response @ flat
    chi2 = excess @ np.linalg.pinv(response @ covariance @ response.T, hermitian=True) @ excess

    shapes = np.maximum(sums, 0) / np.maximum(sums, 0).sum(axis=0)
    divergence = rel_entr(shapes, shapes.mean(axis=1, keepdims=True)).sum() / math.log(4)
    return float(divergence), float(chdtrc(n_bins - 1, max(chi2, 0)))
