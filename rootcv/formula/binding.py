"""Give a formula's names their meaning in one tree."""

import re
from collections.abc import Collection
from dataclasses import replace

from ..core.errors import suggest
from .functions import FUNCTIONS
from .nodes import MAX_DEPTH, Fault, Node, too_deep
from .parser import parse
from .terms import (
    ANY_LEVEL,
    REDUCTIONS,
    Formula,
    Scope,
    Term,
    has_one_off_alt,
    is_an_array,
    literal,
    loop_drivers,
    make_term,
)
from .vectors import vector_class

_SPECIAL = REDUCTIONS | {"Alt$": 2}
_ONLY_COMPARED = (
    'A string can only be compared with a branch of strings, as in channel == "ee". '
    "The formula itself takes no quotes."
)


def bind(text: str, scope: Scope) -> Formula:
    """Check `text` against the names of `scope`, reading no entries."""
    binder = _Binder(scope)
    term = binder.text(text)
    levels = range(1, term.rank + 1)
    lengths = tuple(length for level in levels for length in loop_drivers(term, level))
    for length in lengths:
        if (fixed := scope.shape(length.value)[len(length.args)]) not in (None, 1):
            raise is_an_array(text, scope, length.value, f"has {fixed} elements")
    branches, cautions = frozenset(binder.branches), tuple(binder.cautions)
    return Formula(text, term, branches, binder.aliases, cautions, lengths)


