"""The long read: stream the selected entries of each process into one set of arrays."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..data.categories import NO_CATEGORY
from ..data.dataset import DTYPES
from ..data.events import combine_ids
from ..data.precision import Precision
from ..data.provenance import Recipe, SampleInfo
from ..formula.columns import ALL, Rows
from ..io.columns import Chunk, stream
from .buffer import Buffer
from .inputs import Inputs, used_twice
from .process import Process
from .subset import rescaling


class Collector:
    """The rows read so far. `capacity` is how many are sure to come."""

    def __init__(self, inputs: Inputs, recipe: Recipe, variables: list[str], capacity: int) -> None:
        self._inputs, self._recipe = inputs, recipe
        dtypes = DTYPES | ({"y": "f8"} if recipe.target else {})
        self._X = Buffer("X", dtypes.pop("X"), capacity, len(variables))
        factors = any(p.sample.train_weight is not None for p in inputs.processes)
        dtypes |= {"train_weight": "f8"} if factors else {}
        dtypes |= {"category": "i2"} if recipe.categories else {}
        self._columns = {name: Buffer(name, dtype, capacity) for name, dtype in dtypes.items()}
        self._spectators = {name: Buffer(repr(name), "f4", capacity) for name in recipe.spectators}
        parts = recipe.id_parts or recipe.fold_formulas
        self._ids = {part: Buffer(f"The event id {part!r}", "i8", capacity) for part in parts}
        # A usual event branch that holds fractions is something else, and must not be hashed.
        self._whole_id = recipe.event_id if inputs.guesses_ids or not recipe.id_parts else None
        self._precision = Precision(variables, recipe.variables)
        self._taken: dict[tuple[str, int], Array] = {}  # masks, for trees that samples share
        self.samples: list[SampleInfo] = []
        self.notes: list[str] = []

    def read(self, process: Process, drawn: Array | None) -> None:
        """Add the selected events, or only those at the positions `drawn` among them."""
        start, selected, selected_yield = self._X.size, 0, 0.0
        undecided, outside, guarded = 0, 0, Counter[str]()
        for file, chunk in self._chunks(process):
            rows, category, n_passing = _select(chunk, process, self._recipe)
            outside += n_passing - len(rows)
            self._claim(process, file, chunk, rows)
            weight = chunk.weights(process.weights, rows, process.sample.scale)
            before, selected = selected, selected + len(rows)
            keep: Rows = ALL
            if drawn is not None:
                selected_yield = _running_sum(selected_yield, weight)
                first, last = np.searchsorted(drawn, [before, selected])
                keep = drawn[first:last] - before
            self._append(process, file, chunk, rows[keep], weight[keep])
            if category is not None:
                self._columns["category"].append(category[keep])
            undecided += chunk.undecided
            guarded += Counter(chunk.guarded)

        if outside:
            self.notes.append(
                f"{outside} events of {process.name!r} are in no category, and were left out."
            )
        rescale = 1.0
        if drawn is not None:
            weight = self._columns["weight"].filled[start:]
            rescale = rescaling(process.name, selected_yield, _running_sum(0.0, weight))
            weight *= rescale
        self.samples.append(
            SampleInfo(
                name=process.name,
                label=process.label,
                read=sum(self._inputs.sources[file].entries for file in process.files),
                selected=selected,
                kept=self._X.size - start,
                cuts=process.cuts,
                weights=process.weights,
                scale=process.sample.scale,
                train_weight=process.sample.train_weight,
                rescale=rescale,
                undecided=undecided,
                guarded=dict(guarded),
            )
        )

    def finish(self) -> dict[str, Any]:
        """The per-event fields of the `Dataset`, and its recipe."""
        self._precision.require_enough()
        fields: dict[str, Any] = {name: buffer.finish() for name, buffer in self._columns.items()}
        ids, hashed = [buffer.finish() for buffer in self._ids.values()], False
        if self._recipe.id_parts:
            if ids[-1].dtype.kind != "f":  # simulation often has one run, which tells nothing
                ids = [*(part for part in ids[:-1] if (part != part[0]).any()), ids[-1]]
            fields["event_id"], fields["run"], hashed = combine_ids(ids)
        elif ids:
            (fields["event_id"],) = ids
        return fields | {
            "X": self._X.finish(),
            "spectators": {name: buffer.finish() for name, buffer in self._spectators.items()},
            "recipe": replace(self._recipe, hashed_id=hashed),
        }

    def _chunks(self, process: Process) -> Iterator[tuple[int, Chunk]]:
        recipe = self._recipe
        formulas = [*recipe.spectators.values(), *recipe.categories.values(), *self._ids]
        formulas += [*filter(None, [recipe.target]), *process.formulas]
        for file in process.files:
            with self._inputs.tree(process, file) as tree:
                for chunk in stream(tree, recipe, formulas):
                    yield file, chunk

    def _claim(self, process: Process, file: int, chunk: Chunk, rows: Array) -> None:
        """Refuse entries that another sample took with the same weight."""
        for other in self._inputs.rivals(process, file):
            entries = rows + chunk.entries.start
            for name in (process.name, other.name):
                if (name, file) not in self._taken:
                    self._taken[name, file] = np.zeros(chunk.source.entries, bool)
            self._taken[process.name, file][entries] = True
            both = entries[self._taken[other.name, file][entries]]
            if len(both):
                raise used_twice(f"Entry {both[0]} of {chunk.source}", other, process)

    def _append(
        self, process: Process, file: int, chunk: Chunk, rows: Array, weight: Array
    ) -> None:
        n, columns, recipe = len(rows), self._columns, self._recipe
        pick = slice(None) if n == len(chunk.entries) else rows  # a slice copies nothing
        X = self._X.extend(n)
        self._precision.look_at(chunk.fill(X, recipe, pick), X)
        y = chunk.product("target", [recipe.target], pick) if recipe.target else process.label
        columns["y"].extend(n)[:] = y
        columns["weight"].extend(n)[:] = weight
        columns["sample"].extend(n)[:] = len(self.samples)
        columns["file"].extend(n)[:] = file
        np.add(rows, chunk.entries.start, out=columns["entry"].extend(n))
        if "train_weight" in columns:
            columns["train_weight"].extend(n)[:] = _train_weight(process, chunk, rows)
        for part, buffer in self._ids.items():
            buffer.append(chunk.id_part(part, pick, whole=part == self._whole_id))
        for name, buffer in self._spectators.items():
            buffer.append(chunk.values(recipe.spectators[name], pick))


def count_selected(inputs: Inputs, process: Process, recipe: Recipe) -> int:
    """How many entries pass the cuts and are in a category, reading only the branches for that."""
    if not (cuts := [*process.cuts, *recipe.categories.values()]):
        return sum(inputs.sources[file].entries for file in process.files)
    count = 0
    for file in process.files:
        with inputs.tree(process, file) as tree:
            for chunk in stream(tree, None, cuts):
                count += len(_select(chunk, process, recipe)[0])
    return count


def _select(chunk: Chunk, process: Process, recipe: Recipe) -> tuple[Array, Array | None, int]:
    """The selected rows, their categories, and how many rows pass the cuts."""
    rows = np.flatnonzero(chunk.passing(process.cuts))
    if not recipe.categories:
        return rows, None, len(rows)
    category = chunk.categories(recipe, rows)
    inside = category != NO_CATEGORY
    return rows[inside], category[inside], len(rows)


def _train_weight(process: Process, chunk: Chunk, rows: Array) -> Array | float:
    given = process.sample.train_weight
    if not isinstance(given, str):
        return 1.0 if given is None else given
    factor = chunk.product("weight", [given], rows)
    if (factor < 0).any():
        raise RootCVError(f"train_weight {given!r} is negative {chunk.at(rows[factor < 0][0])}.")
    return factor


def _running_sum(total: float, values: Array) -> float:
    """Adds strictly in order, so that the rounding does not depend on the chunk size."""
    return float(np.cumsum(np.concatenate([[total], values]))[-1])
