"""TMVA's option strings, such as `!H:!V:NTrees=800:MinNodeSize=2.5%`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from ..core.errors import RootCVError, suggest

Value: TypeAlias = bool | int | float | str

_TRUTHS = dict.fromkeys(["1", "t", "true", "ktrue"], True) | dict.fromkeys(
    ["0", "f", "false", "kfalse"], False
)


def truth(text: str) -> bool:
    if (found := _TRUTHS.get(text.strip().lower())) is None:
        raise ValueError(f"{text!r} is neither True nor False.")
    return found


class Options:
    """The options of one method. A default's type says how its option is read.

    `words` lists, by option, the values that may also stand alone, as `Fisher` does for
    `Method=Fisher`.
    """

    def __init__(
        self,
        method: str,
        text: str,
        defaults: Mapping[str, Value],
        words: Mapping[str, Sequence[str]],
    ) -> None:
        self.method, self._defaults, self._words = method, defaults, words
        self.given: dict[str, Value] = {}
        for item in filter(None, "".join(text.split()).split(":")):
            name, value = self._parse(item)
            self.given.pop(name, None)  # as in TMVA, the last value counts
            self.given[name] = value

    def _parse(self, item: str) -> tuple[str, Value]:
        typed, has_value, text = item.partition("=")
        if "=" in text:
            raise RootCVError(f"{item!r} holds more than one option. Put a colon between them.")
        if typed.lower().lstrip("!~").startswith("boost_"):
            raise RootCVError(
                f"{typed} boosts the whole method, which rootcv lacks. Without the Boost_ options "
                "the method is trained once, which gives another classifier."
            )
        if not has_value:
            typed, text = (item[1:], "False") if item[0] in "!~" else (item, "True")
            for name, words in self._words.items():
                if word := spelt_like(item, words):
                    return name, word
        if (name := spelt_like(typed, self._defaults)) == "":
            raise RootCVError(
                f"TMVA's {self.method} has no option {typed!r}. {suggest(typed, self._defaults)}"
            )
        default = self._defaults[name]
        if not ((text or default == "") and (has_value or isinstance(default, bool))):
            raise RootCVError(f"{name} needs a value, as in {name}={default or '...'}.")
        return name, self._convert(name, text)

    def _convert(self, name: str, text: str) -> Value:
        kind = type(self._defaults[name])
        if name in self._words:
            if word := spelt_like(text, self._words[name]):
                return word
            raise RootCVError(f"Unknown {name} {text!r}. {suggest(text, self._words[name])}")
        try:
            if kind is str:
                return text
            if kind is bool:
                return truth(text)
            number = float(text.removesuffix("%") if name == "MinNodeSize" else text)
            if kind is float:
                return number
            if number.is_integer():
                return int(number)
        except ValueError:
            pass
        wanted = {bool: "True or False", int: "a whole number", float: "a number"}[kind]
        raise RootCVError(f"{name} must be {wanted}, not {text!r}.")

    def __getitem__(self, name: str) -> Value:
        return self.given.get(name, self._defaults[name])

    def number(self, name: str) -> float:
        value = self[name]
        assert isinstance(value, int | float)
        return value

    def refuse(self, name: str, advice: str = "") -> RootCVError:
        instead = f"Without it you train another classifier, with {name}={self._defaults[name]}."
        return RootCVError(
            f"{name}={self[name]} would change the result, and rootcv's {self.method} lacks it. "
            f"{advice.strip() or instead}"
        )

    def require_defaults(self, names: Iterable[str], advice: str = "") -> None:
        for name in names:
            if self[name] != self._defaults[name]:
                raise self.refuse(name, advice)


def spelt_like(typed: str, names: Iterable[str]) -> str:
    """The name that differs from `typed` at most in letter case, or ""."""
    return next((name for name in names if name.lower() == typed.lower()), "")
