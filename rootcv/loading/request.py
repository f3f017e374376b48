"""The formulas that a load asks of every tree."""

import numbers
from collections.abc import Iterable, Mapping
from typing import Any

from ..core.errors import RootCVError, suggest
from ..core.names import distinct_names
from ..data.provenance import Recipe
from ..formula.nodes import split_label
from ..io.columns import check
from ..io.patterns import expand_patterns
from ..io.tree import Tree
from .event_ids import IdBranches
from .sample import optional_text


class Request:
    """The checked arguments of `load`. Wildcards and event ids are settled by the trees."""

    def __init__(
        self, variables: Any, spectators: Any, event_id: Any, categories: Any, target: Any
    ) -> None:
        self._texts = {
            "variables": _texts("variables", variables),
            "spectators": _texts("spectators", spectators),
        }
        if not self._texts["variables"]:
            raise RootCVError("variables is empty: name at least one branch.")
        self._named: dict[str, dict[str, str]] = {}
        self._left_out: dict[str, None] = {}
        self.categories = _categories(categories)
        self.target = optional_text("target", target)
        if target is not None and not self.target:
            raise RootCVError("target is blank: give the formula that is to be learned.")
        self.id_branches = IdBranches() if event_id is None else None
        self.listed_id = isinstance(event_id, list | tuple | set | frozenset)
        if self.listed_id:
            self.ids = tuple(distinct_names("event_id", event_id))
            if not self.ids:
                raise RootCVError("event_id is empty. For no event ids, give event_id=False.")
        else:
            text = None if event_id is False else optional_text("event_id", event_id)
            self.ids = (text,) if text else ()

    @property
    def variables(self) -> dict[str, str]:
        """The formula of each name."""
        return self._named["variables"]

    def formulas_for(self, tree: Tree) -> list[str]:
        """All that is to be computed in `tree`. Wildcards stand for the first tree's branches."""
        for what, texts in self._texts.items():
            # First, so that a tree without one of these branches is refused for that.
            check(tree, None, self._named.get(what, {}).values())
            expanded, refused = expand_patterns(tree, texts, tree.is_number)
            if what not in self._named:
                self._named[what] = _labelled(what, expanded)
            if expanded != texts:
                unused = {split_label(text)[0] for text in expanded} - self._named[what].keys()
                self._left_out |= dict.fromkeys([*refused, *sorted(unused)])
        named = [formula for formulas in self._named.values() for formula in formulas.values()]
        return [*named, *self.ids, *self.categories.values(), *filter(None, [self.target])]

    def settle(self) -> list[str]:
        """Once all trees have been seen. Returns notes on what they decided."""
        notes = []
        if self.id_branches:
            self.ids = self.id_branches.choose()
            self.listed_id = len(self.ids) > 1
            if self.ids:
                branches = f"branch{'es' * self.listed_id} {' and '.join(map(repr, self.ids))}"
                notes.append(f"Event ids are from the {branches}; event_id= chooses otherwise.")
        if names := list(self._left_out):
            more = f" and {len(names) - 12} more" if len(names) > 12 else ""
            notes.append(
                f"Wildcards left out {', '.join(map(repr, names[:12]))}{more}: not one number per "
                "event, or not in the first tree."
            )
        if self.target and "".join(self.target.split()) in (
            "".join(formula.split()) for formula in self.variables.values()
        ):
            raise RootCVError(f"The target {self.target!r} is among the variables. Leave it out.")
        return notes

    def recipe(
        self, missing: Any, aliases: dict[str, str], varying: dict[str, tuple[str, ...]]
    ) -> Recipe:
        return Recipe(
            variables=tuple(self.variables.values()),
            event_id=self.ids[-1] if self.ids else None,
            aliases=aliases,
            missing=_sentinels(missing, self.variables),
            varying=varying,
            id_parts=self.ids if self.listed_id else (),
            spectators=self._named["spectators"],
            categories=self.categories,
            target=self.target,
        )


def _texts(what: str, given: Any) -> list[str]:
    if isinstance(given, Mapping):
        raise RootCVError(
            f'{what} must be a list, not a dict. Name a formula as "name := formula".'
        )
    return distinct_names(what, () if given is None else given)


def _labelled(what: str, texts: list[str]) -> dict[str, str]:
    pairs = [split_label(text) for text in texts]
    distinct_names(what, [name for name, _ in pairs])
    return dict(pairs)


def _categories(given: Any) -> dict[str, str]:
    if given is None:
        return {}
    cuts = list(given.values()) if isinstance(given, Mapping) else []
    if not cuts or not all(isinstance(cut, str) and cut.strip() for cut in cuts):
        raise RootCVError(
            'categories must be a dict from names to cuts, as in {"0j": "njets==0", "1j": '
            f'"njets>=1"}}, not {given!r}.'
        )
    return dict(zip(distinct_names("categories", list(given)), cuts, strict=True))


def _sentinels(missing: Any, variables: dict[str, str]) -> dict[str, tuple[float, ...]]:
    """The sentinels by formula. `missing` may name a variable by its name or its formula."""
    if missing is None:
        return {}
    given = missing if isinstance(missing, Mapping) else dict.fromkeys(variables, missing)
    sentinels = {}
    for name, values in given.items():
        if name not in variables and name not in variables.values():
            raise RootCVError(f"missing= names no variable {name!r}. {suggest(name, variables)}")
        values = list(values) if isinstance(values, Iterable) else [values]
        if not values or not all(isinstance(value, numbers.Real) for value in values):
            raise RootCVError(
                f"missing must be a number, a list of numbers, or a dict of these, not {missing!r}."
            )
        sentinels[name] = tuple(map(float, values))
    by_formula: dict[str, tuple[float, ...]] = {}
    for name, formula in variables.items():
        own = sentinels.get(name, sentinels.get(formula, ()))
        if by_formula.setdefault(formula, own) != own:
            raise RootCVError(f"Variables with the formula {formula!r} differ in missing=.")
    return {formula: values for formula, values in by_formula.items() if values}
