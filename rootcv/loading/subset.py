"""The random subsets of `n_signal` and `n_background`."""

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError


def random_subset(
    option: str, n: int, selected: list[int], rng: np.random.Generator
) -> list[Array]:
    """For each sample, the sorted positions to keep among its selected events; `n` in all.

    Samples give in proportion to their size, but at least one each, or their yield would be lost.
    """
    sizes = np.array(selected)
    shares = np.minimum(sizes, 1)
    if n > sizes.sum():
        raise RootCVError(f"{option}={n}, but only {sizes.sum()} events are selected.")
    if n < shares.sum():
        raise RootCVError(f"{option}={n} is too few for {shares.sum()} samples: each needs one.")
    ideal = n * (sizes / sizes.sum())
    shares = np.maximum(shares, ideal.astype(int))
    while excess := shares.sum() - n:
        if excess > 0:
            shares[np.where(shares > 1, shares - ideal, -np.inf).argmax()] -= 1
        else:
            shares[(ideal - shares).argmax()] += 1
    return [
        np.sort(rng.choice(size, share, replace=False, shuffle=False))
        for size, share in zip(sizes, shares, strict=True)
    ]


def rescaling(sample: str, selected_yield: float, drawn_yield: float) -> float:
    """The factor that gives the drawn events the yield of the selected ones."""
    if selected_yield == drawn_yield:
        return 1.0
    if np.sign(selected_yield) != np.sign(drawn_yield):
        raise RootCVError(
            f"The events drawn from {sample!r} have weights that sum to {drawn_yield:g}, which "
            f"cannot be scaled to its yield of {selected_yield:g}. Draw more events."
        )
    return selected_yield / drawn_yield
