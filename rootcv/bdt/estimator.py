"""The BDT as a scikit-learn classifier and as a regressor."""

import warnings
from typing import Any, Self

import numpy as np

from ..core.errors import RootCVError, RootCVWarning, suggest, whole_number
from ..data.estimator_input import OwnClassifier, OwnRegressor
from .cells import Cells
from .forest import Forest
from .labels import Labels
from .losses import ADABOOST, LOGISTIC, MAX_STEP, SOFTMAX, SQUARED
from .splits import crowded_columns
from .staged import StagedTrees


class BDT(StagedTrees, OwnClassifier):
    """Boosted decision trees for two or more classes, with signed weights and missing values.

    For two classes `decision_function` gives the score, which lies in [−1, 1] as TMVA's does.
    For more, `predict_proba` gives each class's probability. A parameter left at "auto" follows
    the effective number of training events; after `fit`, `size_` holds the values used.

    Parameters
    ----------
    n_trees
        Number of trees. With more than two classes, each class gets this many.
    max_depth
        Most cuts between the root and a leaf.
    learning_rate
        Shrinkage for gradient boosting, β for AdaBoost.
    min_leaf_fraction
        Least share of a tree's boosted training weight in a leaf (0.05 is 5%). For gradient
        boosting an event's boosted weight is its hessian, |w|·p·(1 − p).
    min_leaf_events
        The same limit as a number of average training events. The larger of the two holds.
    subsample
        Share of the training events drawn for each tree.
    max_bins
        Bins per variable, at most 256. One of them is kept for missing values.
    boost
        "grad" for gradient boosting, or "ada" for TMVA's AdaBoost of two classes.
    n_cuts
        Cuts tried per variable and node, or None for every bin edge. "auto" is None for gradient
        boosting. AdaBoost overtrains on a fine grid, and gets 10 quantiles or TMVA's 20 even cuts.
    cut_grid
        How `n_cuts` cuts are spaced over a node's range: at "quantile"s of the variable, or
        "even"ly in its value as in TMVA, which a single outlier can spoil.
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

    centred_score = True

    def __init__(
        self,
        n_trees: int | str = "auto",
        *,
        max_depth: int | str = "auto",
        learning_rate: float | str = "auto",
        min_leaf_fraction: float | str = "auto",
        min_leaf_events: int = 0,
        subsample: float | str = "auto",
        max_bins: int = 256,
        boost: str = "grad",
        n_cuts: int | str | None = "auto",
        cut_grid: str = "quantile",
        random_state: int | None = 0,
    ) -> None:
        self.n_trees = n_trees
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.min_leaf_fraction = min_leaf_fraction
        self.min_leaf_events = min_leaf_events
        self.subsample = subsample
        self.max_bins = max_bins
        self.boost = boost
        self.n_cuts = n_cuts
        self.cut_grid = cut_grid
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.boost != "ada"
        return tags

    def check_parameters(self) -> None:
        """Raise if a parameter is out of range.

        :meta private:
        """
        super().check_parameters()
        for name, known in {"boost": ["grad", "ada"], "cut_grid": ["quantile", "even"]}.items():
            if (value := getattr(self, name)) not in known:
                raise RootCVError(f"Unknown {name} {value!r}. {suggest(value, known)}")
        if self.n_cuts not in (None, "auto"):
            whole_number("n_cuts", self.n_cuts, 1, 10_000)

    def with_forest(self, forest: Forest) -> Self:
        """Become the trained classifier that scores with `forest`; of two classes, 1 is signal.

        :meta private:
        """
        self.classes_ = np.arange(max(forest.outputs, 2))
        return super().with_forest(forest)

    def _loss(self, labels: Labels) -> tuple[int, float, float]:
        n_classes = labels.n_classes
        if self.boost == "grad":
            # A step for each class alone overshoots, since the others move too.
            return LOGISTIC if n_classes <= 2 else SOFTMAX, 1 - 1 / max(n_classes, 2), MAX_STEP
        if n_classes > 2:
            raise RootCVError(f'AdaBoost takes two classes, not {n_classes}. Use boost="grad".')
        return ADABOOST, 1.0, MAX_STEP

    def _cuts(self, cells: Cells) -> tuple[int, bool]:
        even = self.cut_grid == "even"
        automatic = 0 if self.boost == "grad" else 20 if even else 10
        n_cuts = automatic if self.n_cuts == "auto" else int(self.n_cuts or 0)
        if even and n_cuts and (columns := crowded_columns(cells.grid, cells.spans, n_cuts)):
            message = (
                f"TMVA's even grid of {n_cuts} cuts is spoiled for the variables at positions "
                f"{columns} (from 0): outliers or a long tail leave over 90% of the values between "
                'two neighbouring cuts. Use cut_grid="quantile", or load markers such as -999 with '
                "missing=."
            )
            warnings.warn(message, RootCVWarning, stacklevel=2)
        return n_cuts, even


class BDTRegressor(StagedTrees, OwnRegressor):
    """Boosted decision trees that predict a number, with signed weights and missing values.

    They minimise the weighted squared error. The target may have any scale and offset. A parameter
    left at "auto" follows the effective number of training events; after `fit`, `size_` holds the
    values used.

    Parameters
    ----------
    n_trees
        Number of trees.
    max_depth
        Most cuts between the root and a leaf.
    learning_rate
        The share of each tree's correction that is applied.
    min_leaf_fraction
        Least share of a tree's training |weight| in a leaf (0.05 is 5%).
    min_leaf_events
        The same limit as a number of average training events. The larger of the two holds.
    subsample
        Share of the training events drawn for each tree.
    max_bins
        Bins per variable, at most 256. One of them is kept for missing values.
    random_state
        Seed of the subsampling.

    Examples
    --------
    >>> import numpy as np
    >>> import rootcv
    >>> x = np.linspace(0, 10, 1000)
    >>> rootcv.BDTRegressor().fit(x[:, None], x**2).predict([[5.0]]).round()
    array([25.])
    """

    def __init__(
        self,
        n_trees: int | str = "auto",
        *,
        max_depth: int | str = "auto",
        learning_rate: float | str = "auto",
        min_leaf_fraction: float | str = "auto",
        min_leaf_events: int = 0,
        subsample: float | str = "auto",
        max_bins: int = 256,
        random_state: int | None = 0,
    ) -> None:
        self.n_trees = n_trees
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.min_leaf_fraction = min_leaf_fraction
        self.min_leaf_events = min_leaf_events
        self.subsample = subsample
        self.max_bins = max_bins
        self.random_state = random_state

    def _loss(self, labels: Labels) -> tuple[int, float, float]:
        # Only signed weights or too high a learning rate ask for a step beyond the targets' range.
        return SQUARED, 1.0, labels.reach
