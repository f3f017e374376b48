"""Filling the C++ templates, and writing generated text without losing anyone's file."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import jinja2
import numpy as np

from .. import __version__
from ..core.arrays import Array
from ..core.atomic import PathLike, check_output
from ..core.names import safe_names
from ..data.fingerprint import MISSING_BITS, MULTIPLIER

if TYPE_CHECKING:
    from ..model.model import Model

# At the top of every exported file.
STAMP = "Written by rootcv, which replaces this file when the model is exported again."

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
# A JSON string is one line of ASCII that ends in a quote, so it cannot leave a // comment.
_TEMPLATES.filters["quoted"] = json.dumps


def _rows(numbers: Array, form: str, per_row: int) -> str:
    cells = [form % number for number in numbers.tolist()]
    return "\n".join("".join(cells[i : i + per_row]) for i in range(0, len(cells), per_row))


_TEMPLATES.filters["rows"] = _rows


class Input(NamedTuple):
    """One variable as C++ sees it."""

    identifier: str
    formula: str
    sentinels: dict[int, float]  # by their float32 bits


def inputs_of(model: "Model") -> list[Input]:
    recipe, inputs = model.recipe, []
    for name, formula in zip(safe_names(model.variables), recipe.variables, strict=True):
        values = recipe.missing.get(formula, ())
        bits = float_bits(np.array(values, np.float32)).tolist()
        inputs.append(Input(name, formula, dict(zip(bits, values, strict=True))))
    return inputs


def float_bits(values: Array) -> Array:
    """The bits of float32 values, with those of 0.0 for −0.0."""
    return (values + np.float32(0)).view(np.uint32)


def render(template: str, model: "Model", **values: Any) -> Iterator[str]:
    """The text of a template, piece by piece."""
    inputs = inputs_of(model)
    names = [one.identifier for one in inputs]
    by_event = model.folds.kind == "by_event"
    event = safe_names([model.recipe.event_id or "event"], names)[0]
    return _TEMPLATES.get_template(template).generate(
        stamp=STAMP,
        version=__version__,
        model=model,
        inputs=inputs,
        by_event=by_event,
        event=event,
        arguments=", ".join(names + [event] * by_event),
        missing_bits=MISSING_BITS,
        multiplier=MULTIPLIER,
        **values,
    )


def is_export(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return STAMP.encode() in file.read(1000)
    except OSError:
        return False


def check_export(model: "Model", path: PathLike, overwrite: bool) -> Path:
    """The resolved `path`, if it is free or holds an earlier export."""
    return check_output(
        path,
        overwrite=overwrite,
        objection=lambda found: None if is_export(found) else "is not an export that rootcv wrote",
        inputs=model.inputs,
    )
