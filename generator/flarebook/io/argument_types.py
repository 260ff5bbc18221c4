"""Checking a public function's arguments against its type annotations, before any work starts."""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from functools import wraps
from numbers import Integral, Number, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd

from flarebook.io.files import PathLike, TableInMemory
from flarebook.run.errors import wrong_type

P = ParamSpec("P")
R = TypeVar("R")


def _may_be_table(given: object) -> bool:
    """Each format recognises its own objects. This refuses only what none of them takes."""
    is_vector = isinstance(given, np.ndarray | pd.Series) and given.ndim < 2
    return not (is_vector or isinstance(given, Number | Mapping | bytes) or type(given) is object)


def _is_list(given: object) -> bool:
    return np.iterable(given) and not isinstance(given, str | bytes | Mapping)


def _instance_of(*kinds: type) -> Callable[[object], bool]:
    return lambda given: isinstance(given, kinds)


# For each annotation: its name in a message, and the test. Any other class stands for itself.
# astropy is slow to import, so its `Time` and its quantities are recognised by an attribute.
_KINDS: dict[Any, tuple[str, Callable[[Any], bool]]] = {
    Any: ("a quantity", lambda given: True),  # `number_in` checks it.
    NoneType: ("", _instance_of(NoneType)),
    bool: (
        "True or False",
        lambda given: isinstance(given, Integral | np.bool_) and given in (0, 1),
    ),
    int: ("a whole number", _instance_of(Integral)),
    float: ("a number", _instance_of(Real)),
    str: ("a text", _instance_of(str)),
    Literal: ("a text", _instance_of(str)),
    Path: ("a path", _instance_of(str, os.PathLike)),
    TableInMemory: ("a data frame or an astropy table", _may_be_table),
    date: ("a date", lambda given: isinstance(given, date | np.datetime64) or hasattr(given, "jd")),
    timedelta: ("a length of time", _instance_of(timedelta, np.timedelta64)),
    Sequence[PathLike]: ("a list of files", _instance_of(list, tuple, set, Iterator)),
    **dict.fromkeys([Mapping, dict], ("a dictionary", _instance_of(Mapping))),
    **dict.fromkeys([Sequence, tuple], ("a list", _is_list)),
}


def checks_types(function: Callable[P, R]) -> Callable[P, R]:
    """Make an argument of the wrong type raise an `ArgumentTypeError` that names it.

    The items of a list or of a dictionary are not checked.
    """
    signature = inspect.signature(function)

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        annotations = get_type_hints(function, include_extras=True)
        for name, given in signature.bind_partial(*args, **kwargs).arguments.items():
            _check(name, given, annotations[name])
        return function(*args, **kwargs)

    return checked


def _check(argument: str, given: object, annotation: Any) -> None:
    is_union = get_origin(annotation) in (Union, UnionType)
    members = get_args(annotation) if is_union else (annotation,)
    kinds = [_kind(member) for member in members]
    if not any(accepts(given) for _, accepts in kinds):
        names = [name for name, _ in kinds if name and not (name == "a text" and Path in members)]
        raise wrong_type(argument, given, ", or ".join(names))


def _kind(annotation: Any) -> tuple[str, Callable[[Any], bool]]:
    known = _KINDS.get(annotation) or _KINDS.get(get_origin(annotation))
    return known or (f"a {annotation.__name__}", _instance_of(annotation))
