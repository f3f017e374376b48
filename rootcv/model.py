"""The k trained classifiers and the rule that picks one for an event."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .arrays import Array
from .dataset import Dataset
from .folds import Folds
from .provenance import Recipe


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """`classifiers[i]` was trained on all folds but fold i."""

    name: str
    classifiers: Sequence[Any]
    folds: Folds
    variables: list[str]
    recipe: Recipe

    @classmethod
    def trained(
        cls, name: str, classifiers: Sequence[Any], folds: Folds, data: Dataset, fold: Array
    ) -> "Model":
        """The model that a cross-validation of `data` made."""
        return cls(name, classifiers, folds, data.variables, data.recipe)

    def __repr__(self) -> str:
        return f"<Model {self.name!r}: {self.folds}, {len(self.variables)} variables>"
