"""Where to cut on the score, and what significance to expect there."""

import math
from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError, real_number
from ..core.text import Table
from ..metrics import Ranking, discovery, standard_error
from ..metrics.counting import Histogram, Rows
from ..metrics.merit import BestCut, resolve_fom
from ..metrics.scan import Scan, counted, uneven_folds
from ..validation.result import CVResult
from .diagnostic import Diagnostic, round_cut

_LABELS = {"Asimov": "Asimov significance", "SOverSqrtSPlusB": "S/√(S+B)"}
_POINTS = 200  # kept of the scan, for each of three spacings


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CutScan(Diagnostic):
    """Yields and significances of `score >= cut`.

    Attributes
    ----------
    cuts, best
        A few hundred rising cuts; `cuts[best]` is the best of all distinct scores.
    signal_efficiency, background_efficiency, signal_yield, background_yield, effective_background
        At each of `cuts`.
    s_over_sqrt_s_plus_b, asimov
        At each of `cuts`; NaN below the floor.
    significance, significance_error, fold_cuts
        The figure to quote: each fold is cut where the other folds do best, at `fold_cuts`.
    fold_signal_efficiency, fold_background_efficiency
        Of each fold at `best_cut`.
    name, notes
        The name of the score, and remarks to print below the verdict.
    fom, min_background
        As given to `cut_scan`.

    Examples
    --------
    >>> import rootcv
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300))
    >>> scan = cv.cut_scan()
    >>> passed = cv.scores >= scan.best_cut
    """

    name: str
    fom: str
    min_background: float
    cuts: Array
    best: int
    signal_efficiency: Array
    background_efficiency: Array
    signal_yield: Array
    background_yield: Array
    effective_background: Array
    s_over_sqrt_s_plus_b: Array
    asimov: Array
    significance: float
    significance_error: float
    fold_cuts: Array
    fold_signal_efficiency: Histogram
    fold_background_efficiency: Histogram

    @property
    def best_cut(self) -> float:
        """The cut to use: keep `score >= best_cut`."""
        return float(self.cuts[self.best])

    @property
    def fom_label(self) -> str:
        """The figure of merit, for a sentence or an axis."""
        return _LABELS[self.fom]

    @property
    def peak_significance(self) -> float:
        """The scan's maximum. It was selected, so it is too high: quote `significance`."""
        return float(
            (self.asimov if self.fom == "Asimov" else self.s_over_sqrt_s_plus_b)[self.best]
        )

    @property
    def flagged(self) -> bool:
        """Whether the best cut is close to the floor, so that simulation limits the result."""
        thin = self.effective_background[self.best] < 2 * self.min_background
        return bool(thin) or math.isnan(self.significance)

    @property
    def title(self) -> str:
        """What was examined."""
        return f"Cut scan of {self.name}"

    @property
    def verdict(self) -> str:
        """The answer, in words."""
        best = self.best
        quoted = f"{self.significance:.4g} ± {self.significance_error:#.2g}".rstrip(".")
        if math.isnan(self.significance):
            quoted = "undefined, since no positive background passes"
        verdict = (
            f"Cut at {self.name} >= {self.best_cut}, which keeps "
            f"{100 * self.signal_efficiency[best]:.3g}% of the signal and "
            f"{100 * self.background_efficiency[best]:.3g}% of the background. "
            f"The cross-fitted {self.fom_label} is {quoted} "
            f"(the scan's own peak, {self.peak_significance:.4g}, is optimistic)."
        )
        if self.flagged:
            verdict += (
                f" Only {self.effective_background[best]:.0f} effective background events pass "
                f"(the floor is {self.min_background:g}): more simulated background would help."
            )
        return verdict

    def table(self) -> Table:
        # The best cut among round signal efficiencies.
        targets = np.array([1, 0.9, 0.7, 0.5, 0.3, 0.1])
        nearest = np.abs(self.signal_efficiency - targets[:, None]).argmin(axis=1)
        columns = {
            "signal eff.": self.signal_efficiency,
            "background eff.": self.background_efficiency,
            "S": self.signal_yield,
            "B": self.background_yield,
            "S/√(S+B)": self.s_over_sqrt_s_plus_b,
            "Asimov": self.asimov,
        }
        rows = [
            [
                f"{self.cuts[i]}{' (best)' * (i == self.best)}",
                *(_cell(column[i]) for column in columns.values()),
            ]
            for i in sorted({*nearest.tolist(), self.best})
        ]
        return ["cut", *columns], rows


def _cell(value: float) -> str:
    if math.isnan(value):
        return "below floor"
    return f"{value:.0f}" if 1e4 <= value < 1e9 else f"{value:.4g}"


def cut_scan(result: CVResult, fom: str, scale: float, min_background: float) -> CutScan:
    merit = resolve_fom(fom)
    if not isinstance(merit, BestCut):
        raise RootCVError(f"A cut scan maximises {' or '.join(map(repr, _LABELS))}, not {fom!r}.")
    scale = real_number("scale", scale, above=0)
    min_background = real_number("min_background", min_background, at_least=0)
    data, k, formula = result.data, result.folds.k, merit.formula

    scan = Scan(Ranking(data.y, result.scores, data.weight), data.groups, scale, min_background)
    whole = scan.yields()
    best = int(np.nanargmax(scan.significance(formula, whole)))
    fold_cuts = scan.fold_cuts(formula, result.fold)
    significance, influence = counted(data, result.scores >= fold_cuts[result.fold], formula, scale)
    error = math.nan if math.isnan(significance) else standard_error(influence, data.groups)

    kept = _spaced(scan.cuts, best)
    signal, background, left = (array[kept] for array in whole)
    passed = result.scores >= scan.cuts[best]
    by_fold = [
        Rows.of(data, rows).efficiency(passed[rows], result.fold[rows], k)
        for rows in (data.y == 0, data.y == 1)
    ]
    counts = scale == 1 and bool((data.weight == 1).all())
    note = "The events are unweighted, so S and B count simulated events: give expected yields."
    background_range, signal_range = (
        f"{100 * one.values.min():.3g}% to {100 * one.values.max():.3g}%" for one in by_fold
    )
    notes = (
        f"At this cut the folds keep {signal_range} of the signal and {background_range} of the "
        "background.",
        uneven_folds(data, result.fold, result.scores),
        note if counts else "",
    )
    return CutScan(
        name=result.name,
        fom=merit.name,
        min_background=min_background,
        cuts=np.array([round_cut(scan.cuts, index) for index in kept]),
        best=int(np.flatnonzero(kept == best)[0]),
        signal_efficiency=signal / signal[0],
        background_efficiency=background / background[0],
        signal_yield=signal,
        background_yield=background,
        effective_background=left,
        s_over_sqrt_s_plus_b=scan.significance(discovery.s_over_sqrt_s_plus_b, whole)[kept],
        asimov=scan.significance(discovery.asimov, whole)[kept],
        significance=significance,
        significance_error=error,
        fold_cuts=fold_cuts,
        fold_signal_efficiency=by_fold[1],
        fold_background_efficiency=by_fold[0],
        notes=tuple(filter(None, notes)),
    )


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
