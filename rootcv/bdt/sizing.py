"""The values of the "auto" parameters."""

from typing import Any


def automatic_size(n_effective: float, n_variables: int) -> dict[str, Any]:
    return {
        "n_trees": 400,
        "max_depth": 6,
        "learning_rate": 0.02,
        "min_leaf_fraction": 0.005,
        "subsample": 0.6,
    }
