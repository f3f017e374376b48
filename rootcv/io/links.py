"""What a stored TTree says about other trees: its saved friends, and its index as a friend.

uproot skips both. They are rare, so the tree's record is searched for their class names first.
"""

from typing import Any

import uproot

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


def _after(stored: Any, class_name: bytes) -> int | None:
    if not isinstance(stored, uproot.TTree):
        return None
    tag = b"\xff\xff\xff\xff" + class_name  # how a class is introduced
    at = stored.chunk.raw_data.tobytes().find(tag)
    return None if at < 0 else at + len(tag)
