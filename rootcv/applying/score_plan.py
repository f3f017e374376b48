"""Which trees `apply` reads and which files it writes, all checked before any entry is read."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, cast
from urllib.parse import urlsplit

from ..core.atomic import PathLike, local_path, make_directory
from ..core.errors import RootCVError
from ..core.names import distinct_names
from ..data.provenance import Recipe
from ..io.columns import check
from ..io.files import locate_trees
from ..io.lacking import naming_all_that_lack
from ..io.paths import Location, expand, is_url, split_tree
from ..io.tree import Tree, open_tree
from ..loading.sample import Sample, optional_text
from ..model.model import Model
from .scoring import Input


def plan_inputs(
    model: Model,
    samples: list[Sample],
    cut: str | None,
    trees: str | Iterable[str] | None,
    event_id: str | Sequence[str] | None,
    assume_new: bool,
    formulas: Sequence[str] = (),
) -> Iterator[tuple[Input, Tree]]:
    """Each checked input, with its tree, which is open until the next is asked for.

    It must also have what the further `formulas` need.
    """
    list(model.scorers)  # raises at once if they could not be stored
    recipe = _with_event_id(model, event_id)
    patterns = None if trees is None else distinct_names("trees", trees)
    if patterns == []:
        raise RootCVError("trees is empty: name at least one, or leave it out.")
    seen = set()
    for sample in samples:
        locations = [one for at in sample.locate() for one in _trees_at(at, patterns)]
        with naming_all_that_lack(locations):
            for location in locations:
                with open_tree(location, recipe) as tree:
                    if (key := (location.path, tree.source.tree)) in seen:
                        raise RootCVError(f"{tree.source} is listed twice.")
                    seen.add(key)
                    check(tree, None, formulas)
                    named = replace(location, tree=tree.source.tree)
                    yield Input.of(model, tree, named, recipe, [cut, sample.cut], assume_new), tree


def _with_event_id(model: Model, event_id: str | Sequence[str] | None) -> Recipe:
    recipe = model.recipe
    if not isinstance(event_id, list | tuple):
        event_id = list(filter(None, [optional_text("event_id", event_id)]))
    if not (parts := distinct_names("event_id", event_id)):
        return recipe
    if not model.rule.uses_ids:
        raise RootCVError("This model was trained without event ids, so it cannot use event_id=.")
    recipe.require_id_parts(len(parts))
    parts = recipe.in_training_order(parts)
    return replace(recipe, event_id=parts[-1], id_parts=tuple(parts))


def _trees_at(location: Location, patterns: list[str] | None) -> list[Location]:
    if patterns is None:
        return [location]
    if location.tree:
        raise RootCVError(
            f"The source names the tree {location.tree!r}, and trees= is given too. Use only one."
        )
    found = (tree for pattern in patterns for tree in locate_trees(location.path, pattern))
    chosen = {one.tree: replace(location, tree=one.tree, directory=one.directory) for one in found}
    return list(chosen.values())


def input_files(locations: Iterable[Location]) -> Iterator[str]:
    """The files at `locations`, and those of their friends."""
    for location in locations:
        yield location.path
        yield from input_files(friend for _, friend in location.friends)


def plan_files(
    samples: list[Sample], inputs: list[Input], output: PathLike
) -> dict[Path, list[Input]]:
    """The inputs of each output file. A directory that is asked for is made."""
    path, text = local_path(output), os.fspath(output)
    patterns = [split_tree(str(text))[0] for sample in samples for text in cast(Any, sample.files)]
    # What is written must not depend on how many files a glob happens to match.
    several = len({one.location.path for one in inputs}) > 1 or any("*" in p for p in patterns)
    if not (path.is_dir() or text.endswith(("/", os.sep)) or (several and not path.suffix)):
        return {path: inputs}
    files: dict[Path, list[Input]] = {}
    links = _link_names(patterns)
    for one in inputs:
        given = one.location.path
        name = PurePosixPath(urlsplit(given).path).name if is_url(given) else Path(given).name
        name = links.get(given, name)
        first, *_ = files[path / name] = [*files.get(path / name, []), one]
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
