"""What `print(data)` shows."""

from typing import TYPE_CHECKING

import numpy as np

from .arrays import Array
from .provenance import CLASS_NAMES
from .text import table

if TYPE_CHECKING:
    from .dataset import Dataset

_BLOCK = 1 << 16  # rows looked at together, so that no mask is the size of X


def summarise(data: "Dataset") -> str:
    """A table of samples, a table of variables, and the notes."""
    notes = list(data.notes)
    if data.groups is not None:
        notes.append(
            f"The {len(data)} rows are {data.groups.max() + 1} events; "
            "rows with the same event id or origin share a fold."
        )
    parts = [repr(data).strip("<>"), _samples(data), _variables(data), "\n".join(notes)]
    return "\n\n".join(filter(None, parts))


def _samples(data: "Dataset") -> str:
    def total(values: Array | None) -> Array:
        return np.bincount(data.sample, values, len(data.samples))

    used, yields = total(None), total(data.weight)
    squares, negative = total(data.weight**2), total(data.weight < 0)
    return table(
        ["sample", "class", "read", "selected", "used", "yield", "effective", "negative"],
        (
            [
                sample.name,
                CLASS_NAMES[sample.label],
                sample.read,
                sample.selected,
                used[i],
                f"{yields[i]:.6g}",
                f"{yields[i] ** 2 / squares[i] if squares[i] else 0:.1f}",
                f"{negative[i] / max(used[i], 1):.1%}",
            ]
            for i, sample in enumerate(data.samples)
        ),
    )


def _variables(data: "Dataset") -> str:
    n = len(data.variables)
    missing, infinite = np.zeros(n, int), np.zeros(n, int)
    low, high = np.full(n, np.nan), np.full(n, np.nan)
    for start in range(0, len(data), _BLOCK):
        block = np.ascontiguousarray(data.X[start : start + _BLOCK].T)
        missing += np.isnan(block).sum(axis=1)
        infinite += np.isinf(block).sum(axis=1)
        low = np.fmin(low, np.fmin.reduce(block, axis=1))
        high = np.fmax(high, np.fmax.reduce(block, axis=1))
    remarks = np.where(np.isnan(low), "all missing", np.where(low == high, "constant", ""))
    return table(
        ["variable", "min", "max", "missing", "infinite", ""],
        (
            [name, f"{low[i]:.6g}", f"{high[i]:.6g}", missing[i], infinite[i], remarks[i]]
            for i, name in enumerate(data.variables)
        ),
    )
