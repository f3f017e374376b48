"""Training against held-out scores."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from ..core.arrays import Array
from ..core.text import Table
from ..metrics import Metric
from ..metrics.counting import Histogram, Rows
from ..metrics.edges import bin_edges
from ..metrics.p_values import LEVEL, p_clause, p_text
from ..validation.result import CVResult
from .diagnostic import Diagnostic
from .kolmogorov import ks_test


@dataclass(frozen=True, eq=False)
class ClassScores:
    """One class's KS test, and its score densities on held-out and on training events."""

    distance: float
    p_value: float
    effective_events: float
    test: Histogram
    train: Histogram


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Overtraining(Diagnostic):
    """Whether training and held-out events differ by more than two independent samples would.

    An event's two scores are correlated, which makes the p-values conservative. A paired test
    would be exact, but would flag even a straight line: every fit favours its own events a little.

    Attributes
    ----------
    signal, background
        Each class's Kolmogorov-Smirnov test, and its histograms in the bins `edges`.
    test_roc, train_roc
        The ROC integral on held-out and on training events.
    name, notes
        The name of the score, and remarks to print below the verdict.
    edges
        The bins of the histograms.

    Examples
    --------
    >>> import rootcv
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300))
    >>> cv.overtraining().gap > 0
    True
    """

    name: str
    edges: Array
    signal: ClassScores
    background: ClassScores
    test_roc: Metric
    train_roc: Metric

    @property
    def gap(self) -> float:
        """The ROC integral on training events less that on held-out events."""
        return self.train_roc.mean - self.test_roc.mean

    @property
    def gap_error(self) -> float:
        """How far the ROC integrals of two independent samples of this size would differ."""
        return math.hypot(self.train_roc.error, self.test_roc.error)

    @property
    def gap_p_value(self) -> float:
        """One-sided."""
        if self.gap_error < 1e-12:  # perfect separation, in which only rounding differs
            return float(self.gap < 1e-9)
        return float(ndtr(-self.gap / self.gap_error))

    @property
    def p_value(self) -> float:
        """The smallest of the three p-values, times three."""
        return min(3 * min(self.signal.p_value, self.background.p_value, self.gap_p_value), 1.0)

    @property
    def flagged(self) -> bool:
        """Whether training and held-out events differ."""
        return self.p_value < LEVEL

    @property
    def title(self) -> str:
        """What was examined."""
        return f"Overtraining of {self.name}"

    @property
    def verdict(self) -> str:
        """The answer, in words."""
        integrals = (
            f"the ROC integral is {self.train_roc.mean:.4f} on training events and "
            f"{self.test_roc.mean:.4f} on held-out events"
        )
        if not self.flagged:
            return f"No sign of overtraining ({p_clause(self.p_value)}): {integrals}."
        if 3 * self.gap_p_value >= LEVEL:
            shapes = {"signal": self.signal.p_value, "background": self.background.p_value}
            which = " and ".join(name for name, p in shapes.items() if 3 * p < LEVEL)
            integrals = f"the {which} scores differ in shape, though {integrals}"
        return (
            f"Overtrained on the training events ({p_clause(self.p_value)}): {integrals}. "
            "This biases no held-out score or metric, nor the scores from apply. The best models "
            "often have such a gap: only tune or compare can show that a simpler one does better."
        )

    def table(self) -> Table:
        rows = [
            [
                f"KS distance, {name}",
                f"{one.distance:.4f}",
                f"{one.effective_events:.0f}",
                p_text(one.p_value),
            ]
            for name, one in (("signal", self.signal), ("background", self.background))
        ]
        gap = f"{self.gap:+.4f} ± {self.gap_error:.4f}"
        rows.append(["ROC integral gap", gap, "", p_text(self.gap_p_value)])
        return ["training against held out", "value", "effective events", "p-value"], rows


def overtraining(result: CVResult, bins: int) -> Overtraining:
    result.data.task.require("binary", "overtraining")
    both = result.scores, result.train_scores
    edges = bin_edges(both, bins, tail=1e-4).edges

    def of_class(label: int) -> ClassScores:
        chosen = np.flatnonzero(result.data.y == label)
        rows = Rows.of(result.data, chosen)
        test, train = (scores[chosen] for scores in both)
        distance, p_value, sizes = ks_test(test, rows, train, rows)
        densities = rows.density(test, edges), rows.density(train, edges)
        return ClassScores(distance, p_value, min(sizes), *densities)

    return Overtraining(
        name=result.name,
        edges=edges,
        signal=of_class(1),
        background=of_class(0),
        test_roc=result.metrics["roc_integral"],
        train_roc=result.train_metrics["roc_integral"],
    )
