"""Names for branches, files and C++, from whatever the user called things."""

import re
from collections.abc import Iterable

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
