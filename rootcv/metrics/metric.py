"""One metric over the folds of a cross-validation."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array


@dataclass(frozen=True, eq=False)
class Metric:
    """A metric in each fold, and what the folds say together.

    Attributes
    ----------
    per_fold
        The value in each fold.
    mean
        The mean over folds. If they are too small for this metric, `pooled`.
    std
        The spread over folds (divided by k − 1).
    error
        The one-sigma uncertainty of `mean` as an estimate of how these models do on fresh events.
    pooled
        The value on the events of all folds together.
    note
        Why `mean` holds the pooled value; empty if it does not.

    Examples
    --------
    >>> import rootcv
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300))
    >>> roc = cv.metrics["roc_integral"]
    >>> len(roc.per_fold), roc.mean - 0.5 > 3 * roc.error
    (5, True)
    """

    per_fold: Array
    mean: float
    std: float
    error: float
    pooled: float
    note: str = ""

    @property
    def uses_pooled(self) -> bool:
        """Whether `mean` holds the pooled value."""
        return bool(self.note)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Metric) and all(
            map(np.array_equal, vars(self).values(), vars(other).values())
        )

    def __str__(self) -> str:
        size = max(abs(self.mean), self.error)
        text = f"{value_text(self.mean, size)} ± {value_text(self.error, size)}"
        return text + " (pooled)" * self.uses_pooled


def value_text(value: float, size: float, sign: str = "") -> str:
    """Four decimals, unless numbers of this `size` would vanish, as a target's units can."""
    return f"{value:{sign}.3g}" if 0 < abs(size) < 1e-3 else f"{value:{sign}.4f}"
