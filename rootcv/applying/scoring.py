"""Scoring one input tree, a chunk at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.arrays import Array
from ..core.errors import RootCVError
from ..data.categories import NO_CATEGORY
from ..data.provenance import Recipe, Source
from ..io.columns import Chunk, check, stream
from ..io.paths import Location
from ..io.tree import Tree, open_tree
from ..model.fold_rule import Choice
from ..model.inputs import Rows
from ..model.model import Model
from ..model.prediction import predict
from .leak_guard import origin_of, usable_recipe


class Scored(NamedTuple):
    """The `rows` of a chunk that passed the cuts and are in a category, with their scores."""

    chunk: Chunk
    rows: Array
    X: Array
    scores: Array
    choice: Choice
    uncategorised: int


@dataclass(frozen=True)
class Input:
    """One tree, known to have all that the model needs."""

    location: Location
    source: Source
    recipe: Recipe  # without the event id if the tree has none
    cuts: tuple[str, ...]
    training_file: int | None
    assume_new: bool

    @classmethod
    def of(
        cls,
        model: Model,
        tree: Tree,
        location: Location,
        recipe: Recipe,
        cuts: Iterable[str | None],
        assume_new: bool,
    ) -> "Input":
        """Check the open `tree`."""
        if not all(recipe.categories.values()):
            raise RootCVError(
                "The model's categories were given as masks, which no file can repeat. "
                "Give them as cuts in the training."
            )
        given = tuple(filter(None, cuts))
        check(tree, None, [*recipe.variables, *_further(recipe), *given])
        usable = usable_recipe(model, tree, recipe, assume_new)
        return cls(location, tree.source, usable, given, origin_of(model, tree), assume_new)

    def scored(
        self, model: Model, formulas: Iterable[str] = (), raw: Iterable[str] = ()
    ) -> Iterator[Scored]:
        """Every chunk, which also holds what `formulas` need and the branches `raw`."""
        needed = [*self.cuts, *_further(self.recipe), *formulas]
        with open_tree(self.location, self.recipe) as tree:
            if tree.source != self.source:
                raise RootCVError(f"{self.source} changed while it was being scored.")
            for chunk in stream(tree, self.recipe, needed, raw=raw):
                yield self._score(model, chunk)

    def _score(self, model: Model, chunk: Chunk) -> Scored:
        recipe, rows = self.recipe, np.flatnonzero(chunk.passing(self.cuts))
        passed, n = len(rows), len(recipe.variables)
        if recipe.categories:
            category = chunk.categories(recipe, rows)
            rows = rows[category != NO_CATEGORY]
        X = np.empty((len(rows), len(model.columns)), np.float32)
        pick = slice(None) if len(rows) == len(chunk.entries) else rows  # a slice copies nothing
        chunk.fill(X[:, :n], recipe, pick)
        for j, formula in enumerate(recipe.spectators.values(), n):
            X[:, j] = chunk.values(formula, pick)
        if recipe.categories:
            X[:, -1] = category[category != NO_CATEGORY]
        origin = None
        if self.training_file is not None:
            origin = np.full(len(X), self.training_file), rows + chunk.entries.start
        given = Rows(X, chunk.event_ids(recipe, pick), origin, self.assume_new)
        try:
            return Scored(chunk, rows, X, *predict(model, given), passed - len(rows))
        except RootCVError as error:
            raise RootCVError(f"In {self.source}: {error}") from error


def _further(recipe: Recipe) -> list[str]:
    return [*recipe.spectators.values(), *recipe.categories.values()]
