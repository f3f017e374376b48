"""Bins of the score for a fit, and the significance to expect from them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.errors import real_number, whole_number
from ..core.text import Table
from ..metrics import standard_error
from ..metrics.binning import best_bins, cross_fitted, in_quadrature
from ..metrics.counting import effective
from ..metrics.merit import resolve_cut
from ..validation.result import CVResult
from .diagnostic import round_cut
from .expectation import Expectation, assumption, count_text


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Binning(Expectation):
    """The bins of the score with the highest combined Asimov significance.

    Attributes
    ----------
    edges
        Rising, and over every score. A bin holds its lower edge.
    significance, significance_error
        The figure to quote: each fold is counted in the bins that suit the other folds.
    signal_yield, background_yield, background_error, effective_background, bin_significance
        In each bin. The error is that of the simulated sample's size.
    assumption
        What the weights were taken to mean.
    min_background, background_uncertainty
        As given to `binning`.
    name, notes
        The name of the score, and remarks to print below the verdict.

    Examples
    --------
    >>> import rootcv
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300))
    >>> bins = cv.binning(signal_yield=20, background_yield=500, max_bins=3)
    >>> len(bins.edges), bins.signal_yield.sum().round().item()
    (4, 20.0)
    """

    edges: Array
    signal_yield: Array
    background_yield: Array
    background_error: Array
    effective_background: Array
    bin_significance: Array

    @property
    def peak_significance(self) -> float:
        """That of `edges` on the events that chose them. It is too high: quote `significance`."""
        return in_quadrature(self.bin_significance)

    @property
    def flagged(self) -> bool:
        """Whether the top bin is close to the floor, so that simulation limits the result."""
        return bool(self.effective_background[-1] < 2 * self.min_background)

    @property
    def title(self) -> str:
        """What was examined."""
        return f"Binning of {self.name}"

    @property
    def verdict(self) -> str:
        """The answer, in words."""
        count = len(self.edges) - 1
        verdict = (
            f"In {count} bin{'s' * (count > 1)}, expect {self._quoted('Asimov significance')}."
        )
        return verdict + self._thin(self.effective_background[-1], "are in the top bin")

    def table(self) -> Table:
        columns = {
            "S": self.signal_yield,
            "B": self.background_yield,
            "± error": self.background_error,
            "effective B events": self.effective_background.round(),
            "Asimov": self.bin_significance,
        }
        rows = [
            [f"{low} to {high}", *(count_text(column[i]) for column in columns.values())]
            for i, (low, high) in enumerate(zip(self.edges, self.edges[1:], strict=False))
        ]
        return ["score", *columns], rows


def binning(
    result: CVResult, *, min_background: float, max_bins: int, scale: float, **options: Any
) -> Binning:
    result.data.task.require("binary", "binning")
    merit, data = resolve_cut("Asimov", **options), result.data
    floor = real_number("min_background", min_background, at_least=0)
    max_bins = whole_number("max_bins", max_bins, 1, 100)
    scan = merit.scan(data, result.scores, real_number("scale", scale, above=0), floor)

    ends = best_bins(scan, np.arange(len(scan.order)), floor, max_bins)
    signal, background = (np.diff(running[ends], prepend=0)[::-1] for running in scan.yields()[:2])
    sums, covariance = scan.background.binned(ends.searchsorted(scan.place), len(ends))
    significance, influence = cross_fitted(scan, result.fold, max_bins)
    low, high = _span(result)
    uncertainty = merit.counting.background_uncertainty
    note = (
        "The background's uncertainty is taken as independent in each bin, so more bins average "
        "it away. A fit with correlated uncertainties will give another figure."
    )
    return Binning(
        name=result.name,
        edges=np.array([low, *(round_cut(scan.cuts, end) for end in ends[-2::-1]), high]),
        signal_yield=signal,
        background_yield=background,
        background_error=scan.factors[0] * np.sqrt(covariance.diagonal()[::-1]),
        effective_background=effective(sums, covariance.diagonal())[::-1],
        bin_significance=scan.figure(signal, background),
        significance=significance,
        significance_error=standard_error(influence, data.groups),
        min_background=floor,
        background_uncertainty=uncertainty,
        assumption=assumption(scan),
        notes=(note,) if uncertainty and len(ends) > 1 else (),
    )


def _span(result: CVResult) -> tuple[float, float]:
    """The usual range of the score, widened to hold every event."""
    least, most = result.scores.min(keepdims=True), result.scores.max(keepdims=True)
    usual = 0.0 if result.threshold > 0 else -1.0
    return (
        usual if least >= usual else round_cut(least, 0),
        1.0 if most < 1 else -round_cut(-most, 0),
    )
