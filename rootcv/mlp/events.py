"""The training events, and drawing batches from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..bdt.labels import Labels
from ..core.arrays import Array
from ..data.fingerprint import fingerprints
from .curves import Curves, place_curves

_GOLDEN = (5**0.5 - 1) / 2
# A sample smaller than this is treated as if it were this large.
_FEWEST = 100


@dataclass(frozen=True, eq=False)
class Events:
    """Events are drawn as often as their |weight| asks, and then count as +1 or −1.

    A step therefore wastes no time on events of tiny weight, and sees enough of a rare class.
    """

    X: Array
    y: Array
    weight: Array
    labels: Labels

    @classmethod
    def of(cls, X: Array, y: Array, weight: Array, regression: bool) -> "Events":
        # Rounded, so that the last bits, which depend on the weights' scale, decide no draw.
        weight = (weight / np.abs(weight).max()).astype(np.float32)
        return cls(X, y, weight, Labels.of(y, weight.astype(np.float64), regression))

    @property
    def n_effective(self) -> float:
        return max(_FEWEST, self.labels.n_effective)

    @cached_property
    def _line(self) -> tuple[Array, Array]:
        """The rows in the order of a hash of their values, and their cumulative |weight|.

        So the order of the rows does not matter, and a repeated row is one of greater weight.
        """
        rows = np.flatnonzero(self.weight)
        keys = fingerprints(self.X)[rows]
        if self.labels.n_classes:
            keys += self.y[rows].astype(np.uint64)
        rows = rows[np.argsort(keys)]
        return rows, np.cumsum(np.abs(self.weight[rows]), dtype=np.float64)

    def draw(self, count: int, turn: int, offset: float) -> Array:
        """Rows at even distances along the line. Each turn falls into the gaps of those before."""
        rows, ends = self._line
        places = (np.arange(count) + (offset + turn * _GOLDEN) % 1) * (ends[-1] / count)
        return rows[np.searchsorted(ends[:-1], places, "right")]

    def batches(self, rows: Array) -> tuple[Array, Array, Array]:
        """The variables, truth and sign of these rows, as the kernels take them."""
        truth = self.labels.standardised(self.y[rows]).astype(np.float32)
        return self.X.take(rows, axis=0), truth, np.sign(self.weight[rows])

    @cached_property
    def sample(self) -> Array:
        """Enough equally weighted rows to stand for all."""
        return self.draw(int(np.clip(3 * self.n_effective, 1 << 12, 1 << 18)), 0, 0.5)

    @cached_property
    def curves(self) -> tuple[tuple[Array, ...], Curves]:
        return place_curves(self.X, np.sort(self.sample))
