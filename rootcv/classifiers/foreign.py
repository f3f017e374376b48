"""Training an estimator through its `fit`, with all that its library needs to be told."""

import inspect
from typing import Any

import numpy as np
import sklearn
from sklearn.base import clone
from sklearn.metrics import get_scorer

from ..core.arrays import Array
from ..core.errors import RootCVError
from .splits import deal, shuffled_events
from .threads import checking_each_round, spare_cores
from .traits import final_step, library_of, parts_of, predicts_target, takes_weights

_THREADS = ("n_jobs", "nthread", "nthreads", "num_thread", "num_threads")  # as boosters call them
_PATIENCE = {
    "xgboost": ("early_stopping_rounds",),
    "lightgbm": (
        "early_stopping_rounds",
        "early_stopping_round",
        "early_stopping",
        "n_iter_no_change",
    ),
    "catboost": ("early_stopping_rounds", "od_wait", "od_pval"),
}
# These wrappers pass weights on only by scikit-learn's metadata routing, which others refuse.
_ROUTERS = ("RFECV", "OneVs", "OutputCode", "TunedThreshold", "FixedThreshold", "SelfTraining")
VALIDATION_PARTS = 5


def prepared(estimator: Any) -> Any:
    """An unfitted copy whose result depends on neither chance nor the number of cores."""
    copy = clone(estimator)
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
    prefix = final_step(copy)[0]
    # The weights are balanced already, and some estimators would balance again by counting rows.
    if takes_weights(copy):
        if str(parameters.get(f"{prefix}class_weight")).startswith("balanced"):
            changes[f"{prefix}class_weight"] = None
        if parameters.get(f"{prefix}is_unbalance"):
            changes[f"{prefix}is_unbalance"] = False
    for path, part in {"": copy, **{f"{k}__": v for k, v in parameters.items()}}.items():
        if library_of(part) == "lightgbm" and hasattr(part, "get_params"):
            # Left alone, LightGBM times two algorithms and picks the faster.
            defaults = {"verbose": -1, "force_row_wise": f"{path}force_col_wise" not in parameters}
            changes |= {path + k: v for k, v in defaults.items() if path + k not in parameters}
    return copy.set_params(**changes)


def weights_for(estimator: Any, y: Array, weight: Array) -> Array | None:
    """The `sample_weight` of all rows, or None if those that are not zero need none."""
    used = weight != 0
    if takes_weights(estimator):
        # Some estimators are many times slower with weights, even equal ones. The last bits
        # depend on the weights' scale, and would decide a tree's tied splits.
        return None if _is_uniform(weight[used]) else weight.astype(np.float32).astype(np.float64)
    labels = strata(estimator, y)
    if all(_is_uniform(weight[used & (labels == label)]) for label in np.unique(labels[used])):
        return None
    raise RootCVError(
        f"{type(final_step(estimator)[1]).__name__} cannot be given event weights, and these "
        "events are weighted. Use a classifier whose fit takes sample_weight, or load the events "
        "without weights."
    )


def _is_uniform(weight: Array) -> bool:
    return bool(np.ptp(weight) <= 1e-9 * weight.max())


def strata(estimator: Any, y: Array) -> Array:
    """The class of each row; a target has but one."""
    return np.zeros(len(y), np.int8) if predicts_target(estimator) else y


def stops_early(booster: Any) -> bool:
    """Whether it wants events to validate on."""
    settings = booster.get_params()
    callbacks = [type(callback).__name__ for callback in settings.get("callbacks") or ()]
    patient = any(settings.get(name) for name in _PATIENCE.get(library_of(booster), ()))
    return patient or (library_of(booster) == "xgboost" and "EarlyStopping" in callbacks)


