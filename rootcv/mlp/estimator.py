"""The network as a scikit-learn classifier and as a regressor."""

import re
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import is_regressor

from ..core.arrays import Array
from ..core.errors import RootCVError, real_number, whole_number
from ..core.workers import fit_threads
from ..data.estimator_input import OwnClassifier, OwnRegressor
from .events import Events
from .network import MAX_LAYERS, MAX_UNITS, Network
from .training import Settings, Training, automatic_settings

_RELATIVE = re.compile(r"N([+-][0-9]{1,4})?")  # as in TMVA's HiddenLayers


class _Perceptron:
    """What the classifier and the regressor share."""

    takes_signed_weights = True
    large_fits_at_once = 3
    length = None  # the rate falls to zero at the last step, so a shorter fit is no prefix

    def __init__(
        self,
        layers: Sequence[int | str] = (64, 64),
        *,
        n_steps: int | str = "auto",
        batch_size: int = 256,
        learning_rate: float = 0.01,
        weight_decay: float | str = "auto",
        sparsity: float | str = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.layers = layers
        self.n_steps = n_steps
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.sparsity = sparsity
        self.random_state = random_state

    def check_parameters(self) -> None:
        """Raise if a parameter is out of range.

        :meta private:
        """
        if not isinstance(self.layers, tuple | list) or len(self.layers) > MAX_LAYERS:
            raise RootCVError(
                f"layers must list the sizes of at most {MAX_LAYERS} hidden layers, such as "
                f"(64, 64) or (100,), not {self.layers!r}."
            )
        self._hidden(None)
        whole_number("batch_size", self.batch_size, 1, 1 << 16)
        real_number("learning_rate", self.learning_rate, above=0, at_most=1)
        if not self._is_auto("n_steps"):
            whole_number("n_steps", self.n_steps, 1, 100_000_000)
        for name in ("weight_decay", "sparsity"):
            if not self._is_auto(name):
                real_number(name, getattr(self, name), at_least=0, at_most=1000)
        if self.random_state is not None:
            whole_number("random_state", self.random_state, 0)

    def _is_auto(self, name: str) -> bool:
        return isinstance(value := getattr(self, name), str) and value == "auto"

    def _hidden(self, n_variables: int | None) -> tuple[int, ...]:
        sizes = []
        for size in self.layers:
            name = "Each size in layers"
            if isinstance(size, str) and (match := _RELATIVE.fullmatch(size)):
                name = f"With {n_variables} variables, the layer {size!r}"
                size = 1 if n_variables is None else n_variables + int(match[1] or 0)
            sizes.append(whole_number(name, size, 1, MAX_UNITS))
        return tuple(sizes)

    def _automatic(self, events: Events) -> dict[str, Any]:
        found = automatic_settings(events.n_effective, events.X.shape[1], int(self.batch_size))
        return {name: value for name, value in found.items() if self._is_auto(name)}

    def _settings(self, events: Events) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in ("n_steps", "weight_decay", "sparsity")}
        return given | self._automatic(events)

    def resolved(self, X: Array, y: Array, weight: Array) -> dict[str, Any]:
        """The values that the "auto" parameters take on these checked arrays.

        :meta private:
        """
        return self._automatic(self.prepare(X, y, weight))

    def preparation_key(self) -> None:
        """All copies can share what `prepare` returns.

        :meta private:
        """

    def prepare(self, X: Array, y: Array, weight: Array) -> Events:
        """Checked arrays, ready for `start`.

        :meta private:
        """
        return Events.of(X, y, weight, is_regressor(self))

    def start(self, events: Events) -> Training:
        """A fit with these parameters that has taken no step yet.

        :meta private:
        """
        settings = Settings(
            self._hidden(events.X.shape[1]),
            batch_size=int(self.batch_size),
            learning_rate=float(self.learning_rate),
            **self._settings(events),
        )
        return Training(events, settings, self.random_state)

    def _train(self, X: Array, y: Array, weight: Array) -> None:
        events = self.prepare(X, y, weight)
        training = self.start(events)
        training.grow_to(None)
        self.settings_, self.network_ = self._settings(events), training.network()

    def fit_and_score(self, X: Array, y: Array, weight: Array, groups: Any = None) -> Array:
        """Train on checked arrays and score them all. Events of weight zero are only scored.

        :meta private:
        """
        self._train(X, y, weight)
        return self.with_network(self.network_)._outputs(X)

    def with_network(self, network: Network) -> Self:
        """Become the trained estimator that scores with `network`; of two classes, 1 is signal.

        :meta private:
        """
        if is_regressor(self) != (network.link == "identity"):
            raise RootCVError(f"An {type(self).__name__} cannot have the link {network.link!r}.")
        self.network_, self.n_features_in_ = network, network.n_variables
        if not is_regressor(self):
            self.classes_ = np.arange(max(network.outputs, 2))
        return self

    def _outputs(self, X: Array) -> Array:
        return self.network_.scores(X, fit_threads())


class MLP(_Perceptron, OwnClassifier):
    """A neural network for two or more classes, with signed weights and missing values.

    Give it raw variables of any scale: it learns how to transform each from the training events.
    For two classes `decision_function` gives the score, which lies in [−1, 1] as the BDT's does.
    For more, `predict_proba` gives each class's probability. A parameter left at "auto" follows
    the numbers of variables and of effective training events; after `fit`, `settings_` holds the
    values used.

    Parameters
    ----------
    layers
        The size of each hidden layer. "N", "N+5" or "N-1" count from the number of variables.
    n_steps
        Steps of gradient descent (AdamW).
    batch_size
        Events per step. Each is drawn in proportion to its |weight|.
    learning_rate
        The largest size of a step. It falls to zero at the last one.
    weight_decay
        How strongly all weights are pulled to zero. More gives a smoother score.
    sparsity
        How strongly variables that add little are switched off (a group lasso).
    random_state
        Seed of the first weights and of the batches.

    Examples
    --------
    >>> import rootcv
    >>> data = rootcv.toy.toy_dataset(300)
    >>> mlp = rootcv.MLP(layers=(16, 16)).fit(data.X, data.y)
    >>> mlp.decision_function(data.X[:5]).shape
    (5,)
    """

    centred_score = True


class MLPRegressor(_Perceptron, OwnRegressor):
    """A neural network that predicts a number, with signed weights and missing values.

    It minimises the weighted squared error. Variables and target may have any scale and offset.
    Like a tree, it does not extrapolate beyond the range that a variable had in training.

    Parameters
    ----------
    layers, n_steps, batch_size, learning_rate, weight_decay, sparsity, random_state
        As for `MLP`: the sizes of the hidden layers, the number and size of the steps, and the
        restraint on the weights and on weak variables. Those left at "auto" follow the data.

    Examples
    --------
    >>> import numpy as np
    >>> import rootcv
    >>> x = np.linspace(0, 10, 5000)
    >>> rootcv.MLPRegressor().fit(x[:, None], x**2).predict([[5.0]]).round()
    array([25.])
    """
