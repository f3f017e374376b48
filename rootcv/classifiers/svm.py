"""A support vector machine that scales its input and stays usable on millions of events."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.svm import SVC

from ..core.arrays import Array
from ..core.errors import RootCVError, real_number, suggest, whole_number
from ..core.workers import check_interrupt
from .hinge import minimise_hinge
from .scaling import SCALINGS, fit_scaling, scaled, variable_of_columns
from .two_class import TwoClass

_KERNELS = {"rbf": "rbf", "multigauss": "rbf", "poly": "poly", "linear": "linear"}
_VALUES_PER_PIECE = 1 << 19
_STEPS_PER_EVENT = 50
_UNCONVERGED = "The SVM stopped before it converged. A lower C converges sooner."


class _QuietSVC(SVC):
    def _warn_from_fit_status(self) -> None:
        """The result carries a note, where a search would repeat a warning.

        The method is private, but `warnings.catch_warnings` is not safe while folds share threads.
        """


class SVM(TwoClass):
    """A support vector machine. Scaling and imputation are fitted on the training events.

    The score is the distance from the boundary, in margins; above 0 is signal.

    Parameters
    ----------
    kernel
        "rbf" is exp(−γ Σ(x − x′)²), "multigauss" is exp(−Σ γᵢ(xᵢ − x′ᵢ)²), "poly" is
        (γ x·x′ + coef0)^degree, and "linear" is x·x′.
    C
        The cost of an event of weight 1 on the wrong side of the margin.
    gamma
        A number, one number per variable, or "scale" for one over the total variance.
    degree, coef0
        Of the polynomial kernel.
    tol
        Tolerance of the exact solver.
    scaling
        "standard" for mean 0 and variance 1, "range" for [−1, 1], or None.
    max_exact
        With more training events than this, the kernel is approximated.
    n_components
        The number of events on which that approximation rests.
    random_state
        Seed for choosing them.

    Examples
    --------
    >>> import rootcv
    >>> result = rootcv.cross_validate(rootcv.SVM(), rootcv.toy.toy_dataset(300))
    >>> result.metrics["roc_integral"].mean > 0.6
    True
    """

    def __init__(
        self,
        kernel: str = "rbf",
        *,
        C: float = 1.0,
        gamma: float | str | Sequence[float] = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        tol: float = 1e-3,
        scaling: str | None = "standard",
        max_exact: int = 10_000,
        n_components: int = 400,
        random_state: int | None = 0,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.tol = tol
        self.scaling = scaling
        self.max_exact = max_exact
        self.n_components = n_components
        self.random_state = random_state

    def check_parameters(self) -> None:
        """Raise if a parameter is out of range.

        :meta private:
        """
        if self.kernel not in list(_KERNELS):
            raise RootCVError(f"Unknown kernel {self.kernel!r}. {suggest(self.kernel, _KERNELS)}")
        if self.scaling not in SCALINGS:
            raise RootCVError(f"scaling must be one of {SCALINGS}, not {self.scaling!r}.")
        real_number("C", self.C, above=0)
        real_number("coef0", self.coef0)
        real_number("tol", self.tol, above=0)
        whole_number("degree", self.degree, 1, 20)
        whole_number("max_exact", self.max_exact, 0)
        whole_number("n_components", self.n_components, 1, 20_000)
        if not (isinstance(self.gamma, str) and self.gamma == "scale"):
            for gamma in np.ravel(self.gamma).tolist():
                real_number("gamma", gamma, above=0)

    def _train(self, X: Array, is_signal: Array, weight: Array) -> None:
        if weight.min() < 0:
            raise RootCVError("An SVM cannot train on negative weights; drop them or take abs.")
        self.scaling_ = fit_scaling(X, weight, self.scaling)
        self.stretch_ = np.sqrt(self._gammas(X, weight))[variable_of_columns(self.scaling_)]
        self.notes_: list[str] = []
        solve = self._solve_exactly if len(X) <= self.max_exact else self._solve_approximately
        solve(X, np.where(is_signal, 1.0, -1.0), weight)

    def _gammas(self, X: Array, weight: Array) -> Array:
        p = X.shape[1]
        if self.kernel == "linear":
            return np.ones(p)
        if isinstance(self.gamma, str):
            standard = fit_scaling(X, weight, "standard")[4]
            varying = np.isfinite(standard)
            variance = np.square(standard[varying] / self.scaling_[4, varying]).sum()
            return np.full(p, 1 / (variance or 1))
        if np.ndim(self.gamma) and np.shape(self.gamma) != (p,):
            raise RootCVError(f"gamma has {np.size(self.gamma)} values for {p} variables.")
        return np.broadcast_to(np.asarray(self.gamma, float), p)

    def _points(self, X: Array) -> Array:
        """The events in the space where γ is 1."""
        return scaled(X, self.scaling_) * self.stretch_

    def _kernel_options(self) -> dict[str, Any]:
        kernel = _KERNELS[self.kernel]
        return {"kernel": kernel, "gamma": 1.0, "degree": self.degree, "coef0": self.coef0}

    def _solve_exactly(self, X: Array, sign: Array, weight: Array) -> None:
        # Repeated events are merged and sorted, so neither repetition nor order matters.
        events = np.column_stack([sign, self._points(X)])
        events, which = np.unique(events, axis=0, return_inverse=True)
        steps = 10_000 + _STEPS_PER_EVENT * len(events)
        svc = _QuietSVC(C=self.C, tol=self.tol, max_iter=steps, **self._kernel_options())
        svc.fit(events[:, 1:], events[:, 0], np.bincount(which.ravel(), weight))
        self.basis_, self.dual_coef_ = svc.support_vectors_, svc.dual_coef_[0]
        self.intercept_ = float(svc.intercept_[0])
        if svc.fit_status_:
            self.notes_.append(_UNCONVERGED)

    def _solve_approximately(self, X: Array, sign: Array, weight: Array) -> None:
        features: Callable[[Array], Array] = np.asarray
        if self.kernel == "linear":
            self.basis_ = mixing = np.eye(len(self.stretch_))
            how = "was trained"
        else:
            count = min(self.n_components, len(X))
            random = np.random.default_rng(self.random_state)
            chosen = random.choice(len(X), count, replace=False, p=weight / weight.sum())
            nystroem = Nystroem(n_components=count, random_state=0, **self._kernel_options())
            features = nystroem.fit(self._points(X[chosen])).transform
            self.basis_, mixing = nystroem.components_, nystroem.normalization_.T
            how = f"used a kernel approximation (Nystroem, {count} components)"
        self.notes_.append(
            f"With over {self.max_exact} training events, the SVM {how} with a smoothed hinge loss."
        )

        def feature_pieces(rows: Array) -> Iterator[tuple[Array, Array]]:
            for piece in _pieces(rows, len(self.basis_)):
                yield piece, features(self._points(X[piece]))

        def adopt(solution: Array) -> None:
            self.dual_coef_, self.intercept_ = mixing @ solution[:-1], float(solution[-1])

        def scores(solution: Array) -> Array:
            adopt(solution)
            return self._scores(X)

        solution, converged = minimise_hinge(
            feature_pieces, scores, len(mixing), sign, weight * self.C
        )
        adopt(solution)
        if not converged:
            self.notes_.append(_UNCONVERGED)

    def _scores(self, X: Array) -> Array:
        scores = np.empty(len(X))
        half_squares = np.square(self.basis_).sum(axis=1) / 2
        for rows in _pieces(np.arange(len(X)), len(self.basis_)):
            points = self._points(X[rows])
            kernel = points @ self.basis_.T
            if self.kernel == "poly":
                kernel += self.coef0
                kernel **= self.degree
            elif self.kernel != "linear":
                kernel -= half_squares
                kernel -= np.square(points).sum(axis=1, keepdims=True) / 2
                kernel *= 2
                np.exp(np.clip(kernel, -200, 0, out=kernel), out=kernel)  # underflow is slow
            scores[rows] = kernel @ self.dual_coef_ + self.intercept_
        return scores


def _pieces(rows: Array, width: int) -> Iterator[Array]:
    step = max(64, _VALUES_PER_PIECE // width)
    for start in range(0, len(rows), step):
        check_interrupt()
        yield rows[start : start + step]
