"""The parameters to search, as a unit cube."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError, real_number

# Real axes have this many steps, so that nearly equal points are one trial.
_STEPS = 256


@dataclass(frozen=True)
class Range:
    """The numbers from `low` to `high`, both included.

    Parameters
    ----------
    low, high
        The ends of the range that `tune` searches.
    log
        Whether equal factors get equal attention, as suits a learning rate.
    integer
        Whether only whole numbers are tried; by default if the parameter is one.

    Examples
    --------
    >>> from rootcv import Range
    >>> space = {"max_depth": Range(2, 6), "learning_rate": Range(0.02, 0.3, log=True)}
    """

    low: float
    high: float
    _: KW_ONLY
    log: bool = False
    integer: bool | None = None

    def __post_init__(self) -> None:
        low, high = real_number("A Range's low", self.low), real_number("Its high", self.high)
        if low >= high:
            fault = "reversed" if low > high else f"empty; to fix a parameter, give [{self.low}]"
            raise RootCVError(f"Range({self.low}, {self.high}) is {fault}.")
        if self.log and low <= 0:
            raise RootCVError(
                f"Range({self.low}, {self.high}, log=True) reaches zero: a logarithmic range "
                "must be positive."
            )
        if self.integer and math.ceil(low) > math.floor(high):
            raise RootCVError(f"Range({self.low}, {self.high}) is empty: it holds no integer.")


@dataclass(frozen=True)
class Axis:
    """One searched value: a parameter, or one `element` of a parameter given per variable."""

    name: str
    parameter: str
    values: Range | tuple[Any, ...]
    element: int | None = None

    @property
    def count(self) -> int:
        """The number of different values."""
        if not isinstance(self.values, Range):
            return len(self.values)
        if self.values.integer:
            return math.floor(self.values.high) - math.ceil(self.values.low) + 1
        return _STEPS + 1

    def _ends(self, span: Range) -> tuple[float, float]:
        """On the axis' own scale. Each integer gets a whole step, the outer ones too."""
        low, high = span.low, span.high
        if span.integer:
            low, high = math.ceil(low) - 0.5, math.floor(high) + 0.5
        return (math.log(low), math.log(high)) if span.log else (low, high)

    def value(self, position: float) -> Any:
        """The value at a position in [0, 1]."""
        span = self.values
        if not isinstance(span, Range):
            return span[min(int(position * len(span)), len(span) - 1)]
        low, high = self._ends(span)
        number = low + (high - low) * (
            position if span.integer else round(position * _STEPS) / _STEPS
        )
        number = math.exp(number) if span.log else number
        if span.integer:
            return min(max(round(number), math.ceil(span.low)), math.floor(span.high))
        step = (high - low) / _STEPS * (number if span.log else 1)
        number = round(number, 1 - math.floor(math.log10(step)))
        return float(min(max(number, span.low), span.high))

    def position(self, value: Any) -> float | None:
        """The inverse of `value`; None for a value that is not on the axis."""
        span = self.values
        if not isinstance(span, Range):
            texts = [repr(choice) for choice in span]
            return (texts.index(repr(value)) + 0.5) / len(span) if repr(value) in texts else None
        if not isinstance(value, int | float) or not span.low <= value <= span.high:
            return None
        if span.integer and value != round(value):
            return None
        low, high = self._ends(span)
        return ((math.log(value) if span.log else value) - low) / (high - low)

    def read(self, params: Mapping[str, Any]) -> Any:
        """This axis' value among a classifier's or a trial's parameters."""
        value: Any = params.get(self.parameter)
        if self.element is not None and np.ndim(value) == 1:
            value = value[self.element]
        return plain(value)

    def extremes(self) -> tuple[Any, ...]:
        """Both ends of a range, or every choice."""
        return (self.value(0), self.value(1)) if isinstance(self.values, Range) else self.values

    def distances(self, values: Sequence[Any]) -> Array:
        """Between every two values, as a share of the axis. Others are the same or not."""
        texts = np.array(list(map(repr, values)))
        differ = (texts[:, None] != texts).astype(float)
        if not isinstance(self.values, Range):
            return differ
        positions = np.array(list(map(self.position, values)), float)
        return np.fmin(np.abs(positions[:, None] - positions), differ)

    def edge(self, value: Any) -> str | None:
        """ "lower" or "upper" if the value is at an end of a range."""
        span, position = self.values, self.position(value)
        if not isinstance(span, Range) or position is None:
            return None
        margin = 0 if span.integer else 0.02
        if position <= margin or value == self.value(0):
            return "lower"
        return "upper" if position >= 1 - margin or value == self.value(1) else None


@dataclass(frozen=True)
class Space:
    """The axes that an optimizer moves along, and the forest lengths that come for free."""

    axes: tuple[Axis, ...]
    length: Axis | None = None

    @property
    def all_axes(self) -> tuple[Axis, ...]:
        return self.axes if self.length is None else (self.length, *self.axes)

    @property
    def count(self) -> int:
        return math.prod(axis.count for axis in self.axes)

    def lengths(self, step: float) -> list[int]:
        """Where a growing fit is scored; nowhere without a `length`."""
        if self.length is None:
            return []
        if not isinstance(self.length.values, Range):
            return sorted(self.length.values)
        low, high = self.length.extremes()
        lengths = [max(low, min(10, high // 4))]
        while (last := lengths[-1]) < high:
            lengths.append(min(high, last + max(min(10, high // 4 + 1), int(last * (step - 1)))))
        return lengths

    def most_central(self, fold_params: Sequence[dict[str, Any]]) -> dict[str, Any]:
        """The parameters that lie closest to all the others."""
        distances = (axis.distances(list(map(axis.read, fold_params))) for axis in self.all_axes)
        return dict(fold_params[int(np.argmin(sum(one.sum(axis=1) for one in distances)))])

    def params(self, values: Iterable[Any]) -> dict[str, Any]:
        """One value per axis, as keywords for `set_params`."""
        params: dict[str, Any] = {}
        for axis, value in zip(self.axes, values, strict=True):
            elements = axis.element is not None
            params[axis.parameter] = (*params.get(axis.parameter, ()), value) if elements else value
        return params

    def at(self, point: Sequence[float], given: Mapping[str, Any]) -> dict[str, Any]:
        """The parameters at a point. A `given` value stands for the step that it lies in."""
        values = []
        for axis, position in zip(self.axes, point, strict=True):
            value, own = axis.value(float(position)), axis.read(given)
            place = axis.position(own) if isinstance(value, float) else None
            values.append(float(own) if place is not None and axis.value(place) == value else value)
        return self.params(values)

    def point(self, params: Mapping[str, Any]) -> list[float]:
        """Where these parameters are; the middle for any that is off its axis."""
        positions = [axis.position(axis.read(params)) for axis in self.axes]
        return [0.5 if position is None else position for position in positions]


def plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
