"""The long read: stream the selected entries of each process into one set of arrays."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..data.dataset import DTYPES
from ..data.provenance import Recipe, SampleInfo
from ..io.columns import Chunk, stream
from .buffer import Buffer
from .inputs import Inputs, Process, used_twice
from .subset import rescaling


class Collector:
    """The rows read so far. `capacity` is how many are sure to come."""

    def __init__(
        self, inputs: Inputs, recipe: Recipe, spectators: dict[str, str], capacity: int
    ) -> None:
        self._inputs, self._recipe, self._spectator_formulas = inputs, recipe, spectators
        dtypes = dict(DTYPES)
        self._X = Buffer("X", dtypes.pop("X"), capacity, len(recipe.variables))
        dtypes |= {"event_id": "i8"} if recipe.event_id else {}
        factors = any(p.sample.train_weight is not None for p in inputs.processes)
        dtypes |= {"train_weight": "f8"} if factors else {}
        self._columns = {name: Buffer(name, dtype, capacity) for name, dtype in dtypes.items()}
        self._spectators = {name: Buffer(repr(name), "f4", capacity) for name in spectators}
        self._taken: dict[tuple[str, int], Array] = {}  # masks, for trees that samples share
        self.samples: list[SampleInfo] = []

    def read(self, process: Process, drawn: Array | None) -> None:
        """Add the events that pass the cuts, or only those at the positions `drawn` among them."""
        start, selected, selected_yield = self._X.size, 0, 0.0
        undecided, guarded = 0, Counter[str]()
        for file, tree_weight, chunk in self._chunks(process):
            rows = np.flatnonzero(chunk.passing(process.cuts))
            self._claim(process, file, chunk, rows)
            weight = _product(chunk, rows, process.weights, process.sample.scale * tree_weight)
            before, selected = selected, selected + len(rows)
            if drawn is not None:
                selected_yield = _running_sum(selected_yield, weight)
                first, last = np.searchsorted(drawn, [before, selected])
                keep = drawn[first:last] - before
                rows, weight = rows[keep], weight[keep]
            self._append(process, file, chunk, rows, weight)
            undecided += chunk.undecided
            guarded += Counter(chunk.guarded)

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
        """The per-event fields of the `Dataset`."""
        return {name: buffer.finish() for name, buffer in self._columns.items()} | {
            "X": self._X.finish(),
            "spectators": {name: buffer.finish() for name, buffer in self._spectators.items()},
        }

    def _chunks(self, process: Process) -> Iterator[tuple[int, float, Chunk]]:
        formulas = [*self._spectator_formulas.values(), *process.formulas]
        for file in process.files:
            with self._inputs.tree(process, file) as tree:
                for chunk in stream(tree, self._recipe, formulas):
                    yield file, tree.weight, chunk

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
        n, columns = len(rows), self._columns
        pick = slice(None) if n == len(chunk.entries) else rows  # a slice copies nothing
        chunk.fill(self._X.extend(n), self._recipe, pick)
        columns["y"].extend(n)[:] = process.label
        columns["weight"].extend(n)[:] = weight
        columns["sample"].extend(n)[:] = len(self.samples)
        columns["file"].extend(n)[:] = file
        np.add(rows, chunk.entries.start, out=columns["entry"].extend(n))
        if "train_weight" in columns:
            columns["train_weight"].extend(n)[:] = _train_weight(process, chunk, rows)
        if (ids := chunk.event_ids(self._recipe, pick)) is not None:
            columns["event_id"].append(ids)
        for name, buffer in self._spectators.items():
            buffer.append(chunk.values(self._spectator_formulas[name], pick))


def count_selected(inputs: Inputs, process: Process) -> int:
    """How many entries pass the cuts, reading only the branches of the cuts."""
    if not process.cuts:
        return sum(inputs.sources[file].entries for file in process.files)
    count = 0
    for file in process.files:
        with inputs.tree(process, file) as tree:
            for chunk in stream(tree, None, process.cuts):
                count += int(np.count_nonzero(chunk.passing(process.cuts)))
    return count


def _product(chunk: Chunk, rows: Array, formulas: tuple[str, ...], constant: float) -> Array:
    weight = np.broadcast_to(np.float64(constant), len(rows))  # takes no memory
    if not formulas and math.isfinite(constant):
        return weight
    with np.errstate(over="ignore", invalid="ignore"):
        for formula in formulas:
            weight = weight * chunk.present("weight", formula, rows)
    bad = np.flatnonzero(~np.isfinite(weight))
    if len(bad):
        raise RootCVError(
            f"The weight {' * '.join(map(repr, formulas)) or 'of the tree'} is {weight[bad[0]]} "
            f"{chunk.at(rows[bad[0]])}. Weights must be finite."
        )
    return weight


def _train_weight(process: Process, chunk: Chunk, rows: Array) -> Array | float:
    given = process.sample.train_weight
    if not isinstance(given, str):
        return 1.0 if given is None else given
    factor = _product(chunk, rows, (given,), 1.0)
    if (factor < 0).any():
        raise RootCVError(f"train_weight {given!r} is negative {chunk.at(rows[factor < 0][0])}.")
    return factor


def _running_sum(total: float, values: Array) -> float:
    """Adds strictly in order, so that the rounding does not depend on the chunk size."""
    return float(np.cumsum(np.concatenate([[total], values]))[-1])
