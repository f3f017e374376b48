"""Whether a tree is one of the training trees, and whether its event ids can be trusted."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..data.fingerprint import fingerprints
from ..data.provenance import Source
from .fold_rule import ASSUME_NEW

if TYPE_CHECKING:
    from .model import Model

# Reads the variables of a tree, in parts of (entry numbers, rows).
Reader: TypeAlias = Callable[[], Iterable[tuple[Array, Array]]]


def training_file(model: "Model", source: Source, read: Reader) -> int | None:
    """For a model without ids, the training tree whose entry numbers hold in `source`, if any.

    That is the tree itself, or one that has all its training rows at the same entries. The
    second takes a read, and matters only where the values alone do not give the fold.
    """
    rule = model.rule
    if (file := rule.index_of(source)) is not None:
        return file
    alike = [file for file, one in enumerate(rule.sources) if one.entries == source.entries]
    if not (alike and rule.is_ambiguous):
        return None
    keys = np.zeros(source.entries, np.uint64)
    for entries, X in read():
        keys[entries] = fingerprints(X)
    for file in alike:
        own = rule.events["file"] == file
        if own.any() and np.array_equal(keys[rule.events["entry"][own]], rule.events["key"][own]):
            return file
    return None


def refuse_entry_numbers(
    model: "Model", source: Source, event_id: Sequence[str], aliases: Mapping[str, Iterable[str]]
) -> None:
    """Raise if the parts of `event_id` use `Entry$`, and `source` is not a training tree."""
    texts = list(event_id)
    for text in texts:  # grows as aliases lead to others
        used = [one for name in aliases if name in text for one in aliases[name]]
        texts += [one for one in dict.fromkeys(used) if one not in texts]
    if any("Entry$" in text for text in texts) and model.rule.index_of(source) is None:
        raise RootCVError(
            f"The event id {', '.join(map(repr, event_id))} counts entries, so it would not follow "
            f"an event into {source} if that is a skimmed or merged copy. {ASSUME_NEW}"
        )


def is_same_id(one: Sequence[str], other: Sequence[str]) -> bool:
    return ["".join(text.split()) for text in one] == ["".join(text.split()) for text in other]
