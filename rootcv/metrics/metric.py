"""One metric over the folds of a cross-validation."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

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
        The mean over folds. If they are too small for this metric, the value on all their events,
        which is `pooled` unless their scores first had to be put on one scale.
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

    def to_json(self) -> dict[str, Any]:
        """The fields as plain Python values.

        :meta private:
        """
        return asdict(self) | {"per_fold": self.per_fold.tolist()}

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "Metric":
        """The inverse of `to_json`.

        :meta private:
        """
        fields: dict[str, Any] = {**record, "per_fold": np.array(record["per_fold"], np.float64)}
        return cls(**fields)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Metric) and self.to_json() == other.to_json()

    def __str__(self) -> str:
        return f"{self.mean:.4f} ± {self.error:.4f}" + (" (pooled)" if self.uses_pooled else "")
