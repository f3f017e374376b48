"""Which rows are one event."""

import numpy as np

from ..core.arrays import Array
from .fingerprint import MULTIPLIER, fingerprints

# Equal rows are one event if fewer than this many others are expected to equal one by chance.
_CHANCE = 0.01
_FEW = 16
_ROWS_FOR_FREQUENCIES = 1 << 16


def numbered(keys: Array | None) -> Array | None:
    """A dense number shared by the rows with one key; None if no two rows share one."""
    if keys is None:
        return None
    ordered = np.sort(keys)  # several times faster than the argsort that numbering needs
    if (ordered[1:] != ordered[:-1]).all():
        return None
    del ordered
    return np.unique(keys, return_inverse=True)[1]


def joined(*groupings: Array | None) -> Array | None:
    """The numbering in which rows are together if any of these has them together."""
    given = [groups for groups in groupings if groups is not None]
    if not given:
        return None
    first, *others = given
    for other in others:
        first = first if is_constant_within(other, first) else _connected(first, other)
    return first


def _connected(one: Array, other: Array) -> Array:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    # Each row links the node of its one group to the node of its other.
    offset = int(one.max()) + 1
    n_nodes = offset + int(other.max()) + 1
    links = coo_array((np.ones(len(one), bool), (one, other + offset)), (n_nodes, n_nodes))
    return connected_components(links, directed=False)[1][one].astype(np.intp)


def is_constant_within(groups: Array, values: Array) -> bool:
    """Whether all rows of each group have the same value."""
    one_of_each = np.empty(int(groups.max()) + 1, values.dtype)
    one_of_each[groups] = values
    return np.array_equal(one_of_each[groups], values)


def joint_key(*columns: Array) -> Array:
    """A 64-bit hash of several integers a row."""
    key = np.full(len(columns[0]), MULTIPLIER, np.uint64)  # 0 would stay 0
    for column in columns:
        key += column.astype(np.uint64)
        key *= np.uint64(MULTIPLIER)
        key ^= key >> np.uint64(32)
    return key


def same_origin(file: Array, entry: Array) -> Array | None:
    """The rows that were read from one tree entry."""
    same_file = file[1:] == file[:-1]
    if ((file[1:] > file[:-1]) | (same_file & (entry[1:] > entry[:-1]))).all():
        return None
    return numbered(file.astype(np.int64) * (int(entry.max()) + 1) + entry)


def copies(X: Array) -> Array | None:
    """The rows that are equal in every variable, where chance cannot explain it."""
    equal = numbered(fingerprints(X))
    if equal is None:
        return None
    counts = np.bincount(equal)
    example = np.empty(len(counts), np.intp)
    example[equal] = np.arange(len(X))
    sets = np.flatnonzero(counts > 1)
    # A lone large set is a default value, such as no jets at all. Copies make many like sets.
    sets = sets[counts[sets] <= _FEW + 4 * np.median(counts[sets]) * (len(sets) >= _FEW)]
    is_copy = np.zeros(len(counts), bool)
    is_copy[sets] = _expected_equals(X, example, example[sets]) < _CHANCE
    return numbered(np.where(is_copy[equal], example[equal], np.arange(len(X))))


def _expected_equals(X: Array, distinct: Array, rows: Array) -> Array:
    """How many `distinct` rows would equal each of `rows`, if the variables were independent."""
    some = X[distinct[:: 1 + len(distinct) // _ROWS_FOR_FREQUENCIES]]
    expected = np.full(len(rows), float(len(distinct)))
    for j, column in enumerate(np.sort(some.T)):
        open_ = np.flatnonzero(expected >= _CHANCE)
        values = X[rows[open_], j]
        count = column.searchsorted(values, "right") - column.searchsorted(values)
        expected[open_] *= np.maximum(count, 1) / len(column)
    return expected
