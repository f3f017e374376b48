"""Plain-text tables and paragraphs for summaries."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import TypeAlias

Table: TypeAlias = tuple[Sequence[str], Sequence[Sequence[object]]]  # the header, and the rows


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns: the first to the left, the others to the right."""
    lines = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()
        for first, *rest in lines
    )


def paragraphs(*parts: str | Sequence[str]) -> str:
    """Blocks with blank lines between. A list holds sentences, each wrapped on its own."""
    blocks = [
        part
        if isinstance(part, str)
        else "\n".join(textwrap.fill(sentence, 100, subsequent_indent="  ") for sentence in part)
        for part in parts
    ]
    return "\n\n".join(filter(None, blocks))