def fit(
    estimator: Any, X: Array, y: Array, weight: Array | None, rows: Array, groups: Array | None
) -> None:
    """Train on `rows`."""
    prefix, last = final_step(estimator)
    library, keywords = library_of(last), {}
    y = y.astype(np.float64 if predicts_target(estimator) else np.int64, copy=False)
    if any(map(_may_heed_order, parts_of(estimator))):
        event = shuffled_events(len(rows), None if groups is None else groups[rows])
        rows = rows[np.argsort(event, kind="stable")]
    if stops_early(last):
        events = None if groups is None else groups[rows]
        part = deal(strata(estimator, y[rows]), events, VALIDATION_PARTS)
        rows, held_out = rows[part != 0], rows[part == 0]
        seen = X[held_out]
        if prefix:  # the booster must see these events as the steps before it pass them on
            steps = clone(estimator).set_params(**{prefix.removesuffix("__"): "passthrough"})
            seen = steps.fit(X[rows], y[rows]).transform(seen)
        keywords = _validation(
            last, seen, y[held_out], None if weight is None else weight[held_out]
        )
    if weight is not None:
        keywords["sample_weight"] = weight[rows]
    is_ensemble = hasattr(last, "named_members")
    by_group = "Group" in type(getattr(last, "cv", None)).__name__  # such as GroupKFold
    if by_group or (is_ensemble and "groups" in inspect.signature(last.fit).parameters):
        keywords["groups"] = rows if groups is None else groups[rows]
    routed = (
        not is_ensemble
        and weight is not None
        and any(
            library_of(part) == "sklearn" and type(part).__name__.startswith(_ROUTERS)
            for part in parts_of(last)
        )
    )
    with (
        sklearn.config_context(enable_metadata_routing=routed),
        spare_cores(library, last),
        checking_each_round(library, last) as checks,
    ):
        scorings = _request_weights(estimator) if routed else []
        named = {("" if routed else prefix) + k: v for k, v in (keywords | checks).items()}
        estimator.fit(X.take(rows, axis=0), y[rows], **named)
        for part, scoring in scorings:
            part.set_params(scoring=scoring)


def _may_heed_order(part: Any) -> bool:
    """Rows come sample after sample, so an inner split that does not shuffle parts the samples.

    Shuffled event by event, such a split also keeps the candidates of an event together.
    """
    settings = part.get_params(deep=False)
    known = library_of(part) in ("rootcv", "sklearn", "xgboost", "lightgbm")
    return not known or "cv" in settings or settings.get("shuffle") is False


def _validation(booster: Any, X: Any, y: Array, weight: Array | None) -> dict[str, Any]:
    """The keywords by which a booster's `fit` takes events to validate on."""
    weights = None if weight is None else [weight]
    if library_of(booster) == "xgboost":
        return {"eval_set": [(X, y)], "sample_weight_eval_set": weights, "verbose": False}
    if library_of(booster) == "catboost":
        from catboost import Pool

        return {"eval_set": Pool(X, y, weight=weight)}
    if "eval_X" in inspect.signature(booster.fit).parameters:  # from LightGBM 4.7
        return {"eval_X": (X,), "eval_y": (y,), "eval_sample_weight": weights}
    return {"eval_set": [(X, y)], "eval_sample_weight": weights}


def _request_weights(estimator: Any) -> list[tuple[Any, Any]]:
    """Route weights to each fit and score of the last step. Returns the `scoring`s it replaced."""
    weighted, scorings = parts_of(final_step(estimator)[1]), []
    for part in parts_of(estimator):
        wanted = any(part is other for other in weighted)
        for method in ("fit", "score"):
            request = getattr(part, f"set_{method}_request", None)
            if request and "sample_weight" in inspect.signature(request).parameters:
                request(sample_weight=wanted)
        settings = part.get_params(deep=False)
        scoring = settings.get("scoring")
        if scoring is None and type(part).__name__ == "RFECV":  # it requests nothing by default
            scoring = "r2" if predicts_target(part) else "accuracy"
        if scoring and "cv" in settings:
            scorer = clone(get_scorer(scoring), safe=False)
            part.set_params(scoring=scorer.set_score_request(sample_weight=wanted))
            scorings.append((part, settings["scoring"]))
    return scorings
