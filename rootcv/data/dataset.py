"""The events of a study, in memory."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError, suggest
from ..core.names import distinct_names
from .grouping import copies, joined, joint_key, numbered, same_origin
from .in_memory import array_fields, task_of
from .provenance import Recipe, SampleInfo, Source
from .summary import summarise
from .task import BINARY, Task

DTYPES = {"X": "f4", "y": "i1", "weight": "f8", "sample": "i2", "file": "i4", "entry": "i8"}
_COLUMNS = (*DTYPES, "event_id", "run", "train_weight", "category")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Dataset:
    """The events of a study, one row each, made by `rootcv.load` or `Dataset.from_arrays`.

    `print(data)` shows the samples, their yields and the range of each variable.

    Attributes
    ----------
    X, variables
        Events × variables as float32, with NaN for a missing value, and the columns' names.
    y, weight
        What is to be learned, and the signed event weights. `y` is 1 for signal and 0 for
        background, or an index into `classes`, or the target of a regression.
    run, category
        What tells apart events with one id, and each row's index into `categories`; or None.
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
    y: Array  # int8 label, or float64 target
    weight: Array  # float64, signed
    variables: list[str]
    event_id: Array | None = None  # int64, or uint64 when the ids need it
    run: Array | None = None  # int64 that tells apart events with one id
    category: Array | None = None  # int16 index into `categories`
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
        return f"<Dataset: {self.counts()}, {len(self.variables)} variables>"

    def __str__(self) -> str:
        return summarise(self)

    def _repr_html_(self) -> str:
        from ..report.html import dataset_html

        return dataset_html(self)

    def counts(self) -> str:
        """The events of each class, in words.

        :meta private:
        """
        if not self.task.classes:
            return f"{len(self)} events"
        counts = np.bincount(self.y, minlength=len(self.task.classes))
        *first, last = (f"{counts[label]} {name}" for label, name in self.task.names.items())
        return f"{', '.join(first)} and {last} events"

    @property
    def classes(self) -> list[str]:
        """The names of the classes, which `y` indexes; none for a regression."""
        return list(self.task.classes)

    @property
    def categories(self) -> list[str]:
        """The names of the categories, which `category` indexes."""
        return list(self.recipe.categories)

    @property
    def target(self) -> Array:
        """What a regression is to predict."""
        self.task.require("regression", "target")
        return self.y

    @property
    def labels(self) -> Array:
        """Each row's class; all 0 for a regression."""
        return self.y if self.task.classes else np.zeros(len(self), np.int8)

    @cached_property
    def groups(self) -> Array | None:
        """A number 0, 1, ... shared by the rows of one event; None if each row is its own."""
        if self._by_id is None or self.event_id is None:
            return self.copies
        parts = self.event_id, self.file, *([] if self.run is None else [self.run])
        return joined(numbered(joint_key(*parts)), self.copies)

    @cached_property
    def units(self) -> Array | None:
        """Like `groups`, for rows that share a fold: equal ids in other trees or runs do too."""
        return joined(self._by_id, self.copies)

    @cached_property
    def _by_id(self) -> Array | None:
        return numbered(self.event_id)

    @cached_property
    def copies(self) -> Array | None:
        """Like `groups`, for the rows with one origin or, beyond chance, the same values.

        :meta private:
        """
        return joined(same_origin(self.file, self.entry), copies(self.X))

    def column(self, name: str) -> Array:
        """One variable or spectator.

        Parameters
        ----------
        name
            Its name.

        Returns
        -------
        ndarray
            Its value in each event.

        Examples
        --------
        >>> import rootcv
        >>> rootcv.toy.toy_dataset(300).column("m_bb").shape
        (600,)
        """
        if name not in (known := self.named_columns()):
            raise RootCVError(f"There is no variable or spectator {name!r}. {suggest(name, known)}")
        return known[name]

    def named_columns(self) -> dict[str, Array]:
        """The spectators and variables by name.

        :meta private:
        """
        return self.spectators | dict(zip(self.variables, self.X.T, strict=True))

    def select(self, names: Iterable[str]) -> "Dataset":
        """The same events with fewer variables. The others become spectators.

        Parameters
        ----------
        names
            The variables to keep, in the order wanted.

        Returns
        -------
        Dataset
            A model trained on it needs only these variables.

        Examples
        --------
        >>> import rootcv
        >>> rootcv.toy.toy_dataset(300).select(["m_jj", "m_bb"]).variables
        ['m_jj', 'm_bb']
        """
        names = distinct_names("the selection", names)
        formulas = dict(zip(self.variables, self.recipe.variables, strict=True))
        for name in [name for name in names or [""] if name not in formulas]:
            raise RootCVError(f"There is no variable {name!r}. {suggest(name, formulas)}")
        others = {name: formula for name, formula in formulas.items() if name not in names}
        recipe = replace(
            self.recipe,
            variables=tuple(formulas[name] for name in names),
            spectators=self.recipe.spectators | others,
        )
        X = self.X.take([self.variables.index(name) for name in names], axis=1)
        spectators = {n: column for n, column in self.named_columns().items() if n not in names}
        selected = replace(self, X=X, variables=names, spectators=spectators, recipe=recipe)
        vars(selected)["copies"] = self.copies  # the same events, and so the same folds
        return selected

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
            Variables, spectators, `is_signal` (or `class`, or `target`), weights, event id and
            origin. A column whose name is taken already gets a trailing underscore.

        Examples
        --------
        >>> import rootcv
        >>> data = rootcv.toy.toy_dataset(300)
        >>> int(data.to_dataframe()["is_signal"].sum())
        300
        """
        import pandas

        own: dict[str, Any] = {"target": self.y}
        if self.task.kind == "binary":
            own = {"is_signal": self.y.astype(bool)}
        elif self.classes:
            own = {"class": pandas.Categorical.from_codes(self.y, self.classes)}
        own |= {
            "weight": self.weight,
            "train_weight": self.train_weight,
            "event_id": self.event_id,
            "sample": pandas.Categorical.from_codes(self.sample, [s.name for s in self.samples]),
            "file": pandas.Categorical.from_codes(self.file, list(map(str, self.sources))),
            "entry": self.entry,
        }
        if self.category is not None:
            own["category"] = pandas.Categorical.from_codes(self.category, self.categories)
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
        y: Any = None,
        *,
        weight: Any = None,
        variables: Iterable[str] | None = None,
        event_id: Any = None,
        spectators: Any = None,
        classes: Iterable[str] | None = None,
        target: Any = None,
        categories: Mapping[str, Any] | None = None,
    ) -> "Dataset":
        """A dataset from events that are in memory already, in the caller's row order.

        Parameters
        ----------
        X
            Events × variables, or named columns: a DataFrame, a dict of arrays or an array of
            records. A C-contiguous float32 array is shared, not copied.
        y
            1 for signal and 0 for background. With `classes`, each row's class by index or name.
        weight
            The signed event weights; by default 1.
        variables
            Names the columns of an array, or picks named ones.
        event_id
            A whole number for each row; rows with the same id share a fold. Or a list of arrays, or
            of names of spectators or of columns of `X`, that name the event jointly.
        spectators
            Columns by name that are kept but not trained on.
        classes
            The names of two or more classes.
        target
            In place of `y`: the number that a regression is to predict.
        categories
            Names, each with a cut on the columns or a mask. Rows in none are left out.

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
        task, truth = task_of(y, classes, target)
        return cls(
            **array_fields(X, task, truth, weight, variables, event_id, spectators, categories)
        )
