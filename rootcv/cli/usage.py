"""Mistakes in a call, and the one line that reports an error."""

import re
from collections import Counter
from typing import Any

from typer.core import TyperCommand

# The library's messages name keywords of Python. In order, these turn them into options.
_AS_OPTIONS = {
    r"\bevent_id=False": "--event-id none",
    r"\bspace=\{.*\}": "--space NAME=LOW:HIGH",
    r"\bFolds\.by_event\((\d+)\)": r"--folds \1",
    r"\n +(.*)\n +\^": r" In: \1",  # a pointer below a formula needs a line of its own
}
_KEYWORD = re.compile(
    r"\b(assume_new|branch|event_id|inner_folds|missing|n_background|n_signal|negative_weights"
    r"|overwrite|space|trees|trials|weight)=(?!=)(?:True|\.\.\.|(?=([\w\"'])))?"
)


class Command(TyperCommand):
    """Refuses a second cut or weight, which would replace the first in silence."""

    allow_extra_args = True  # to explain them below

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = Counter(arg.partition("=")[0] for arg in args)
        for option in self.params:
            if option.metavar in ("FORMULA", "STRING") and given[option.opts[0]] > 1:
                ctx.fail(f"Give {option.opts[0]} once. Join cuts with &&, and weights with *.")
        if extra := super().parse_args(ctx, args):
            ctx.fail(
                f"Unexpected argument {extra[0]!r}. An option takes one value: put globs and "
                "formulas in single quotes, and repeat the option for several files or names."
            )
        return []


def one_line(message: object) -> str:
    text = str(message)
    for pattern, replacement in _AS_OPTIONS.items():
        text = re.sub(pattern, replacement, text)
    text = _KEYWORD.sub(lambda found: f"--{found[1].replace('_', '-')}{' ' * bool(found[2])}", text)
    return f"rootcv: {' '.join(text.split())}"
