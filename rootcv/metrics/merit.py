"""Figures of merit by TMVA's names or ours, or from a user's function."""

import contextlib
import inspect
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from ..core.errors import RootCVError, real_number, suggest
from ..data.task import BINARY, Task
from .discovery import FORMULAS, Counting
from .figures import (
    BackgroundEfficiency,
    BestCut,
    Custom,
    FigureOfMerit,
    SignalEfficiency,
    Standard,
    least_background,
)
from .scan import Scored
from .tasks import MAIN_METRIC

__all__ = [
    "BackgroundEfficiency",
    "BestCut",
    "Custom",
    "FigureOfMerit",
    "Scored",
    "SignalEfficiency",
    "Standard",
    "least_background",
    "resolve_cut",
    "resolve_fom",
]

_KEYS = {
    "binary": {
        "ROCIntegral": "roc_integral",
        "Separation": "separation",
        "Significance": "significance",
        "ErrorRate": "error_rate",
    },
    "multiclass": {"LogLoss": "log_loss", "Accuracy": "accuracy", "ROCIntegral": "roc_integral"},
    "regression": {"RMSE": "rmse", "MAE": "mae", "Resolution": "resolution"},
}
_AT_A_POINT: dict[str, Callable[[str, float], FigureOfMerit]] = {
    "SigEffAtBkgEff": SignalEfficiency,
    "BkgRejAtSigEff": partial(BackgroundEfficiency, as_rejection=True),
    "BkgEffAtSigEff": partial(BackgroundEfficiency, as_rejection=False),
}
_SYNONYMS = {
    "auc": "rocintegral",
    "rocauc": "rocintegral",
    "s/sqrt(s+b)": "soversqrtsplusb",
    "s/√(s+b)": "soversqrtsplusb",
    "s/sqrt(b)": "soversqrtb",
    "s/√b": "soversqrtb",
    "asimovsignificance": "asimov",
}
_PERCENT = {"eff": "sigeffatbkgeff", "rej": "bkgrejatsigeff"}
_OF_COUNTS = [*FORMULAS, "Punzi"]


def resolve_fom(fom: Any, task: Task = BINARY, **options: Any) -> FigureOfMerit:
    """By TMVA's name or ours, or a function. None is the task's main metric.

    The `options` are those of `resolve_cut`, and only a figure of S and B takes them.
    """
    fom = MAIN_METRIC[task.kind] if fom is None else fom
    if task.kind == "binary" and (_takes_counts(fom) if callable(fom) else _counting(fom)):
        return resolve_cut(fom, **options)
    merit = _custom(fom, task) if callable(fom) else _named(fom, task)
    for option, value in options.items():
        if value is not None and (option, value) != ("background_uncertainty", 0):
            raise RootCVError(
                f"{option} is for a figure of merit that counts signal and background, such as "
                f"fom='Asimov'. It would not change {merit.name}."
            )
    return merit


def resolve_cut(
    fom: Any,
    *,
    background_uncertainty: float = 0.0,
    signal_yield: float | None = None,
    background_yield: float | None = None,
    window: str | None = None,
) -> BestCut:
    """A figure of S and B, by name or as a function of the two."""
    counting = Counting(_name(fom), fom) if callable(fom) else _counting(fom)
    if counting is None:
        raise RootCVError(
            f"A cut is chosen by a figure of S and B, not by {fom!r}. {suggest(fom, _OF_COUNTS)}"
        )
    if callable(fom) and (fault := _cannot_take(fom, 2)):
        raise RootCVError(f"The figure of merit {counting.name} must take (S, B): {fault}.")
    uncertainty = real_number("background_uncertainty", background_uncertainty, at_least=0)
    if uncertainty > 1:
        raise RootCVError(
            f"background_uncertainty is relative and at most 1 (10% is 0.1), not {uncertainty:g}."
        )
    if uncertainty and callable(fom):
        raise RootCVError(
            f"background_uncertainty cannot enter the function {counting.name}. Write it into "
            "the function, as in lambda S, B: S / np.sqrt(B + (0.1 * B) ** 2)."
        )
    if not (window is None or (isinstance(window, str) and window.strip())):
        raise RootCVError(f'window must be a cut such as "abs(m - 125) < 10", not {window!r}.')
    yields = {"signal_yield": signal_yield, "background_yield": background_yield}
    given: dict[str, Any] = {
        name: real_number(name, value, above=0)
        for name, value in yields.items()
        if value is not None
    }
    counting = replace(counting, background_uncertainty=uncertainty, window=window, **given)
    return BestCut(counting.name, counting)


def _key(fom: Any) -> str:
    key = re.sub(r"[\s_]", "", str(fom)).lower()
    return _SYNONYMS.get(key, key)


def _counting(fom: Any) -> Counting | None:
    if punzi := re.fullmatch(r"punzi([1-9](\.\d+)?)?", _key(fom)):
        return Counting(f"Punzi{punzi[1] or ''}", sigmas=float(punzi[1] or 3))
    return next((Counting(name) for name in FORMULAS if name.lower() == _key(fom)), None)


def _named(fom: Any, task: Task) -> FigureOfMerit:
    key, names = _key(fom), list(_KEYS[task.kind])
    for name, metric in _KEYS[task.kind].items():
        if key == name.lower():
            return Standard(name, metric, task=task)
    if task.kind != "binary":
        raise RootCVError(
            f"{fom!r} is no figure of merit for a {task.kind} task. {suggest(fom, names)}"
        )
    if ours := re.fullmatch(r"(eff|rej)(\d\d)", key):
        key = f"{_PERCENT[ours[1]]}0.{ours[2]}"
    for stem, kind in _AT_A_POINT.items():
        # TMVA writes 0.1 as "01" and 0.01 as "001".
        if found := re.fullmatch(stem.lower() + r"0\.?(\d*[1-9]\d*)", key):
            point = float(f"0.{found[1]}")
            return kind(f"{stem}{point:g}", point)
    names += [*_OF_COUNTS, *(f"{stem}0.1" for stem in _AT_A_POINT)]
    raise RootCVError(f"Unknown figure of merit {fom!r}. {suggest(fom, names)}")


def _name(function: Callable[..., Any]) -> str:
    return getattr(function, "__name__", type(function).__name__)


def _cannot_take(function: Callable[..., Any], count: int) -> str:
    """Why it cannot be called with so many arguments; empty if it can."""
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError as error:
        return str(error)
    except ValueError:
        pass  # compiled functions have no signature
    return ""


def _takes_counts(function: Callable[..., Any]) -> bool:
    """Whether it is a function of (S, B) and not of (y, score, weight)."""
    if _cannot_take(function, 2):
        return False
    if _cannot_take(function, 3):
        # One of scikit-learn's, which would ignore the weights, starts with y_true.
        return not re.match(r"y(_|$)|label", next(iter(inspect.signature(function).parameters)))
    with contextlib.suppress(ValueError):
        names = " ".join(inspect.signature(function).parameters).lower()
        return bool(re.match(r"(n_?)?s\w* (n_?)?b", names))
    return False


def _custom(function: Callable[..., float], task: Task) -> Custom:
    if fault := _cannot_take(function, 3):
        counts = ", or (S, B)" if task.kind == "binary" else ""
        raise RootCVError(
            f"The figure of merit {_name(function)} must take (y, score, weight) by position"
            f"{counts}: {fault}. "
            "Wrap it, as in lambda y, score, weight: f(y, score, sample_weight=weight)."
        )
    return Custom(_name(function), function, task=task)
