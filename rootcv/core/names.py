"""Names for branches, files and C++, from whatever the user called things."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from .errors import RootCVError

_TMVA_SIGNS = {"*": "_T_", "/": "_D_", "+": "_P_", "-": "_M_"}


def safe_name(name: str) -> str:
    """A name that `TTree::Draw` and C++ accept, mangled as TMVA does."""
    safe = re.sub(r"\W", lambda sign: _TMVA_SIGNS.get(sign[0], "_"), name, flags=re.ASCII)
    return f"_{safe}" if safe[:1].isdigit() else safe


def safe_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Safe names that differ from each other and from `taken`."""
    used, chosen = set(taken), []
    for name in map(safe_name, names):
        while name in used:
            name += "_"
        used.add(name)
        chosen.append(name)
    return chosen


def distinct_names(what: str, names: Any) -> list[str]:
    """`names` as a list of different strings; a lone string is a list of one."""
    if isinstance(names, Mapping):
        raise RootCVError(f"{what} must be a list, not a dict, whose values would be lost.")
    if isinstance(names, set | frozenset):
        raise RootCVError(f"{what} must be a list: a set changes its order from run to run.")
    names = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    for name, count in Counter(map(str, names)).items():
        if count > 1:
            raise RootCVError(f"{name!r} is listed {count} times in {what}.")
    for name in names:
        if not isinstance(name, str) or not name.strip():
            raise RootCVError(f"{what} must be names, not {name!r}.")
    return [str(name) for name in names]
