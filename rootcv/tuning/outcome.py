"""How a trial did, and the rules that compare trials."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

# All are in paired errors.
_GAIN = 2.0  # what it takes to leave the start
_TIE = 0.5  # within this of the best, the less overtrained wins
_HOPELESS = 0.5  # this far behind on the first inner fold, a trial stops
_PEAK = 2.0  # what the best of many must gain over a steadier one


class Reading(NamedTuple):
    """The figure of merit, signed so that higher is better, and its `Validation.noise`."""

    value: float = math.nan
    noise: Sequence[float] = ()

    def lead(self, other: "Reading") -> tuple[float, float]:
        """Over another on the same events, with the paired error."""
        return self.value - other.value, math.dist(self.noise, other.noise)

    def beats(self, other: "Reading", errors: float) -> bool:
        if math.isnan(self.value) or math.isnan(other.value):
            return False
        lead, error = self.lead(other)
        return lead > errors * error + 1e-12 * abs(self.value)


class Outcome(NamedTuple):
    whole: Reading = Reading()  # NaN if the trial failed, an estimate if it stopped
    first: Reading = Reading()  # on the first inner fold alone
    main: float = math.nan  # the task's main metric, signed likewise
    gap: float = math.nan  # training minus validation
    length: int | None = None
    stopped: bool = False
    failure: str = ""
    lumpy: bool = False  # many signal events share one score, so that no cut can part them

    def within(self, max_gap: float) -> bool:
        """Whether it ran to the end, and overtrained no more than allowed."""
        return self.gap <= max_gap


def is_hopeless(first: Reading, rival: Outcome) -> bool:
    return rival.first.beats(first, _HOPELESS)


def is_real_peak(peak: Reading, steady: Reading) -> bool:
    return peak.beats(steady, _PEAK)


def stands_out(outcome: Outcome, start: Outcome) -> bool:
    return outcome.whole.beats(start.whole, _GAIN)


def best_of(outcomes: Iterable[Outcome], max_gap: float) -> Outcome | None:
    allowed = (outcome for outcome in outcomes if outcome.within(max_gap))
    return max(allowed, key=lambda outcome: (outcome.whole.value, outcome.main), default=None)


def choose(outcomes: Sequence[Outcome], max_gap: float) -> Outcome | None:
    """The least overtrained of those that tie with the best, or of all if none is allowed.

    Lumpy ones count only if they are clearly the best.
    """
    ties = [outcome for outcome in outcomes if outcome.within(math.inf)]
    if best := best_of(ties, max_gap):
        smooth = [outcome for outcome in ties if not outcome.lumpy]
        if (rival := best_of(smooth, max_gap)) and not is_real_peak(best.whole, rival.whole):
            ties, best = smooth, rival
        ties = [
            one for one in ties if one.within(max_gap) and not best.whole.beats(one.whole, _TIE)
        ]
    return min(ties, key=lambda one: (round(one.gap, 9), -one.whole.value), default=None)
