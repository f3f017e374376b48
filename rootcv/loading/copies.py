"""Trees of one class that hold the same events, as job files and their merged copy do.

A few rows of each tree are looked for in all trees. How often they turn up again in their own
tree tells how often chance alone would put them in another.
"""

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..data.dataset import Dataset
from ..data.fingerprint import fingerprints
from ..data.grouping import joint_key

_PROBES = 256  # rows of each tree
_MARGIN = 8  # over what chance explains
_BLOCK = 1 << 16
_SIEVE = (1 << 22) - 1


def refuse_copies(data: Dataset) -> None:
    """Raise if more rows of a tree recur in other trees of its class than chance explains."""
    labels = np.array([sample.label for sample in data.samples])
    kept = np.array([sample.kept for sample in data.samples])
    for label in np.unique(labels):
        start = kept[: np.argmax(labels == label)].sum()
        rows = slice(start, start + kept[labels == label].sum())
        if (data.file[rows] != data.file[start]).any():
            _compare_trees(data.subset(rows))  # views, not copies


def _compare_trees(data: Dataset) -> None:
    starts = np.r_[0, np.flatnonzero(data.file[1:] != data.file[:-1]) + 1, len(data)]
    spans = zip(starts[:-1], starts[1:] - 1, np.minimum(np.diff(starts), _PROBES), strict=True)
    probes = np.concatenate([np.linspace(*span, dtype=np.intp) for span in spans])
    rows, values = _rows_like(data.X, probes)
    # The candidates of one event may be equal. They stand together, and count once.
    first = np.r_[True, (values[1:] != values[:-1]) | (np.diff(rows) > 1)]
    first |= np.isin(rows, starts)
    is_probe = np.logical_or.reduceat(np.isin(rows, probes), np.flatnonzero(first))
    rows, values = rows[first], values[first]
    files = data.file[rows]

    _, kind, counts = np.unique(joint_key(values, files), return_inverse=True, return_counts=True)
    in_tree, n = counts[kind], len(data.sources)
    sizes = np.bincount(data.file[starts[:-1]], np.diff(starts), n)
    asked = np.bincount(files[is_probe], None, n)
    rate = (np.count_nonzero(is_probe & (in_tree == 2)) + 1) / (asked @ sizes)
    by_chance = rate * asked * (len(data) - sizes)

    rows, values, files, is_probe = (x[in_tree == 1] for x in (rows, values, files, is_probe))
    events = joint_key(values, *_weights_and_ids(data, rows))
    _, event, trees = np.unique(events, return_inverse=True, return_counts=True)
    again = is_probe & (trees[event] > 1)
    excess = np.bincount(files[again], None, n) / (_MARGIN * (by_chance + 1))
    if excess.max() > 1:
        one = int(excess.argmax())
        shared = np.isin(event, event[again & (files == one)]) & (files != one)
        other = int(np.bincount(files[shared]).argmax())
        raise RootCVError(
            f"{data.sources[one]} and {data.sources[other]} hold the same events, which would "
            "count twice. Is one a merged or skimmed copy of the other? Leave one of them out, "
            "or give them cuts that do not overlap."
        )


def _rows_like(X: Array, probes: Array) -> tuple[Array, Array]:
    """The rows that equal one of the probes, and their fingerprints."""
    wanted = np.unique(fingerprints(X[probes]))
    # The last bits of the most varied column rule out nearly all rows at little cost.
    few = X[probes[:: 1 + len(probes) // _PROBES]]
    bits = X.view(np.uint32)[:, np.argmax([len(np.unique(column)) for column in few.T])]
    sieve = np.zeros(_SIEVE + 1, bool)
    sieve[bits[probes] & _SIEVE] = True
    rows, values = [], []
    for start in range(0, len(X), _BLOCK):
        near = start + np.flatnonzero(sieve.take(bits[start : start + _BLOCK] & _SIEVE))
        found = fingerprints(X[near])
        equal = wanted.take(np.searchsorted(wanted, found), mode="clip") == found
        rows.append(near[equal])
        values.append(found[equal])
    return np.concatenate(rows), np.concatenate(values)


def _weights_and_ids(data: Dataset, rows: Array) -> list[Array]:
    """What a copy of an event has in common with it, besides the variables."""
    scales = np.array([sample.scale * sample.rescale or 1 for sample in data.samples])
    with np.errstate(over="ignore"):
        weight = (data.weight[rows] / scales[data.sample[rows]]).astype(np.float32)
    return [weight.view(np.int32), *([] if data.event_id is None else [data.event_id[rows]])]
