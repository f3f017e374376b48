"""Which trees `apply` reads and which files it writes, all checked before any entry is read."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any, cast
from urllib.parse import urlsplit

from ..core.atomic import PathLike, local_path, make_directory
from ..core.errors import RootCVError, suggest
from ..core.names import distinct_names
from ..data.provenance import Recipe, Source
from ..io.columns import check
from ..io.paths import Location, expand, is_url, split_tree
from ..io.tree import open_tree, tree_names
from ..loading.sample import Sample
from ..model.model import Model
from .friend_tree import FriendLayout
from .leak_guard import LeakGuard


@dataclass(frozen=True)
class Task:
    """One input tree, known to have all that is asked of it."""

    location: Location
    source: Source
    recipe: Recipe  # without the event id if the tree has none
    cuts: tuple[str, ...]
    training_file: int | None
    kept: dict[str, Any]  # see `FriendLayout.kept_types`

    @property
    def tree_name(self) -> str:
        return self.source.tree.partition(";")[0]


def plan_tasks(
    model: Model,
    samples: list[Sample],
    layout: FriendLayout,
    cut: str | None,
    trees: str | Iterable[str] | None,
    event_id: str | None,
    assume_new: bool,
) -> list[Task]:
    if event_id and not model.rule.uses_ids:
        raise RootCVError("This model was trained without event ids, so it cannot use event_id=.")
    recipe = replace(model.recipe, event_id=event_id or model.recipe.event_id)
    patterns = None if trees is None else distinct_names("trees", trees)
    if patterns == []:
        raise RootCVError("trees is empty: name at least one, or leave it out.")
    tasks: dict[tuple[str, str], Task] = {}
    guard = LeakGuard(model, assume_new)
    for sample in samples:
        cuts = tuple(filter(None, [cut, sample.cut]))
        for location in (one for at in sample.locate() for one in _trees_at(at, patterns)):
            with open_tree(location, recipe) as tree:
                if (key := (location.path, tree.source.tree)) in tasks:
                    raise RootCVError(f"{tree.source} is listed twice.")
                check(tree, replace(recipe, event_id=None), cuts)
                tasks[key] = Task(
                    replace(location, tree=tree.source.tree),
                    tree.source,
                    guard.usable_recipe(tree, recipe),
                    cuts,
                    guard.training_file(tree, location),
                    layout.kept_types(tree),
                )
    return list(tasks.values())


def _trees_at(location: Location, patterns: list[str] | None) -> list[Location]:
    if patterns is None:
        return [location]
    if location.tree:
        raise RootCVError(
            f"The source names the tree {location.tree!r}, and trees= is given too. Use only one."
        )
    names, chosen = tree_names(location.path), []
    for pattern in patterns:
        matches = [pattern] if pattern in names else [n for n in names if fnmatchcase(n, pattern)]
        if not matches:
            raise RootCVError(f"{location.path} has no tree {pattern!r}. {suggest(pattern, names)}")
        chosen += matches
    return [replace(location, tree=name) for name in dict.fromkeys(chosen)]


def input_files(locations: Iterable[Location]) -> Iterator[str]:
    """The files at `locations`, and those of their friends."""
    for location in locations:
        yield location.path
        yield from input_files(friend for _, friend in location.friends)


def plan_files(
    samples: list[Sample], tasks: list[Task], output: PathLike
) -> dict[Path, list[Task]]:
    """The tasks of each output file. A directory that is asked for is made."""
    path, text = local_path(output), os.fspath(output)
    patterns = [split_tree(str(text))[0] for sample in samples for text in cast(Any, sample.files)]
    # What is written must not depend on how many files a glob happens to match.
    several = len({task.location.path for task in tasks}) > 1 or any("*" in p for p in patterns)
    if not (path.is_dir() or text.endswith(("/", os.sep)) or (several and not path.suffix)):
        return {path: tasks}
    files: dict[Path, list[Task]] = {}
    links = _link_names(patterns)
    for task in tasks:
        given = task.location.path
        name = PurePosixPath(urlsplit(given).path).name if is_url(given) else Path(given).name
        name = links.get(given, name)
        first, *_ = files[path / name] = [*files.get(path / name, []), task]
        if first.location.path != given:
            raise RootCVError(
                f"{first.location.path} and {given} would both be scored into {path / name}. "
                "Give them different directories, or one output file."
            )
    make_directory(path)
    return files


def _link_names(patterns: list[str]) -> dict[str, str]:
    """By resolved path, the names of the inputs that are links: outputs must sort as these do."""
    paths = [Path(file) for text in patterns if not is_url(text) for file in expand(text)]
    return {str(path.resolve()): path.name for path in paths if path.is_symlink()}


def chains(tasks: list[Task]) -> dict[str, list[Task]]:
    """The tasks of each tree of one output file."""
    by_name: dict[str, list[Task]] = {}
    for task in tasks:
        chain = by_name.setdefault(task.tree_name, [])
        chain.append(task)
        for name, kind in task.kept.items():
            if kind != (first := chain[0].kept[name]):
                raise RootCVError(
                    f"Cannot keep {name!r}: it is {first or 'a formula'} in {chain[0].source} but "
                    f"{kind or 'a formula'} in {task.source}. Write one file for each input."
                )
    return by_name
