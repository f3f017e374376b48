"""Fitting and scoring any scikit-learn classifier in the same way."""

import inspect
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np
import sklearn
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..core.workers import check_interrupt
from .threads import checking_each_round, limited, spare_cores

# Scoring in pieces bounds the memory of kernel methods and lets Ctrl-C through.
_EVENTS_PER_CALL = 1 << 18
_THREADS = ("n_jobs", "nthread", "nthreads", "num_thread", "num_threads")  # as boosters call them


class UselessScores(RootCVError):
    """The classifier gave constant or non-finite scores."""


def is_own(estimator: Any) -> bool:
    """Whether it is one of ours that trains on checked arrays, through `fit_and_score`.

    A user's subclass may override `fit` or the score, so it takes the general route.
    """
    return library_of(estimator) == "rootcv" and hasattr(estimator, "fit_and_score")


is_bdt = is_own


def is_staged(estimator: Any) -> bool:
    """Whether a fit can be grown stage by stage, and scored on the way."""
    return is_own(estimator) and hasattr(estimator, "start")


def fills_cores(estimator: Any) -> bool:
    """Whether a single fit can keep all cores busy."""
    return is_own(estimator) and getattr(estimator, "fills_cores", False)


def final_step(classifier: Any) -> tuple[str, Any]:
    """The estimator at the end of any pipelines, and the prefix of its parameters."""
    prefix = ""
    while isinstance(classifier, Pipeline):
        name, classifier = classifier.steps[-1]
        prefix += f"{name}__"
    return prefix, classifier


def library_of(estimator: Any) -> str:
    return type(estimator).__module__.partition(".")[0]


def takes_signed_weights(classifier: Any) -> bool:
    return bool(getattr(final_step(classifier)[1], "takes_signed_weights", False))


def takes_weights(classifier: Any) -> bool:
    last = final_step(classifier)[1]
    wrapped = [part for part in last.get_params().values() if _can_score(part)]
    # A pipeline inside another estimator is not handed the weights.
    if any(isinstance(part, Pipeline) or not takes_weights(part) for part in wrapped):
        return False
    parameters = inspect.signature(last.fit).parameters
    open_ended = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    return "sample_weight" in parameters or (open_ended and library_of(last) == "sklearn")


def _can_score(candidate: Any) -> bool:
    return not isinstance(candidate, type) and (
        hasattr(candidate, "predict_proba") or hasattr(candidate, "decision_function")
    )


def check_classifier(classifier: Any) -> None:
    """Raise for anything that could not be trained, as far as can be told without training."""
    if isinstance(classifier, type):
        raise RootCVError(f"Give a classifier, not its class: {classifier.__name__}().")
    if not (hasattr(classifier, "fit") and hasattr(classifier, "get_params")):
        raise RootCVError(f"{classifier!r} is not a scikit-learn classifier. Try rootcv.BDT().")
    # A stack learns which scores it has only when it is fitted.
    if not (_can_score(classifier) or hasattr(final_step(classifier)[1], "final_estimator")):
        raise RootCVError(
            f"{type(classifier).__name__} gives no score: it has neither predict_proba nor "
            "decision_function."
        )
    for part in (classifier, *classifier.get_params().values()):
        if isinstance(part, type):
            continue
        if hasattr(part, "check_parameters"):
            part.check_parameters()
        elif hasattr(part, "_parameter_constraints"):
            # Private, but scikit-learn has no public way to check parameters short of a fit.
            try:
                part._validate_params()
            except ValueError as error:
                raise RootCVError(str(error)) from error


def prepared(classifier: Any) -> Any:
    """An unfitted copy whose result depends on neither chance nor the number of cores."""
    copy = clone(classifier)
    parameters = copy.get_params()
    changes: dict[str, Any] = {}
    for name, value in parameters.items():
        owner, _, own_name = name.rpartition("__")
        booster = library_of(parameters[owner] if owner else copy) in ("xgboost", "lightgbm")
        if own_name == "random_state" and value is None:
            changes[name] = 0
        elif own_name in _THREADS if booster else own_name == "n_jobs" and value is not None:
            changes[name] = 1
        elif own_name == "early_stopping" and value == "auto":
            changes[name] = False  # or the number of trees would change at 10,000 events
    prefix, last = final_step(copy)
    # The weights are balanced already, and some estimators would balance again by counting rows.
    if takes_weights(copy):
        if str(parameters.get(f"{prefix}class_weight")).startswith("balanced"):
            changes[f"{prefix}class_weight"] = None
        if parameters.get(f"{prefix}is_unbalance"):
            changes[f"{prefix}is_unbalance"] = False
    if library_of(last) == "lightgbm":
        # Left alone, LightGBM times two algorithms and picks the faster.
        defaults = {"verbose": -1, "force_row_wise": "force_col_wise" not in last.get_params()}
        changes |= {prefix + k: v for k, v in defaults.items() if prefix + k not in parameters}
    return copy.set_params(**changes)


