"""Compute a bound formula for many entries at once."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import reduce
from typing import Any

import numpy as np

from ..core.arrays import Array
from .functions import CALLABLE
from .loops import Flat, Loop
from .terms import REDUCTIONS, Term, loop_drivers


@dataclass(frozen=True, slots=True)
class Value:
    """A term at each slot of a loop. A field may be one number for all, and a mask None.

    `missing` marks an index out of range. That is not NaN, which compares and negates as in C.
    """

    data: Any
    missing: Any = None
    guarded: Any = None


class Evaluator:
    """Evaluates terms as TTreeFormula does, on the branches of consecutive `entries`."""

    def __init__(self, branches: Mapping[str, Flat], entries: range, total: int) -> None:
        self._branches, self._entries, self._total = branches, entries, total

    def run(self, term: Term, rows: Array) -> Value:
        """The value at the sorted, distinct `rows`; `data` and any mask have one item for each."""
        with np.errstate(all="ignore"):
            value = self.value(term, Loop(rows))
        parts = value.data, value.missing, value.guarded
        return Value(*(None if x is None else np.broadcast_to(x, len(rows)) for x in parts))

    def literal(self, number: Decimal) -> Any:
        return np.float64(number)

    def stored(self, numbers: Any) -> Any:
        """Numbers from a branch or a count, in the type that arithmetic is done in."""
        return self.real(numbers)

    def real(self, numbers: Any) -> Array:
        return np.asarray(numbers, np.float64)

    def apply(self, op: str, *args: Any) -> tuple[Any, Any]:
        """The result of an operator or function, and where it was guarded."""
        function, reals = CALLABLE[op], [self.real(arg) for arg in args]
        return function.compute(*reals), function.guard(*reals) if function.guard else None

    def pick(self, mask: Any, chosen: Any, other: Any) -> Any:
        return np.where(mask, chosen, other)

    def value(self, term: Term, loop: Loop) -> Value:
        if loop.outer is not None and term.reach < loop.level:
            outer = self.value(term, loop.outer)
            return Value(*map(loop.spread, (outer.data, outer.missing, outer.guarded)))
        match term.op:
            case "number":
                return Value(self.literal(term.value))
            case "branch":
                return self._branch(term, loop)
            case "text":
                return self._text_test(term, loop)
            case "size":
                length = self._length(term, loop)
                return Value(self.stored(length.data), length.missing, length.guarded)
            case "&&" | "||":
                return self._logic(term, loop)
            case "?":
                return self._choice(term, loop)
            case "Alt$":
                return self._alternative(term, loop)
            case "each" | "Entry$" | "Entries$" | "loop Length$" | "loop Iteration$":
                return Value(self.stored(self._counter(term, loop)))
            case op if op in REDUCTIONS:
                return self._reduce(term, loop)
        return self.call(term, loop)

    def call(self, term: Term, loop: Loop) -> Value:
        def once(*args: Value) -> Value:
            data, guarded = self.apply(term.op, *(arg.data for arg in args))
            missing = _union(*(arg.missing for arg in args))
            guarded = _union(_unless(missing, guarded), *(arg.guarded for arg in args))
            return Value(data, missing, guarded)

        args = (self.value(arg, loop) for arg in term.args)
        return reduce(once, args) if term.op in "+-*/&|" else once(*args)

    def _counter(self, term: Term, loop: Loop) -> Any:
        match term.op:
            case "each":
                return loop.index(term.value)
            case "Entry$":
                return loop.rows + self._entries.start
            case "Entries$":
                return np.int64(self._total)
            case "loop Length$":
                return loop.per_event[loop.event]
        return loop.iteration

    def _text_test(self, term: Term, loop: Loop) -> Value:
        (branch,), (op, text) = term.args, term.value
        flat = self._branches[branch.value]
        found = np.strings.find(flat.content, text) >= 0 if op == "strstr" else flat.content == text
        return self._branch(branch, loop, replace(flat, content=found != (op == "!=")))

    def _branch(self, term: Term, loop: Loop, flat: Flat | None = None) -> Value:
        flat = flat or self._branches[term.value]
        place = self._run_of_elements(term, loop) or self._locate(term, loop)
        if not len(flat.content):
            return Value(self.stored(np.zeros(loop.size, flat.content.dtype)), np.True_)
        absent = None if flat.absent is None else flat.absent[place.data]
        data = self.stored(flat.content[place.data])
        return Value(data, _union(place.missing, absent), place.guarded)

    def _run_of_elements(self, term: Term, loop: Loop) -> Value | None:
        """A short cut to the places of a branch that is read from start to end."""
        whole = len(loop.rows) == len(self._entries)
        if not term.args:
            return Value(slice(None) if whole else loop.rows)
        if loop.level != 1 or [index.op for index in term.args] != ["each"]:
            return None
        (offsets,) = self._branches[term.value].offsets
        starts, stops = (x if whole else x[loop.rows] for x in (offsets[:-1], offsets[1:]))
        if not np.array_equal(stops - starts, loop.counts):
            return None
        if whole:
            return Value(slice(offsets[0], offsets[-1]))
        return Value(loop.spread(starts - loop.starts) + np.arange(loop.size))

    def _locate(self, term: Term, loop: Loop) -> Value:
        """Follow the indices of a branch: each slot's place in the next dimension, or 0."""
        place = loop.rows[loop.event] if loop.level else loop.rows
        missing = guarded = None
        for offsets, arg in zip(self._branches[term.value].offsets, term.args, strict=False):
            index = self.value(arg, loop)
            number = np.trunc(self.real(index.data))
            start, stop = offsets.take(place, mode="clip"), offsets.take(place + 1, mode="clip")
            outside = ~((number >= 0) & (number < stop - start))
            missing = _union(missing, index.missing, outside)
            guarded = _union(guarded, index.guarded)
            place = np.where(outside, 0, start + number.astype(np.int64))
        return Value(place, missing, guarded)

    def _length(self, term: Term, loop: Loop) -> Value:
        offsets = self._branches[term.value].offsets[len(term.args)]
        if not term.args and not loop.level and len(loop.rows) == len(self._entries):
            return Value(np.diff(offsets))
        place = self._locate(term, loop)
        length = offsets.take(place.data + 1, mode="clip") - offsets.take(place.data, mode="clip")
        if place.missing is not None:
            length[place.missing] = 0
        return Value(length, place.missing, place.guarded)

    def _logic(self, term: Term, loop: Loop) -> Value:
        """One known false settles an &&, and one known true an ||, whatever else is missing."""
        settled: Any = np.False_
        missing = guarded = None
        for arg in term.args:
            value = self.value(arg, loop)
            guarded = _union(guarded, _unless(settled, value.guarded))
            truth = _truth(value.data)
            settled = settled | _unless(value.missing, truth if term.op == "||" else ~truth)
            missing = _union(missing, value.missing)
        return Value(settled if term.op == "||" else ~settled, _unless(settled, missing), guarded)

    def _choice(self, term: Term, loop: Loop) -> Value:
        result = self.value(term.args[0], loop)
        for then, condition in zip(term.args[1::2], term.args[2::2], strict=True):
            test = self.value(condition, loop)
            taken = self._merge(_truth(test.data), self.value(then, loop), result)
            guarded = _union(test.guarded, _unless(test.missing, taken.guarded))
            result = Value(taken.data, _union(test.missing, taken.missing), guarded)
        return result

    def _alternative(self, term: Term, loop: Loop) -> Value:
        first, second = (self.value(arg, loop) for arg in term.args)
        later = loop.iteration > 0 if term.value == "first" and loop.level else None
        lacking = _union(first.missing, later)
        return first if lacking is None else self._merge(lacking, second, first)

    def _merge(self, mask: Any, chosen: Value, other: Value) -> Value:
        return Value(
            self.pick(mask, chosen.data, other.data),
            _union(_unless(~mask, chosen.missing), _unless(mask, other.missing)),
            _union(_unless(~mask, chosen.guarded), _unless(mask, other.guarded)),
        )

    def _loop_over(self, args: tuple[Term, ...], loop: Loop) -> Loop:
        """Arrays that are looped over together are cut to the shortest."""
        for level in range(1, max(arg.rank for arg in args) + 1):
            drivers = {(d.value, d.args): d for arg in args for d in loop_drivers(arg, level)}
            lengths = (self._length(driver, loop).data for driver in drivers.values())
            loop = loop.inner(reduce(np.minimum, lengths))
        return loop

    def _reduce(self, term: Term, events: Loop) -> Value:
        loop, n = self._loop_over(term.args, events), events.size
        value = self.value(term.args[0], loop)
        skipped, guarded = value.missing, value.guarded
        if len(term.args) == 2:
            test = self.value(term.args[1], loop)
            skipped = _union(skipped, test.missing, ~_truth(test.data))
            guarded = _union(test.guarded, _unless(skipped, guarded))
        if guarded is not None:
            guarded = np.bincount(loop.event[np.broadcast_to(guarded, loop.size)], None, n) > 0
        if term.op == "Length$" and skipped is None:
            return Value(self.stored(loop.per_event), None, guarded)

        event, data = loop.event, np.broadcast_to(value.data, loop.size)
        if skipped is not None:
            kept = np.flatnonzero(~np.broadcast_to(skipped, loop.size))
            event, data = event[kept], data[kept]
        if term.op == "Length$":
            return Value(self.stored(np.bincount(event, None, n)), None, guarded)
        if term.op == "Sum$":
            # Adds in order, as ROOT does. With no elements at all, numpy would give integers.
            total = np.bincount(event, self.real(data), n).astype(np.float64, copy=False)
            return Value(total, None, guarded)
        return Value(_extreme(term.op.startswith("Max"), event, self.real(data), n), None, guarded)


def _extreme(largest: bool, event: Array, data: Array, n: int) -> Array:
    """Zero without elements. ROOT starts from the first one, so only there does a NaN stick."""
    first = np.flatnonzero(np.diff(event, prepend=-1))
    result = np.zeros(n)
    result[event[first]] = data[first]
    stuck = np.isnan(result)
    (np.fmax if largest else np.fmin).at(result, event, data)
    result[stuck] = np.nan
    return result


def _truth(data: Any) -> Array:
    data = np.asarray(data)
    return data if data.dtype == bool else np.asarray(data != 0)


def _union(*masks: Any) -> Any:
    given = [mask for mask in masks if mask is not None]
    return reduce(np.logical_or, given) if given else None


def _unless(excluded: Any, mask: Any) -> Any:
    return mask if mask is None or excluded is None else mask & ~excluded
