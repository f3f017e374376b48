"""`Double32_t` and `Float16_t`: numbers that ROOT packs into a range or into a few bits.

For arrays of them, uproot takes the dimension for the range, or the size of one number for that of
the array, and returns wrong values without a word.
"""

import math
import re
from typing import Any

import numpy as np
import uproot

_TYPES = {"TLeafD32": "Double32_t", "TLeafF16": "Float16_t"}
# ROOT looks for these anywhere in a limit, in this order, and ignores the rest: 4*pi is pi.
_TIMES_PI = {"2pi": 2, "2*pi": 2, "twopi": 2, "pi/2": 0.5, "pi/4": 0.25, "pi": 1}


class _WholeItems:
    """Makes an item of a jagged array as long as all of its numbers."""

    from_dtype: Any
    to_dims: tuple[int, ...]

    @property
    def itemsize(self) -> int:
        return self.from_dtype.itemsize * math.prod(self.to_dims)


class _Double32(_WholeItems, uproot.AsDouble32):
    pass


class _Float16(_WholeItems, uproot.AsFloat16):
    pass


def interpretation(branch: Any) -> Any:
    """How to read a TBranch: as uproot would, unless its numbers are packed."""
    found, leaves = branch.interpretation, branch.member("fLeaves")
    item = found.content if isinstance(found, uproot.AsJagged) else found
    if len(leaves) != 1 or not isinstance(item, uproot.interpretation.numerical.Numerical):
        return found
    if leaves[0].classname in _TYPES:
        name, title = _TYPES[leaves[0].classname], leaves[0].member("fTitle")
    elif leaves[0].classname == "TLeafElement" and hasattr(branch.streamer, "title"):
        name, title = branch.streamer.typename.rstrip("*"), branch.streamer.title
    else:
        return found
    if name not in _TYPES.values():
        return found
    item = _unpacker(name == "Double32_t", title, item.to_dtype.shape)
    return uproot.AsJagged(item, found.header_bytes) if isinstance(found, uproot.AsJagged) else item


def _unpacker(double: bool, title: str, shape: tuple[int, ...]) -> Any:
    """For a title that may hold [low, high] or [low, high, bits]."""
    given = re.search(r"\[([^][,]*),([^][,]*)(?:,\s*(\d*)[^][]*)?\]", title)
    low, high = (_limit(given[1]), _limit(given[2])) if given else (0.0, 0.0)
    bits = int(given[3]) if given and given[3] and 2 <= int(given[3]) <= 32 else 32
    kind = _Double32 if double else _Float16
    if low < high:
        return kind(low, high, bits, shape)
    # With no range, the mantissa is cut instead.
    bits = bits if bits < 15 else int(low)
    if double and not bits:
        return uproot.AsDtype(np.dtype((">f4", shape)), np.dtype(("f8", shape)))
    return kind(0.0, 0.0, bits or 12, shape)


def _limit(text: str) -> float:
    text = text.lower().replace(" ", "")
    for name, factor in _TIMES_PI.items():
        if name in text:
            return factor * (-math.pi if "-" in text else math.pi)
    number = re.match(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", text)
    return float(number[0]) if number else 0.0
