"""Fitting and scoring any scikit-learn classifier or regressor in the same way."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..core.workers import check_interrupt
from ..data.task import BINARY, Task
from . import foreign
from .foreign import prepared
from .threads import limited
from .traits import (
    can_score,
    final_step,
    gives_odds,
    gives_probability,
    is_own,
    is_stack,
    is_staged,
    large_fits_at_once,
    library_of,
    parts_of,
    predicts_target,
    takes_signed_weights,
    takes_weights,
    threshold,
)

__all__ = [
    "final_step",
    "gives_odds",
    "is_own",
    "is_staged",
    "large_fits_at_once",
    "library_of",
    "predicts_target",
    "prepared",
    "takes_signed_weights",
    "takes_weights",
    "threshold",
]

# Scoring in pieces bounds the memory of kernel methods and lets Ctrl-C through.
_EVENTS_PER_CALL = 1 << 18


class UselessScores(RootCVError):
    """The classifier gave constant or non-finite scores."""


def check_classifier(estimator: Any, task: Task | None = BINARY) -> None:
    """Raise for anything that could not learn `task`, as far as can be told without training.

    With no task, only the parameters are checked.
    """
    if isinstance(estimator, type):
        raise RootCVError(f"Give a classifier, not its class: {estimator.__name__}().")
    if not (hasattr(estimator, "fit") and hasattr(estimator, "get_params")):
        raise RootCVError(f"{estimator!r} is not a scikit-learn classifier. Try rootcv.BDT().")
    for part in parts_of(estimator):
        if hasattr(part, "check_parameters"):
            part.check_parameters()
        elif hasattr(part, "_parameter_constraints"):
            # Private, but scikit-learn has no public way to check parameters short of a fit.
            try:
                part._validate_params()
            except ValueError as error:
                raise RootCVError(str(error)) from error
    last = final_step(estimator)[1]
    if not hasattr(last, "named_members") and any(map(foreign.stops_early, parts_of(last)[1:])):
        raise RootCVError(
            f"A booster inside {type(last).__name__} cannot be given events to stop early on. "
            "Leave out early_stopping_rounds and set n_estimators, or use the booster on its own."
        )
    if task is not None:
        check_kind(estimator, 0 if task.kind == "regression" else len(task.classes))
        if task.is_pair and not (hasattr(estimator, "predict_proba") or is_stack(last)):
            raise RootCVError(
                f"classes= needs probabilities, which {type(last).__name__} does not give. "
                "Load the two classes as signal= and background=."
            )


def check_kind(estimator: Any, n_classes: int) -> None:
    """Raise unless it can tell so many classes apart, or with none, predict a target."""
    last = final_step(estimator)[1]
    name = type(last).__name__
    if not n_classes:
        if not predicts_target(estimator):
            raise RootCVError(
                f"These events have a target, and {name} is not a regressor. "
                "Try rootcv.BDTRegressor(), MLPRegressor() or EnsembleRegressor()."
            )
    elif predicts_target(estimator):
        raise RootCVError(
            f"{name} gives no score: it is a regressor, and these events have classes. "
            "Use a classifier such as rootcv.BDT(), or load the events with target=."
        )
    elif not (can_score(estimator) or is_stack(last)):
        raise RootCVError(
            f"{name} gives no score: it has neither predict_proba nor decision_function."
        )
    elif n_classes > 2:
        tags = get_tags(last).classifier_tags if isinstance(last, BaseEstimator) else None
        if tags and not tags.multi_class:
            raise RootCVError(
                f"{name} takes two classes, and these events have {n_classes}. "
                "Try rootcv.BDT(), rootcv.MLP() or rootcv.Ensemble()."
            )
        if not (hasattr(estimator, "predict_proba") or is_stack(last)):
            raise RootCVError(
                f"{n_classes} classes need probabilities, and {name} has no predict_proba. "
                "Wrap it in scikit-learn's CalibratedClassifierCV, or try rootcv.BDT()."
            )
    for _, member in last.named_members() if hasattr(last, "named_members") else ():
        check_kind(member, n_classes)


def one_thread(estimator: Any) -> AbstractContextManager[Any]:
    """Keeps BLAS and OpenMP off the cores of other folds. Our own estimators use neither."""
    return (
        nullcontext() if is_own(estimator) and all(map(is_own, parts_of(estimator))) else limited()
    )


@contextmanager
def _blaming(estimator: Any, where: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        name = type(final_step(estimator)[1]).__name__
        raise RootCVError(f"{name} failed in {where}: {type(error).__name__}: {error}") from error


def fit_and_score(
    estimator: Any,
    X: Array,
    y: Array,
    weight: Array,
    where: str,
    scored: Array | None = None,
    groups: Array | None = None,
    *,
    allow_constant: bool = False,
) -> tuple[Any, Array]:
    """Train a copy on the events of non-zero weight, and score the rows `scored` (default all).

    Rows with equal `groups` stay together in any inner split.
    """
    fitted = prepared(estimator)
    if is_own(fitted):
        scores = fitted.fit_and_score(X, y, weight, groups)
        scores = scores if scored is None else scores[scored]
    else:
        given = foreign.weights_for(fitted, y, weight)
        with _blaming(fitted, where):
            foreign.fit(fitted, X, y, given, np.flatnonzero(weight), groups)
            scores = score(fitted, X if scored is None else X.take(scored, axis=0))
    check_scores(fitted, scores, where, allow_constant)
    return fitted, scores


def check_scores(estimator: Any, scores: Array, where: str, allow_constant: bool = False) -> None:
    name = type(final_step(estimator)[1]).__name__
    if bad := np.count_nonzero(~np.isfinite(scores)):
        raise UselessScores(f"{name} gave {bad} non-finite scores in {where}.")
    if not allow_constant and (scores == scores[0]).all():
        raise UselessScores(
            f"{name} gave the constant score {scores.flat[0]:.3g} in {where}: it learned nothing. "
            "Check its parameters, and that the variables vary."
        )


def score(fitted: Any, X: Array) -> Array:
    """Each row's predicted target, or its probabilities of more than two classes, or its score.

    That is our own score in [−1, 1]; else the signal probability; else the decision function.
    """
    n_classes = len(getattr(final_step(fitted)[1], "classes_", ()))
    regression = predicts_target(fitted)
    scores = np.empty((len(X), n_classes) if n_classes > 2 and not regression else len(X))
    for start in range(0, len(X), _EVENTS_PER_CALL):
        check_interrupt()
        part, out = (array[start : start + _EVENTS_PER_CALL] for array in (X, scores))
        part.flags.writeable = False  # steps with copy=False must not change the dataset
        if regression:
            out[:] = np.ravel(fitted.predict(part))
        elif n_classes > 2:
            out[:] = fitted.predict_proba(part)
            if not is_own(fitted):
                out /= out.sum(axis=1, keepdims=True)  # some libraries give single precision
        elif gives_probability(fitted):
            out[:] = fitted.predict_proba(part)[:, 1]
        else:
            out[:] = fitted.decision_function(part)
    return scores


def describe(estimator: Any) -> str:
    """The estimator as it would be typed, on one line."""
    if library_of(estimator) == "xgboost":  # its repr lists 30 unset parameters
        usual, params = type(estimator)().get_params(), estimator.get_params()
        own = [f"{k}={v!r}" for k, v in params.items() if repr(v) != repr(usual.get(k))]
        return f"{type(estimator).__name__}({', '.join(own)})"
    return " ".join(repr(estimator).split())


def notes(fitted: Sequence[Any], y: Array) -> list[str]:
    """What the user should know about how the estimators of all folds were trained, each once."""
    found = [note for one in fitted for note in _remarks(one, y)]
    steps = [final_step(one)[1] for one in fitted]
    if ensembles := [step for step in steps if hasattr(step, "named_members")]:
        weights: dict[str, list[float]] = {}
        for ensemble in ensembles:
            for (name, _), weight in zip(ensemble.named_members(), ensemble.weights_, strict=True):
                weights.setdefault(name, []).append(weight)
        listed = ", ".join(
            f"{name} {np.mean(values):.2f} ({min(values):.2f} to {max(values):.2f})"
            for name, values in weights.items()
        )
        members = [member for ensemble in ensembles for member in ensemble.members_]
        found = [f"Weights of the members, as the folds' mean and range: {listed}.", *found]
        found += notes(members, y)
    return list(dict.fromkeys(found))


def _remarks(fitted: Any, y: Array) -> list[str]:
    last = final_step(fitted)[1]
    name, found = type(last).__name__, list(getattr(last, "notes_", []))
    if foreign.stops_early(last):
        found.append(
            f"{name} held out one in {foreign.VALIDATION_PARTS} of each fold's training events, "
            "to decide when to stop."
        )
    if takes_weights(fitted):
        for option in ("class_weight", "scale_pos_weight"):
            if (value := last.get_params().get(option)) not in (None, 1):
                found.append(
                    f"{option}={value!r} acted on top of weights that balance the classes."
                )
    elif np.ptp(np.bincount(foreign.strata(fitted, y))):
        found.append(f"{name} takes no weights, so the classes were not balanced.")
    return found
