"""scikit-learn's interface, for the classifiers that draw one boundary between two classes."""

from typing import Any, Self

from sklearn.base import BaseEstimator, ClassifierMixin

from ..core.arrays import Array
from ..data.estimator_input import class_input, scoring_input


class TwoClass(ClassifierMixin, BaseEstimator):
    """A subclass has `check_parameters()`, `_train(X, is_signal, weight)` and `_scores(X)`."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train with the weights as given; `cross_validate` and `tune` balance the classes.

        Parameters
        ----------
        X, y
            Events × variables, and each event's class. The greater label is the signal.
        sample_weight
            Event weights. The SVM takes no negative ones.

        Returns
        -------
        self

        Examples
        --------
        >>> import rootcv
        >>> rootcv.SVM().fit([[0], [1]], ["b", "s"]).classes_.tolist()
        ['b', 's']
        """
        self.check_parameters()
        X, y, weight = class_input(self, X, y, sample_weight)
        if not (used := weight != 0).all():
            X, y, weight = X[used], y[used], weight[used]
        self._train(X, y == 1, weight)
        return self

    def decision_function(self, X: Any) -> Array:
        """Score events.

        Parameters
        ----------
        X
            Events × variables.

        Returns
        -------
        ndarray
            Each event's score; above 0 is signal.

        Examples
        --------
        >>> import rootcv
        >>> rootcv.SVM("linear", C=9).fit([[0], [1]], [0, 1]).decision_function([[2]]).round()
        array([3.])
        """
        return self._scores(scoring_input(self, X))

    def predict(self, X: Any) -> Array:
        """Classify events.

        Parameters
        ----------
        X
            Events × variables.

        Returns
        -------
        ndarray
            Each event's class.

        Examples
        --------
        >>> import rootcv
        >>> rootcv.SVM().fit([[0], [1]], ["b", "s"]).predict([[0.9]]).tolist()
        ['s']
        """
        is_signal = self.decision_function(X) > 0
        return self.classes_[is_signal.astype(int)]
