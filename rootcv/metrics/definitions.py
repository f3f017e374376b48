"""The standard metrics: the value of each, its response, and the fold size that it needs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ..core.arrays import Array
from . import influence, inputs
from .influence import Draws, Response
from .ranking import Ranking


class FoldSize(NamedTuple):
    """Effective events per fold, and how many such folds the whole sample would fill."""

    signal: float
    background: float
    parts: float

    @property
    def per_class(self) -> float:
        """The size of two equal classes with the same statistical power."""
        return 2 / (1 / self.signal + 1 / self.background)


@dataclass(frozen=True)
class Definition:
    """One metric.

    Given a size and the pooled value, `objection` says why such folds bias the metric too much
    (or is empty), and `bias` estimates the shift that the error must cover.
    """

    value: Callable[[Ranking], float]
    response: Callable[[Draws], Response]
    objection: Callable[[FoldSize, float], str] = lambda size, pooled: ""
    bias: Callable[[FoldSize, float], float] = lambda size, pooled: 0.0

    def measure(
        self, y: Array, scores: Array, weight: Array, groups: Array | None
    ) -> tuple[float, Array]:
        """The value, and each row's influence on it."""
        draws = Draws(Ranking(y, scores, weight), groups)
        return self.value(draws.ranking), draws.influence(self.response(draws), len(y))


def standard(threshold: float) -> dict[str, Definition]:
    """What is reported for every classifier, by name."""
    threshold = inputs.cut(threshold)
    return {
        **_WITHOUT_THRESHOLD,
        "error_rate": Definition(
            lambda ranking: ranking.error_rate(threshold),
            lambda draws: influence.error_rate_response(draws.ranking, threshold),
        ),
    }


def efficiency_at(background: float) -> Definition:
    """The signal efficiency at a background efficiency."""
    return Definition(
        lambda ranking: ranking.signal_efficiency(background),
        lambda draws: influence.efficiency_response(draws, background),
        lambda size, _: _cut_objection("background", background, size.background, size.parts),
    )


def rejection_at(signal: float) -> Definition:
    """The background rejection at a signal efficiency."""
    return Definition(
        lambda ranking: ranking.background_rejection(signal),
        lambda draws: influence.rejection_response(draws, signal),
        lambda size, _: _cut_objection("signal", signal, size.signal, size.parts),
    )


def _cut_objection(name: str, efficiency: float, events: float, parts: float) -> str:
    # The cut is off by up to one event in every fold, while the error of the mean falls with
    # their number. This keeps the bias below about half the error.
    if events * efficiency * (1 - efficiency) >= max(2 * parts, 5):
        return ""
    return f"too few to place a cut at {100 * efficiency:g}% {name} efficiency without bias"


def _separation_bias(size: FoldSize, pooled: float) -> float:
    # Noise in the 40 bins looks like separation; the factor is measured on toy data.
    return min(13 / size.per_class, 0.5) * (1 - pooled)


def _separation_objection(size: FoldSize, pooled: float) -> str:
    if size.per_class >= 1000:
        return ""
    return "so few that noise in the 40 bins would inflate the separation"


def _significance_objection(size: FoldSize, pooled: float) -> str:
    if size.per_class < max(size.parts / 2, 20):
        return "too few to measure the width of the scores without bias"
    # A fold whose means swap places still counts as positive.
    if pooled**2 * size.per_class < 2.5**2:
        return "too few to resolve so small a difference between the mean scores"
    return ""


_WITHOUT_THRESHOLD = {
    "roc_integral": Definition(
        Ranking.roc_integral, lambda draws: influence.roc_response(draws.ranking)
    ),
    "separation": Definition(
        Ranking.separation,
        lambda draws: influence.separation_response(draws.ranking),
        _separation_objection,
        _separation_bias,
    ),
    "significance": Definition(
        Ranking.significance,
        lambda draws: influence.significance_response(draws.ranking),
        _significance_objection,
    ),
    **{f"eff{percent:02}": efficiency_at(percent / 100) for percent in (1, 10, 30)},
    **{f"rej{percent}": rejection_at(percent / 100) for percent in (50, 80, 90)},
}
