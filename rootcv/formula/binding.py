"""Give a formula's names their meaning in one tree, and work out which arrays it loops over."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Protocol

import numpy as np

from ..errors import RootCVError, suggest
from .functions import FUNCTIONS
from .nodes import MAX_DEPTH, MAX_LENGTH, Fault, Node, too_deep
from .parser import parse

REDUCTIONS = {"Sum$": 1, "Length$": 1, "Max$": 1, "Min$": 1, "MaxIf$": 2, "MinIf$": 2}
_SPECIAL = REDUCTIONS | {"Alt$": 2}
_ANY_LEVEL = 1_000


class Scope(Protocol):
    """The names that a tree offers. Its `str` names it in errors."""

    @property
    def names(self) -> Collection[str]: ...

    @property
    def aliases(self) -> Mapping[str, str]: ...

    def has(self, name: str) -> bool: ...

    def objection(self, name: str) -> str | None:
        """Why the branch does not hold numbers, or None if it does."""

    def dimensions(self, name: str) -> int:
        """How many indices it takes to reach one number."""

    def advice(self, name: str) -> str | None:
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

    @property
    def bare_branch(self) -> str | None:
        """The branch, if the formula is nothing more."""
        return self.term.value if self.term.op == "branch" and not self.term.args else None


def bind(text: str, scope: Scope) -> Formula:
    """Check `text` against the names of `scope`, reading no entries."""
    binder = _Binder(scope)
    term = binder.text(text)
    if term.rank:
        name = loop_drivers(term, 1)[0].value
        name = name if re.fullmatch(r"[\w.]+", name) else f"`{name}`"
        raise RootCVError(
            f"{text!r} in {scope} is an array, not one number per event. Take one element, as in "
            f"{name}[0], or reduce it, as in Sum$({text.strip()}) or Max$({text.strip()})."
        )
    return Formula(text, term, frozenset(binder.branches), binder.aliases, tuple(binder.cautions))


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


def _term(op: str, args: list[Term], at: int, value: Any = None) -> Term:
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


class _Binder:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.branches: set[str] = set()
        self.aliases: dict[str, str] = {}
        self.cautions: set[str] = set()
        self._expanded: dict[str, Term] = {}
        self._open: list[str] = []  # aliases that are being expanded
        self._depth = 0

    def text(self, text: str, title: str = "", indices: Collection[Node] = ()) -> Term:
        """Bind a formula or an alias. `indices` were written after the alias."""
        try:
            whole = [name for name in (text, text.strip()) if self.scope.has(name)]
            node = Node("name", value=whole[0]) if whole else parse(text)
            if indices:
                if node.op != "name":
                    raise Fault("Only an alias of a plain array can be indexed.", node.at)
                node = Node("name", [*node.args, *indices], node.value, node.at)
            return self._node(node)
        except Fault as fault:
            fault.cause += self._quoting_advice(text)
            raise fault.within(text, title) from None

    def _node(self, node: Node) -> Term:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise too_deep(node.at)
        match node.op:
            case "number":
                term = Term("number", value=_number(node))
            case "name":
                term = self._name(node)
            case "bound":
                term = node.value
            case "size":
                term = self._size(node)
            case "call":
                term = self._call(node)
            case _:
                term = _term(node.op, [self._node(arg) for arg in node.args], node.at)
        self._depth -= 1
        return term

    def _name(self, node: Node) -> Term:
        name = node.value
        if self.scope.has(name):
            return self._branch(node)
        if name in self.scope.aliases:
            return self._alias(node)
        if not node.args:
            if name in ("Entry$", "LocalEntry$", "Entries$"):
                return Term(name.removeprefix("Local"))
            if name in ("Iteration$", "Length$"):
                return Term("loop " + name, reach=_ANY_LEVEL)
            if name == "pi":
                return Term("TMath::Pi")
        if name.lower() in ("true", "false", "ktrue", "kfalse"):
            advice = f"Write {int('true' in name.lower())} for {name}."
        elif name in FUNCTIONS or name in _SPECIAL:
            advice = f"The function is written {name}(...)."
        else:
            known = [*self.scope.names, *self.scope.aliases, *["Entry$"] * ("ntry" in name)]
            advice = self.scope.advice(name) or suggest(name, known)
        raise Fault(f"{self.scope} has no branch {name!r}. {advice}", node.at)

    def _branch(self, node: Node) -> Term:
        name = node.value
        if objection := self.scope.objection(name):
            raise Fault(f"{name!r} in {self.scope} {objection}.", node.at)
        spare = self.scope.dimensions(name) - len(node.args)
        if spare < 0:
            fault = "has too many indices" if self.scope.dimensions(name) else "is not an array"
            raise Fault(f"{name!r} in {self.scope} {fault}.", node.at)
        self.branches.add(name)
        indices, level = [], 0
        for index in [*node.args, *[Node("each")] * spare]:
            if index.op == "each":
                indices.append(Term("each", value=level + 1, rank=level + 1, reach=level + 1))
            else:
                indices.append(self._node(index))
            level = max(level, indices[-1].rank)
        return _term("branch", indices, node.at, name)

    def _alias(self, node: Node) -> Term:
        name = node.value
        if name in self._expanded and not node.args:
            return self._expanded[name]
        if name in self._open:
            circle = " -> ".join([*self._open[self._open.index(name) :], name])
            raise Fault(f"An alias refers to itself: {circle}.", node.at)
        # Bound here, so that a fault in an index points into the text that holds it.
        indices = [
            index if index.op == "each" else Node("bound", value=self._node(index))
            for index in node.args
        ]
        self.aliases[name] = self.scope.aliases[name]
        self._open.append(name)
        term = self.text(self.aliases[name], f"alias {name} = ", indices)
        self._open.pop()
        if not indices:
            self._expanded[name] = term
        return term

    def _size(self, node: Node) -> Term:
        name = node.value
        if name not in self.scope.aliases and (
            not self.scope.has(name) or self.scope.objection(name)
        ):
            # A collection of objects is as long as any of its members.
            members = (other for other in self.scope.names if other.startswith(f"{name}."))
            name = next((other for other in members if not self.scope.objection(other)), name)
        array = self._name(Node("name", value=name, at=node.at))
        if array.op != "branch" or not array.rank:
            raise Fault(f"{node.value!r} in {self.scope} is not an array.", node.at)
        (length, *_) = loop_drivers(array, 1)
        return _term("size", list(length.args), node.at, length.value)

    def _call(self, node: Node) -> Term:
        name = node.value
        if name in _SPECIAL:
            least = most = _SPECIAL[name]
        elif name in FUNCTIONS:
            least = FUNCTIONS[name].arity
            most = least + FUNCTIONS[name].optional
        elif "." in name:
            raise Fault(f"{name}() is a method, which only ROOT can call.", node.at)
        else:
            hint = "Write ! for it." if name == "not" else suggest(name, [*FUNCTIONS, *_SPECIAL])
            raise Fault(f"There is no function {name!r}. {hint}", node.at)
        if not least <= len(node.args) <= most:
            count = str(least) if least == most else f"{least} to {most}"
            raise Fault(f"{name} takes {count} argument(s), not {len(node.args)}.", node.at)
        term = _term(name, [self._node(arg) for arg in node.args], node.at)
        if name == "Alt$" and not term.args[0].rank:
            # ROOT takes one number for an array of one, which a longer loop runs past.
            return replace(term, value="first", reach=_ANY_LEVEL)
        looped = name in REDUCTIONS and any(arg.rank for arg in term.args)
        if looped and any(map(_has_one_off_alt, term.args)):
            self.cautions.add(
                f"Inside {name}, Alt$(x[i], d) is x[i] for the first element only and d for all "
                "others, as in ROOT. For x[i] throughout, write (Length$(x) > i ? x[i] : d)."
            )
        return term

    def _quoting_advice(self, text: str) -> str:
        for name in self.scope.names:
            odd = not re.fullmatch(r"[^\W\d][\w.]*(\[\d+\])*", name)
            if odd and name in text and name != text and f"`{name}`" not in text:
                return f" Inside a formula, write the branch {name} in backticks: `{name}`."
        return ""


def _has_one_off_alt(term: Term) -> bool:
    if term.op == "Alt$" and term.value == "first":
        return True
    return term.reach == _ANY_LEVEL and any(map(_has_one_off_alt, term.args))


def _number(node: Node) -> Decimal:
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
