"""A formula once its names are bound, and which arrays it loops over."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Protocol

import numpy as np

from ..core.errors import RootCVError
from .nodes import MAX_DEPTH, MAX_LENGTH, Fault, Node, too_deep

REDUCTIONS = {"Sum$": 1, "Length$": 1, "Max$": 1, "Min$": 1, "MaxIf$": 2, "MinIf$": 2}
ANY_LEVEL = 1_000


class Scope(Protocol):
    """The names that a tree offers. Its `str` names it in errors."""

    @property
    def names(self) -> Collection[str]: ...

    @property
    def aliases(self) -> Mapping[str, str]: ...

    def has(self, name: str) -> bool: ...

    def objection(self, name: str) -> str | None:
        """Why the branch does not hold numbers, or None if it does."""

    def type_name(self, name: str) -> str:
        """The branch's C++ type; blank if there is no such branch."""

    def holds_text(self, name: str) -> bool: ...

    def shape(self, name: str) -> tuple[int | None, ...]:
        """The length, if it is fixed, for each index on the way to one number or string."""

    def advice(self, name: str) -> str:
        """What to do about an unknown name, if there is more to say than its near misses."""


@dataclass(frozen=True, eq=False, slots=True)
class Term:
    """A bound node. Loops have levels: 0 is over events, 1 over their elements, and so on.

    `rank` is the deepest level that its arrays ask for, and `reach` the deepest at which its value
    varies. They differ for `Alt$(x, 0)`, which follows the loop of other arrays but asks for none.
    """

    op: str
    args: tuple["Term", ...] = ()
    value: Any = None
    rank: int = 0
    reach: int = 0
    depth: int = 1
    size: int = 1


@dataclass(frozen=True)
class Formula:
    """A formula that gives one value per entry of a tree."""

    text: str
    term: Term
    branches: frozenset[str]
    aliases: Mapping[str, str]  # those that it uses
    cautions: tuple[str, ...]  # where ROOT's value is unlikely to be the one that was meant
    lengths: tuple[Term, ...]  # of the arrays that stand for a number, and must have one element

    @property
    def bare_branch(self) -> str | None:
        """The branch, if the formula is nothing more."""
        whole = all(index.op == "each" for index in self.term.args)
        return self.term.value if self.term.op == "branch" and whole else None


def is_an_array(text: str, where: object, name: str, how: str) -> RootCVError:
    """The error for a formula that gives other than one number per event."""
    name = name if re.fullmatch(r"[\w.]+", name) else f"`{name}`"
    return RootCVError(
        f"{text!r} in {where} is an array, not one number per event: {name} {how}. Take one "
        f"element, as in {name}[0], or reduce it, as in Sum$({text.strip()}) or "
        f"Max$({text.strip()})."
    )


def loop_drivers(term: Term, level: int) -> list[Term]:
    """The lengths, as "size" terms, of the arrays that `term` loops over at `level`."""
    if term.rank < level:
        return []
    found = [
        Term("size", term.args[:k], term.value)
        for k, index in enumerate(term.args)
        if index.op == "each" and index.value == level
    ]
    for arg in term.args[1:] if term.op == "Alt$" else term.args:
        found += loop_drivers(arg, level)
    return found


def make_term(op: str, args: list[Term], at: int, value: Any = None) -> Term:
    looped = [] if op in REDUCTIONS else args
    rank = max((arg.rank for arg in looped[op == "Alt$" :]), default=0)
    reach = max((arg.reach for arg in looped), default=0)
    depth = 1 + max((arg.depth for arg in args), default=0)
    size = 1 + sum(arg.size for arg in args)
    if depth > MAX_DEPTH:
        raise too_deep(at)
    if size > MAX_LENGTH:
        raise Fault(f"With its aliases, the formula has over {MAX_LENGTH} operations.", at)
    return Term(op, tuple(args), value, rank, reach, depth, size)


def has_one_off_alt(term: Term) -> bool:
    if term.op == "Alt$" and term.value == "first":
        return True
    return term.reach == ANY_LEVEL and any(map(has_one_off_alt, term.args))


def literal(node: Node) -> Decimal:
    """The literal with all its digits, which an event id may need."""
    text = node.value.lower().rstrip("ul")
    if len(text) > 100 or re.search(r"^[^x]*e[-+]?\d{4}", text):
        raise Fault("This number has too many digits.", node.at)
    if text.startswith("0x"):
        return Decimal(int(text, 16))
    if text.endswith("f"):
        with np.errstate(over="ignore"):
            return Decimal(float(np.float32(text[:-1])))
    return Decimal(text)
