"""Each fold's scorer as JSON, with its arrays end to end in one table for each type of number."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ..classifiers import adapter
from ..classifiers.storage.checks import Unstorable
from ..classifiers.storage.tags import TAG, tagged, untagged
from ..core.arrays import Array
from ..model.score_map import ScoreMap
from ..model.scorer import Part, Scorer
from .schema import from_record, to_record

Tables: TypeAlias = dict[str, dict[str, Array]]


def pack(scorers: Sequence[Scorer]) -> tuple[list[Any], Tables, bool]:
    """The records, the tables of their arrays, and whether a skops archive is among them."""
    pieces: dict[str, list[Array]] = {}
    ends: Counter[str] = Counter()
    tags = set()

    def packed(value: Any) -> Any:
        if isinstance(value, dict):
            tags.add(value.get(TAG))
            return {key: packed(one) for key, one in value.items()}
        if isinstance(value, list | tuple):
            return list(map(packed, value))
        if not isinstance(value, np.ndarray):
            return value
        if value.dtype.kind not in "biuf":
            raise Unstorable(f"it holds an array of {value.dtype}")
        table = value.dtype.name
        pieces.setdefault(table, []).append(value.ravel())
        ends[table] += value.size
        return {
            TAG: "array",
            "table": table,
            "start": ends[table] - value.size,
            "shape": value.shape,
        }

    records = packed([to_record(one) | {"parts": list(map(_record, one.parts))} for one in scorers])
    tables = {table: {"value": np.concatenate(arrays)} for table, arrays in pieces.items()}
    return records, tables, "skops" in tags


def _record(part: Part) -> dict[str, Any]:
    maps = [
        {"knots": m.knots, "values": m.values, "grids": m.grids, "columns": to_record(m.columns)}
        for m in part.maps
    ]
    return {"estimator": tagged(part.estimator), "maps": maps}


def unpack(records: list[Any], tables: Tables) -> list[Scorer]:
    def unpacked(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(unpacked, value))
        if not isinstance(value, dict):
            return value
        if value.get(TAG) != "array":
            return {key: unpacked(one) for key, one in value.items()}
        numbers = tables[value["table"]]["value"][value["start"] :]
        return numbers[: math.prod(value["shape"])].reshape(value["shape"]).copy()

    return list(map(_scorer, unpacked(records)))


def _scorer(record: dict[str, Any]) -> Scorer:
    parts = tuple(
        Part(untagged(part["estimator"]), tuple(map(_score_map, part["maps"])))
        for part in record["parts"]
    )
    if record["threshold"] is None:  # format 1 left it to the estimator
        record["threshold"] = adapter.threshold(parts[0].estimator)
    return from_record(Scorer, record, parts=parts)


def _score_map(record: dict[str, Any]) -> ScoreMap:
    grids, columns = tuple(record["grids"]), tuple(record["columns"])
    return ScoreMap(knots=record["knots"], values=record["values"], grids=grids, columns=columns)
