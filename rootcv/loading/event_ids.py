"""Find the branches that name an event, and make sure that they do."""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..data.dataset import Dataset
from ..data.provenance import Source
from ..io.columns import stream
from ..io.conventions import (
    CANDIDATE_COUNTERS,
    CANDIDATE_TOTALS,
    EVENT_COUNTERS,
    EVENT_NUMBERS,
    RUN_NUMBERS,
)
from ..io.tree import Tree

_CHOOSE = "Choose with event_id=..., or event_id=False for none."
# Fewer rows with one id may well be the candidates of one event.
_CANDIDATES_OF_SAMPLE, _CANDIDATES_OF_TREE = 10, 100


class IdBranches:
    """The conventional branches of each tree of a load."""

    def __init__(self) -> None:
        self._events: dict[Source, list[str]] = {}
        self._counters: dict[Source, list[str]] = {}
        self._runs: list[list[str]] = []

    def look_at(self, tree: Tree) -> None:
        events = self._events[tree.source] = tree.conventional(EVENT_NUMBERS)
        counters = self._counters[tree.source] = tree.conventional(EVENT_COUNTERS)
        self._runs.append(tree.conventional(RUN_NUMBERS))
        # Without the total beside it, nCandidate may be the length of an array.
        if not events and not counters and tree.conventional(CANDIDATE_TOTALS):
            _refuse_candidates(tree)

    def choose(self) -> tuple[str, ...]:
        """The run branch if all trees have one, then the event branch; nothing without that."""
        event = _in_all(self._events) or _in_all(self._counters)
        runs = [name for name in self._runs[0] if all(name in found for found in self._runs)]
        return (*runs[:1], event) if event else ()


def _in_all(found: dict[Source, list[str]]) -> str | None:
    names = sorted({name for own in found.values() for name in own})
    if not names:
        return None
    if len(names) > 1:
        listed = ", ".join(map(repr, names))
        raise RootCVError(f"Several branches look like the event number: {listed}. {_CHOOSE}")
    has = next(source for source, own in found.items() if own)
    for source, own in found.items():
        if not own:
            raise RootCVError(
                f"{has} has the event number {names[0]!r}, but {source} does not. {_CHOOSE}"
            )
    return names[0]


def _refuse_candidates(tree: Tree) -> None:
    """Candidates of one event are alike, and in different folds they would flatter the result."""
    for name in tree.conventional(CANDIDATE_COUNTERS):
        if any(chunk.values(name).any() for chunk in stream(tree, None, [name])):
            raise RootCVError(
                f"{name!r} shows that {tree} has several candidates per event, but no branch "
                "looks like the event number. Give event_id= a branch, or a list of values that "
                "the candidates of an event share; or event_id=False to treat each as an event."
            )


def require_varying(data: Dataset, doubtful: bool) -> None:
    """Refuse ids that would put a sample into one fold.

    An id is `doubtful` if it was guessed, or is made of values, which may have a default such as
    −999. It is then also refused if it is mostly one number in some tree.
    """
    assert data.event_id is not None
    formulas = ", ".join(map(repr, data.recipe.fold_formulas))
    stops = np.cumsum([sample.kept for sample in data.samples])
    for sample, stop in zip(data.samples, stops, strict=True):
        rows = slice(stop - sample.kept, stop)
        ids, files = data.event_id[rows], data.file[rows]
        if len(ids) >= _CANDIDATES_OF_SAMPLE and ids[0] == ids[-1] and (ids == ids[0]).all():
            fault = f"is the same in all {len(ids)} rows of"
        elif not doubtful or not (fault := _mostly_one(ids, files, data.sources)):
            continue
        raise RootCVError(
            f"The event id {formulas} {fault} the sample {sample.name!r}, "
            "so these would be one event in one fold. Give event_id= a branch that is filled, a "
            'list of values that name an event, such as ["eta_1", "phi_1"], or False for none.'
        )


def _mostly_one(ids: Array, files: Array, sources: Sequence[Source]) -> str:
    starts = np.flatnonzero(files[1:] != files[:-1]) + 1
    for start, own in zip([0, *starts], np.split(ids, starts), strict=True):
        if len(own) >= _CANDIDATES_OF_TREE:
            usual = np.partition(own, len(own) // 2)[len(own) // 2]  # a majority holds the median
            if (count := np.count_nonzero(own == usual)) > len(own) / 2:
                return (
                    f"is the same in {count} of the {len(own)} rows of {sources[files[start]]} in"
                )
    return ""
