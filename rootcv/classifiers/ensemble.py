"""Several estimators as one, added with weights that are fitted on held-out events."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import is_regressor

from ..bdt.labels import Labels
from ..core.arrays import Array
from ..core.errors import RootCVError
from ..data.estimator_input import OwnClassifier, OwnRegressor, class_input, target_input
from . import adapter, foreign
from .members import Members
from .mixing import fit_weights, mixed, terms_of
from .splits import deal

_PARTS = 4
# Parts are held out in turn until the weights rest on this many effective events.
_ENOUGH = 3000


class _Mixture(Members):
    """What the classifier and the regressor share."""

    large_fits_at_once = 2

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Train with the weights as given; `cross_validate` and `tune` balance the classes.

        Parameters
        ----------
        X, y
            Events × variables, and each event's class or target.
        sample_weight
            Event weights, which may be negative if all members take such.
        groups
            Each row's event. Rows of one event are held out together.

        Returns
        -------
        self

        Examples
        --------
        >>> import rootcv
        >>> data = rootcv.toy.toy_dataset(300)
        >>> len(rootcv.Ensemble().fit(data.X, data.y, groups=data.event_id).members_)
        2
        """
        self.check_parameters()
        X, y, weight = (target_input if is_regressor(self) else class_input)(
            self, X, y, sample_weight
        )
        if groups is not None and np.shape(groups) != y.shape:
            raise RootCVError(f"groups has shape {np.shape(groups)}; expected {y.shape}.")
        self._train(X, y, weight, None if groups is None else np.asarray(groups))
        return self

    def _train(self, X: Array, y: Array, weight: Array, groups: Array | None = None) -> Array:
        regression = is_regressor(self)
        adapter.check_kind(self, 0 if regression else int(y.max()) + 1)
        self.members_, terms = self._fit_members(X, y, weight, groups, None)
        self.weights_ = np.full(len(terms), 1 / len(terms))
        self.intercept_ = np.zeros(len(terms[0]))
        if held_out := self._held_out(y, weight, groups):
            inner = []
            for rows in held_out:
                others = weight.copy()
                others[rows] = 0
                inner.append(self._fit_members(X, y, others, groups, rows)[1])
            rows = np.concatenate(held_out)
            self.weights_, self.intercept_ = fit_weights(
                np.concatenate(inner, axis=2), y[rows], weight[rows], regression
            )
        return mixed(terms, self.weights_, self.intercept_, regression)

    def _held_out(self, y: Array, weight: Array, groups: Array | None) -> list[Array]:
        """The rows of each inner split. A split must leave every class something to train on."""
        rows = np.flatnonzero(weight)
        strata = foreign.strata(self, y)[rows].astype(np.intp)
        part = deal(strata, None if groups is None else groups[rows], _PARTS, self.random_state)
        n_effective = max(1, Labels.of(y, weight, is_regressor(self)).n_effective)
        needed = min(_PARTS, math.ceil(round(_PARTS * _ENOUGH / n_effective, 6)))
        return [
            rows[part == i]
            for i in range(needed)
            if (part == i).any() and (np.bincount(strata, weight[rows] * (part != i)) > 0).all()
        ]

    def _fit_members(
        self, X: Array, y: Array, weight: Array, groups: Array | None, scored: Array | None
    ) -> tuple[list[Any], list[Array]]:
        members, terms = [], []
        for name, member in self.named_members():
            where = f"the ensemble, as its member {name}"
            # A constant member does no harm, and its weight shows it.
            fitted, scores = adapter.fit_and_score(
                member, X, y, weight, where, scored, groups, allow_constant=True
            )
            members.append(fitted)
            terms.append(terms_of(fitted, scores))
        return members, terms

    def fit_and_score(self, X: Array, y: Array, weight: Array, groups: Any = None) -> Array:
        """Train on checked arrays and score them all. Events of weight zero are only scored.

        :meta private:
        """
        scores = self._train(X, y, weight, groups)
        self.with_members(self.members_, self.weights_, self.intercept_, X.shape[1])
        return scores

    def with_members(
        self, members: Sequence[Any], weights: Array, intercept: Array, n_variables: int
    ) -> Self:
        """Become the trained ensemble of these trained members; of two classes, 1 is signal.

        :meta private:
        """
        fits = weights.shape == (len(members),) and intercept.ndim == 1
        if not (fits and members and len(intercept) and np.isfinite([*weights, *intercept]).all()):
            raise RootCVError("The ensemble is damaged: its weights do not suit its members.")
        self.members_, self.weights_, self.intercept_ = list(members), weights, intercept
        self.n_features_in_ = n_variables
        if not is_regressor(self):
            self.classes_ = np.arange(max(len(intercept), 2))
        return self

    def _outputs(self, X: Array) -> Array:
        terms = (terms_of(member, adapter.score(member, X)) for member in self.members_)
        return mixed(terms, self.weights_, self.intercept_, is_regressor(self))


class Ensemble(_Mixture, OwnClassifier):
    """Several classifiers as one; by default a `BDT` and an `MLP`, which err in different ways.

    The members' log-odds are added with weights that are fitted on training events held out from
    them. The members that score are trained on all training events. For two classes
    `decision_function` gives the score, which lies in [−1, 1] as the BDT's does. For more,
    `predict_proba` gives each class's probability. After `fit`, `members_` holds the trained
    members and `weights_` their weights.

    Parameters
    ----------
    members
        A list of any classifiers, or of (name, classifier) pairs. A member is otherwise named
        after its class in lower case, and `tune` knows its parameters as in "bdt__max_depth".
    random_state
        Seed for choosing the held-out events.

    Examples
    --------
    >>> import rootcv
    >>> data = rootcv.toy.toy_dataset(300)
    >>> ensemble = rootcv.Ensemble([rootcv.BDT(20), rootcv.SVM()]).fit(data.X, data.y)
    >>> ensemble.weights_.shape
    (2,)
    """

    centred_score = True


class EnsembleRegressor(_Mixture, OwnRegressor):
    """Several regressors as one; by default a `BDTRegressor` and an `MLPRegressor`.

    Their predictions are added with weights that are fitted on training events held out from them.

    Parameters
    ----------
    members
        A list of any regressors, or of (name, regressor) pairs, as for `Ensemble`.
    random_state
        Seed for choosing the held-out events.

    Examples
    --------
    >>> import numpy as np
    >>> import rootcv
    >>> x = np.linspace(0, 10, 500)
    >>> rootcv.EnsembleRegressor().fit(x[:, None], x**2).predict([[5.0]]).round()
    array([25.])
    """
