"""Finding the parts of a weights file. One that is missing raises a `KeyError` with its name."""

from xml.etree.ElementTree import Element

import numpy as np

from ..core.arrays import Array


class Unsupported(Exception):
    """The file is sound, but we would not give TMVA's scores."""


def only(parent: Element, path: str) -> Element:
    """The element at `path`. Of one per class it is the last, which is for all classes together."""
    if not (found := parent.findall(path)):
        raise KeyError(path)
    return found[-1]


def numbers(parent: Element, path: str) -> Array:
    return np.array((only(parent, path).text or "").split(), np.float64)
