"""Filling the templates, and writing generated text without losing anyone's file."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import jinja2

from .. import __version__
from ..classifiers.mixing import LEAST_PROBABILITY
from ..core.atomic import PathLike, check_output
from ..data.fingerprint import MISSING_BITS, MULTIPLIER
from ..model.model import Model
from ..model.scorer import NO_SCORE
from .description import Description
from .steps import INFINITE, MISSING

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
# TMVA's parser knows the named entities only.
_TEMPLATES.filters["attribute"] = lambda text: escape(text, {'"': "&quot;"})
_TEMPLATES.globals.update(
    stamp=STAMP,
    version=__version__,
    missing_bits=MISSING_BITS,
    multiplier=MULTIPLIER,
    missing_value=MISSING,
    infinite_value=INFINITE,
    floor=LEAST_PROBABILITY,
    no_score=NO_SCORE,
)


def render(template: str, description: Description, **values: Any) -> Iterator[str]:
    """The text of a template, piece by piece."""
    ids = description.ids[-1:] if description.fold_from == "last id" else description.ids
    return _TEMPLATES.get_template(template).generate(
        **description._asdict(),
        arguments=", ".join(one.identifier for one in description.inputs + ids),
        **values,
    )


def is_export(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return STAMP.encode() in file.read(1000)
    except OSError:
        return False


def check_export(model: Model, path: PathLike, overwrite: bool) -> Path:
    """The resolved `path`, if it is free or holds an earlier export."""
    return check_output(
        path,
        overwrite=overwrite,
        objection=lambda found: None if is_export(found) else "is not an export that rootcv wrote",
        inputs=model.inputs,
    )
