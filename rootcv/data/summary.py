"""What `print(data)` shows."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import Array
from ..core.text import Table, table

if TYPE_CHECKING:
    from .dataset import Dataset


_BLOCK = 1 << 16  # rows looked at together, so that no mask is the size of X


def summarise(data: "Dataset") -> str:
    """A table of samples, a table of variables, and the notes."""
    tables = table(*sample_table(data)), table(*variable_table(data))
    return "\n\n".join(filter(None, [repr(data).strip("<>"), *tables, "\n".join(notes(data))]))


def notes(data: "Dataset") -> list[str]:
    """What the tables do not show, a sentence each."""
    found = list(data.notes)
    for sample in data.samples:
        if sample.undecided:
            found.append(
                f"{sample.undecided} entries of {sample.name!r} failed because a cut had no value "
                "(an index out of range, or NaN)."
            )
        found += [
            f"{formula!r} hit guarded arithmetic in {count} entries of {sample.name!r}."
            for formula, count in sample.guarded.items()
            if formula not in data.recipe.variables
        ]
    if any(sample.guarded for sample in data.samples):
        found.append(
            "Guarded, as in ROOT: x/0 and log(0) are 0, sqrt(-x) is sqrt(x), and the like; "
            "% and bit operations lose the last bits of numbers beyond 2**53."
        )
    if data.category is not None:
        counts = np.bincount(data.category, minlength=len(data.categories))
        sizes = ", ".join(
            f"{n} in {name!r}" for name, n in zip(data.categories, counts, strict=True)
        )
        found.append(f"Events by category: {sizes}.")
    if data.groups is not None:
        found.append(
            f"The {len(data)} rows are {data.groups.max() + 1} events; "
            "rows with the same event id, origin or values share a fold."
        )
    return found


def sample_table(data: "Dataset") -> Table:
    """The header, and a row for each sample."""

    def total(values: Array | None) -> Array:
        return np.bincount(data.sample, values, len(data.samples))

    used, yields = total(None), total(data.weight)
    squares, negative = total(data.weight**2), total(data.weight < 0)
    return _as_text(
        ["sample", "class", "read", "selected", "used", "yield", "effective", "negative"],
        (
            [
                sample.name,
                data.task.names[sample.label],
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


def variable_table(data: "Dataset") -> Table:
    """The header, and a row for each variable."""
    n = len(data.variables)
    missing, infinite = np.zeros(n, int), np.zeros(n, int)
    low, high = np.full(n, np.nan), np.full(n, np.nan)
    for start in range(0, len(data), _BLOCK):
        block = np.ascontiguousarray(data.X[start : start + _BLOCK].T)
        missing += np.isnan(block).sum(axis=1)
        infinite += np.isinf(block).sum(axis=1)
        low = np.fmin(low, np.fmin.reduce(block, axis=1))
        high = np.fmax(high, np.fmax.reduce(block, axis=1))
    guarded = [
        sum(s.guarded.get(formula, 0) for s in data.samples) for formula in data.recipe.variables
    ]
    remarks = np.where(np.isnan(low), "all missing", np.where(low == high, "constant", ""))
    return _as_text(
        ["variable", "min", "max", "missing", "infinite", "guarded", ""],
        (
            [
                name,
                f"{low[i]:.6g}",
                f"{high[i]:.6g}",
                missing[i],
                infinite[i],
                guarded[i],
                remarks[i],
            ]
            for i, name in enumerate(data.variables)
        ),
    )


def _as_text(header: list[str], rows: Iterable[Iterable[object]]) -> Table:
    # A formula may have been typed over several lines.
    return header, [[" ".join(str(cell).split()) for cell in row] for row in rows]
