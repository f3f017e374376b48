"""Variables whose variation is lost when they are rounded to float32, as a time stamp's is."""

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError

_FEWEST_STEPS = 16  # of float32, over a variable's whole range


class Precision:
    """Follows each variable's range until it is known to be wide enough: mostly at once."""

    def __init__(self, variables: list[str], formulas: tuple[str, ...]) -> None:
        self._variables, self._formulas = variables, formulas
        self._narrow = dict.fromkeys(range(len(variables)), (np.inf, -np.inf))
        self._rounded: set[int] = set()

    def look_at(self, exact: list[Array], X: Array) -> None:
        """`X` holds the `exact` columns as float32."""
        for column in list(self._narrow):
            for rows in (slice(64), slice(None)):
                if column in self._narrow:
                    self._widen(column, exact[column][rows], X[rows, column])

    def _widen(self, column: int, exact: Array, rounded: Array) -> None:
        present = np.isfinite(rounded)
        if not present.any():
            return
        exact, rounded = exact[present], rounded[present]
        low, high = self._narrow.pop(column)
        low, high = min(low, exact.min().item()), max(high, exact.max().item())
        if high - low < _FEWEST_STEPS * _step(low, high, np.float32):
            self._narrow[column] = low, high
            if (exact != rounded).any() or (exact.dtype.kind in "iu" and high > 2**53):
                self._rounded.add(column)

    def require_enough(self) -> None:
        for column in sorted(self._rounded & self._narrow.keys()):
            low, high = self._narrow[column]
            # Less than this is the rounding of a formula whose value is constant.
            if high - low > _FEWEST_STEPS * _step(low, high, np.float64):
                name, formula = self._variables[column], self._formulas[column]
                term = formula if formula.isidentifier() else f"({formula})"
                raise RootCVError(
                    f"The variable {name!r} runs only from {low!r} to {high!r}. Classifiers work "
                    "in float32, whose 7 digits would lose that. Subtract an offset, as in "
                    f'"{term} {"-+"[low < 0]} {abs(low)!r}".'
                )


def _step(low: float, high: float, dtype: type[np.floating]) -> float:
    return max(abs(low), abs(high)) * float(np.finfo(dtype).eps)
