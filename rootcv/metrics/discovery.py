"""The expected significance of counting the events above a cut."""

from collections.abc import Callable

import numpy as np

from ..core.arrays import Array

Formula = Callable[[Array, Array], Array]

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
