"""What is looked for in a tree, so that no classifier scores an event that it trained on."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..data.provenance import Recipe
from ..io.columns import check, stream
from ..io.tree import Tree
from ..model.fold_rule import ASSUME_NEW
from ..model.model import Model
from ..model.recognition import is_same_id, refuse_entry_numbers, training_file


def usable_recipe(model: Model, tree: Tree, recipe: Recipe, assume_new: bool) -> Recipe:
    """`recipe`, once its event id is known to follow the events; or without it, if vouched."""
    if not model.rule.uses_ids:
        return recipe
    lack = "(A model trained from arrays does not know their branch.)"
    if recipe.event_id and not (lack := _lack(tree, recipe)):
        if not assume_new and tree.source.entries:
            _check_event_id(model, tree, recipe.fold_formulas)
        return recipe
    if recipe.fold_formulas != model.recipe.fold_formulas:  # the caller's own formulas
        raise RootCVError(lack)
    if assume_new:
        return replace(recipe, event_id=None)
    raise RootCVError(
        "This model needs event ids to keep each event from the classifiers that trained on "
        f'it. Name them with event_id="...". {ASSUME_NEW} {lack}'
    )


def _check_event_id(model: Model, tree: Tree, event_id: list[str]) -> None:
    source, own = tree.source, model.recipe.fold_formulas
    trained = any(source.uuid == one.uuid or source.path == one.path for one in model.sources)
    if own and trained and not is_same_id(own, event_id) and not _lack(tree, model.recipe):
        ours, theirs = (", ".join(map(repr, formulas)) for formulas in (own, event_id))
        raise RootCVError(
            f"The events of {source.path} were trained on with the event id {ours}, so "
            f"{theirs} would send them to other folds. Leave out event_id=. {ASSUME_NEW}"
        )
    used = (tree.formula(formula).aliases for formula in event_id)
    aliases = {name: [text] for found in used for name, text in found.items()}
    refuse_entry_numbers(model, source, event_id, aliases)


def origin_of(model: Model, tree: Tree) -> int | None:
    """The index of the training tree whose entry numbers are to be used in `tree`."""

    def read() -> Iterator[tuple[Array, Array]]:
        for chunk in stream(tree, model.recipe):
            X = np.empty((len(chunk.entries), len(model.variables)), np.float32)
            chunk.fill(X, model.recipe, slice(None))
            yield np.arange(chunk.entries.start, chunk.entries.stop), X

    return None if model.rule.uses_ids else training_file(model, tree.source, read)


def _lack(tree: Tree, recipe: Recipe) -> str:
    """Why the formulas of `recipe` cannot be computed in `tree`; empty if they can."""
    try:
        check(tree, recipe)
    except RootCVError as error:
        return str(error)
    return ""
