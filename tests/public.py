"""What a user can reach from `import rootcv`."""

import importlib
import inspect
import pkgutil
import re
from functools import cache, cached_property

import rootcv

NAMESPACES = ["rootcv", "rootcv.metrics", "rootcv.plots", "rootcv.tmva", "rootcv.toy"]


@cache
def modules():
    names = [found.name for found in pkgutil.walk_packages(rootcv.__path__, "rootcv.")]
    return [importlib.import_module(name) for name in names if name != "rootcv.__main__"]


def is_ours(thing):
    is_code = inspect.isfunction(thing) or inspect.isclass(thing)
    return is_code and thing.__module__.startswith("rootcv.")


def names_in(namespace):
    module = importlib.import_module(namespace)
    defined = [
        name
        for name, thing in vars(module).items()
        if is_ours(thing) and thing.__module__ == namespace and not name.startswith("_")
    ]
    return sorted(getattr(module, "__all__", defined))


def members_of(cls):
    """The public methods and properties that we wrote, as (function, is it a property).

    Sphinx's `:meta private:` marks a method that serves other layers, not users.
    """
    for name in dir(cls):
        member = inspect.getattr_static(cls, name)
        is_property = isinstance(member, property | cached_property)
        for wrapped in ("fget", "func", "__func__"):
            member = getattr(member, wrapped, member)
        is_private = name.startswith("_") or ":meta private:" in (inspect.getdoc(member) or "")
        if is_ours(member) and not is_private:
            yield member, is_property


def returned_by(function):
    """Our classes in a return annotation, which may be text since its import would be a cycle."""
    annotation = inspect.signature(function).return_annotation
    known = _classes() | vars(inspect.getmodule(function))
    return [
        known[word]
        for word in re.findall(r"[\w.]+", str(annotation))
        if inspect.isclass(known.get(word))
    ]


@cache
def _classes():
    ours = [one for module in modules() for one in vars(module).values() if is_ours(one)]
    return {
        name: one for one in ours for name in (one.__name__, f"{one.__module__}.{one.__name__}")
    }


def reachable():
    """The public functions and classes, their members, and the classes of what they return."""
    pending = [
        (getattr(importlib.import_module(namespace), name), False)
        for namespace in NAMESPACES
        for name in names_in(namespace)
    ]
    found = {}
    while pending:
        thing, is_property = pending.pop()
        if not is_ours(thing) or thing in found:
            continue
        found[thing] = is_property
        if inspect.isclass(thing):
            pending += members_of(thing)
        elif not is_property:
            pending += [(cls, False) for cls in returned_by(thing)]
    return found
