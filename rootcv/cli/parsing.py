"""From the text of options to the library's arguments."""

import ast
import importlib
from collections.abc import Iterable
from typing import Any

import rootcv

from ..core.errors import RootCVError, suggest

_CLASSIFIERS = {
    "BDT": ("rootcv", "BDT"),
    "SVM": ("rootcv", "SVM"),
    "Fisher": ("rootcv.classifiers.fisher", "Fisher"),
    "XGBoost": ("xgboost", "XGBClassifier"),
    "LightGBM": ("lightgbm", "LGBMClassifier"),
}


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
        if not (name and equals and value):
            raise RootCVError(f"{option} takes NAME=VALUE, not {text!r}.")
        if name in found:
            raise RootCVError(f"{option} gives {name} twice.")
        found[name] = value
    return found


def make_classifier(name: str, settings: Iterable[str] | None, tmva_options: str | None) -> Any:
    if tmva_options is not None:
        classifier = rootcv.tmva.method(name, tmva_options)
    else:
        known = {key.lower(): home for key, home in _CLASSIFIERS.items()}
        if name.lower() not in known:
            raise RootCVError(f"Unknown classifier {name!r}. {suggest(name, _CLASSIFIERS)}")
        module, cls = known[name.lower()]
        try:
            classifier = getattr(importlib.import_module(module), cls)()
        except ModuleNotFoundError as error:
            raise RootCVError(f"{name} is not installed: pip install {error.name}") from error
    params = _assignments("--set", split_list(settings))
    for parameter in params.keys() - classifier.get_params():
        hint = suggest(parameter, classifier.get_params())
        raise RootCVError(f"{name} has no parameter {parameter!r}. {hint}")
    return classifier.set_params(**{key: _value(text) for key, text in params.items()})


def make_space(options: Iterable[str] | None) -> dict[str, Any] | None:
    """NAME=LOW:HIGH, NAME=LOW:HIGH:log or NAME=A,B,C."""
    space: dict[str, Any] = {}
    for name, text in _assignments("--space", options or ()).items():
        match [_value(part) for part in text.split(":")]:
            case [_]:
                space[name] = [_value(choice) for choice in split_list([text])]
            case [low, high]:
                space[name] = rootcv.Range(low, high)
            case [low, high, str(scale)] if scale.lower() == "log":
                space[name] = rootcv.Range(low, high, log=True)
            case _:
                raise RootCVError(
                    f"--space {name} takes LOW:HIGH, LOW:HIGH:log or A,B, not {text!r}."
                )
    return space or None
