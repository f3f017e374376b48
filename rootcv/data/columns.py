"""From arrays, DataFrames, dicts and records to one float32 matrix."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError, suggest
from ..core.names import distinct_names


def column_names(X: Any) -> dict[str, Any]:
    """The keys of a DataFrame, dict, record array or awkward array by their text; else empty."""
    keys = X if isinstance(X, Mapping) else getattr(getattr(X, "dtype", None), "names", None)
    for attribute in ("columns", "fields"):
        keys = getattr(X, attribute, None) if keys is None else keys
    keys = [] if keys is None else list(keys)
    return dict(zip(distinct_names("the columns of X", map(str, keys)), keys, strict=True))


def pick_columns(X: Any, names: Sequence[str], lacks: str = "X has no column") -> Array:
    """The named columns side by side. `lacks` opens the error for one that is not there."""
    keys = column_names(X)
    for name in names:
        if name not in keys:
            raise RootCVError(f"{lacks} {name!r}. {suggest(name, keys)}")
    columns = [real_numbers(f"The column {name!r}", X[keys[name]], np.float32) for name in names]
    if len({column.shape for column in columns}) != 1 or columns[0].ndim != 1:
        shapes = {name: column.shape for name, column in zip(names, columns, strict=True)}
        raise RootCVError(f"The columns of X must have one value per event each, not {shapes}.")
    return np.column_stack(columns)


def as_matrix(X: Any, variables: Any = None) -> tuple[Array, list[str]]:
    """`X` as events × variables, and their names. `variables` picks columns, or names them."""
    known = column_names(X)
    names = list(known) if variables is None else distinct_names("variables", variables)
    X = pick_columns(X, names) if known else real_numbers("X", X, np.float32)
    if X.ndim != 2 or X.shape[1] == 0:
        raise RootCVError(f"X must have shape (events, variables), not {X.shape}.")
    if variables is None and not known:
        names = [f"x{column}" for column in range(X.shape[1])]
    if len(names) != X.shape[1]:
        raise RootCVError(f"X has {X.shape[1]} columns, but variables has {len(names)} names.")
    return X, names


def as_given(what: str, values: Any) -> Array:
    """A column in its own type; in float64 with NaN if some of it is masked or null."""
    try:
        column = values.to_numpy() if hasattr(values, "to_numpy") else np.asanyarray(values)
        if np.ma.is_masked(column):
            return np.ma.filled(column.astype(np.float64), np.nan)
    except (TypeError, ValueError) as error:
        raise RootCVError(f"{what} must hold one value per event.") from error
    return np.asarray(column)


def real_numbers(what: str, values: Any, dtype: type) -> Array:
    """A contiguous float array in which masked and null values are NaN."""
    try:
        with np.errstate(over="ignore"):  # too large for float32 is infinite, and counted as such
            if hasattr(values, "iloc"):
                values = values.to_numpy(dtype=dtype, na_value=np.nan)
            elif hasattr(values, "to_numpy"):
                values = values.to_numpy()
            if np.ma.isMaskedArray(values):
                values = np.ma.filled(values.astype(dtype), np.nan)
            if np.iscomplexobj(values):
                raise TypeError("they are complex")
            return np.ascontiguousarray(values, dtype)
    except (TypeError, ValueError) as error:
        raise RootCVError(f"{what} must hold real numbers: {error}.") from error
