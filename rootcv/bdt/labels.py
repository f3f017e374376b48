"""What a fit needs to know of the classes or targets as a whole."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array
from ..core.blocks import by_blocks, class_sums


@dataclass(frozen=True)
class Labels:
    """Of the events whose weight is not zero."""

    n_classes: int  # 0 in regression
    n_events: int
    # With the classes balanced, so a rare class limits it. Negative weights lower it.
    n_effective: float
    # Trees learn (target − offset) / spread, which fits float32 whatever the target's units.
    offset: float = 0.0
    spread: float = 1.0
    reach: float = 1.0  # the distance from the lowest target to the highest, in spreads

    @classmethod
    def of(cls, y: Array, weight: Array, regression: bool) -> "Labels":
        n_classes, largest = 0 if regression else int(y.max()) + 1, max(weight.max(), -weight.min())
        share = by_blocks(lambda block: weight[block] / largest, len(y))
        labels, count = np.zeros(len(y), np.int8) if regression else y, n_classes or 1
        totals, squares = class_sums(labels, count, share), class_sums(labels, count, share, share)
        with np.errstate(divide="ignore", invalid="ignore"):
            n_effective = float(np.nan_to_num(len(totals) ** 2 / (squares / totals**2).sum()))
        if not regression:
            return cls(n_classes, int(np.count_nonzero(weight)), n_effective)
        y, share = y[weight != 0], share[weight != 0]
        offset = float((share / totals[0] * y).sum())
        spread = float((np.abs(share) / np.abs(share).sum() * np.abs(y - offset)).sum())
        spread = spread if spread > 1e-300 else 1.0
        return cls(0, len(y), n_effective, offset, spread, float(np.ptp(y)) / spread)

    def standardised(self, y: Array) -> Array:
        return y if self.n_classes else np.clip((y - self.offset) / self.spread, -1e30, 1e30)
