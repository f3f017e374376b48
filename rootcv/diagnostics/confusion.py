"""Which classes are taken for which."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.text import Table
from ..metrics.counting import Rows
from ..validation.result import CVResult
from .diagnostic import Diagnostic


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Confusion(Diagnostic):
    """The share of each class's weight that is called each class. numpy takes it as `matrix`.

    An event is called the class with the highest score, or signal if it is above the threshold.

    Attributes
    ----------
    classes
        Their names, in the order of rows and columns.
    matrix, errors
        True class × called class. Each row sums to 1.
    name, notes
        The name of the score, and remarks to print below the verdict.

    Examples
    --------
    >>> import rootcv
    >>> cv = rootcv.cross_validate(rootcv.BDT(20), rootcv.toy.toy_dataset(300))
    >>> cv.confusion().matrix.sum(axis=1).round(6)
    array([1., 1.])
    """

    name: str
    classes: tuple[str, ...]
    matrix: Array
    errors: Array

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.matrix, dtype, copy=copy)

    @property
    def title(self) -> str:
        """What was examined."""
        return f"Confusion matrix of {self.name}"

    @property
    def verdict(self) -> str:
        """The answer, in words."""
        mistakes = self.matrix * (1 - np.eye(len(self.classes)))
        true, called = np.unravel_index(mistakes.argmax(), mistakes.shape)
        if mistakes[true, called] <= 0:
            return "Every class is called by its own name."
        return (
            f"The commonest mistake: {100 * mistakes[true, called]:.3g}% of {self.classes[true]} "
            f"is called {self.classes[called]}."
        )

    def table(self) -> Table:
        rows = [
            [name, *map("{:.4f} ± {:.4f}".format, shares, errors)]
            for name, shares, errors in zip(self.classes, self.matrix, self.errors, strict=True)
        ]
        return ["true class", *(f"called {name}" for name in self.classes)], rows


def confusion(result: CVResult) -> Confusion:
    data, scores = result.data, result.scores
    classes = data.task.classes
    if not classes:
        data.task.require("multiclass", "confusion")
    called = scores.argmax(axis=1) if scores.ndim == 2 else scores > result.threshold
    rows, labels = Rows(data.weight, data.groups), data.y.astype(np.intp)
    columns = [rows.efficiency(called == j, labels, len(classes)) for j in range(len(classes))]
    matrix, errors = np.stack(columns, axis=-1)
    return Confusion(name=result.name, classes=classes, matrix=matrix, errors=errors)
