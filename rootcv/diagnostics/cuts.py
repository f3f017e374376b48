"""Where to cut on the score, and what significance to expect there."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.errors import real_number
from ..core.text import Table
from ..metrics import discovery, standard_error
from ..metrics.counting import Histogram, Rows
from ..metrics.merit import resolve_cut
from ..validation.result import CVResult
from .diagnostic import round_cut
from .expectation import Expectation, assumption, count_text

_LABELS = {"Asimov": "Asimov significance", "SOverSqrtSPlusB": "S/√(S+B)", "SOverSqrtB": "S/√B"}
_POINTS = 200  # kept of the scan, for each of three spacings


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CutScan(Expectation):
    """Yields and significances of `score >= cut`. With a window, all are of the events in it.

    Attributes
    ----------
    significance, significance_error, fold_cuts
        The figure to quote: each fold is cut where the other folds do best, at `fold_cuts`.
    assumption
        What the weights were taken to mean.
    cuts, best
        A few hundred rising cuts; `cuts[best]` is the best of all distinct scores.
    signal_efficiency, background_efficiency, signal_yield, background_yield, effective_background
        At each of `cuts`.
    figure, s_over_sqrt_s_plus_b, asimov
        The chosen figure of merit and two common ones at each of `cuts`; NaN below the floor.
    fold_signal_efficiency, fold_background_efficiency
        Of each fold at `best_cut`.
    fom, fom_label
        The figure of merit's name, and the words for it in a sentence or on an axis.
    min_background, background_uncertainty
        As given to `cut_scan`.
    name, notes
        The name of the score, and remarks to print below the verdict.

    Examples
    --------
    >>> import rootcv
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300))
    >>> scan = cv.cut_scan(signal_yield=20, background_yield=500, background_uncertainty=0.1)
    >>> passed = cv.scores >= scan.best_cut
    """

    fom: str
    fom_label: str
    cuts: Array
    best: int
    signal_efficiency: Array
    background_efficiency: Array
    signal_yield: Array
    background_yield: Array
    effective_background: Array
    figure: Array
    s_over_sqrt_s_plus_b: Array
    asimov: Array
    fold_cuts: Array
    fold_signal_efficiency: Histogram
    fold_background_efficiency: Histogram

    @property
    def best_cut(self) -> float:
        """The cut to use: keep `score >= best_cut`."""
        return float(self.cuts[self.best])

    @property
    def peak_significance(self) -> float:
        """The scan's maximum. It was selected, so it is too high: quote `significance`."""
        return float(self.figure[self.best])

    @property
    def flagged(self) -> bool:
        """Whether the best cut is close to the floor, so that simulation limits the result."""
        thin = self.effective_background[self.best] < 2 * self.min_background
        return bool(thin) or math.isnan(self.significance)

    @property
    def remarks(self) -> tuple[str, ...]:
        """All that is printed below the verdict."""
        # A user's function may have an uncertainty written into it.
        built_in = self.fom in _LABELS or self.fom.startswith("Punzi")
        return super().remarks if built_in else (self.assumption, *self.notes)

    @property
    def title(self) -> str:
        """What was examined."""
        return f"Cut scan of {self.name}"

    @property
    def verdict(self) -> str:
        """The answer, in words."""
        best = self.best
        return (
            f"Cut at {self.name} >= {self.best_cut}, and expect {self._quoted(self.fom_label)}. "
            f"The cut keeps {100 * self.signal_efficiency[best]:.3g}% of the signal and "
            f"{100 * self.background_efficiency[best]:.3g}% of the background."
        ) + self._thin(self.effective_background[best], "pass")

    def table(self) -> Table:
        # The best cut among round signal efficiencies.
        targets = np.array([1, 0.9, 0.7, 0.5, 0.3, 0.1])
        nearest = np.abs(self.signal_efficiency - targets[:, None]).argmin(axis=1)
        columns = [
            self.signal_efficiency,
            self.background_efficiency,
            self.signal_yield,
            self.background_yield,
            self.figure,
        ]
        rows = [
            [f"{self.cuts[i]}{' (best)' * (i == self.best)}", *(self._cell(c, i) for c in columns)]
            for i in sorted({*nearest.tolist(), self.best})
        ]
        return ["cut", "signal eff.", "background eff.", "S", "B", self.fom_label], rows

    def _cell(self, column: Array, i: int) -> str:
        if not math.isnan(column[i]):
            return count_text(column[i])
        return "below floor" if math.isnan(self.asimov[i]) else "not finite"


