"""A trained network as plain arrays, and scoring with it."""

from dataclasses import dataclass

import numpy as np

from ..bdt.binning import frozen
from ..bdt.forest import linked
from ..core.arrays import Array
from ..core.errors import RootCVError
from .forward import CURVES, MAX_KNOTS, Layers, Trace, find_outputs

MAX_LAYERS, MAX_UNITS = 16, 2048


@dataclass(frozen=True, eq=False)
class Network:
    """Variable v gives the inputs 2v and 2v + 1: its two `curves`, straight between the `knots`
    and level beyond them, or `missing[v]` if it is NaN.

    Each layer is z = h @ weights + biases. A hidden one passes on h = z·(1 + z/√(z² + 4))/2, and
    the `link` makes scores of the last: "tanh" of one output, "softmax" or "identity".
    """

    knots: tuple[Array, ...]  # per variable: float32, strictly rising
    curves: tuple[Array, ...]  # per variable: knots × 2
    missing: Array  # variables × 2
    weights: tuple[Array, ...]  # per layer: units before × its units
    biases: tuple[Array, ...]
    link: str

    def __post_init__(self) -> None:
        if fault := self._fault():
            raise RootCVError(f"The network is damaged: {fault}.")

    def _fault(self) -> str | None:
        """Scoring checks no bounds, so arrays from a file are checked here."""
        doubles = (*self.curves, self.missing, *self.weights, *self.biases)
        if any(a.dtype != np.float64 for a in doubles) or any(
            a.dtype != np.float32 for a in self.knots
        ):
            return "an array has the wrong type"
        if not all(np.isfinite(a).all() for a in (*self.knots, *doubles)):
            return "a knot or weight is not a number"
        if any(a.ndim != 1 or not len(a) for a in (*self.knots, *self.biases)):
            return "a variable has no knot, or a layer no unit"
        if any(len(a) > MAX_KNOTS or (a[1:] <= a[:-1]).any() for a in self.knots):
            return f"a variable has more than {MAX_KNOTS} knots, or they do not rise"
        if not self.knots or not 1 <= len(self.biases) <= MAX_LAYERS + 1:
            return f"it has no variable, no layer or more than {MAX_LAYERS} hidden ones"
        expected = [
            [(len(knots), CURVES) for knots in self.knots],
            [(self.n_variables, CURVES)],
            list(zip(self.sizes[:-1], self.sizes[1:], strict=True)),
        ]
        found = self.curves, [self.missing], self.weights
        if [[a.shape for a in arrays] for arrays in found] != expected:
            return "the shapes of its arrays disagree"
        if self.link not in (("tanh", "identity") if self.outputs == 1 else ("softmax",)):
            return f"its link {self.link!r} does not suit {self.outputs} outputs"
        return None

    @property
    def n_variables(self) -> int:
        return len(self.knots)

    @property
    def sizes(self) -> list[int]:
        """Of the inputs, each hidden layer and the outputs."""
        return [CURVES * self.n_variables, *map(len, self.biases)]

    @property
    def outputs(self) -> int:
        return len(self.biases[-1])

    def _layers(self) -> Layers:
        layers = Layers.blank(self.knots, self.sizes, np.float64)
        layers.table[:, 0] = self.missing
        for slots, curves in zip(layers.table, self.curves, strict=True):
            slots[1 : len(curves) + 1] = curves
        for views, *arrays in zip(layers.unpadded(), self.weights, self.biases, strict=True):
            views[0][:], views[1][:] = arrays
        return layers

    def scores(self, X: Array, threads: int = 1) -> Array:
        """The score of each row of X, or its probabilities if there are several outputs."""
        X = frozen(X)
        if X.ndim != 2 or X.shape[1] != self.n_variables:
            raise RootCVError(f"Expected events × {self.n_variables} variables, not {X.shape}.")
        layers = self._layers()

        def margins(start: int, stop: int) -> Array:
            found = np.empty((self.outputs, stop - start))
            find_outputs(X[start:stop], layers, Trace.of(layers), found)
            return found

        return linked(margins, len(X), self.link, 1.0, self.outputs, 0.0, threads)
