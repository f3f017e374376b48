"""From the signed weights in the files to the weights that a classifier trains on."""

from typing import Literal, TypeAlias

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError, suggest
from .dataset import Dataset

Policy: TypeAlias = Literal["keep", "drop", "abs"]
_CHOICES: dict[str, Policy | None] = {"auto": None, "keep": "keep", "drop": "drop", "abs": "abs"}


def choose_policy(negative_weights: str, takes_signed: bool) -> Policy:
    if negative_weights not in list(_CHOICES):
        raise RootCVError(
            f"Unknown negative_weights {negative_weights!r}. {suggest(negative_weights, _CHOICES)}"
        )
    return _CHOICES[negative_weights] or ("keep" if takes_signed else "drop")


def describe_policy(data: Dataset, policy: Policy) -> list[str]:
    """What became of the negative weights, if there are any."""
    count = np.count_nonzero(_before_balancing(data, "keep") < 0)
    fate = {
        "keep": "are trained on with their sign",
        "drop": "are left out of training",
        "abs": "are trained on with the absolute value",
    }[policy]
    note = (
        f"{count} events of negative weight {fate} (negative_weights={policy!r}). "
        "Metrics use all events, with signed weights."
    )
    return [note] if count else []


def _before_balancing(data: Dataset, policy: Policy) -> Array:
    weight = data.weight if data.train_weight is None else data.weight * data.train_weight
    if policy == "keep":
        return weight
    return np.abs(weight) if policy == "abs" else np.maximum(weight, 0)


def check_class_sums(data: Dataset, fold: Array, k: int, what: str = "fold {}") -> None:
    """Efficiencies need each class to have a positive weight, overall and in every fold."""
    sums, sizes = (data.task.totals(fold, k, data.y, w) for w in (data.weight, np.abs(data.weight)))
    for label, name in data.task.names.items():
        _require_positive(sums[:, label].sum(), sizes[:, label].sum(), name, "the whole dataset")
        for i in range(k):
            _require_positive(sums[i, label], sizes[i, label], name, what.format(i))


def _require_positive(total: float, size: float, name: str, where: str) -> None:
    # Weights that cancel leave a rounding error of either sign.
    if not total > 1e-12 * size:
        raise RootCVError(
            f"The {name} weights in {where} sum to {total:.3g}, but must sum to more than zero. "
            "Check the weights, or use more events or fewer folds."
        )


def training_weights(data: Dataset, training: Array, policy: Policy, where: str) -> Array:
    """One weight per event: zero outside the mask `training`, classes balanced, mean 1."""
    weight = np.where(training, _before_balancing(data, policy), 0.0)
    half = np.count_nonzero(weight) / 2
    factors = np.empty(2)
    for label, name in data.task.names.items():
        of_class = weight[training & (data.y == label)]
        total = of_class.sum()
        _require_positive(total, np.abs(of_class).sum(), name, f"the training events of {where}")
        factors[label] = half / total
    weight *= factors[data.y]
    return weight
