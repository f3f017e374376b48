"""The values of the "auto" parameters."""

from typing import Any

# The effective number of training events that suits 400 trees of depth 6 at a rate of 0.02.
_TYPICAL = 16_000
# Outside this range the size stays as it is, so the time grows no faster than the sample.
_FEWEST, _MOST = 2_400, 400_000


def automatic_size(n_effective: float, regression: bool) -> dict[str, Any]:
    """More events can bear more, deeper and bolder trees, with leaves of as many events."""
    # Rounded, so that the last bits of the weights cannot change the size.
    n = float(f"{min(max(n_effective, _FEWEST), _MOST):.6g}")
    ratio = n / _TYPICAL
    # A target has detail that a class has not, and must be followed to the end of its range.
    least_rate, leaf = (0.04, min(200 / n, 0.005)) if regression else (0.02, 70 / n)
    return {
        "n_trees": 10 * round(40 * ratio**0.15),
        "max_depth": 6 + (ratio >= 4) + (ratio >= 16),
        "learning_rate": max(round(0.02 * ratio**0.45, 3), least_rate),
        "min_leaf_fraction": float(f"{leaf:.2g}"),
        "subsample": 0.6,
    }
