"""What `apply` looks for in a file, so that no classifier scores an event that it trained on."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..data.provenance import Recipe
from ..io.columns import check, stream
from ..io.paths import Location
from ..io.tree import Tree, open_tree, tree_names
from ..model.fold_rule import ASSUME_NEW
from ..model.model import Model
from ..model.recognition import is_same_formula, refuse_entry_numbers, shares_file, training_file


class LeakGuard:
    """The checks of one call."""

    def __init__(self, model: Model, assume_new: bool) -> None:
        self._model, self._assume_new = model, assume_new
        self._cleared: set[str] = set()  # files without a copy of a training tree

    def usable_recipe(self, tree: Tree, recipe: Recipe) -> Recipe:
        """`recipe`, once its event id is known to follow the events; or without it, if vouched."""
        if not self._model.rule.uses_ids:
            return recipe
        lack = "(A model trained from arrays does not know their branch.)"
        if recipe.event_id and not (lack := _lack(tree, recipe)):
            if not self._assume_new and tree.source.entries:
                self._check_event_id(tree, recipe.event_id)
            return recipe
        if recipe.event_id != self._model.recipe.event_id:  # the caller's own formula
            raise RootCVError(lack)
        if self._assume_new:
            return replace(recipe, event_id=None)
        raise RootCVError(
            "This model needs event ids to keep each event from the classifiers that trained on "
            f'it. Name them with event_id="...". {ASSUME_NEW} {lack}'
        )

    def _check_event_id(self, tree: Tree, event_id: str) -> None:
        model, source = self._model, tree.source
        own = model.recipe.event_id
        trained = any(source.uuid == one.uuid or source.path == one.path for one in model.sources)
        if own and trained and not is_same_formula(own, event_id) and not _lack(tree, model.recipe):
            raise RootCVError(
                f"The events of {source.path} were trained on with the event id {own!r}, so "
                f"{event_id!r} would send them to other folds. Leave out event_id=. {ASSUME_NEW}"
            )
        aliases = {name: [text] for name, text in tree.formula(event_id).aliases.items()}
        refuse_entry_numbers(model, source, event_id, aliases)

    def training_file(self, tree: Tree, location: Location) -> int | None:
        """The index of the training tree whose entry numbers are to be used in `tree`."""
        model = self._model
        if model.rule.uses_ids:
            return None
        file = training_file(model, tree.source, partial(self._read, tree), self._assume_new)
        if file is None and tree.source.entries and not self._assume_new:
            self._check_siblings(tree, location)
        return file

    def _check_siblings(self, tree: Tree, location: Location) -> None:
        """A merged or skimmed training file shows itself only by the rows of its training trees."""
        model, trained = self._model, {source.tree for source in self._model.sources}
        if tree.source.tree in trained or location.path in self._cleared:
            return
        for name in filter(trained.__contains__, tree_names(location.path)):
            # The friends are those of `tree`, and need not fit its sibling.
            with open_tree(replace(location, tree=name, friends=()), model.recipe) as sibling:
                for prefix, friend in tree.friends:
                    if friend.source.entries == sibling.source.entries:
                        sibling.add_friend(prefix, friend)
                if _lack(sibling, model.recipe):
                    continue
                if any(model.rule.look_up(X)[1].any() for _, X in self._read(sibling)):
                    raise shares_file(tree.source, name)
        self._cleared.add(location.path)

    def _read(self, tree: Tree) -> Iterator[tuple[Array, Array]]:
        recipe = self._model.recipe
        for chunk in stream(tree, recipe):
            X = np.empty((len(chunk.entries), len(recipe.variables)), np.float32)
            chunk.fill(X, recipe, slice(None))
            yield np.arange(chunk.entries.start, chunk.entries.stop), X


def _lack(tree: Tree, recipe: Recipe) -> str:
    """Why the formulas of `recipe` cannot be computed in `tree`; empty if they can."""
    try:
        check(tree, recipe)
    except RootCVError as error:
        return str(error)
    return ""
