"""From the text of options to the keys of a study."""

import ast
from collections.abc import Iterable
from typing import Any, Literal

from ..core.errors import RootCVError


def split_list(options: Iterable[str] | None) -> list[str]:
    """The items of comma-separated options. A comma in brackets or backticks is no separator."""
    items = []
    for option in options or ():
        depth, quoted, start = 0, False, 0
        for position, sign in enumerate(option):
            quoted ^= sign == "`"
            depth += 0 if quoted else (sign in "([") - (sign in ")]")
            if sign == "," and not depth and not quoted:
                items.append(option[start:position])
                start = position + 1
        items.append(option[start:])
    return [item.strip() for item in items if item.strip()]


def numbers(option: str, texts: Iterable[str] | None) -> list[float]:
    items = split_list(texts)
    try:
        return list(map(float, items))
    except ValueError:
        raise RootCVError(f"{option} takes numbers, not {','.join(items)!r}.") from None


def _value(text: str) -> Any:
    """A Python literal if it is one, else the text itself."""
    text = text.strip()
    try:
        return ast.literal_eval(text.title() if text.lower() in ("true", "false", "none") else text)
    except (ValueError, SyntaxError, TypeError):
        return text


def _assignments(option: str, texts: Iterable[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        # A cut without a name has an equals sign too.
        if not (name and equals and value) or name[-1] in "<>!" or value[0] == "=":
            raise RootCVError(f"{option} takes NAME=VALUE, not {text!r}.")
        if name in found:
            raise RootCVError(f"{option} gives {name} twice.")
        found[name] = value
    return found


def settings(options: Iterable[str] | None) -> dict[str, Any]:
    return {name: _value(text) for name, text in _assignments("--set", split_list(options)).items()}


def named_cuts(options: Iterable[str] | None) -> dict[str, str] | None:
    return _assignments("--category", options or ()) or None


def named_samples(options: Iterable[str] | None) -> dict[str, list[str]] | None:
    """A name that is repeated has several samples."""
    found: dict[str, list[str]] = {}
    for option in options or ():
        ((name, files),) = _assignments("--class", [option]).items()
        found.setdefault(name, []).append(files)
    return found or None


def event_ids(option: str | None) -> str | list[str] | Literal[False] | None:
    if option is not None and option.lower() in ("none", "false"):
        return False
    return one_or_more([option or ""])


def one_or_more(options: Iterable[str] | None) -> str | list[str] | None:
    items = split_list(options)
    return items[0] if len(items) == 1 else items or None


def make_space(options: Iterable[str] | None) -> dict[str, Any] | None:
    """NAME=LOW:HIGH, NAME=LOW:HIGH:log or NAME=A,B,C."""
    space: dict[str, Any] = {}
    for name, text in _assignments("--space", options or ()).items():
        match [_value(part) for part in text.split(":")]:
            case [_]:
                space[name] = [_value(choice) for choice in split_list([text])]
            case [low, high]:
                space[name] = {"low": low, "high": high}
            case [low, high, str(scale)] if scale.lower() == "log":
                space[name] = {"low": low, "high": high, "log": True}
            case _:
                raise RootCVError(
                    f"--space {name} takes LOW:HIGH, LOW:HIGH:log or A,B, not {text!r}."
                )
    return space or None
