"""What compiled scoring code takes on trust, and so must be checked in a stored classifier."""

from typing import Any

import numpy as np

from ...core.errors import RootCVError


class Unstorable(RootCVError):
    """A sound classifier that cannot be stored, or cannot be restored in this environment."""


def require(holds: Any, fault: str) -> None:
    if not holds:
        raise RootCVError(f"The model is damaged: {fault}.")


def check_tree(left: Any, right: Any, variable: Any, is_split: Any, n_variables: int) -> None:
    """Raise unless every walk from node 0 reads existing variables and ends in a leaf."""
    n_nodes = len(is_split)
    require(len(left) == len(right) == len(variable) == n_nodes > 0, "a tree has lost nodes")
    left, right, variable = (np.asarray(a, np.int64)[is_split] for a in (left, right, variable))
    children = np.concatenate([left, right])
    require(((children > 0) & (children < n_nodes)).all(), "a child index is out of range")
    require(len(np.unique(children)) == len(children), "a child index makes a loop")
    require(((variable >= 0) & (variable < n_variables)).all(), "a variable index is out of range")
