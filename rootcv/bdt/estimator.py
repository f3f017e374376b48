"""The BDT as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError, real_number, suggest, whole_number
from ..core.workers import fit_threads
from ..data.estimator_input import OwnClassifier, binary_tags
from .booster import Booster
from .cells import Cells, make_cells
from .forest import Forest
from .growing import Settings


class BDT(OwnClassifier):
    """Boosted decision trees that take signed weights and missing values (NaN).

    `decision_function` gives the score, which lies in [−1, 1] as TMVA's does.

    Parameters
    ----------
    n_trees
        Number of trees.
    max_depth
        Most cuts between the root and a leaf.
    learning_rate
        Shrinkage for gradient boosting, β for AdaBoost.
    min_leaf_fraction
        Least share of a tree's boosted training weight in a leaf (0.05 is 5%). For gradient
        boosting an event's boosted weight is its hessian, |w|·p·(1 − p).
    subsample
        Share of the training events drawn for each tree.
    max_bins
        Bins per variable, at most 256. One of them is kept for missing values.
    boost
        "grad" for gradient boosting or "ada" for TMVA's AdaBoost.
    n_cuts
        Cuts tried per variable and node, evenly spaced over the node's range as TMVA's `nCuts`
        are, or None for every bin edge. "auto" is 20 for AdaBoost, which overtrains on a finer
        grid, and None for gradient boosting.
    random_state
        Seed of the subsampling.

    Examples
    --------
    >>> import rootcv
    >>> data = rootcv.toy.toy_dataset(300)
    >>> bdt = rootcv.BDT(20, max_depth=3).fit(data.X, data.y)
    >>> bdt.decision_function(data.X[:5]).shape
    (5,)
    """

    takes_signed_weights = centred_score = fills_cores = True
    length = "n_trees"

    def __init__(
        self,
        n_trees: int = 400,
        *,
        max_depth: int = 6,
        learning_rate: float = 0.02,
        min_leaf_fraction: float = 0.005,
        subsample: float = 0.6,
        max_bins: int = 256,
        boost: str = "grad",
        n_cuts: int | str | None = "auto",
        random_state: int | None = 0,
    ) -> None:
        self.n_trees = n_trees
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.min_leaf_fraction = min_leaf_fraction
        self.subsample = subsample
        self.max_bins = max_bins
        self.boost = boost
        self.n_cuts = n_cuts
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        return binary_tags(super().__sklearn_tags__())

    def check_parameters(self) -> None:
        """Raise if a parameter is out of range.

        :meta private:
        """
        whole_number("n_trees", self.n_trees, 1, 1_000_000)
        whole_number("max_depth", self.max_depth, 1, 64)
        whole_number("max_bins", self.max_bins, 3, 256)
        real_number("learning_rate", self.learning_rate, above=0, at_most=10)
        real_number("min_leaf_fraction", self.min_leaf_fraction, at_least=0, at_most=0.5)
        real_number("subsample", self.subsample, above=0, at_most=1)
        if self.boost not in ("grad", "ada"):
            raise RootCVError(
                f"Unknown boost {self.boost!r}. {suggest(self.boost, ['grad', 'ada'])}"
            )
        if self.n_cuts not in (None, "auto"):
            whole_number("n_cuts", self.n_cuts, 1, 10_000)
        if self.random_state is not None:
            whole_number("random_state", self.random_state, 0)

    def fit_and_score(self, X: Array, y: Array, weight: Array, groups: Any = None) -> Array:
        """Train on checked arrays and score them all. Events of weight zero are only scored.

        :meta private:
        """
        scores = self._train(X, y, weight).scores()
        self.with_forest(self.forest_)
        return scores

    def with_forest(self, forest: Forest) -> Self:
        """Become the trained classifier that scores with `forest`; 1 is signal.

        :meta private:
        """
        self.forest_, self.n_features_in_ = forest, forest.n_variables
        self.classes_ = np.array([0, 1])
        return self

    def _train(self, X: Array, y: Array, weight: Array) -> Booster:
        booster = self.start(self.prepare(X, y, weight))
        booster.grow_to(self.n_trees)
        self.forest_ = booster.forest()
        return booster

    def preparation_key(self) -> int:
        """Copies with an equal key can share what `prepare` returns.

        :meta private:
        """
        return int(self.max_bins)

    def prepare(self, X: Array, y: Array, weight: Array) -> Cells:
        """Bin checked arrays for `start`.

        :meta private:
        """
        return make_cells(X, y == 1, weight, int(self.max_bins), fit_threads())

    def start(self, cells: Cells) -> Booster:
        """A fit with these parameters that has no trees yet.

        :meta private:
        """
        adaboost = self.boost == "ada"
        n_cuts = (20 if adaboost else None) if self.n_cuts == "auto" else self.n_cuts
        settings = Settings(
            adaboost,
            int(self.max_depth),
            float(self.learning_rate),
            float(self.min_leaf_fraction),
            float(self.subsample),
            int(n_cuts or 0),
        )
        return Booster(cells, settings, self.random_state, fit_threads())

    def _outputs(self, X: Array) -> Array:
        return self.forest_.scores(X, fit_threads())
