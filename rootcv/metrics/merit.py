"""Figures of merit, by TMVA's names or ours."""

import inspect
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError, suggest
from . import Ranking, discovery
from .counting import Rows
from .paired import definition_of, direction
from .scan import Scan


class Scored(NamedTuple):
    """Validation events with their scores."""

    y: Array
    score: Array
    weight: Array
    threshold: float
    scale: float  # all events over these events, which turns weights into yields
    groups: Array | None = None


@dataclass(frozen=True)
class FigureOfMerit(ABC):
    name: str

    @property
    def sign(self) -> int:
        """−1 if lower is better."""
        return 1

    @abstractmethod
    def _value(self, events: Scored, ranking: Ranking) -> float: ...

    def evaluate(self, events: Scored) -> tuple[float, float]:
        """The value that a search follows, and the ROC integral, which breaks its ties."""
        ranking = Ranking(events.y, events.score, events.weight)
        return self._value(events, ranking), ranking.roc_integral()


@dataclass(frozen=True)
class Standard(FigureOfMerit):
    """One of a result's `metrics`."""

    key: str

    @property
    def sign(self) -> int:
        return direction(self.key)

    def _value(self, events: Scored, ranking: Ranking) -> float:
        return definition_of(self.key, events.threshold).value(ranking)


@dataclass(frozen=True)
class SignalEfficiency(FigureOfMerit):
    background: float

    def _value(self, events: Scored, ranking: Ranking) -> float:
        least = least_background(events.y, events.weight, events.groups)
        return ranking.signal_efficiency(max(self.background, least))


@dataclass(frozen=True)
class BackgroundEfficiency(FigureOfMerit):
    signal: float
    as_rejection: bool

    @property
    def sign(self) -> int:
        return 1 if self.as_rejection else -1

    def from_efficiency(self, efficiency: Any) -> Any:
        return 1 - efficiency if self.as_rejection else efficiency

    def _value(self, events: Scored, ranking: Ranking) -> float:
        least = least_background(events.y, events.weight, events.groups)
        return self.from_efficiency(max(ranking.background_efficiency(self.signal), least))


@dataclass(frozen=True)
class BestCut(FigureOfMerit):
    formula: discovery.Formula

    def _value(self, events: Scored, ranking: Ranking) -> float:
        scan = Scan(ranking, events.groups, events.scale)
        return float(np.nanmax(scan.significance(self.formula, scan.yields())))


@dataclass(frozen=True)
class Custom(FigureOfMerit):
    function: Callable[[Array, Array, Array], float]

    def __call__(self, y: Array, score: Array, weight: Array) -> float:
        """NaN unless the function gives a finite number. It may change its arguments."""
        found = self.function(y.copy(), score.copy(), weight.copy())
        try:
            value = float(found)
        except (TypeError, ValueError):
            raise RootCVError(
                f"The figure of merit {self.name} must return one number, "
                f"not {type(found).__name__}."
            ) from None
        return value if math.isfinite(value) else math.nan

    def _value(self, events: Scored, ranking: Ranking) -> float:
        return self(events.y, events.score, events.weight)


def least_background(y: Array, weight: Array, groups: Array | None) -> float:
    """The background efficiency below which too few events pass for a search to follow."""
    return min(discovery.MIN_BACKGROUND / Rows(weight, groups)[y == 0].effective(), 0.5)


_PLAIN = [
    Standard("ROCIntegral", "roc_integral"),
    Standard("Separation", "separation"),
    Standard("Significance", "significance"),
    Standard("ErrorRate", "error_rate"),
    BestCut("SOverSqrtSPlusB", discovery.s_over_sqrt_s_plus_b),
    BestCut("Asimov", discovery.asimov),
]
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
    "asimovsignificance": "asimov",
}
_PERCENT = {"eff": "sigeffatbkgeff", "rej": "bkgrejatsigeff"}


def resolve_fom(fom: Any) -> FigureOfMerit:
    if callable(fom):
        return _custom(fom)
    key = re.sub(r"[\s_]", "", str(fom)).lower()
    key = _SYNONYMS.get(key, key)
    for known in _PLAIN:
        if key == known.name.lower():
            return known
    if ours := re.fullmatch(r"(eff|rej)(\d\d)", key):
        key = f"{_PERCENT[ours[1]]}0.{ours[2]}"
    for stem, kind in _AT_A_POINT.items():
        # TMVA writes 0.1 as "01" and 0.01 as "001".
        if found := re.fullmatch(stem.lower() + r"0\.?(\d*[1-9]\d*)", key):
            point = float(f"0.{found[1]}")
            return kind(f"{stem}{point:g}", point)
    names = [known.name for known in _PLAIN] + [f"{stem}0.1" for stem in _AT_A_POINT]
    raise RootCVError(f"Unknown figure of merit {fom!r}. {suggest(fom, names)}")


def _custom(function: Callable[..., float]) -> Custom:
    name = getattr(function, "__name__", type(function).__name__)
    try:
        inspect.signature(function).bind("y", "score", "weight")
    except TypeError as error:
        raise RootCVError(
            f"The figure of merit {name} must take (y, score, weight) by position: {error}. "
            "Wrap it, as in lambda y, score, weight: f(y, score, sample_weight=weight)."
        ) from None
    except ValueError:
        pass  # compiled functions have no signature
    return Custom(name, function)
