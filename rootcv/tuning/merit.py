"""Figures of merit, by TMVA's names or ours."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..errors import RootCVError, suggest
from ..metrics import Ranking, discovery, effective_events


class Scored(NamedTuple):
    """Held-out events with their scores."""

    y: Array
    score: Array
    weight: Array
    threshold: float
    scale: float  # all events over these events, which turns weights into yields


@dataclass(frozen=True)
class FigureOfMerit:
    name: str
    formula: Callable[[Scored, Ranking], float]
    sign: int = 1  # −1 if lower is better
    background: float | None = None  # the working point, if it is set by the background

    def evaluate(self, events: Scored) -> tuple[float, float]:
        """The figure of merit, and the ROC integral, which breaks its ties."""
        ranking = Ranking(events.y, events.score, events.weight)
        return float(self.formula(events, ranking)), ranking.roc_integral()


def least_background(y: Array, weight: Array) -> float:
    """The background efficiency below which too few events pass for a search to follow."""
    return min(discovery.MIN_BACKGROUND / effective_events(weight[y == 0]), 0.5)


def _signal_efficiency(point: float, events: Scored, ranking: Ranking) -> float:
    return ranking.signal_efficiency(max(point, least_background(events.y, events.weight)))


def _background_efficiency(point: float, events: Scored, ranking: Ranking) -> float:
    return max(ranking.background_efficiency(point), least_background(events.y, events.weight))


def _background_rejection(point: float, events: Scored, ranking: Ranking) -> float:
    return 1 - _background_efficiency(point, events, ranking)


def _best_cut(significance: Any, events: Scored, ranking: Ranking) -> float:
    return float(np.nanmax(discovery.scan_cuts(ranking, significance, events.scale)))


def _users(function: Callable[..., float], events: Scored, _: Ranking) -> float:
    value = float(function(events.y.copy(), events.score.copy(), events.weight.copy()))
    return value if math.isfinite(value) else math.nan


_PLAIN = [
    FigureOfMerit("ROCIntegral", lambda _, ranking: ranking.roc_integral()),
    FigureOfMerit("Separation", lambda _, ranking: ranking.separation()),
    FigureOfMerit("Significance", lambda _, ranking: ranking.significance()),
    FigureOfMerit("ErrorRate", lambda events, ranking: ranking.error_rate(events.threshold), -1),
    FigureOfMerit("SOverSqrtSPlusB", partial(_best_cut, discovery.s_over_sqrt_s_plus_b)),
    FigureOfMerit("Asimov", partial(_best_cut, discovery.asimov)),
]
_AT_A_POINT = {
    "SigEffAtBkgEff": (_signal_efficiency, 1),
    "BkgRejAtSigEff": (_background_rejection, 1),
    "BkgEffAtSigEff": (_background_efficiency, -1),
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
        return FigureOfMerit(getattr(fom, "__name__", type(fom).__name__), partial(_users, fom))
    key = re.sub(r"[\s_]", "", str(fom)).lower()
    key = _SYNONYMS.get(key, key)
    for known in _PLAIN:
        if key == known.name.lower():
            return known
    if ours := re.fullmatch(r"(eff|rej)(\d\d)", key):
        key = f"{_PERCENT[ours[1]]}0.{ours[2]}"
    for stem, (formula, sign) in _AT_A_POINT.items():
        # TMVA writes 0.1 as "01" and 0.01 as "001".
        if found := re.fullmatch(stem.lower() + r"0\.?(\d*[1-9]\d*)", key):
            point = float(f"0.{found[1]}")
            background = point if formula is _signal_efficiency else None
            return FigureOfMerit(f"{stem}{point:g}", partial(formula, point), sign, background)
    names = [known.name for known in _PLAIN] + [f"{stem}0.1" for stem in _AT_A_POINT]
    raise RootCVError(f"Unknown figure of merit {fom!r}. {suggest(fom, names)}")
