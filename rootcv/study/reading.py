"""From the text of a study file to its description, or to all that is wrong with its keys."""

import re
import tomllib
from dataclasses import fields, is_dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import cattrs

from ..core.errors import RootCVError, suggest
from .description import Description, Sample, Tune

_WORDS = {
    str: "text in quotes",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    Literal[False]: "false",
    list: "a list",
    dict: "a table",
}
_HOMES = {
    Description: "at the top of the file, above the first [table]",
    Tune: "under [tune]",
    Sample: "in a sample's table",
}


def read_study(path: Path) -> tuple[Description, str]:
    """The description in a TOML file, and the file's text."""
    try:
        text = path.expanduser().read_bytes().decode("utf-8-sig")
        return describe(tomllib.loads(text)), text
    except UnicodeDecodeError:
        raise RootCVError(f"{path} is not text in UTF-8, as a TOML file must be.") from None
    except tomllib.TOMLDecodeError as error:
        raise RootCVError(f"{path} is not valid TOML: {error}.") from None
    except RootCVError as error:
        raise RootCVError(f"{path}: {error}") from None


def describe(keys: dict[str, Any]) -> Description:
    """Check the names and types of all keys."""
    try:
        return _CONVERTER.structure(keys, Description)
    except cattrs.BaseValidationError as error:
        faults = [line.rpartition(" @ $") for line in cattrs.transform_error(error, "$", _explain)]
    raise RootCVError(" ".join(_located(fault, path) for fault, _, path in faults))


def _located(fault: str, path: str) -> str:
    """People count the tables of a list from 1."""
    where = re.sub(r"\[(\d+)\]", lambda found: f" (number {int(found[1]) + 1})", path).lstrip(".")
    return f"{where}: {fault}" if where else fault


def _explain(error: BaseException, _: object) -> str:
    if isinstance(error, KeyError):
        return "This key is needed."
    if isinstance(error, cattrs.ForbiddenExtraKeysError):
        return " ".join(_unknown(key, error.cl) for key in sorted(error.extra_fields))
    return str(error)


def _unknown(key: str, table: type) -> str:
    if home := home_of(key):
        return f"The key {key!r} belongs {home}."
    return f"Unknown key {key!r}. {suggest(key, [field.name for field in fields(table)])}"


def home_of(key: str) -> str | None:
    """Where a key belongs. In TOML it is easily put in the wrong table, by adding it at the end."""
    homes = [home for table, home in _HOMES.items() if key in {f.name for f in fields(table)}]
    return ", or ".join(homes) or None


def _is_union(kind: Any) -> bool:
    return get_origin(kind) in (Union, UnionType)


def _toml_type(kind: Any) -> Any:
    return dict if is_dataclass(kind) else kind if kind in _WORDS else get_origin(kind)


def _strictly(value: Any, kind: Any) -> Any:
    """The choice of `kind` that has the value's type. cattrs alone would take "no" for true."""
    choices = [one for one in get_args(kind) if one is not NoneType] if _is_union(kind) else [kind]
    types = {type(value), float if type(value) is int else None, value is False and Literal[False]}
    for choice in choices:
        if _toml_type(choice) in types:
            return value if choice in _WORDS else _CONVERTER.structure(value, choice)
    wanted = " or ".join(dict.fromkeys(_WORDS[_toml_type(choice)] for choice in choices))
    found = str(value).lower() if type(value) is bool else repr(value)
    raise RootCVError(
        f"Expected {wanted}, not {_WORDS[type(value)] if types & {list, dict} else found}."
    )


_CONVERTER = cattrs.Converter(forbid_extra_keys=True)
for _kind in (str, int, float, bool):
    _CONVERTER.register_structure_hook(_kind, _strictly)
_CONVERTER.register_structure_hook_func(_is_union, _strictly)
