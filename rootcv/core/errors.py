"""What rootcv raises and warns about its input."""

import difflib
import math
import numbers
from collections.abc import Iterable


class RootCVError(ValueError):
    """Base of every error about the input. A `ValueError`, as scikit-learn expects.

    Examples
    --------
    >>> import rootcv
    >>> try:
    ...     rootcv.Folds(1)
    ... except rootcv.RootCVError as error:
    ...     print(error)
    The number of folds must be a whole number of at least 2, not 1.
    """


class RootCVWarning(UserWarning):
    """Base of every warning about the input.

    Examples
    --------
    >>> import rootcv
    >>> import warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", rootcv.RootCVWarning)  # stop at the first
    """


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence with the near misses of `name`, or else with what there is."""
    names = list(dict.fromkeys(known))
    lowered = [candidate.lower() for candidate in names]
    close = difflib.get_close_matches(str(name).lower(), dict.fromkeys(lowered), n=3)
    if close:
        near = [n for match in close for n in names if n.lower() == match]
        return f"Did you mean {' or '.join(map(repr, near))}?"
    if not names:
        return "There are none."
    more = f" and {len(names) - 12} more" if len(names) > 12 else ""
    return f"Available: {', '.join(map(repr, names[:12]))}{more}."


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    """`value` as an int, or an error that says what `name` must be."""
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= low and (high is None or number <= high):
            return number
    allowed = f"of at least {low}" if high is None else f"from {low} to {high}"
    raise RootCVError(f"{name} must be a whole number {allowed}, not {value!r}.")


def real_number(
    name: str,
    value: object,
    *,
    above: float | None = None,
    at_least: float | None = None,
    at_most: float | None = None,
) -> float:
    """`value` as a finite float, or an error that says what `name` must be."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        number = float(value)
        if (
            math.isfinite(number)
            and (above is None or number > above)
            and (at_least is None or number >= at_least)
            and (at_most is None or number <= at_most)
        ):
            return number
    limits = {"above": above, "at least": at_least, "at most": at_most}
    allowed = " and".join(
        f" {word} {limit:g}" for word, limit in limits.items() if limit is not None
    )
    raise RootCVError(f"{name} must be a finite number{allowed}, not {value!r}.")
