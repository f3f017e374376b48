"""Which trees `apply` reads and which files it writes, all checked before any entry is read."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from ..atomic import PathLike
from ..dataset import distinct_names
from ..errors import RootCVError, suggest
from ..fold_rule import ASSUME_NEW
from ..model import Model
from ..prediction import training_file
from ..provenance import Recipe, Source
from .columns import check
from .friend_tree import FriendLayout
from .paths import Location, is_url
from .sample import Samples, as_samples
from .tree import Tree, open_tree, tree_names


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
    source: Samples,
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
    for sample in as_samples("source", source):
        cuts = tuple(filter(None, [cut, sample.cut]))
        for location in (one for at in sample.locate() for one in _trees_at(at, patterns)):
            with open_tree(location, recipe) as tree:
                if (key := (location.path, tree.source.tree)) in tasks:
                    raise RootCVError(f"{tree.source} is listed twice.")
                check(tree, replace(recipe, event_id=None), cuts)
                tasks[key] = Task(
                    replace(location, tree=tree.source.tree),
                    tree.source,
                    _with_usable_id(model, tree, recipe, assume_new),
                    cuts,
                    training_file(model, recipe, tree.source, assume_new),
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


def _with_usable_id(model: Model, tree: Tree, recipe: Recipe, assume_new: bool) -> Recipe:
    if not model.rule.uses_ids:
        return recipe
    lack = "(A model trained from arrays does not know their branch.)"
    if recipe.event_id:
        try:
            check(tree, recipe)
            return recipe
        except RootCVError as error:
            if recipe.event_id != model.recipe.event_id:  # the caller's own formula
                raise
            lack = str(error)
    if assume_new:
        return replace(recipe, event_id=None)
    raise RootCVError(
        "This model needs event ids to keep each event from the classifiers that trained on it. "
        f'Name them with event_id="...". {ASSUME_NEW} {lack}'
    )


def input_files(locations: Iterable[Location]) -> Iterator[str]:
    """The files at `locations`, and those of their friends."""
    for location in locations:
        yield location.path
        yield from input_files(friend for _, friend in location.friends)


def plan_files(tasks: list[Task], output: PathLike) -> dict[Path, list[Task]]:
    """The tasks of each output file. A directory that is asked for is made."""
    text, path = os.fspath(output), Path(output).expanduser()
    if is_url(text):
        raise RootCVError(f"Cannot write {text}: the output must be a local path.")
    several = len({task.location.path for task in tasks}) > 1
    if not (path.is_dir() or text.endswith(("/", os.sep)) or (several and not path.suffix)):
        return {path: tasks}
    files: dict[Path, list[Task]] = {}
    for task in tasks:
        given = task.location.path
        name = PurePosixPath(urlsplit(given).path).name if is_url(given) else Path(given).name
        first, *_ = files[path / name] = [*files.get(path / name, []), task]
        if first.location.path != given:
            raise RootCVError(
                f"{first.location.path} and {given} would both be scored into {path / name}. "
                "Give them different directories, or one output file."
            )
    try:
        path.mkdir(exist_ok=True)
    except OSError as error:
        raise RootCVError(f"Cannot make the directory {path}: {error.strerror}.") from error
    return files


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
