"""What the classifier and the regressor share: their parameters, and a fit stage by stage."""

from typing import Any, Self

from sklearn.base import is_regressor

from ..core.arrays import Array
from ..core.errors import real_number, whole_number
from ..core.workers import fit_threads
from .booster import Booster
from .cells import Cells, make_cells
from .forest import Forest
from .growing import Settings
from .labels import Labels
from .sizing import automatic_size


class StagedTrees:
    """A subclass has the parameters as attributes, and `_loss(labels)`."""

    takes_signed_weights = True
    large_fits_at_once = 1  # which keeps all cores busy
    length = "n_trees"

    n_trees: int | str
    max_depth: int | str
    learning_rate: float | str
    min_leaf_fraction: float | str
    min_leaf_events: int
    subsample: float | str
    max_bins: int
    random_state: int | None

    def check_parameters(self) -> None:
        """Raise if a parameter is out of range.

        :meta private:
        """
        size = self._given(automatic_size(1, 2))
        whole_number("n_trees", size["n_trees"], 1, 1_000_000)
        whole_number("max_depth", size["max_depth"], 1, 64)
        real_number("learning_rate", size["learning_rate"], above=0, at_most=10)
        real_number("min_leaf_fraction", size["min_leaf_fraction"], at_least=0, at_most=0.5)
        real_number("subsample", size["subsample"], above=0, at_most=1)
        whole_number("min_leaf_events", self.min_leaf_events, 0)
        whole_number("max_bins", self.max_bins, 3, 256)
        if self.random_state is not None:
            whole_number("random_state", self.random_state, 0)

    def _is_auto(self, name: str) -> bool:
        return isinstance(value := getattr(self, name), str) and value == "auto"

    def _given(self, size: dict[str, Any]) -> dict[str, Any]:
        return size | {name: getattr(self, name) for name in size if not self._is_auto(name)}

    def _size(self, labels: Labels) -> dict[str, Any]:
        return self._given(automatic_size(labels.n_effective, labels.n_classes))

    def resolved(self, X: Array, y: Array, weight: Array) -> dict[str, Any]:
        """The values that the "auto" sizes take on these checked arrays.

        :meta private:
        """
        size = self._size(Labels.of(y, weight, is_regressor(self)))
        return {name: value for name, value in size.items() if self._is_auto(name)}

    def preparation_key(self) -> int:
        """Copies with an equal key can share what `prepare` returns.

        :meta private:
        """
        return int(self.max_bins)

    def prepare(self, X: Array, y: Array, weight: Array) -> Cells:
        """Bin checked arrays for `start`.

        :meta private:
        """
        return make_cells(X, y, weight, int(self.max_bins), fit_threads(), is_regressor(self))

    def start(self, cells: Cells) -> Booster:
        """A fit with these parameters that has no trees yet.

        :meta private:
        """
        labels = cells.labels
        size = self._size(labels)
        loss, share_of_step, most_step = self._loss(labels)
        least = max(size["min_leaf_fraction"], min(self.min_leaf_events / labels.n_events, 0.5))
        settings = Settings(
            loss,
            int(size["max_depth"]),
            float(size["learning_rate"]) * share_of_step,
            most_step,
            float(least),
            float(size["subsample"]),
        )
        return Booster(cells, settings, self._cuts(cells), self.random_state, fit_threads())

    def _loss(self, labels: Labels) -> tuple[int, float, float]:
        """The loss, the share of a Newton step that its margin takes, and the largest step."""
        raise NotImplementedError

    def _cuts(self, cells: Cells) -> tuple[int, bool]:
        """How many cuts are tried (0 for all), and whether they are even in value."""
        return 0, False

    def _train(self, X: Array, y: Array, weight: Array) -> Booster:
        cells = self.prepare(X, y, weight)
        booster = self.start(cells)
        self.size_ = self._size(cells.labels)
        booster.grow_to(self.size_["n_trees"])
        self.forest_ = booster.forest()
        return booster

    def fit_and_score(self, X: Array, y: Array, weight: Array, groups: Any = None) -> Array:
        """Train on checked arrays and score them all. Events of weight zero are only scored.

        :meta private:
        """
        scores = self._train(X, y, weight).scores()
        self.with_forest(self.forest_)
        return scores

    def with_forest(self, forest: Forest) -> Self:
        """Become the trained estimator that scores with `forest`.

        :meta private:
        """
        self.forest_, self.n_features_in_ = forest, forest.n_variables
        return self

    def _outputs(self, X: Array) -> Array:
        return self.forest_.scores(X, fit_threads())
