"""One physics process: its files, tree, cut and weight."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, TypeAlias

from ..core.atomic import PathLike
from ..core.errors import RootCVError, real_number
from ..io.files import locate_trees, split_url
from ..io.paths import Location, expand, is_url, pair_by_name, split_tree

_File: TypeAlias = tuple[str, str | None]  # a path, and the tree that is named for it


@dataclass(frozen=True)
class Sample:
    """The trees of one physics process, for `load` and `Model.apply`.

    Parameters
    ----------
    files : path, glob or URL, or a list of them
        Each may end in ":tree".
    tree : str, optional
        Needed only if a file has several trees. "DF_*/tracks" reads that tree of all directories.
    name : str, optional
        For summaries. By default the class, or the file's name if the class has several samples.
    cut : str, optional
        Keeps the entries that pass both it and the cut of `load`.
    weight : str, optional
        A formula that multiplies each event's weight.
    scale : float, default 1
        A number that does so too, such as cross-section × luminosity / sum of weights.
    train_weight : str or float, optional
        A factor for training alone; metrics do not see it.
    friends : path, Sample, or a list or dict of these, optional
        Trees with more branches for the same entries, each with one file for each of `files`.
        The keys of a dict are their prefixes.
    aliases : dict, optional
        Names for formulas, so that samples with different branches can share variables. A
        branch goes before an alias, so a number is a default for the files that lack the branch.

    Examples
    --------
    >>> import rootcv
    >>> path = rootcv.toy.write_toy("toy.root", 300)
    >>> top = rootcv.Sample("toy.root", "bkg_tree", name="top", cut="Entry$ < 100", scale=0.5)
    >>> data = rootcv.load("toy.root:sig_tree", top, ["m_bb"])
    >>> float(data.weight[data.y == 0].sum())
    50.0
    """

    files: PathLike | Iterable[PathLike]
    tree: str | None = None
    _: KW_ONLY
    name: str | None = None
    cut: str | None = None
    weight: str | None = None
    scale: float = 1.0
    train_weight: str | float | None = None
    friends: Any = ()
    aliases: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        files = tuple(_listed(self.files))
        if not files or not all(isinstance(file, str | os.PathLike) for file in files):
            raise RootCVError(f"A Sample needs a path or a list of paths, not {self.files!r}.")
        checked: dict[str, Any] = {
            "files": tuple(map(os.fspath, files)),
            "scale": real_number("scale", self.scale),
            "friends": _friends(self.friends),
            "aliases": _aliases(self.aliases),
        }
        for option in ("tree", "name", "cut", "weight"):
            checked[option] = optional_text(option, getattr(self, option))
        if isinstance(self.train_weight, str | None):
            checked["train_weight"] = optional_text("train_weight", self.train_weight)
        else:
            checked["train_weight"] = real_number("train_weight", self.train_weight)
            if checked["train_weight"] < 0:
                raise RootCVError(f"train_weight must not be negative, but is {self.train_weight}.")
        for option, value in checked.items():
            object.__setattr__(self, option, value)

    def locate(self) -> list[Location]:
        """Each tree with its friends. Globs over files are expanded in sorted order.

        :meta private:
        """
        files = self._files()
        trees = [locate_trees(*file) for file in files]
        named = isinstance(self.friends, Mapping)
        for prefix, friend in self.friends.items() if named else ((None, f) for f in self.friends):
            pairs = zip(trees, self._files_of_friend(friend, files), strict=True)
            trees = [_with_friends(own, prefix, locate_trees(*file)) for own, file in pairs]
        found, aliases = [tree for of_file in trees for tree in of_file], self.aliases or {}
        # Among several trees, a number is the default for those that lack the branch.
        numbers = (name for name, text in aliases.items() if re.fullmatch(r"[-+\d.e ]+", text))
        defaults = frozenset(numbers if len(found) > 1 else ())
        return [replace(tree, aliases=aliases, defaults=defaults) for tree in found]

    def _files(self) -> list[_File]:
        found = []
        for text in _listed(self.files):
            pattern, tree = split_tree(text)
            if is_url(pattern) and not tree and self.tree in (None, pattern.rpartition(":")[2]):
                pattern, tree = split_url(pattern)
            if tree and self.tree and tree != self.tree:
                raise RootCVError(f"{text!r} names the tree {tree!r}, but tree={self.tree!r}.")
            found += [(path, tree or self.tree) for path in expand(pattern)]
        return found

    def _files_of_friend(self, friend: "Sample", ours: list[_File]) -> list[_File]:
        """The friend's file for each of ours."""
        theirs = friend._files()
        if len(theirs) != len(ours):
            raise RootCVError(
                f"The friend {', '.join(_listed(friend.files))} has {len(theirs)} files, but "
                f"{', '.join(_listed(self.files))} has {len(ours)}. Each file needs one. "
                "For one friend in several files, use a glob or friends=Sample([...])."
            )
        # Two lists that were written out in full are in the order that was meant.
        if len(ours) > min(len(_listed(self.files)), len(_listed(friend.files))):
            order = pair_by_name(*([path for path, _ in side] for side in (ours, theirs)))
            return [theirs[place] for place in order] if order else theirs
        return theirs


