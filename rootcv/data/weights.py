"""From the signed weights in the files to the weights that a classifier trains on."""

from typing import Literal, TypeAlias

import numpy as np

from ..core.arrays import Array
from ..core.blocks import by_blocks, class_sums, in_blocks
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


def check_class_sums(data: Dataset, fold: Array, k: int) -> None:
    """Efficiencies need each class to have a positive weight, in every category and fold."""
    names = [f" of the category {name!r}" for name in data.categories] or [""]
    part = fold if data.category is None else data.category.astype(np.intp) * k + fold
    sums, sizes = (
        data.task.totals(part, len(names) * k, data.labels, weight).reshape(len(names), k, -1)
        for weight in (data.weight, np.abs(data.weight))
    )
    for of, total, size in zip(names, sums, sizes, strict=True):
        for label, name in data.task.names.items():
            if of and not size[:, label].all():
                raise RootCVError(
                    f"Fold {size[:, label].argmin()}{of} has no {name} events: the category is too "
                    f"small for {k} folds. Merge it with another, or use fewer folds."
                )
            whole = total[:, label].sum(), size[:, label].sum()
            _require_positive(*whole, name, f"all events{of}" if of else "the whole dataset")
            for i in range(k):
                _require_positive(total[i, label], size[i, label], name, f"fold {i}{of}")


def _require_positive(total: float, size: float, name: str, where: str) -> None:
    # Weights that cancel leave a rounding error of either sign.
    if not total > 1e-12 * size:
        raise RootCVError(
            f"The {name} weights in {where} sum to {total:.3g}, but must sum to more than zero. "
            "Check the weights, or use more events or fewer folds."
        )


def training_weights(data: Dataset, training: Array, policy: Policy, where: str) -> Array:
    """One weight per event: zero outside the mask `training`, classes balanced, mean 1."""
    given, labels, names = _before_balancing(data, policy), data.labels, data.task.names
    # Masks in random order are several times slower to select by than to multiply with.
    weight = by_blocks(lambda block: given[block] * training[block], len(data))
    totals = class_sums(labels, len(names), weight)
    sizes = class_sums(labels, len(names), np.abs(weight)) if weight.min() < 0 else totals
    for label, name in names.items():
        _require_positive(totals[label], sizes[label], name, f"the training events of {where}")
    factors = np.count_nonzero(weight) / len(names) / totals

    def balance(block: slice) -> None:
        weight[block] *= factors.take(labels[block])

    in_blocks(balance, len(data))
    return weight


def of_category(data: Dataset, weight: Array, category: int) -> Array:
    """Training weights within one category, if there are any.

    The classes are not balanced again, so its score keeps their overall proportions.
    """
    return weight if data.category is None else restricted(weight, data.category == category)


def restricted(weight: Array, kept: Array) -> Array:
    """Zero outside the mask `kept`, and scaled to a mean of 1 again."""
    weight = weight * kept
    weight *= np.count_nonzero(weight) / weight.sum()
    return weight
