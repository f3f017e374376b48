"""Dividing a fold's training events further, with the rows of one event together."""

import numpy as np

from ..core.arrays import Array


def shuffled_events(n_rows: int, groups: Array | None, seed: int | None = 0) -> Array:
    """Each row's event, with the events numbered from 0 in a random order."""
    event = np.arange(n_rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    return np.random.default_rng(seed).permutation(event.max() + 1)[event]


def deal(strata: Array, groups: Array | None, parts: int, seed: int | None = 0) -> Array:
    """Each row's part, from 0. The events of every stratum are dealt out evenly, at random."""
    event = shuffled_events(len(strata), groups, seed)
    stratum = np.zeros(event.max() + 1, strata.dtype)
    np.maximum.at(stratum, event, strata)
    part = np.empty(len(stratum), np.int8)
    part[np.argsort(stratum, kind="stable")] = np.arange(len(stratum)) % parts
    return part[event]
