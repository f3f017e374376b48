"""Mistakes in a call, and the one line that reports an error."""

from collections import Counter
from typing import Any

from typer import BadParameter
from typer.core import TyperCommand

from ..core.errors import RootCVError

# Old releases of typer take this class from click and new ones have their own. Neither exports it.
UsageError: Any = BadParameter.__base__


class Command(TyperCommand):
    """Refuses a second value, which would replace the first in silence."""

    allow_extra_args = True  # to explain them below

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = Counter(arg.partition("=")[0] for arg in args)
        for option in self.params:
            takes_one = not (option.multiple or getattr(option, "is_flag", False))
            if takes_one and sum(given[name] for name in option.opts if name[0] == "-") > 1:
                joining = " Join cuts by &&, weights by *, ids by commas."
                ctx.fail(f"Give {option.opts[0]} once.{joining * (option.metavar == 'FORMULA')}")
        if extra := super().parse_args(ctx, args):
            ctx.fail(
                f"Unexpected argument {extra[0]!r}. An option takes one value: put globs and "
                "formulas in single quotes, and repeat the option for several files or names."
            )
        return []

    def invoke(self, ctx: Any) -> Any:
        """The library's messages name Python's keywords: say which options those are."""
        try:
            return super().invoke(ctx)
        except RootCVError as error:
            words = {word.lstrip("(").split("=")[0] for word in str(error).split() if "=" in word}
            if named := [f"{p.name}= is {p.opts[0]}" for p in self.params if p.name in words]:
                raise RootCVError(f"{error} Here, {' and '.join(named)}.") from error
            raise


def one_line(message: object) -> str:
    """Without the pointer below a formula, which needs a line of its own."""
    lines = [line.strip() for line in str(message).splitlines()]
    return " ".join(["rootcv:", *(line for line in lines if line != "^")])
