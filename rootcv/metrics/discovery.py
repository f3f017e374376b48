"""The expected significance of counting the events above a cut."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array
from .ranking import Ranking

# Below this many effective background events, the best cut is a downward fluctuation.
MIN_BACKGROUND = 10.0


def s_over_sqrt_s_plus_b(signal: Array, background: Array) -> Array:
    return signal / np.sqrt(signal + background)


def asimov(signal: Array, background: Array) -> Array:
    """√(2((S + B) ln(1 + S/B) − S))."""
    ratio = signal / background
    # The two terms cancel for a tiny signal, where the series is exact.
    excess = np.where(ratio < 1e-5, ratio**2 / 2, (1 + ratio) * np.log1p(ratio) - ratio)
    return np.sqrt(2 * background * excess)


def scan_cuts(
    ranking: Ranking,
    significance: Callable[[Array, Array], Array],
    scale: float = 1.0,
    min_background: float = MIN_BACKGROUND,
) -> Array:
    """The significance of `score >= cut` for each of `ranking.cuts`, with yields times `scale`.

    A cut that leaves too little background gets NaN. The last, which keeps all, never does.
    """
    signal = ranking.signal[1:] * (ranking.signal_total * scale)
    background = ranking.background[1:] * (ranking.background_total * scale)
    allowed = (ranking.effective_background()[1:] >= min_background - 1e-9) & (background > 0)
    allowed[-1] = True
    values = np.full(len(signal), np.nan)
    values[allowed] = significance(np.maximum(signal[allowed], 0), background[allowed])
    return values
