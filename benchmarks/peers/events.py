"""Events as plain arrays, weighted and judged by rootcv's rules but without its code."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.metrics import roc_curve


@dataclass(frozen=True)
class Events:
    X: np.ndarray
    y: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, data: Any) -> Self:
        return cls(data.X, data.y, data.weight)

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.X[rows], self.y[rows], self.weight[rows])

    def for_training(self) -> Self:
        """Balanced classes of mean weight 1, less the negative weights, which peers cannot use."""
        kept = self[self.weight >= 0] if (self.weight < 0).any() else self
        label = kept.y.astype(np.intp)
        weight = kept.weight * (len(kept) / 2 / np.bincount(label, kept.weight))[label]
        return type(self)(kept.X, kept.y, weight)

    def weight_unless_uniform(self) -> np.ndarray | None:
        """The boosters are a little faster when given no weights than when given ones."""
        return None if np.allclose(self.weight, 1) else self.weight

    def roc_integral(self, score: np.ndarray) -> float:
        # roc_auc_score refuses the curve of signed weights, which can step backwards.
        background, signal, _ = roc_curve(self.y, score, sample_weight=self.weight)
        return float(np.trapezoid(signal, background))