def _with_friends(
    trees: list[Location], prefix: str | None, friends: list[Location]
) -> list[Location]:
    """Give each tree of one file the friend whose name varies alike, as by its directory."""
    names = ([location.tree or "tree" for location in side] for side in (trees, friends))
    if len(trees) != len(friends) or not (order := pair_by_name(*names)):
        raise RootCVError(
            f"The {len(friends)} friend tree(s) in {friends[0].path} do not pair with the "
            f"{len(trees)} tree(s) in {trees[0].path}. Each needs one in a directory of its name."
        )
    return [
        replace(tree, friends=(*tree.friends, (prefix, friends[place])))
        for tree, place in zip(trees, order, strict=True)
    ]


Samples: TypeAlias = Sample | PathLike | Iterable[Sample | PathLike]


def as_samples(what: str, given: Samples) -> list[Sample]:
    """One `Sample` for each `Sample`, path or "file.root:tree" in `given`."""
    items = _listed(given)
    if not items or not all(isinstance(item, Sample | str | os.PathLike) for item in items):
        raise RootCVError(
            f'{what} must be a Sample, a path, "file.root:tree" or a list of these, not {given!r}. '
            "A factor goes into Sample(..., scale=...)."
        )
    return [item if isinstance(item, Sample) else Sample(item) for item in items]


def optional_text(option: str, value: object) -> str | None:
    """A string option; blank means none, as in TMVA macros."""
    if value is not None and not isinstance(value, str):
        hint = " For a constant factor, use Sample(scale=...)." if option == "weight" else ""
        raise RootCVError(f"{option} must be a string, not {value!r}.{hint}")
    return value if value and value.strip() else None


def _friends(given: Any) -> tuple[Sample, ...] | dict[str, Sample]:
    def friend(item: Any) -> Sample:
        sample = item if isinstance(item, Sample) else Sample(item)
        if sample != Sample(sample.files, sample.tree):
            raise RootCVError("A friend has only files and a tree; give the rest to its sample.")
        return sample

    if isinstance(given, Mapping):
        return {str(prefix): friend(item) for prefix, item in given.items()}
    return () if given is None else tuple(map(friend, _listed(given)))


def _aliases(given: Any) -> dict[str, str] | None:
    if given is None:
        return None
    if not isinstance(given, Mapping) or not all(
        isinstance(text, str) and text.strip() for pair in given.items() for text in pair
    ):
        raise RootCVError(f"aliases must be a dict from names to formulas, not {given!r}.")
    return dict(given)


def _listed(given: Any) -> list[Any]:
    if isinstance(given, Mapping):  # as a list, it would lose its values
        raise RootCVError(
            f"Files and samples come as a list, not as the dict {given!r}. Give each its factor "
            'with Sample(..., scale=), as in [Sample("top.root", "events", scale=0.1, name="top")].'
        )
    if isinstance(given, set | frozenset):
        return sorted(given, key=str)  # a set's own order changes from run to run
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
