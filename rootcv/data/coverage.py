"""Where one class has no events in a variable, though the other has."""

import numpy as np

from .dataset import Dataset

_LEAST_SHARE = 0.01
_BY_CHANCE = 20  # times the share that one gap holds when the classes are alike


def uncovered(data: Dataset, name: str, label: int) -> list[str]:
    """A sentence for each stretch of `name` in which a map of the class `label` is not fitted."""
    values, own = data.column(name), data.y == label
    edges = np.unique(values[own & ~np.isnan(values)])
    other = np.flatnonzero(~own & ~np.isnan(values))
    other = other[np.argsort(values[other])]  # a search in order is several times faster
    gap = edges.searchsorted(values[other])
    weight = np.abs(data.weight[other]) * (gap == edges.searchsorted(values[other], "right"))
    shares = np.bincount(gap, weight, len(edges) + 1) / np.abs(data.weight[~own]).sum()
    fitted, missed = data.task.names[label], data.task.names[1 - label]
    sentences = []
    for i in np.flatnonzero(shares > max(_LEAST_SHARE, _BY_CHANCE / own.sum())):
        sides = [f"above {edge:.4g}" for edge in edges[max(i - 1, 0) : i]]
        sides += [f"below {edge:.4g}" for edge in edges[i : i + 1]]
        held = "the maps on either side are interpolated" if sides[1:] else "the nearest map holds"
        sentences.append(
            f"No {fitted} covers {name} {' and '.join(sides)}, where {shares[i]:.0%} of the "
            f"{missed} lies. There {held}, and flatness cannot be checked."
        )
    return sentences
