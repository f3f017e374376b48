"""The two-sample Kolmogorov-Smirnov test for weighted events."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import kolmogorov

from ..core.arrays import Array
from ..metrics import Ranking
from ..metrics.counting import Rows


class KSTest(NamedTuple):
    """The largest distance between two cumulative distributions, and their effective sizes."""

    distance: float
    p_value: float
    effective: tuple[float, float]


def ks_test(first: Array, first_rows: Rows, second: Array, second_rows: Rows) -> KSTest:
    """Test whether two samples of values, taken to be independent, have one distribution."""
    is_first = np.arange(len(first) + len(second)) < len(first)
    weight = np.concatenate([first_rows.weight, second_rows.weight])
    ranking = Ranking(is_first, np.concatenate([first, second]), weight)
    distance = float(np.abs(ranking.signal - ranking.background).max())
    sizes = (
        _effective_size(first_rows[ranking.order[ranking.is_signal]]),
        _effective_size(second_rows[ranking.order[~ranking.is_signal] - len(first)]),
    )
    size = 1 / (1 / sizes[0] + 1 / sizes[1])
    return KSTest(distance, float(kolmogorov(distance * math.sqrt(size))), sizes)


def _effective_size(ordered: Rows) -> float:
    """How many unweighted events have a cumulative distribution as noisy as that of these rows.

    That is (Σw)² / Σw², unless the heavy weights gather at some values and make it noisier there.
    """
    rows = Rows(ordered.weight / ordered.weight.sum(), ordered.groups)
    share = rows.weight.cumsum()
    with_total = (rows.weight * rows.event_weights()).cumsum()
    variance = rows.variance_steps().cumsum() - 2 * share * with_total + share**2 * with_total[-1]
    return 1 / float(max(with_total[-1], 4 * variance.max()))
