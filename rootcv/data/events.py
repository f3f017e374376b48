"""Event ids: exact integers, from one column or several."""

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError, suggest
from .columns import as_given, column_names
from .fingerprint import fingerprints
from .grouping import joint_key


def exact_ids(values: Any, what: str = "event_id") -> Array:
    """`values` as int64, or as uint64 if they need it; never rounded."""
    ids = _unrounded(values, what)
    if ids.ndim != 1:
        raise RootCVError(f"{what} must hold one number per event, not shape {ids.shape}.")
    if ids.dtype == object:
        ids = _from_objects(ids, what)
    if ids.dtype.kind == "f":
        limit = 2.0 ** (np.finfo(ids.dtype).nmant + 1)
        inexact = ~(np.abs(ids) < limit) | (ids != np.trunc(ids))
        if inexact.any():
            raise RootCVError(
                f"{what} must hold exact integers, but has {float(ids[inexact][0])!r}. "
                f"As {ids.dtype.name}, only whole numbers below {limit:.0f} are exact."
            )
    elif ids.dtype.kind not in "iub":
        raise RootCVError(f"{what} must hold integers, not {ids.dtype}.")
    huge = ids.dtype.kind == "u" and int(ids.max(initial=0)) >= 2**63
    return ids.astype(np.uint64 if huge else np.int64, copy=False)


def _unrounded(values: Any, what: str) -> Array:
    return as_given(what, values) if hasattr(values, "ndim") else np.asarray(values, object)


def _from_objects(ids: Array, what: str) -> Array:
    """Python integers, which numpy would round to float64 if they straddle 2**63."""
    try:
        if not all(isinstance(value, numbers.Integral) for value in ids):
            return np.array(ids.tolist())
        whole = [int(value) for value in ids]
        return np.array(whole, np.int64 if min(whole, default=0) < 0 else np.uint64)
    except (OverflowError, ValueError) as error:
        raise RootCVError(f"{what} must fit either int64 or uint64.") from error


def magnitudes(ids: Array) -> Array:
    """abs(ids) as uint64. The most negative int64 is its own abs, whose bits read right."""
    return np.abs(ids).view(np.uint64)


def combine_ids(
    parts: Sequence[Any], hashed: bool | None = None
) -> tuple[Array, Array | None, bool]:
    """From columns that name an event jointly: its id, its run, and whether the id is a hash.

    The id decides the fold. It is the last column if that holds whole numbers, and else a hash of
    the float32 bits of all. The run tells apart events with one id.
    """
    columns = [_unrounded(part, "Each part of event_id") for part in parts]
    if len({column.shape for column in columns}) != 1 or columns[0].ndim != 1:
        raise RootCVError("Each part of event_id must hold one number per event.")
    columns = [_from_objects(c, "event_id") if c.dtype == object else c for c in columns]
    for column in columns:
        if column.dtype.kind not in "iubf" or not np.isfinite(column).all():
            raise RootCVError("Each part of event_id must hold finite numbers.")
    *leading, last = columns
    if hashed is None:
        hashed = last.dtype.kind == "f" and bool((last != np.trunc(last)).any())
    if hashed:
        key = fingerprints(np.column_stack([column.astype(np.float32) for column in columns]))
        return (key >> np.uint64(32)).astype(np.int64), key.view(np.int64), True
    bits = [c.astype(np.float64).view(np.int64) if c.dtype.kind == "f" else c for c in leading]
    return exact_ids(last), joint_key(*bits).view(np.int64) if bits else None, False


def id_columns(given: Any, X: Any) -> dict[str, Any] | list[Any] | None:
    """The parts of an `event_id=` that has several, by name if they have names; else None.

    They come as names of columns of `X`, as named columns, as a list of arrays, or as a matrix.
    """
    listed = [given] if isinstance(given, str) else given
    if isinstance(listed, list | tuple) and listed:
        if all(isinstance(name, str) for name in listed):
            keys = column_names(X)
            for name in (name for name in listed if name not in keys):
                raise RootCVError(
                    f"event_id must hold integers or name columns, but X has no column {name!r}. "
                    + suggest(name, keys)
                )
            return {name: X[keys[name]] for name in listed}
        return list(listed) if np.ndim(listed[0]) else None
    if keys := column_names(given):
        return {name: given[key] for name, key in keys.items()}
    return list(as_given("event_id", given).T) if getattr(given, "ndim", 1) == 2 else None
