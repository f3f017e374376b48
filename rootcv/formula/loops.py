"""Arrays as flat buffers, and the loops that run over their elements all at once."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import awkward as ak
import numpy as np

from ..core.arrays import Array

_CONTAINERS = (ak.types.ListType, ak.types.RegularType, ak.types.OptionType)


def _levels(array: Any) -> list[Any]:
    """The type of an entry, then that of its elements, and so on down to a number or string."""
    kinds = [array.type.content]
    while isinstance(kinds[-1], _CONTAINERS) and not kinds[-1].parameter("__array__"):
        kinds.append(kinds[-1].content)
    return kinds


def element_type(array: Any) -> str:
    """What an awkward array holds inside any lists: "float32", "string" and so on."""
    kind = _levels(array)[-1]
    return kind.parameter("__array__") or getattr(kind, "primitive", None) or str(kind)


def is_number(element: str) -> bool:
    return re.fullmatch(r"bool|(u?int|float)\d+", element) is not None


def fixed_lengths(array: Any) -> tuple[int | None, ...]:
    """The length of each dimension of an entry; None where it varies."""
    lists = (kind for kind in _levels(array)[:-1] if not isinstance(kind, ak.types.OptionType))
    return tuple(getattr(kind, "size", None) for kind in lists)


@dataclass(frozen=True)
class Flat:
    """A branch's values end to end, with the offsets of each dimension, outermost first."""

    content: Array
    offsets: tuple[Array, ...]
    absent: Array | None  # for RNTuple's optional numbers

    @classmethod
    def of(cls, array: Any) -> "Flat":
        layout, offsets = array.layout, []
        while layout.purelist_depth > 1:
            if layout.is_option:
                layout = ak.fill_none(layout, [], axis=0, highlevel=False)
            if layout.is_indexed:
                layout = layout.project()
            if layout.is_numpy:
                layout = layout.to_RegularArray()
            layout = layout.to_ListOffsetArray64(False)
            offsets.append(np.asarray(layout.offsets))
            layout = layout.content
        content = layout.data if layout.is_numpy else ak.to_numpy(layout)
        absent = np.ma.getmaskarray(content) if np.ma.isMaskedArray(content) else None
        return cls(np.ma.filled(content, content.dtype.type()), tuple(offsets), absent)


class Loop:
    """The slots at which a term is computed: events, or `counts` elements for each outer slot."""

    def __init__(self, rows: Array, outer: "Loop | None" = None, counts: Any = None) -> None:
        self.rows = rows  # the events, as rows of the chunk
        self.outer, self.counts = outer, counts
        self.level: int = 0 if outer is None else outer.level + 1
        self.size = len(rows) if outer is None else int(counts.sum())

    def inner(self, counts: Array) -> "Loop":
        return Loop(self.rows, self, counts)

    def spread(self, values: Any) -> Any:
        """Values of the outer slots, repeated for each of their elements."""
        return values if values is None or not np.ndim(values) else np.repeat(values, self.counts)

    @cached_property
    def starts(self) -> Array:
        """The first slot of each outer slot."""
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def event(self) -> Array:
        """Each slot's place in `rows`."""
        return np.arange(self.size) if self.outer is None else self.spread(self.outer.event)

    @cached_property
    def per_event(self) -> Array:
        """The number of slots of each event."""
        return self.counts if self.level == 1 else np.bincount(self.event, None, len(self.rows))

    @cached_property
    def iteration(self) -> Array:
        """Each slot's place among the slots of its event."""
        return np.arange(self.size) - (np.cumsum(self.per_event) - self.per_event)[self.event]

    def index(self, level: int) -> Any:
        """The element that each slot is at in the loop of `level`; the first if there is none."""
        if self.outer is None or level > self.level:
            return np.int64(0)
        if level < self.level:
            return self.spread(self.outer.index(level))
        return np.arange(self.size) - self.spread(self.starts)
