"""From text to a tree of nodes, or to an error that points at the character."""

import re
from functools import cache, lru_cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken, v_args

from ..core.errors import RootCVError
from .nodes import MAX_DEPTH, MAX_LENGTH, Fault, Node, too_deep

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_SHIFTS = ("<<", ">>")
_CHAINS = ("&&", "||", "+", "-", "*", "/", "&", "|")
# Typeset signs. Those that the text is rid of first stay one character, so positions hold.
_SIGNS = str.maketrans("−–—‐‑∗×·⋅∕⁄ˆ∣", "-----****//^|")
_SPELLINGS = {"≤": "<=", "≥": ">=", "≠": "!=", "**": "^"}
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})

# What the text at a syntax error may start with, and the advice for it.
_ADVICE = {
    r"=[<>]": "Write <= or >=.",
    r"=": "Write == to compare.",
    r":\s*=": "Only variables and spectators take a name with :=.",
    r"and\b": "Write && for 'and'.",
    r"or\b": "Write || for 'or'.",
    r"['‘’]": "A string takes double quotes, and the formula itself none.",
    r"[\"“”]": "Leave out the quotes around the formula or its pieces.",
    r";": "Leave out the semicolon, and any HTML such as &amp; or &gt;.",
    r"[,:]": "Give several variables as a list, and join cuts with &&.",
    r"`": "A backtick needs a second one after the name.",
    r"\)": "No bracket is open here, or a value is missing before it.",
    r"\(": "A * may be missing.",
    r"\[": "Only the name of an array can be indexed.",
    r"\w": "An operator may be missing before it.",
}


@lru_cache(maxsize=1024)
def parse(text: str) -> Node:
    """The tree of `text`, which callers share and must not change. Raises `Fault`."""
    if len(text) > MAX_LENGTH:
        raise RootCVError(
            f"The formula {text[:40]!r}... has {len(text)} characters; the limit is {MAX_LENGTH}."
        )
    try:
        node: Any = _parser().parse(_plain_signs(text))
    except UnexpectedInput as error:
        raise _syntax_fault(text, error) from None
    if node.depth > MAX_DEPTH:
        raise too_deep(node.at)
    return node


def _plain_signs(text: str) -> str:
    """Strings and names in backticks stay as they are."""
    pieces = re.split(r"(`[^`]+`|[\"“”][^\"“”]*[\"“”])", text)
    return "".join(piece if k % 2 else piece.translate(_SIGNS) for k, piece in enumerate(pieces))


@cache
def _parser() -> Lark:
    # Nodes are built as rules are reduced, so that no nesting makes the parser recurse.
    return Lark.open("grammar.lark", rel_to=__file__, parser="lalr", transformer=_Builder())


def _syntax_fault(text: str, error: UnexpectedInput) -> Fault:
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        unclosed = any(text.count(left) > text.count(right) for left, right in ("()", "[]"))
        cause = "a bracket is never closed" if unclosed else "the formula ends too early"
        return Fault(f"Syntax error: {cause}.", len(text.rstrip()))
    at = error.pos_in_stream or 0
    rest = text[at:]
    advice = next((say for start, say in _ADVICE.items() if re.match(start, rest)), "")
    if re.search(r"\bnot\s*$", text[max(at - 20, 0) : at]):
        advice = "Write !(...) for 'not'."
    found = re.findall(r"\w{1,20}|.", rest[:20], re.DOTALL)[0]
    return Fault(f"Syntax error: unexpected {found!r} at character {at + 1}. {advice}".strip(), at)


