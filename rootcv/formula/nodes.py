"""The tree that a formula is parsed into, its limits, and errors that point into its text."""

import re
from dataclasses import dataclass, field
from typing import Any

from ..core.errors import RootCVError

MAX_LENGTH = 50_000  # characters, and also operations once aliases are expanded
MAX_DEPTH = 100  # a chain such as a && b && c is one level, however it is parenthesised

_CONTEXT = 40  # characters shown on each side of a fault


@dataclass(eq=False, slots=True)
class Node:
    """One operation. A binary operator with more than two `args` folds from the left."""

    op: str
    args: list["Node"] = field(default_factory=list)
    value: Any = None  # the text of a number, or a name
    at: int = 0  # position in the text
    grouped: bool = False  # written in parentheses
    depth: int = field(init=False)

    def __post_init__(self) -> None:
        self.depth = 1 + max((arg.depth for arg in self.args), default=0)

    def extend(self, *args: "Node") -> "Node":
        self.args += args
        self.depth = max(self.depth, 1 + max(arg.depth for arg in args))
        self.grouped = False
        return self


class FormulaError(RootCVError):
    """A formula that cannot be bound."""

    unknown = ""  # the name that was not found, if that is the cause


class Fault(Exception):
    """What is wrong at one position. Whoever holds the text turns it into an error."""

    def __init__(self, cause: str, at: int, unknown: str = "") -> None:
        self.cause, self.at, self.unknown = cause, at, unknown

    def within(self, text: str, title: str = "") -> RootCVError:
        start, stop = max(self.at - _CONTEXT, 0), self.at + _CONTEXT
        line = "".join(c if c.isprintable() else " " for c in text[start:stop])
        before = title + "..." * (start > 0)
        pointer = " " * (len(before) + self.at - start) + "^"
        after = "..." * (stop < len(text))
        error = FormulaError(f"{self.cause}\n    {before}{line}{after}\n    {pointer}")
        error.unknown = self.unknown
        return error


def too_deep(at: int) -> Fault:
    return Fault(f"The formula is nested more than {MAX_DEPTH} levels deep.", at)


def split_label(text: str) -> tuple[str, str]:
    """The name and the formula of "name := formula". Without a name, the formula is both."""
    labelled = re.fullmatch(r"([^`\"]*?):\s*=(.*)", text, re.DOTALL)
    if not labelled:
        return text, text
    name, formula = labelled[1].strip(), labelled[2].strip()
    if not name or not formula:
        raise RootCVError(f"{text!r} must have a name before := and a formula after it.")
    return name, formula
