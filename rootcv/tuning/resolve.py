"""From the space that a user types to checked axes."""

import inspect
import numbers
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from ..classifiers import adapter
from ..core.errors import RootCVError, suggest
from .defaults import BDT_LENGTHS, default_space
from .space import Axis, Range, Space, plain


def configured(classifier: Any, params: Mapping[str, Any]) -> Any:
    """A copy with these parameters. Values are copied too, as they may be estimators."""
    return clone(classifier).set_params(**{k: clone(v, safe=False) for k, v in params.items()})


def resolve_space(
    classifier: Any, given: Mapping[str, Any] | None, variables: list[str], n_events: int = 0
) -> Space:
    if given is None:
        given = default_space(classifier, variables, n_events)
    if not isinstance(given, Mapping) or not given:
        raise RootCVError(
            f"space must map at least one parameter to a Range or a list, not {given!r}."
        )
    axes = [_axis(classifier, str(name), values, variables) for name, values in given.items()]
    for parameter in {axis.parameter for axis in axes if axis.element is not None}:
        elements = [axis.element for axis in axes if axis.parameter == parameter]
        if len(elements) != len(variables) or None in elements:
            raise RootCVError(
                f"Search either {parameter!r} or {parameter}[variable] for each of {variables}."
            )
    axes.sort(key=lambda axis: -1 if axis.element is None else axis.element)
    length = None
    if adapter.is_staged(classifier) and classifier.length:
        length = next((axis for axis in axes if axis.name == classifier.length), None)
        axes = [axis for axis in axes if axis is not length]
        length = length or Axis(classifier.length, classifier.length, BDT_LENGTHS)
    space = Space(tuple(axes), length)
    _try_extremes(classifier, space)
    return space


def _axis(classifier: Any, name: str, values: Any, variables: list[str]) -> Axis:
    known = classifier.get_params()
    parameter, element = name, None
    if per_variable := re.fullmatch(r"(\w+)\[(.+)\]", name):
        parameter, variable = per_variable.groups()
        if variable not in variables:
            raise RootCVError(
                f"No variable {variable!r} for {name}. {suggest(variable, variables)}"
            )
        element = variables.index(variable)
    if parameter not in known:
        in_steps = [other for other in known if other.endswith(f"__{parameter}")]
        raise RootCVError(
            f"{type(classifier).__name__} has no parameter {parameter!r}. "
            + suggest(parameter, in_steps or known)
        )
    if isinstance(values, Range):
        if values.integer is None:
            owner, _, own_name = parameter.rpartition("__")
            integer = _is_integer(known[owner] if owner else classifier, own_name, values)
            values = replace(values, integer=integer)
        return Axis(name, parameter, values, element)
    if not isinstance(values, list | range | np.ndarray):
        raise RootCVError(
            f"The space of {name!r} must be a Range(low, high) or a list of choices, "
            f"not {values!r}."
        )
    if len(values) == 0:
        raise RootCVError(f"The list of choices for {name!r} is empty.")
    choices = {repr(choice): choice for choice in map(plain, values)}
    return Axis(name, parameter, tuple(choices.values()), element)


def _is_integer(estimator: Any, name: str, span: Range) -> bool:
    """What the estimator declares decides, since `C=1` is no reason to search whole numbers."""
    # Private, but scikit-learn declares the types of its parameters nowhere else.
    constraints = getattr(estimator, "_parameter_constraints", {}).get(name, ())
    kinds = {getattr(constraint, "type", constraint) for constraint in constraints}
    integer = numbers.Integral in kinds
    real = any(getattr(kind, "__name__", "").startswith("Real") for kind in kinds)
    if not (integer or real):
        for cls in type(estimator).__mro__:
            if declared := inspect.signature(cls.__init__).parameters.get(name):  # type: ignore[misc]
                words = re.findall(r"\w+", f"{declared.annotation} {type(declared.default)}")
                integer, real = "int" in words, "float" in words
                break
    if integer != real:
        return integer
    return isinstance(span.low, numbers.Integral) and isinstance(span.high, numbers.Integral)


def _try_extremes(classifier: Any, space: Space) -> None:
    """Show the classifier every choice and both ends of every range."""
    start = space.point(classifier.get_params())
    middle = [axis.value(position) for axis, position in zip(space.axes, start, strict=True)]
    for axis in space.all_axes:
        for value in axis.extremes():
            values = [value if a is axis else v for a, v in zip(space.axes, middle, strict=True)]
            params = space.params(values) | ({axis.name: value} if axis is space.length else {})
            try:
                adapter.check_classifier(configured(classifier, params), task=None)
            except RootCVError as error:
                raise RootCVError(f"The space is not valid. {error}") from error
