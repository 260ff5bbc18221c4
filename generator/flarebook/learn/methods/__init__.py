"""The registry of methods. Each file here adds those of its `DECLARED`, for both studies."""

import pkgutil
from dataclasses import replace
from importlib import import_module

from flarebook.learn.method import FAMILIES, Method

__all__ = ["FAMILIES", "METHODS", "describe_method", "find_methods"]


def find_methods() -> dict[str, Method]:
    """Every declared method and its tuned twin, by family and then by name."""
    files = (import_module(f"{__name__}.{file.name}") for file in pkgutil.iter_modules(__path__))
    methods = [method for file in files for method in file.DECLARED]
    methods += [_tuned(method) for method in methods if method.grid]
    methods.sort(key=lambda method: (list(FAMILIES).index(method.family), method.name))
    return {method.name: method for method in methods}


def describe_method(name: str) -> Method:
    """The declaration of a built-in method, or what can be said of anyone else's."""
    return METHODS.get(name) or Method(name, name, "contributed", "Not one of Flarebook's methods.")


def _tuned(method: Method) -> Method:
    meaning = f"{method.label} with the settings that do best on held-out parts of its training."
    words = method.label if method.label.isupper() else method.label[0].lower() + method.label[1:]
    name, label = f"{method.name}_tuned", f"Tuned {words}"
    return replace(method, name=name, label=label, meaning=meaning, is_tuned=True)


METHODS = find_methods()
