"""The checked events of a run with their folds: all that a worker needs besides the classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..classifiers import adapter
from ..core.arrays import Array
from ..core.errors import RootCVError
from ..core.names import distinct_names
from ..core.workers import Bulky
from ..data.dataset import Dataset
from ..data.folds import Folds
from ..data.weights import Policy, check_class_sums, choose_policy
from ..model.inputs import model_matrix

# Above this many values in X, folds take turns and share the cores, to bound the memory.
_LARGE = 100_000_000


@dataclass(frozen=True, eq=False)
class Study(Bulky):
    data: Dataset
    folds: Folds
    fold: Array
    policy: Policy
    flat: str | None = None
    flat_in: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        classifier: Any,
        data: Dataset,
        folds: int | Folds,
        negative: str,
        flat: str | None = None,
        flat_in: str | Sequence[str] | None = None,
    ) -> "Study":
        if not isinstance(data, Dataset):
            raise RootCVError(
                f"data must be a Dataset, not {type(data).__name__}. "
                "Make one with rootcv.load or Dataset.from_arrays."
            )
        adapter.check_classifier(classifier, data.task)
        policy = choose_policy(negative, adapter.takes_signed_weights(classifier))
        flatness = _flatness(data, flat, flat_in)
        rule = Folds.resolve(folds, data)
        fold = rule.assign(data)
        check_class_sums(data, fold, rule.k)
        return cls(data, rule, fold, policy, *flatness)

    def training(self, i: int) -> Array:
        """A mask of the rows that fold i trains on.

        Folds by event can part two copies that have different ids. Neither then trains the
        model of the other. Not `units`: ids that samples share can chain all copies into one.
        """
        held_out, copies = self.fold == i, self.data.copies
        if copies is None:
            return ~held_out
        return np.bincount(copies[held_out], minlength=len(copies))[copies] == 0

    def at_once(self, classifier: Any) -> int | None:
        """The limit on folds in memory."""
        return adapter.large_fits_at_once(classifier) if self.data.X.size > _LARGE else None

    @property
    def flat_label(self) -> int:
        return int(self.flat == "signal")

    @property
    def spectators(self) -> list[str]:
        """Those that the model needs beside the variables."""
        return [name for name in self.flat_in if name not in self.data.variables]

    @property
    def columns(self) -> list[str]:
        return [*self.data.variables, *self.spectators]

    def matrix(self, rows: Array | slice) -> Array:
        """These rows as a scorer takes them."""
        return model_matrix(self.data, self.spectators, True, rows)


def _flatness(
    data: Dataset, flat: str | None, flat_in: str | Sequence[str] | None
) -> tuple[str | None, tuple[str, ...]]:
    if flat is None and flat_in is None:
        return None, ()
    if data.task.kind != "binary":
        raise RootCVError("flat= and flat_in= need a dataset of signal and background.")
    if flat not in (None, "signal", "background"):
        raise RootCVError(
            f'flat must be "signal" or "background", not {flat!r}. flat_in= names a mass.'
        )
    names = [] if flat_in is None else distinct_names("flat_in", flat_in)
    if flat_in is not None and len(names) not in (1, 2):
        raise RootCVError(f"flat_in takes one or two names, not {len(names)}.")
    for name in names:
        if data.column(name).dtype.kind not in "biuf":
            raise RootCVError(f"flat_in needs numbers, but {name!r} holds none.")
        formula = data.recipe.spectators.get(name)
        if formula in data.recipe.missing and formula not in data.recipe.variables:
            raise RootCVError(
                f"{name!r} was loaded as a variable with missing=, which a model does not repeat "
                "for a spectator. For flat_in, load it among the spectators."
            )
    return flat or "background", tuple(names)
