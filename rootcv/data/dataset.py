"""The events of a study, in memory."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from .columns import as_matrix, real_numbers
from .events import event_groups, exact_ids
from .provenance import Recipe, SampleInfo, Source
from .summary import summarise
from .task import BINARY, Task

DTYPES = {"X": "f4", "y": "i1", "weight": "f8", "sample": "i2", "file": "i4", "entry": "i8"}
_COLUMNS = (*DTYPES, "event_id", "train_weight")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Dataset:
    """The events of a study, one row each, made by `rootcv.load` or `Dataset.from_arrays`.

    `print(data)` shows the samples, their yields and the range of each variable.

    Attributes
    ----------
    X, variables
        Events × variables as float32, with NaN for a missing value, and the columns' names.
    y, weight
        1 for signal and 0 for background, and the signed event weights.
    event_id, spectators
        The ids if there are any, and columns by name that are not trained on.
    sample, file, entry
        Each row's index in `samples` and in `sources`, and its entry in that tree.
    samples, sources, friends
        The samples as they were loaded, their trees, and the friends of these.
    train_weight
        A factor on each weight for training alone, or None.
    task, recipe, notes
        What is to be learned, the formulas that made the rows, and remarks on the load.

    Examples
    --------
    >>> import rootcv
    >>> data = rootcv.toy.toy_dataset(300)
    >>> data.X.shape, data.variables[0]
    ((600, 4), 'm_bb')
    """

    X: Array  # events × variables, C-contiguous float32, NaN = missing
    y: Array  # int8, 1 = signal
    weight: Array  # float64, signed
    variables: list[str]
    event_id: Array | None = None  # int64, or uint64 when the ids need it
    spectators: dict[str, Array] = field(default_factory=dict)
    train_weight: Array | None = None  # float64 factor for training alone
    sample: Array  # int16 index into `samples`
    file: Array  # int32 index into `sources`; -1 for rows from arrays
    entry: Array  # int64 entry in its tree, or row in the arrays
    samples: tuple[SampleInfo, ...]
    sources: tuple[Source, ...] = ()
    friends: tuple[Source, ...] = ()  # the friend trees of `sources`
    recipe: Recipe
    notes: tuple[str, ...] = ()
    task: Task = BINARY

    def __len__(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        n_signal = np.count_nonzero(self.y)
        return (
            f"<Dataset: {n_signal} signal and {len(self) - n_signal} background events, "
            f"{len(self.variables)} variables>"
        )

    def __str__(self) -> str:
        return summarise(self)

    def _repr_html_(self) -> str:
        from ..report.html import dataset_html

        return dataset_html(self)

    @cached_property
    def groups(self) -> Array | None:
        """A number 0, 1, ... shared by the rows of one event; None if each row is its own."""
        return event_groups(self.event_id, self.file, self.entry)

    def subset(self, rows: Any) -> "Dataset":
        """Some of the events.

        Parameters
        ----------
        rows
            A mask, a slice or an array of row numbers.

        Returns
        -------
        Dataset
            Its `samples` still describe the whole load.

        Examples
        --------
        >>> import rootcv
        >>> data = rootcv.toy.toy_dataset(300)
        >>> len(data.subset(data.y == 1))
        300
        """

        def pick(column: Array | None) -> Any:
            return None if column is None else np.ascontiguousarray(column[rows])

        return replace(
            self,
            spectators={name: pick(column) for name, column in self.spectators.items()},
            **{name: pick(getattr(self, name)) for name in _COLUMNS},
        )

    def to_dataframe(self) -> Any:
        """The events as a pandas table.

        Returns
        -------
        DataFrame
            Variables, spectators, `is_signal`, weights, event id and origin. A column whose name is
            taken already gets a trailing underscore.

        Examples
        --------
        >>> import rootcv
        >>> data = rootcv.toy.toy_dataset(300)
        >>> int(data.to_dataframe()["is_signal"].sum())
        300
        """
        import pandas

        own = {
            "is_signal": self.y.astype(bool),
            "weight": self.weight,
            "train_weight": self.train_weight,
            "event_id": self.event_id,
            "sample": pandas.Categorical.from_codes(self.sample, [s.name for s in self.samples]),
            "file": pandas.Categorical.from_codes(self.file, list(map(str, self.sources))),
            "entry": self.entry,
        }
        columns = dict(zip(self.variables, self.X.T, strict=True))
        for name, column in [*self.spectators.items(), *own.items()]:
            while name in columns:
                name += "_"
            if column is not None:
                columns[name] = column
        return pandas.DataFrame(columns)

    @classmethod
    def from_arrays(
        cls,
        X: Any,
        y: Any,
        *,
        weight: Any = None,
        variables: Iterable[str] | None = None,
        event_id: Any = None,
        spectators: Any = None,
    ) -> "Dataset":
        """A dataset from events that are in memory already, in the caller's row order.

        Parameters
        ----------
        X
            Events × variables, or named columns: a DataFrame, a dict of arrays or an array of
            records. A C-contiguous float32 array is shared, not copied.
        y
            1 for signal and 0 for background.
        weight
            The signed event weights; by default 1.
        variables
            Names the columns of an array, or picks named ones.
        event_id
            A whole number for each row. Rows with the same id share a fold.
        spectators
            Columns by name that are kept but not trained on.

        Returns
        -------
        Dataset
            Ready for `cross_validate` and `tune`.

        Examples
        --------
        >>> import rootcv
        >>> rootcv.Dataset.from_arrays({"pt": [31.0, 52.5, 20.1]}, [1, 1, 0])
        <Dataset: 2 signal and 1 background events, 1 variables>
        """
        X, names = as_matrix(X, variables)
        n = len(X)
        label = getattr(y, "name", None)
        y = _labels(_one_per_row("y", real_numbers("y", y, np.float64), n))
        if label in names and np.array_equal(X[:, names.index(label)], y):
            raise RootCVError(
                f"The label {label!r} is among the variables, so any classifier would be perfect. "
                "Pick the others with variables=."
            )
        weight = np.ones(n) if weight is None else real_numbers("weight", weight, np.float64)
        bad = np.flatnonzero(~np.isfinite(_one_per_row("weight", weight, n)))
        if len(bad):
            raise RootCVError(f"Weights must be finite, but row {bad[0]} has {weight[bad[0]]}.")
        if event_id is not None:
            event_id = _one_per_row("event_id", exact_ids(event_id), n)
        if spectators is not None and not hasattr(spectators, "items"):
            raise RootCVError("spectators must map names to arrays, as a dict or DataFrame does.")
        counts = np.bincount(y).tolist()
        return cls(
            X=X,
            y=y,
            weight=weight,
            variables=names,
            event_id=event_id,
            spectators={
                str(name): _one_per_row(f"Spectator {name!r}", np.asarray(column), n)
                for name, column in ({} if spectators is None else spectators).items()
            },
            sample=(1 - y).astype(np.int16),
            file=np.full(n, -1, np.int32),
            entry=np.arange(n, dtype=np.int64),
            samples=tuple(
                SampleInfo(name, label, counts[label], counts[label], counts[label])
                for label, name in BINARY.names.items()
            ),
            recipe=Recipe(tuple(names)),
        )


def _one_per_row(what: str, column: Array, n: int) -> Array:
    if column.shape != (n,):
        raise RootCVError(f"{what} must have one value per row of X ({n}), not {column.shape}.")
    return column


def _labels(y: Array) -> Array:
    other = y[(y != 0) & (y != 1)]
    if len(other):
        raise RootCVError(f"y must be 1 for signal and 0 for background, but has {other[0]:g}.")
    for label, name in BINARY.names.items():
        if not (y == label).any():
            raise RootCVError(f"There are no {name} events: y is never {label}.")
    return y.astype(np.int8)
