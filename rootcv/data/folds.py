"""Which fold each event is tested in."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError, suggest, whole_number
from .dataset import Dataset
from .events import exact_ids, magnitudes
from .grouping import is_constant_within, numbered, same_origin
from .stratify import deal
from .task import Task

_KINDS = ("stratified", "by_event")


@dataclass(frozen=True)
class Folds:
    """A rule that splits events into `k` folds and keeps the rows of one event together.

    Parameters
    ----------
    k
        The number of folds.
    kind
        "stratified" or "by_event"; see the methods of those names.
    seed
        Seed of stratified folds.

    Examples
    --------
    >>> import rootcv
    >>> print(rootcv.Folds(5, seed=1))
    5 stratified folds (seed 1)
    """

    k: int
    kind: Literal["stratified", "by_event"] = "stratified"
    seed: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", whole_number("The number of folds", self.k, 2))
        object.__setattr__(self, "seed", whole_number("seed", self.seed, 0))
        if self.kind not in _KINDS:
            raise RootCVError(f"Unknown kind of folds {self.kind!r}. {suggest(self.kind, _KINDS)}")

    def __str__(self) -> str:
        if self.kind == "by_event":
            return f"{self.k} folds by event id"
        return f"{self.k} stratified folds (seed {self.seed})"

    @classmethod
    def stratified(cls, k: int, *, seed: int = 0) -> "Folds":
        """Random folds that share out each class and each sample as evenly as can be.

        Parameters
        ----------
        k
            The number of folds.
        seed
            Another seed gives other folds.

        Returns
        -------
        Folds
            For `folds=` of `cross_validate` and `tune`.

        Examples
        --------
        >>> import rootcv
        >>> rootcv.Folds.stratified(5).kind
        'stratified'
        """
        return cls(k, "stratified", seed)

    @classmethod
    def by_event(cls, k: int) -> "Folds":
        """Folds by `abs(event_id) % k`, which any other program can repeat.

        Parameters
        ----------
        k
            The number of folds.

        Returns
        -------
        Folds
            For `folds=` of `cross_validate` and `tune`.

        Examples
        --------
        >>> import rootcv
        >>> print(rootcv.Folds.by_event(4))
        4 folds by event id
        """
        return cls(k, "by_event")

    @classmethod
    def resolve(cls, folds: "int | Folds", data: Dataset) -> "Folds":
        """What `folds=` means: a number is by event if `data` has event ids, else stratified.

        :meta private:
        """
        if isinstance(folds, Folds):
            return folds
        return cls.stratified(folds) if data.event_id is None else cls.by_event(folds)

    def of_ids(self, event_id: Any) -> Array:
        """The fold of each event id, for folds by event.

        Parameters
        ----------
        event_id
            Whole numbers.

        Returns
        -------
        ndarray
            `abs(event_id) % k` in exact integers, as int32.

        Examples
        --------
        >>> import rootcv
        >>> rootcv.Folds.by_event(2).of_ids([16777217, -4]).tolist()
        [1, 0]
        """
        if self.kind != "by_event":
            raise RootCVError("Stratified folds do not follow from the event ids alone.")
        return _remainders(magnitudes(exact_ids(event_id)), self.k)

    def assign(self, data: Dataset) -> Array:
        """Split a dataset so that every fold holds every class.

        Parameters
        ----------
        data
            The events.

        Returns
        -------
        ndarray
            Each row's fold, 0 … k−1, as int32.

        Examples
        --------
        >>> import rootcv
        >>> int(rootcv.Folds(3).assign(rootcv.toy.toy_dataset(30)).max())
        2
        """
        task, labels = data.task, data.labels
        _require_events(task, labels, None, self.k, "folds")
        if self.kind == "stratified":
            return _stratified(task, labels, data.sample, data.units, self.k, [self.seed], "folds")
        if data.event_id is None:
            raise RootCVError(
                "Folds by event need event ids, and this dataset has none. "
                f"Give event_id= when making it, or use Folds.stratified({self.k})."
            )
        fold = self.of_ids(data.event_id)
        if gaps := _gaps(task, fold, labels, self.k):
            raise RootCVError(
                f"With {self.k} folds by abs({data.recipe.event_id or 'event_id'}) % {self.k}, "
                f"{gaps}. {_remedy(data, data.event_id, self.k)}"
            )
        origins = same_origin(data.file, data.entry)
        if origins is not None and not is_constant_within(origins, fold):
            raise RootCVError(
                "Copies of one tree entry have different event ids, so folds by event would "
                f"part them. Give them the same id, or use Folds.stratified({self.k})."
            )
        return fold

    def inner(self, data: Dataset, rows: Array, outer_fold: int, n: int, seed: int) -> Array:
        """Split `rows`, the training rows of `outer_fold`, into `n` folds; int32, one per row.

        No label or weight of any other row is looked at, so the test fold cannot steer a search.

        :meta private:
        """
        n = whole_number("inner_folds", n, 2)
        seeds = [whole_number("seed", seed, 0), self.seed, int(outer_fold) + 1]
        what = f"inner folds in the training events of fold {outer_fold}"
        task, labels = data.task, data.labels[rows]
        _require_events(task, labels, None, n, what)
        units = None if data.units is None else numbered(data.units[rows])
        if self.kind == "by_event" and data.event_id is not None:
            # id % n would repeat the outer split whenever n and k share a factor.
            fold = _remainders(magnitudes(data.event_id[rows]) // np.uint64(self.k), n)
            if not _gaps(task, fold, labels, n) and (
                units is None or is_constant_within(units, fold)
            ):
                return fold
        return _stratified(task, labels, data.sample[rows], units, n, seeds, what)


def fold_rows(fold: Array, k: int = 0) -> list[Array]:
    """The rows of each fold in rising order, for at least `k` folds."""
    small = fold.astype(np.min_scalar_type(fold.max(initial=0)))  # numpy sorts these by radix
    return np.split(np.argsort(small, kind="stable"), np.bincount(small, minlength=k).cumsum()[:-1])


def _remainders(ids: Array, k: int) -> Array:
    return (ids % np.uint64(k)).astype(np.int32)


def _stratified(
    task: Task, y: Array, sample: Array, groups: Array | None, k: int, seeds: list[int], what: str
) -> Array:
    if groups is not None:
        _require_events(task, y, groups, k, what)
    fold = deal(
        task.fit_labels(y), len(task.names), sample, groups, k, np.random.default_rng(seeds)
    )
    if gaps := _gaps(task, fold, y, k):
        raise RootCVError(f"With {k} {what}, {gaps}. Use fewer folds.")
    return fold


def _require_events(task: Task, y: Array, groups: Array | None, k: int, what: str) -> None:
    for label, name in task.names.items():
        in_class = y == label
        count = np.count_nonzero(in_class if groups is None else np.bincount(groups[in_class]))
        if count < k:
            shared = "" if groups is None else " (rows with one event id or origin count once)"
            raise RootCVError(
                f"Cannot make {k} {what}: there are only {count} {name} events{shared}, and "
                "each fold needs one. Use fewer folds or more events."
            )


def _gaps(task: Task, fold: Array, y: Array, k: int) -> str:
    """The folds that lack a class, in words; empty if there are none."""
    lacks = task.totals(fold, k, y) == 0
    empty = lacks.all(axis=1)
    faults = {"be empty": empty} | {
        f"have no {name} events": lacks[:, label] & ~empty for label, name in task.names.items()
    }
    return " and ".join(
        f"{_listed(np.flatnonzero(folds))} would {fault}"
        for fault, folds in faults.items()
        if folds.any()
    )


def _listed(folds: Array) -> str:
    more = f" and {len(folds) - 12} more" if len(folds) > 12 else ""
    return f"fold{'s' * (len(folds) > 1)} {', '.join(map(str, folds[:12]))}{more}"


def _remedy(data: Dataset, event_id: Array, k: int) -> str:
    """Advice on by-event folds with gaps. What can be tried on the ids is tried first."""
    task, y, ids = data.task, data.labels, magnitudes(event_id)
    formula = data.recipe.event_id or "event_id"
    options = []
    if reduced := re.fullmatch(r"(.+?)\s*%\s*\d+\s*", formula):
        options.append(f'event_id="{reduced[1]}" (the folds take the remainder themselves)')
    step = int(np.gcd.reduce(ids - ids.min()))
    if step > 1 and not _gaps(task, _remainders(ids // np.uint64(step), k), y, k):
        term = formula if formula.isidentifier() else f"({formula})"
        term = f"abs({formula})" if event_id.min() < 0 else term
        offset = int(ids.min()) % step
        term = f"({term} - {offset})" if offset else term
        options.append(f'event_id="{term} / {step}" (the ids come in steps of {step})')
    for other in (k + 1, k - 1, k + 2):
        if other >= 2 and not _gaps(task, _remainders(ids, other), y, other):
            options.append(f"Folds.by_event({other})")
            break
    if min(len(np.unique(event_id[y == label])) for label in task.names) >= k:
        options.append(f"Folds.stratified({k})")
    else:
        options.append("an event_id that tells events apart (event_id=False for none)")
    return f"Use {', or '.join(options)}."
