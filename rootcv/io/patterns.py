"""Wildcards in place of branches, as in "*_PT"."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from ..core.errors import RootCVError
from .tree import Tree


def expand_patterns(
    tree: Tree, texts: Sequence[str], accepts: Callable[[str], bool]
) -> tuple[list[str], list[str]]:
    """`texts` with each pattern replaced by its branches, and the matches that were not accepted.

    A branch that is listed by name or by an earlier pattern is not repeated.
    """
    expanded: list[str] = []
    seen, refused = set(texts), list[str]()
    for text in texts:
        if not (matches := _matches(tree, text)):
            expanded.append(text)
        elif not any(map(accepts, matches)):
            raise RootCVError(
                f"{text!r} matches only arrays, text or objects in {tree}, such as {matches[0]!r}."
            )
        for name in matches:
            if name not in seen:
                seen.add(name)
                (expanded if accepts(name) else refused).append(name)
    return expanded, refused


def _matches(tree: Tree, text: str) -> list[str]:
    """None for a formula: `px*py` is a product if there are such branches, and else a pattern."""
    if not re.search("[*?]", text) or re.search(r"[^][\w.*?-]", text.strip()) or tree.has(text):
        return []
    try:
        tree.formula(text)
    except RootCVError as error:
        if matches := [name for name in tree.columns if fnmatchcase(name, text.strip())]:
            return matches
        raise RootCVError(f"No branch matches {text!r}, and as a formula: {error}") from None
    return []