def cut_scan(
    result: CVResult, fom: Any, *, scale: float, min_background: float, **options: Any
) -> CutScan:
    result.data.task.require("binary", "cut_scan")
    merit, data = resolve_cut(fom, **options), result.data
    floor = real_number("min_background", min_background, at_least=0)
    scan = merit.scan(data, result.scores, real_number("scale", scale, above=0), floor)
    whole, uncertainty = scan.yields(), merit.counting.background_uncertainty
    best, _ = scan.best(whole)
    fold_cuts = scan.fold_cuts(result.fold)
    significance, influence = scan.counted(fold_cuts[result.fold])
    error = math.nan if math.isnan(significance) else standard_error(influence, data.groups)

    kept = _spaced(scan.cuts, best)
    signal, background, left = (array[kept] for array in whole)
    allowed = np.isin(kept, scan.allowed(whole), kind="table")
    counts = np.maximum(signal[allowed], 0), background[allowed]
    figure, simple, asimov = np.full((3, len(kept)), np.nan)
    figure[allowed] = scan.figure(*counts)
    simple[allowed] = discovery.s_over_sqrt_s_plus_b(*counts, uncertainty)
    asimov[allowed] = discovery.asimov(*counts, uncertainty)

    passed = result.scores >= scan.cuts[best]
    inside = True if scan.events.inside is None else scan.events.inside
    by_fold = [
        Rows.of(data, rows).efficiency(passed[rows], result.fold[rows], result.folds.k)
        for rows in (inside & (data.y == 0), inside & (data.y == 1))
    ]
    background_range, signal_range = (
        f"{100 * np.nanmin(one.values):.3g}% to {100 * np.nanmax(one.values):.3g}%"
        for one in by_fold
    )
    note = (
        f"At this cut the folds keep {signal_range} of the signal and {background_range} of the "
        "background."
    )
    sigmas = merit.counting.sigmas
    return CutScan(
        name=result.name,
        fom=merit.name,
        fom_label=f"Punzi's figure for {sigmas:g}σ" if sigmas else _label(merit.name),
        min_background=floor,
        background_uncertainty=uncertainty,
        assumption=assumption(scan),
        cuts=np.array([round_cut(scan.cuts, index) for index in kept]),
        best=int(np.flatnonzero(kept == best)[0]),
        signal_efficiency=signal / signal[0],
        background_efficiency=background / background[0],
        signal_yield=signal,
        background_yield=background,
        effective_background=left,
        figure=figure,
        s_over_sqrt_s_plus_b=simple,
        asimov=asimov,
        significance=significance,
        significance_error=error,
        fold_cuts=fold_cuts,
        fold_signal_efficiency=by_fold[1],
        fold_background_efficiency=by_fold[0],
        notes=(note,),
    )


def _label(name: str) -> str:
    return "f(S, B)" if name == "<lambda>" else _LABELS.get(name, name)


def _spaced(cuts: Array, best: int) -> Array:
    """Positions in the falling `cuts`, last first: even in score, in rank, and in its logarithm."""
    count = len(cuts)
    positions = [
        count - 1 - cuts[::-1].searchsorted(np.linspace(cuts[-1], cuts[0], _POINTS)),
        np.linspace(0, count - 1, _POINTS).round(),
        np.geomspace(1, count, _POINTS).round() - 1,
        np.array([best]),
    ]
    return np.unique(np.concatenate(positions).astype(np.intp).clip(0, count - 1))[::-1]
