"""Which fold's classifier scores an event, so that none scores an event it trained on."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..data.dataset import Dataset
from ..data.fingerprint import fingerprints, fold_of_new
from ..data.folds import Folds
from ..data.provenance import Source

UNKNOWN, SEVERAL = -1, -2
ASSUME_NEW = "If none of these events was trained on, pass assume_new=True."


class Choice(NamedTuple):
    """Per row: the fold that scores it, and whether it matched a training event."""

    fold: Array
    recognised: Array


class _Lookup:
    """The fold of a key: `UNKNOWN` if there is none, `SEVERAL` if it lies in more than one."""

    def __init__(self, keys: Array, fold: Array) -> None:
        order = np.argsort(keys)
        self._keys, self._fold = keys[order], fold[order]
        del order
        torn = (self._keys[1:] == self._keys[:-1]) & (self._fold[1:] != self._fold[:-1])
        self._fold[np.searchsorted(self._keys, self._keys[1:][torn])] = SEVERAL
        self.has_several = bool(torn.any())

    def __call__(self, keys: Array) -> Array:
        found = np.full(len(keys), UNKNOWN, np.int32)
        if len(self._keys):
            order = np.argsort(keys)  # a search in order is several times faster
            wanted = keys[order]
            place = np.minimum(np.searchsorted(self._keys, wanted), len(self._keys) - 1)
            hit = self._keys[place] == wanted
            found[order[hit]] = self._fold[place[hit]]
        return found


@dataclass(frozen=True, eq=False)
class FoldRule:
    """The folds, and what they need to remember of the training events.

    `events` is empty for folds by event. Otherwise it has each training row's `fold` and `key`,
    which is the event id if there is one. Without ids the key is the row's fingerprint, and
    `file` and `entry` give its origin.
    """

    folds: Folds
    uses_ids: bool
    sources: tuple[Source, ...]
    events: dict[str, Array]

    @classmethod
    def of(cls, folds: Folds, data: Dataset, fold: Array) -> "FoldRule":
        """The rule under which `data` was split into `fold`. It shares no array with the user."""
        events = {}
        if folds.kind == "stratified":
            events["fold"] = fold.astype(np.int16 if folds.k < 2**15 else np.int32)
            if data.event_id is None:
                events |= {"key": fingerprints(data.X), "file": data.file, "entry": data.entry}
            else:
                events["key"] = data.event_id.astype(np.uint64)
        return cls(folds, data.event_id is not None, data.sources, events)

    def check(self) -> None:
        """Raise if the arrays, which may come from a file, do not fit the folds."""
        needed = {"fold", "key"} if self.uses_ids else {"fold", "key", "file", "entry"}
        if set(self.events) != (needed if self.folds.kind == "stratified" else set()):
            raise RootCVError("The list of training events is incomplete.")
        fold = self.events.get("fold", np.zeros(0, int))
        if fold.dtype.kind != "i" or ((fold < 0) | (fold >= self.folds.k)).any():
            raise RootCVError("The fold of a training event is out of range.")

    def index_of(self, source: Source) -> int | None:
        """The place of `source` among the training trees, also if its file was moved or copied."""
        if source in self.sources:  # files can share a UUID: ROOT's "reproducible" ones all do
            return self.sources.index(source)
        known = [(one.uuid, one.tree, one.entries) for one in self.sources]
        identity = source.uuid, source.tree, source.entries
        return known.index(identity) if identity in known else None

    @property
    def is_ambiguous(self) -> bool:
        """Whether some training rows of different folds are equal in every variable."""
        return self._by_key.has_several

    def choose(
        self,
        X: Array,
        event_id: Array | None,
        origin: tuple[Array, Array] | None,
        assume_new: bool,
    ) -> Choice:
        """The folds of the rows `X`. `origin` is their training file (or −1) and entry."""
        nobody = np.zeros(len(X), bool)
        if not self.uses_ids:
            key = fingerprints(X)
            known = self._recognise(key, origin, assume_new)
        elif event_id is None:
            return Choice(fold_of_new(fingerprints(X), self.folds.k), nobody)
        elif self.folds.kind == "by_event":
            return Choice(self.folds.of_ids(event_id), nobody)
        else:
            key, known = fingerprints(X), self._by_key(event_id.view(np.uint64))
        return Choice(np.where(known < 0, fold_of_new(key, self.folds.k), known), known >= 0)

    def of_training_matrix(self, X: Array) -> Choice | None:
        """The folds of `X` if it is the training rows in order, which tells equal rows apart."""
        if self.uses_ids or len(X) != len(keys := self.events["key"]):
            return None
        if all(np.array_equal(fingerprints(X[:stop]), keys[:stop]) for stop in (16, None)):
            return Choice(self.events["fold"].astype(np.int32), np.ones(len(X), bool))
        return None

    def _recognise(self, key: Array, origin: tuple[Array, Array] | None, assume_new: bool) -> Array:
        known = self._by_key(key)
        doubtful = known == SEVERAL
        unseen = known == UNKNOWN
        if origin is not None:
            file, entry = origin
            unseen &= file < 0  # in a training tree, any other entry was cut or not drawn
            placed = np.where(file < 0, UNKNOWN, self._by_origin(self._origin_keys(file, entry)))
            # The entry says one fold and the values another if the tree was rewritten in place.
            torn = (placed >= 0) & (known >= 0) & (placed != known)
            doubtful = (doubtful & (file < 0)) | torn
            known = np.where(placed >= 0, placed, known)
        if unseen.any() and not assume_new:
            raise RootCVError(
                "Some rows are not training events, and without event ids a new event cannot be "
                "told from a shifted copy of one that was trained on. For collision data and "
                "independent samples, pass assume_new=True. To score systematic variations, train "
                'with event_id="event", or with values that they leave alone, as in '
                'event_id=["eta_1", "phi_1"].'
            )
        if doubtful.any() and not assume_new:
            raise RootCVError(
                "Some rows match training events of several folds, since these have the same "
                "value in every variable, so any classifier may have trained on them. Score the "
                f"training files themselves, or train with event ids. {ASSUME_NEW}"
            )
        return known

    def _origin_keys(self, file: Array, entry: Array) -> Array:
        return entry * (len(self.sources) + 1) + (file + 1)

    @cached_property
    def _by_key(self) -> _Lookup:
        return _Lookup(self.events["key"], self.events["fold"])

    @cached_property
    def _by_origin(self) -> _Lookup:
        keys = self._origin_keys(self.events["file"], self.events["entry"])
        return _Lookup(keys, self.events["fold"])
