"""Sorting events into categories, each of which gets a training of its own."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..core.names import distinct_names

NO_CATEGORY = -1
_MOST = 1000


def category_of(
    masks: Mapping[str, Array], where: Callable[[int], str] = "in row {}".format
) -> Array:
    """The index of the one mask that each row passes, as int16, or `NO_CATEGORY`."""
    if not 0 < len(masks) <= _MOST:
        raise RootCVError(f"Give from 1 to {_MOST} categories, not {len(masks)}.")
    names = list(masks)
    category = np.full(len(masks[names[0]]), NO_CATEGORY, np.int16)
    for index, (name, mask) in enumerate(masks.items()):
        if len(both := np.flatnonzero(mask & (category != NO_CATEGORY))):
            raise RootCVError(
                f"The categories {names[category[both[0]]]!r} and {name!r} overlap: both hold the "
                f"event {where(both[0])}. An event may be in one category at most."
            )
        category[mask] = index
    return category


def categories_in_memory(
    categories: Mapping[str, Any],
    named: Any,
    aliases: Mapping[str, str] | None = None,
) -> Array:
    """`category_of` for named columns. Each category is a cut on them, or a mask."""
    from ..formula.memory import in_memory  # awkward is slow to import

    if not isinstance(categories, Mapping):
        raise RootCVError("categories must be a dict from names to cuts.")
    columns, masks = in_memory(named, aliases), {}
    for name in distinct_names("categories", list(categories)):
        cut = categories[name]
        masks[name] = mask = columns.mask(cut) if isinstance(cut, str) else np.asarray(cut)
        if mask.dtype != bool or mask.shape != (len(columns.entries),):
            raise RootCVError(f"The category {name!r} must be a cut, or a mask of the rows.")
    return category_of(masks)
