"""The values of the "auto" parameters."""

from typing import Any

# The effective number of training events that suits 400 trees of depth 6 at a rate of 0.02.
_TYPICAL = 16_000
# Outside this range the size stays as it is, so the time grows no faster than the sample.
_FEWEST, _MOST = 2_400, 400_000


def automatic_size(n_effective: float, n_classes: int) -> dict[str, Any]:
    """More events bear more, deeper and bolder trees, with as many events in the smallest leaf."""
    n = n_effective * 2 / max(n_classes, 2)  # as if of two classes
    n = float(f"{min(max(n, _FEWEST), _MOST):.6g}")  # the weights' last bits must not matter
    ratio = n / _TYPICAL
    n_trees, rate, leaf = 400 * ratio**0.15, 0.02 * max(ratio, 1) ** 0.45, 70 / n
    if n_classes == 0:  # a target has fine detail, and must be followed to the ends of its range
        n_trees, rate, leaf = 0.75 * n_trees, max(rate, 0.04), 25 / n
    elif n_classes > 2:  # every round costs a tree per class
        n_trees, rate = 250, max(1.4 * rate, 0.04)
    return {
        "n_trees": int(round(n_trees, -1)),
        "max_depth": 6 + (ratio >= 4) + (ratio >= 16),
        "learning_rate": round(rate, 3),
        "min_leaf_fraction": float(f"{leaf:.2g}"),
        "subsample": 0.6,
    }