def one_thread(classifier: Any) -> AbstractContextManager[Any]:
    """Keeps BLAS and OpenMP off the cores of other folds."""
    return nullcontext() if is_own(classifier) else limited()


@contextmanager
def _blaming(classifier: Any, where: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        name = type(final_step(classifier)[1]).__name__
        raise RootCVError(f"{name} failed in {where}: {type(error).__name__}: {error}") from error


def fit_and_score(
    classifier: Any, X: Array, y: Array, weight: Array, where: str, scored: Array | None = None
) -> tuple[Any, Array]:
    """Train a copy on the events of non-zero weight, and score the rows `scored` (default all)."""
    fitted = prepared(classifier)
    if is_own(fitted):
        scores = fitted.fit_and_score(X, y, weight)
        scores = scores if scored is None else scores[scored]
    else:
        rows = np.flatnonzero(weight)
        keywords = _weight_keywords(fitted, y[rows], weight[rows])
        prefix, last = final_step(fitted)
        library = library_of(last)
        with _blaming(fitted, where), sklearn.config_context(enable_metadata_routing=False):
            with spare_cores(library, last), checking_each_round(library, last, prefix) as checks:
                fitted.fit(X.take(rows, axis=0), y[rows].astype(np.int64), **keywords, **checks)
            scores = score(fitted, X if scored is None else X.take(scored, axis=0))
    check_scores(fitted, scores, where)
    return fitted, scores


def _weight_keywords(classifier: Any, y: Array, weight: Array) -> dict[str, Array]:
    prefix, last = final_step(classifier)
    if takes_weights(classifier):
        # The last bits depend on the weights' scale, and would decide a tree's tied splits.
        rounded = weight.astype(np.float32).astype(np.float64)
        # Some estimators are many times slower with weights, even equal ones.
        return {} if is_uniform(weight) else {f"{prefix}sample_weight": rounded}
    if is_uniform(weight[y == 0]) and is_uniform(weight[y == 1]):
        return {}
    raise RootCVError(
        f"{type(last).__name__} cannot be given event weights, and these events are weighted. "
        "Use a classifier whose fit takes sample_weight, or load the events without weights."
    )


def is_uniform(weight: Array) -> bool:
    return bool(np.ptp(weight) <= 1e-9 * weight.max())


def check_scores(classifier: Any, scores: Array, where: str) -> None:
    name = type(final_step(classifier)[1]).__name__
    if bad := np.count_nonzero(~np.isfinite(scores)):
        raise UselessScores(f"{name} gave {bad} non-finite scores in {where}.")
    if scores.min() == scores.max():
        raise UselessScores(
            f"{name} gave the constant score {scores[0]:.3g} in {where}: it learned nothing. "
            "Check its parameters, and that the variables vary."
        )


def threshold(classifier: Any) -> float:
    """The score above which the classifier calls an event signal."""
    return 0.5 if _gives_probability(classifier) else 0.0


def _gives_probability(classifier: Any) -> bool:
    centred = getattr(final_step(classifier)[1], "centred_score", False)
    return hasattr(classifier, "predict_proba") and not centred


def score(fitted: Any, X: Array) -> Array:
    """The BDT's own score; else the signal probability; else the decision function."""
    scores = np.empty(len(X))
    probability = _gives_probability(fitted)
    for start in range(0, len(X), _EVENTS_PER_CALL):
        check_interrupt()
        part = X[start : start + _EVENTS_PER_CALL].view()
        part.flags.writeable = False  # steps with copy=False must not change the dataset
        found = fitted.predict_proba(part)[:, 1] if probability else fitted.decision_function(part)
        scores[start : start + len(part)] = found
    return scores


def describe(classifier: Any) -> str:
    """The classifier as it would be typed, on one line."""
    if library_of(classifier) == "xgboost":  # its repr lists 30 unset parameters
        usual, params = type(classifier)().get_params(), classifier.get_params()
        own = [f"{k}={v!r}" for k, v in params.items() if repr(v) != repr(usual.get(k))]
        return f"{type(classifier).__name__}({', '.join(own)})"
    return " ".join(repr(classifier).split())


def remarks(fitted: Any, y: Array) -> list[str]:
    """What the user should know about how this classifier was trained."""
    last = final_step(fitted)[1]
    notes = list(getattr(last, "notes_", []))
    if not takes_weights(fitted) and 2 * np.count_nonzero(y) != len(y):
        notes.append(f"{type(last).__name__} takes no weights, so the classes were not balanced.")
    for name in ("class_weight", "scale_pos_weight"):
        if (value := last.get_params().get(name)) not in (None, 1) and takes_weights(fitted):
            notes.append(f"{name}={value!r} acted on top of weights that balance the classes.")
    return notes
