"""Wildcards in place of branches, as in "*_PT"."""

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from ..core.errors import RootCVError, suggest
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
    """None for a formula. `mu*_PT` is a product only if `mu` or `_PT` is a name in the tree."""
    pattern = text.strip()
    if not re.search("[*?]", text) or re.search(r"[^][\w.*?-]", pattern) or tree.has(text):
        return []
    no_formula = re.search(r"\?|^\*|\*$", pattern)
    factors = re.findall(r"[^\W\d][\w.]*", pattern)
    if not no_formula and any(tree.has(name) or name in tree.aliases for name in factors):
        return []
    matches = [name for name in tree.columns if fnmatchcase(name, pattern)]
    if no_formula and not matches:
        raise RootCVError(f"No branch matches {text!r} in {tree}. {suggest(pattern, tree.columns)}")
    return matches
