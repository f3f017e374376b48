"""What kind of estimator something is, as far as can be told without training it."""

import inspect
from typing import Any

from sklearn.base import ClassifierMixin, RegressorMixin, is_regressor
from sklearn.pipeline import Pipeline


def final_step(estimator: Any) -> tuple[str, Any]:
    """The estimator at the end of any pipelines, and the prefix of its parameters."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return prefix, estimator


def parts_of(estimator: Any) -> list[Any]:
    """The estimator, and every step, member or wrapped estimator within it."""
    inner = estimator.get_params().values()
    return [estimator, *(p for p in inner if hasattr(p, "get_params") and not isinstance(p, type))]


def library_of(estimator: Any) -> str:
    return type(estimator).__module__.partition(".")[0]


def is_own(estimator: Any) -> bool:
    """Whether it is one of ours that trains on checked arrays, through `fit_and_score`.

    A user's subclass may override `fit` or the score, so it takes the general route.
    """
    return library_of(estimator) == "rootcv" and hasattr(estimator, "fit_and_score")


def is_staged(estimator: Any) -> bool:
    """Whether a fit can be grown stage by stage, and scored on the way."""
    return is_own(estimator) and hasattr(estimator, "start")


def large_fits_at_once(estimator: Any) -> int | None:
    """How many fits of a large sample stay within four times its memory, if that is known."""
    return getattr(estimator, "large_fits_at_once", None) if is_own(estimator) else None


def predicts_target(estimator: Any) -> bool:
    last = final_step(estimator)[1]
    # The tags of a home-made estimator are wrong or missing unless its bases are in order.
    if isinstance(last, ClassifierMixin | RegressorMixin):
        return isinstance(last, RegressorMixin)
    return hasattr(last, "__sklearn_tags__") and bool(is_regressor(last))


def takes_signed_weights(estimator: Any) -> bool:
    return bool(getattr(final_step(estimator)[1], "takes_signed_weights", False))


def takes_weights(estimator: Any) -> bool:
    last = final_step(estimator)[1]
    if is_own(last):
        return True
    wrapped = [part for part in parts_of(last)[1:] if can_score(part) or predicts_target(part)]
    # A pipeline inside another estimator is not handed the weights.
    if any(isinstance(part, Pipeline) or not takes_weights(part) for part in wrapped):
        return False
    parameters = inspect.signature(last.fit).parameters
    open_ended = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    return "sample_weight" in parameters or (open_ended and library_of(last) == "sklearn")


def can_score(estimator: Any) -> bool:
    return hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")


def gives_probability(classifier: Any) -> bool:
    """Whether its two-class score is `predict_proba`, and not `decision_function`."""
    centred = getattr(final_step(classifier)[1], "centred_score", False)
    return hasattr(classifier, "predict_proba") and not centred


def gives_odds(classifier: Any) -> bool:
    """Whether its score is a probability p, or 2p − 1. AdaBoost's is a share of votes."""
    last = final_step(classifier)[1]
    votes = getattr(last, "boost", None) == "ada" or type(last).__name__ == "AdaBoostClassifier"
    return (hasattr(classifier, "predict_proba") or is_stack(last)) and not votes


def is_stack(estimator: Any) -> bool:
    """A stack learns which scores it has only when it is fitted."""
    return hasattr(estimator, "final_estimator") and not hasattr(estimator, "final_estimator_")


def threshold(classifier: Any) -> float:
    """The score above which the classifier calls an event signal."""
    return 0.5 if gives_probability(classifier) else 0.0
