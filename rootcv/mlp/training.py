"""One fit of a network, from its first weights to its last step."""

from dataclasses import dataclass

import numpy as np

from ..bdt.binning import frozen
from ..core.arrays import Array
from ..core.errors import RootCVError
from ..core.workers import check_interrupt, fit_threads
from .backward import Gradient
from .descent import Descent, descend, plan_steps
from .events import Events
from .forward import CURVES, Layers, Trace
from .network import Network

# A turn is one call of the kernel, between which Python draws events and sees Ctrl-C.
_EVENTS_PER_TURN = 1 << 15
_PRODUCTS_PER_TURN = 1 << 30
_FLOOR = 0.1  # times the share of the |weight| that is negative


@dataclass(frozen=True)
class Settings:
    hidden: tuple[int, ...]
    n_steps: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    sparsity: float


def automatic_settings(n_effective: float, n_variables: int, batch_size: int) -> dict[str, float]:
    """More events bear more steps and need less restraint; more variables need more of it."""
    batches, breadth = (n_effective + 1000) / batch_size, n_variables / 28
    return {
        "n_steps": round(170 * batches**0.6),
        "weight_decay": float(f"{5 / batches * (n_variables / 4) ** 0.3:.2g}"),
        "sparsity": float(f"{0.13 * min(breadth, breadth**0.25) * (64 / batches) ** 0.42:.2g}"),
    }


class Training:
    """A fit that has taken some of its steps. Its rate falls to zero at the last."""

    def __init__(self, events: Events, settings: Settings, seed: int | None) -> None:
        self._events, self._settings, self._taken = events, settings, 0
        self._knots, self._curves = events.curves
        n_classes = events.labels.n_classes
        sizes = [CURVES * len(self._knots), *settings.hidden, n_classes or 1]
        self._layers = layers = Layers.blank(self._knots, sizes, np.float32)
        layers.table[:] = self._curves.start
        random = np.random.default_rng(seed)
        self._offset, self._seed = random.random(), int(random.integers(2**63))
        views = layers.unpadded()
        for i, (weights, _) in enumerate(views):
            spread = (1.5 if i == 0 else 1) / np.sqrt(len(weights))
            weights[:] = random.normal(0, spread, weights.shape)
        signs = np.sign(events.weight[events.sample])
        if n_classes:
            totals = np.bincount(events.y[events.sample].astype(np.intp), signs, n_classes)
            views[-1][1][:] = np.log(np.maximum(totals, 0.5) / len(signs))
        # An event of negative weight gains without limit as its class's probability goes to
        # zero. A floor under the probability bounds that gain.
        self._floor = np.float32(_FLOOR * np.mean(signs < 0))
        self._trace = Trace.of(layers)
        self._state = Gradient.of(layers, self._trace), Descent.of(layers, self._curves)

    def grow_to(self, n_steps: int | None = None) -> None:
        """Go on until so many steps are taken; by default, to the end."""
        settings, batch = self._settings, self._settings.batch_size
        stop = min(settings.n_steps, n_steps or settings.n_steps)
        per_turn = min(_EVENTS_PER_TURN, _PRODUCTS_PER_TURN // len(self._layers.weights))
        length = max(1, per_turn // batch)
        strengths = settings.learning_rate, settings.weight_decay, settings.sparsity
        while self._taken < stop:
            check_interrupt()
            turn, done = divmod(self._taken, length)
            steps = range(self._taken, min(stop, (turn + 1) * length))
            rows = self._events.draw(length * batch, turn, self._offset)
            np.random.default_rng([self._seed, turn]).shuffle(rows)
            X, truth, sign = self._events.batches(rows[done * batch : (done + len(steps)) * batch])
            schedule = plan_steps(steps, settings.n_steps, *strengths)
            parts = self._curves, self._layers, self._trace, *self._state
            descend(frozen(X), truth, sign, self._floor, schedule, *parts)
            self._taken = steps.stop

    def network(self) -> Network:
        """The network as it stands."""
        labels, table = self._events.labels, self._layers.table.astype(np.float64)
        if not np.isfinite(self._layers.weights).all():
            raise RootCVError("The network's weights overflowed. Lower its learning_rate.")
        *hidden, (weights, biases) = (
            [array.astype(np.float64) for array in layer] for layer in self._layers.unpadded()
        )
        link = {0: "identity", 2: "tanh"}.get(labels.n_classes, "softmax")
        if link == "identity":
            weights, biases = weights * labels.spread, biases * labels.spread + labels.offset
        elif link == "tanh":  # of half the log-odds, which is 2p − 1
            weights, biases = np.diff(weights) / 2, np.diff(biases) / 2
        return Network(
            self._knots,
            tuple(own[1 : len(knots) + 1] for own, knots in zip(table, self._knots, strict=True)),
            table[:, 0].copy(),
            (*(layer[0] for layer in hidden), weights),
            (*(layer[1] for layer in hidden), biases),
            link,
        )

    def scores(self, rows: Array | None = None) -> Array:
        X = self._events.X
        return self.network().scores(X if rows is None else X[rows], fit_threads())