class _Binder:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.branches: set[str] = set()
        self.aliases: dict[str, str] = {}
        self.cautions: set[str] = set()
        self._expanded: dict[str, Term] = {}
        self._open: list[str] = []  # aliases that are being expanded
        self._depth = 0
        self._wants_text = False  # while binding what a string is compared with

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
                term = Term("number", value=literal(node))
            case "name":
                term = self._name(node)
            case "bound":
                term = node.value
            case "size" | "method size":
                term = self._size(node)
            case "text":
                raise Fault(_ONLY_COMPARED, node.at)
            case "==" | "!=" if any(arg.op == "text" for arg in node.args):
                term = self._text_test(node.op, *sorted(node.args, key=lambda a: a.op == "text"))
            case "method":
                term = self._method(node)
            case "call":
                term = self._call(node)
            case _:
                term = make_term(node.op, [self._node(arg) for arg in node.args], node.at)
        self._depth -= 1
        return term

    def _name(self, node: Node) -> Term:
        name = node.value
        if self.scope.has(name):
            return self._branch(node)
        if name in self.scope.aliases:
            return self._alias(node)
        if not node.args:
            if name.removeprefix("Local") in ("Entry$", "Entries$"):
                return Term(name.removeprefix("Local"))
            if name in ("Iteration$", "Length$"):
                return Term("loop " + name, reach=ANY_LEVEL)
            if name == "pi":
                return Term("TMath::Pi")
        if name.lower() in ("true", "false", "ktrue", "kfalse"):
            advice = f"Write {int('true' in name.lower())} for {name}."
        elif name in FUNCTIONS or name in _SPECIAL:
            advice = f"The function is written {name}(...)."
        else:
            known = [*self.scope.names, *self.scope.aliases, *["Entry$"] * ("ntry" in name)]
            advice = self.scope.advice(name) or suggest(name, known)
        raise Fault(f"{self.scope} has no branch {name!r}. {advice}", node.at, unknown=name)

    def _text_test(self, op: str, name: Node, text: Node) -> Term:
        outer, self._wants_text = self._wants_text, True
        branch = self._name(name) if name.op == "name" and text.op == "text" else None
        self._wants_text = outer
        if branch is None or branch.op != "branch" or not self.scope.holds_text(branch.value):
            raise Fault(_ONLY_COMPARED, text.at)
        return make_term("text", [branch], name.at, (op, text.value))

    def _branch(self, node: Node) -> Term:
        name = node.value
        wanted = self._wants_text and self.scope.holds_text(name)
        if not wanted and (objection := self.scope.objection(name)):
            raise Fault(f"{name!r} in {self.scope} {objection}.", node.at)
        spare = len(self.scope.shape(name)) - len(node.args)
        if spare < 0:
            fault = "has too many indices" if self.scope.shape(name) else "is not an array"
            raise Fault(f"{name!r} in {self.scope} {fault}.", node.at)
        self.branches.add(name)
        indices, level = [], 0
        for index in [*self._indices(node), *[Node("each")] * spare]:
            if index.op == "each":
                indices.append(Term("each", value=level + 1, rank=level + 1, reach=level + 1))
            else:
                indices.append(index.value)
            level = max(level, indices[-1].rank)
        return make_term("branch", indices, node.at, name)

    def _indices(self, node: Node) -> list[Node]:
        """The indices of a name, each "bound" or "each"."""
        outer, self._wants_text = self._wants_text, False
        bound = [i if i.op == "each" else Node("bound", value=self._node(i)) for i in node.args]
        self._wants_text = outer
        return bound

    def _method(self, node: Node) -> Term:
        owner, _, method = node.value.rpartition(".")
        kind = vector_class(self.scope.type_name(owner))
        if kind is None:
            raise Fault(f"{node.value}() is a method, which only ROOT can call.", node.at)
        if method not in (known := [*kind.members, *kind.methods]):
            raise Fault(f"There is no method {method}(). {suggest(method, known)}", node.at)

        def expand(part: Node) -> Node:
            if part.op != "name":
                return Node(part.op, list(map(expand, part.args)), part.value, node.at)
            if part.value in kind.members:
                return Node("name", node.args, f"{owner}.{kind.members[part.value]}", node.at)
            return expand(parse(kind.methods[part.value]))

        return self._node(expand(Node("name", value=method)))

    def _alias(self, node: Node) -> Term:
        name = node.value
        if name in self._expanded and not node.args:
            return self._expanded[name]
        if name in self._open:
            circle = " -> ".join([*self._open[self._open.index(name) :], name])
            raise Fault(f"An alias refers to itself: {circle}.", node.at)
        # Bound here, so that a fault in an index points into the text that holds it.
        indices = self._indices(node)
        self.aliases[name] = self.scope.aliases[name]
        self._open.append(name)
        term = self.text(self.aliases[name], f"alias {name} = ", indices)
        self._open.pop()
        if not indices and not self._wants_text:
            self._expanded[name] = term
        return term

    def _size(self, node: Node) -> Term:
        array = self._name(Node("name", node.args, self._member(node.value) or node.value, node.at))
        looped = {index.op for index in array.args if index.rank}
        if array.op != "branch" or looped != {"each"}:
            raise Fault(f"{node.value!r} in {self.scope} is not an array.", node.at)
        if node.op == "method size" and array.rank > 1:
            outer, inner = f"@{node.value}.size()", f"Length$({node.value}[i])"
            raise Fault(f"Write {outer} for the outer length, or {inner} for an inner.", node.at)
        (length, *_) = loop_drivers(array, 1)
        return make_term("size", list(length.args), node.at, length.value)

    def _member(self, name: str) -> str | None:
        """For a collection of objects, a member that is as long as it."""
        scope = self.scope
        if name in scope.aliases or (scope.has(name) and not scope.objection(name)):
            return None
        members = (other for other in scope.names if other.startswith(f"{name}."))
        numbers = (member for member in members if not scope.objection(member))
        return min(numbers, key=lambda member: len(scope.shape(member)), default=None)

    def _call(self, node: Node) -> Term:
        name = node.value
        if name == "strstr" and len(node.args) == 2:
            return self._text_test(name, *node.args)
        if name == "Length$" and [(arg.op, arg.args) for arg in node.args] == [("name", [])]:
            (whole,) = node.args
            if self._member(whole.value):
                return self._size(Node("size", value=whole.value, at=whole.at))
        if name in _SPECIAL:
            least = most = _SPECIAL[name]
        elif name in FUNCTIONS:
            least = FUNCTIONS[name].arity
            most = least + FUNCTIONS[name].optional
        elif "." in name:
            raise Fault(f"{name}(...) is a method, which only ROOT can call.", node.at)
        else:
            hint = "Write ! for it." if name == "not" else suggest(name, [*FUNCTIONS, *_SPECIAL])
            raise Fault(f"There is no function {name!r}. {hint}", node.at)
        if not least <= len(node.args) <= most:
            count = str(least) if least == most else f"{least} to {most}"
            raise Fault(f"{name} takes {count} argument(s), not {len(node.args)}.", node.at)
        term = make_term(name, [self._node(arg) for arg in node.args], node.at)
        if name == "Alt$" and not term.args[0].rank:
            # ROOT takes one number for an array of one, which a longer loop runs past.
            return replace(term, value="first", reach=ANY_LEVEL)
        looped = name in REDUCTIONS and any(arg.rank for arg in term.args)
        if looped and any(map(has_one_off_alt, term.args)):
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
