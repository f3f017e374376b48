"""What is to be learned from the events: two classes, several, or a target."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..core.names import distinct_names

_MOST_CLASSES = 100  # labels are int8, and every class costs a column of scores
_IN_WORDS = {
    "binary": "signal and background",
    "multiclass": "named classes",
    "regression": "a regression",
}


@dataclass(frozen=True)
class Task:
    """The kind of study, and its classes. A row's label is the index of its class."""

    kind: Literal["binary", "multiclass", "regression"] = "binary"
    classes: tuple[str, ...] = ("background", "signal")

    @classmethod
    def of_classes(cls, names: Any) -> "Task":
        """The task of `classes=`."""
        classes = distinct_names("classes", names)
        if not 2 <= len(classes) <= _MOST_CLASSES:
            raise RootCVError(f"Give from 2 to {_MOST_CLASSES} classes, not {len(classes)}.")
        return cls("multiclass", tuple(classes))

    @property
    def names(self) -> dict[int, str]:
        """The classes by label, in the order that tables list them. A regression has one."""
        names = list(enumerate(self.classes or ["regression"]))
        return dict(reversed(names) if self.kind == "binary" else names)

    @property
    def is_pair(self) -> bool:
        """Two named classes. They are trained as signal (the first) and background."""
        return self.kind == "multiclass" and len(self.classes) == 2

    @property
    def has_one_score(self) -> bool:
        """Whether estimators tell two classes apart by one score, which can be mapped and cut."""
        return self.kind == "binary" or self.is_pair

    def fit_labels(self, y: Array) -> Array:
        """What an estimator is given as its y."""
        return 1 - y if self.is_pair else y

    def totals(self, fold: Array, k: int, labels: Array, weight: Array | None = None) -> Array:
        """The rows, or their weight, as folds × labels."""
        n = len(self.names)
        return np.bincount(n * fold.astype(np.intp) + labels, weight, n * k).reshape(k, n)

    def require(self, kind: str, call: str) -> None:
        """Raise unless this task is of that `kind`, and say what to call instead."""
        if self.kind == kind:
            return
        if self.kind == "multiclass" and kind == "binary":
            one, other = map(repr, self.classes[:2])
            advice = f"Take two-class scores first, with .versus({one}) or .versus({one}, {other})."
        elif self.kind == "regression":
            advice = "See .metrics, plots.residuals and plots.resolution."
        else:
            advice = "See .metrics, and .cut_scan() or .confusion()."
        raise RootCVError(
            f"{call} is for {_IN_WORDS[kind]}, not for {_IN_WORDS[self.kind]}. {advice}"
        )


BINARY = Task()
REGRESSION = Task("regression", ())
