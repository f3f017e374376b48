"""Whether a tree is one of the training trees, or could hide their events."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..data.provenance import Source
from .fold_rule import ASSUME_NEW

if TYPE_CHECKING:
    from .model import Model

# Reads a tree, in parts of (entry numbers, rows). Called only if there is cause for doubt.
Reader: TypeAlias = Callable[[], Iterable[tuple[Array, Array]]]

# An unrelated tree passes for a shifted copy once in 200,000 times with this many examples.
_LEAST_EXAMPLES = 10


def example_rows(n_rows: int, n_examples: int) -> Array:
    """The training rows that a model keeps as examples."""
    return np.linspace(0, n_rows - 1, min(n_rows, n_examples), dtype=int)


def training_file(model: "Model", source: Source, read: Reader, assume_new: bool) -> int | None:
    """The index of the training tree whose entry numbers hold in `source`, if there is one.

    This is for a model without ids. It refuses a tree in which training events could go
    unrecognised.
    """
    file = model.rule.index_of(source)
    if file is not None or assume_new or not source.entries:
        return file
    relatives = [s for s in model.sources if s.uuid == source.uuid or s.path == source.path]
    remade = [s for s in relatives if s.uuid != source.uuid and s.tree == source.tree]
    if relatives and not remade:
        raise shares_file(source, relatives[0].tree)
    file = _same_entries(model, source, read)
    if file is None and remade and _has_changed(model, remade[0], read):
        raise _unrecognisable(f"{source} was made anew since the training, with other values")
    return file


def _same_entries(model: "Model", source: Source, read: Reader) -> int | None:
    """The training tree that `source` repeats entry by entry. Raises if it only nearly does."""
    events = model.rule.events
    rows = example_rows(len(events["fold"]), len(model.examples))
    files, entries = events["file"][rows], events["entry"][rows]
    candidates = [
        file
        for file, one in enumerate(model.sources)
        if one.entries == source.entries and np.count_nonzero(files == file) >= _LEAST_EXAMPLES
    ]
    if not candidates:
        return None
    theirs, found = np.empty_like(model.examples), np.zeros(len(rows), bool)
    for numbers, X in read():
        _, example, row = np.intersect1d(entries, numbers, return_indices=True)
        for i, j in zip(example, row, strict=True):
            theirs[entries == entries[i]], found[entries == entries[i]] = X[j], True
    for file in candidates:
        own = found & (files == file)
        if np.count_nonzero(own) < _LEAST_EXAMPLES:
            continue
        if np.array_equal(model.examples[own], theirs[own], equal_nan=True):
            return file
        if _lie_close(model.examples[own], theirs[own]):
            raise _unrecognisable(
                f"{source} follows {model.sources[file]} entry by entry, with other values"
            )
    return None


def _lie_close(ours: Array, theirs: Array) -> bool:
    """Whether a row is nearer to its partner than to 90% of the other rows, on average."""
    ranks = rankdata(np.fmax(np.r_[ours, theirs], -np.inf), axis=0)
    distance = cdist(*np.split(ranks, 2), "cityblock")
    as_near = np.count_nonzero(distance <= distance.diagonal()[:, None], axis=1) - 1
    return bool(as_near.mean() < 0.1 * (len(ours) - 1))


def _has_changed(model: "Model", earlier: Source, read: Reader) -> bool:
    """Whether training events are gone and unknown rows have come. One alone is harmless."""
    events = model.rule.events
    lost, unknown = events["key"][events["file"] == model.sources.index(earlier)], False
    for _, X in read():
        keys, known = model.rule.look_up(X)
        lost, unknown = lost[~np.isin(lost, keys[known])], unknown or not known.all()
    return unknown and len(lost) > 0


def shares_file(source: Source, trained_on: str) -> RootCVError:
    """The error for another tree of a file with training events."""
    return _unrecognisable(f"{source} shares its file with the training events of {trained_on!r}")


def _unrecognisable(sign: str) -> RootCVError:
    return RootCVError(
        f"{sign}, so it may hold a shifted copy of training events, which cannot be recognised "
        f"without event ids. Train with event_id=... to score such variations. {ASSUME_NEW}"
    )


def refuse_entry_numbers(
    model: "Model", source: Source, event_id: str, aliases: Mapping[str, Iterable[str]]
) -> None:
    """Raise if `event_id` is made from `Entry$`, and `source` is not a training tree."""
    texts = [event_id]
    for text in texts:  # grows as aliases lead to others
        used = [one for name in aliases if name in text for one in aliases[name]]
        texts += [one for one in dict.fromkeys(used) if one not in texts]
    if any("Entry$" in text for text in texts) and model.rule.index_of(source) is None:
        raise RootCVError(
            f"The event id {event_id!r} counts entries, so it would not follow an event into "
            f"{source} if that is a skimmed or merged copy. {ASSUME_NEW}"
        )


def is_same_formula(one: str, other: str) -> bool:
    return "".join(one.split()) == "".join(other.split())
