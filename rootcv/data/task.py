"""What is to be learned from the events."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array


@dataclass(frozen=True)
class Task:
    """The classes to tell apart. A row's label is the index of its class."""

    kind: str = "binary"
    classes: tuple[str, ...] = ("background", "signal")

    @property
    def names(self) -> dict[int, str]:
        """The classes by label, in the order that tables list them: signal first."""
        return dict(reversed(list(enumerate(self.classes))))

    def totals(self, fold: Array, k: int, labels: Array, weight: Array | None = None) -> Array:
        """The rows, or their weight, as folds × labels."""
        n = len(self.names)
        return np.bincount(n * fold.astype(np.intp) + labels, weight, n * k).reshape(k, n)


BINARY = Task()
