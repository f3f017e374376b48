"""Bringing several results onto the same events and folds, so that they can be paired."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from hashlib import sha256

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..data.dataset import Dataset
from ..metrics.tasks import summarise_scores
from ..validation.result import CVResult


def paired(results: Mapping[str, CVResult]) -> tuple[dict[str, CVResult], list[str]]:
    """The results with one set of events and folds, and notes on what that took.

    Categories leave out the events that are in none, which also changes stratified folds. Any
    other difference is refused.
    """
    named, notes = dict(results), []
    split = len({tuple(cv.data.recipe.categories.items()) for cv in named.values()}) > 1
    if split:
        named = _shared_events(named)
    first_name, first = max(named.items(), key=lambda item: bool(item[1].data.categories))
    for name, other in named.items():
        fault = "" if other is first else _mismatch(first, other)
        dealt_alike = np.array_equal(first.fold, other.fold) or (
            split and first.folds == other.folds
        )
        if not (fault or dealt_alike):
            fault = (
                f"they have different folds ({first.folds} and {other.folds}). "
                "Give both the same folds=."
            )
        if fault:
            raise RootCVError(f"Cannot compare {first_name!r} with {name!r}: {fault}")

    count = len(first.data)
    if fewer := [name for name, cv in results.items() if len(cv.data) > count]:
        had = " and ".join(f"{name} has {len(results[name].data)}" for name in fewer)
        notes.append(f"Compared on the {count} events that are in a category; {had}.")
    pooled = any(not np.array_equal(first.fold, cv.fold) for cv in named.values())
    if fewer or pooled:
        named = {name: _measured_again(cv, first.fold, pooled) for name, cv in named.items()}
    return named, notes


def _shared_events(results: dict[str, CVResult]) -> dict[str, CVResult]:
    origins = [
        np.rec.fromarrays([_trees(cv.data), cv.data.sample, cv.data.entry])
        for cv in results.values()
    ]
    numbers = np.unique(np.concatenate(origins), return_inverse=True)[1]
    each = np.split(numbers, np.cumsum([len(one) for one in origins[:-1]]))
    shared = reduce(np.intersect1d, each)
    if not len(shared):
        raise RootCVError(
            f"Cannot compare {' with '.join(map(repr, results))}: they share no event."
        )
    kept = {}
    for (name, cv), own in zip(results.items(), each, strict=True):
        rows = np.isin(own, shared)
        kept[name] = replace(
            cv, data=cv.data.subset(rows), fold=cv.fold[rows], scores=cv.scores[rows]
        )
    return kept


def _measured_again(cv: CVResult, fold: Array, pooled: bool) -> CVResult:
    data = cv.data
    metrics = summarise_scores(
        data.task, data.y, cv.scores, data.weight, fold, cv.folds.k, data.groups, cv.threshold
    )
    if pooled:  # a fold of one result mixes the models of another, so all of them are mixed
        note = "The categories changed the folds."
        metrics = {name: replace(one, mean=one.pooled, note=note) for name, one in metrics.items()}
    return replace(cv, fold=fold, metrics=metrics)


def _mismatch(a: CVResult, b: CVResult) -> str:
    """Why these two cannot be paired; empty if they can."""
    if a.data.task != b.data.task:
        return "they have different classes or tasks."
    if len(a.data) != len(b.data):
        return f"they have different events ({len(a.data)} and {len(b.data)})."
    if not (np.array_equal(a.data.y, b.data.y) and _same_events(a.data, b.data)):
        return "they have different events, or the same in another order."
    if not np.allclose(a.data.weight, b.data.weight, rtol=1e-9, atol=0):
        return "their events have different weights."
    return ""


def _same_events(a: Dataset, b: Dataset) -> bool:
    """Judged by the ids, then by a column in common, then by where the rows came from."""
    if not (a.event_id is None or b.event_id is None or np.array_equal(a.event_id, b.event_id)):
        return False
    if _columns(a) & _columns(b):
        return True
    if a.sources and b.sources:
        return np.array_equal(a.entry, b.entry) and np.array_equal(_trees(a), _trees(b))
    # Arrays leave no other trace: only variables of one name with other values speak against.
    return not set(a.variables) & set(b.variables)


def _columns(data: Dataset) -> set[bytes]:
    """The contents of each column that varies, missing values aside."""
    columns = (np.nan_to_num(np.ascontiguousarray(column)) for column in data.X.T)
    return {sha256(column.data).digest() for column in columns if column.min() < column.max()}


def _trees(data: Dataset) -> Array:
    """A number for each row's file and tree, whatever path it was opened by."""
    trees = [hash((source.uuid, source.tree)) for source in data.sources]
    return np.array([*trees, 0])[data.file]  # the last is for rows from arrays