@v_args(inline=True)
class _Builder(Transformer[Token, Node]):
    def number(self, token: Token) -> Node:
        return Node("number", value=str(token), at=_at(token))

    def text(self, token: Token) -> Node:
        return Node("text", value=token[1:-1], at=_at(token))

    def name(self, first: Token, *rest: Token | Node) -> Node:
        """`jets[0].pt` is the branch `jets.pt` with the index 0."""
        members = "".join(_spelt(part) for part in rest if isinstance(part, Token))
        indices = [part for part in rest if isinstance(part, Node)]
        return Node("name", indices, _spelt(first) + members, _at(first))

    def index(self, inside: Node | None = None) -> Node:
        return inside or Node("each")

    def call(self, name: Token, *args: Node) -> Node:
        if "." in _spelt(name) and not args:
            return self.method(name)
        return Node("call", list(args), _spelt(name), _at(name))

    def method(self, first: Token, *rest: Token | Node) -> Node:
        node = self.name(first, *rest)
        owner, _, method = node.value.rpartition(".")
        if method == "size":
            return Node("method size", node.args, owner, node.at)
        return Node("method", node.args, node.value, node.at)

    def size(self, first: Token, *member: Token) -> Node:
        name, _, method = self.name(first, *member).value.rpartition(".")
        if method not in ("size", "GetEntries") or not name:
            raise Fault("@ is only for the length of an array, as in @v.size().", _at(first))
        return Node("size", value=name, at=_at(first))

    def group(self, inside: Node) -> Node:
        inside.grouped = True
        return inside

    def unary(self, token: Token, operand: Node) -> Node:
        if token.type == "CAST" and not re.search("double|float", token.lower()):
            raise Fault(
                f"ROOT ignores the cast {token}. Leave it out, or write int(x).", _at(token)
            )
        if token.type in ("CAST", "PLUS"):
            return operand
        return Node("!" if token == "!" else "negative", [operand], at=_at(token))

    def choice(self, condition: Node, token: Token, then: Node, otherwise: Node) -> Node:
        """The arguments are the last resort, then pairs of value and condition, last one first."""
        if otherwise.op == "?":
            return otherwise.extend(then, condition)
        return Node("?", [otherwise, then, condition], at=_at(token))

    def binary(self, left: Node, token: Token, right: Node) -> Node:
        op = _SPELLINGS.get(token) or "".join(token.split())
        if forms := _readings(left, op, right):
            raise Fault(
                f"This needs parentheses, as ROOT may not read it as you do. Write {forms}.",
                _at(token),
            )
        if right.op == op == "*":
            return right.extend(left)  # ROOT multiplies from the right
        if left.op == op and op in _CHAINS:
            return left.extend(right)
        if right.op == op and op in ("&&", "||"):
            return Node(op, [left], at=_at(token)).extend(*right.args)
        return Node(op, [left, right], at=_at(token))


def _at(token: Token) -> int:
    return token.start_pos or 0


def _spelt(name: Token) -> str:
    if name.type == "QUOTED":
        return name.strip("`")
    return "".join(name.split()).replace("->", ".").translate(_LIGATURES)


def _readings(left: Node, op: str, right: Node) -> str | None:
    """The forms to choose from, if ROOT, C and Python do not agree on `left op right`."""
    before, after = (None if side.grouped else side.op for side in (left, right))
    if op in COMPARISONS and before in COMPARISONS:
        return f"a{before}b && b{op}c, or {_either(before, op)}"
    if op in ("^", "%") and before == op:
        return _either(op, op)
    if op == "%" and after in ("*", "/"):
        return _either(op, after)
    if op in _SHIFTS:
        if before == "negative":
            return f"(-a){op}b or -(a{op}b)"
        if before in ("+", "-", "%", *_SHIFTS):
            return _either(before, op)
        if after in ("+", "-", "%"):
            return _either(op, after)
    if op in ("&", "|") and not (_is_test(left) and _is_test(right)):
        if before in COMPARISONS:
            return _either(before, op)
        if after in COMPARISONS:
            return _either(op, after)
    return None


def _either(first: str, second: str) -> str:
    return f"(a{first}b){second}c or a{first}(b{second}c)"


def _is_test(node: Node) -> bool:
    """Whether it is sure to be 0 or 1, so that `a>1 & b>2` has only one sensible reading."""
    while node.op in ("&", "|"):
        node = node.args[-1]
    return node.op in (*COMPARISONS, "&&", "||", "!")
