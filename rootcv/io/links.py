"""How a tree and its friends are tied: saved friends, an index, and branches that must agree.

uproot skips the first two. They are rare, so the tree's record is searched for their class names
first.
"""

from typing import Any

import numpy as np
import uproot

from ..core.errors import RootCVError
from .branches import Branch, Leaf
from .files import open_file

_BYTE_COUNT = 0x3FFFFFFF


def saved_friends(stored: Any, path: str, name: str) -> list[tuple[str, str]]:
    """The file (blank for its own) and tree of each friend that `TTree::AddFriend` left in it."""
    if _after(stored, b"TFriendElement\0") is None:
        return []
    with open_file(path, minimal_ttree_metadata=False) as directory:
        friends = directory[name].member("fFriends") or []
        return [(str(each.member("fTitle")), str(each.member("fTreeName"))) for each in friends]


def index_keys(stored: Any) -> list[str]:
    """The formulas of `TTree::BuildIndex`, by which ROOT finds a friend's entries."""
    start = _after(stored, b"TTreeIndex\0")
    if start is None:
        return []
    # A byte count and a version, then the base class with its own byte count, then the two names.
    cursor = uproot.Cursor(stored.chunk.start + start + 6)
    cursor.skip(int.from_bytes(cursor.bytes(stored.chunk, 4, {}).tobytes()) & _BYTE_COUNT)
    keys = [cursor.string(stored.chunk, {}).strip() for _ in range(2)]
    return [key for key in keys if key not in ("", "0")]


def require_same_events(span: range, pair: tuple[Leaf, Leaf], arrays: dict[Branch, Any]) -> None:
    ours, theirs = (np.asarray(leaf.of(arrays[leaf.branch])) for leaf in pair)
    # A copy in a narrower type has lost digits, but is no sign of another order.
    narrower = min(ours.dtype, theirs.dtype, key=lambda kind: (kind.itemsize, kind.kind))
    with np.errstate(invalid="ignore"):
        differ = np.flatnonzero(ours.astype(narrower) != theirs.astype(narrower))
    if len(differ):
        tree, friend, row = pair[0].branch, pair[1].branch, differ[0]
        raise RootCVError(
            f"The friend {friend.source} is not in step with {tree.source}: at entry {span[row]}, "
            f"{friend.name!r} is {theirs[row]} in the friend and {ours[row]} in the tree. "
            "Friends are matched by entry number, not through an index."
        )


def _after(stored: Any, class_name: bytes) -> int | None:
    if not isinstance(stored, uproot.TTree):
        return None
    tag = b"\xff\xff\xff\xff" + class_name  # how a class is introduced
    at = stored.chunk.raw_data.tobytes().find(tag)
    return None if at < 0 else at + len(tag)
