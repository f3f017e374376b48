"""Event ids, and which rows belong to one event."""

import numbers
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError

# Lower case, without underscores.
_EVENT_NUMBERS = {
    stem + ending
    for stem in ("event", "evt")
    for ending in ("", "number", "num", "no", "nr", "nb", "id")
} | {"eventinfo.eventnumber", "eventinfoauxdyn.eventnumber"}


def is_event_number(branch: str) -> bool:
    """Whether this is one of the usual names for the event number."""
    return branch.lower().replace("_", "") in _EVENT_NUMBERS


def exact_ids(values: Any, what: str = "event_id") -> Array:
    """`values` as int64, or as uint64 if they need it; never rounded."""
    ids = np.asarray(values, dtype=None if hasattr(values, "dtype") else object)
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


def event_groups(event_id: Array | None, file: Array, entry: Array) -> Array | None:
    """A dense number shared by rows with the same id or origin; None if no two rows share one."""
    by_id = None if event_id is None else _shared(event_id)
    by_origin = _shared_origins(file, entry)
    if by_id is None or by_origin is None:
        return by_origin if by_id is None else by_id
    if is_constant_within(by_origin, by_id):
        return by_id

    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    # Each row links the node of its id to the node of its origin.
    n_ids = int(by_id.max()) + 1
    n_nodes = n_ids + int(by_origin.max()) + 1
    links = coo_array((np.ones(len(by_id), bool), (by_id, by_origin + n_ids)), (n_nodes, n_nodes))
    return connected_components(links, directed=False)[1][by_id].astype(np.intp)


def is_constant_within(groups: Array, values: Array) -> bool:
    """Whether all rows of each group have the same value."""
    one_of_each = np.empty(int(groups.max()) + 1, values.dtype)
    one_of_each[groups] = values
    return np.array_equal(one_of_each[groups], values)


def _shared(keys: Array) -> Array | None:
    ordered = np.sort(keys)  # several times faster than the argsort that numbering needs
    if (ordered[1:] != ordered[:-1]).all():
        return None
    del ordered
    return np.unique(keys, return_inverse=True)[1]


def _shared_origins(file: Array, entry: Array) -> Array | None:
    same_file = file[1:] == file[:-1]
    if ((file[1:] > file[:-1]) | (same_file & (entry[1:] > entry[:-1]))).all():
        return None
    return _shared(file.astype(np.int64) * (int(entry.max()) + 1) + entry)
