"""The `methods` setting of a study: built-in names, and the user's own as "module:name"."""

import difflib
import hashlib
import importlib
import importlib.util
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, ValidationInfo

_OWN = re.compile(r"(?P<module>[\w-]+(?:\.\w+)*):(?P<name>[^\W\d]\w*)")


@dataclass(frozen=True)
class Choice:
    name: str
    module: str = ""
    """Empty for a built-in method."""
    folder: str = ""
    """The folder of the configuration file."""

    def __str__(self) -> str:
        return f"{self.module}:{self.name}" if self.module else self.name

    def source_files(self) -> list[Path]:
        """The code that may decide its results: its module, and those that lie beside it."""
        if not self.module:
            return []
        folder, top = Path(self.folder), self.module.partition(".")[0]
        if not self.is_beside:
            return _installed_files(top)
        packages = {folder / top, *(file.parent for file in folder.glob("*/__init__.py"))}
        nested = (file for package in packages for file in package.rglob("*.py"))
        return sorted(file for file in {*folder.glob("*.py"), *nested} if file.is_file())

    @property
    def is_beside(self) -> bool:
        path = Path(self.folder, *self.module.split("."))
        return path.with_suffix(".py").is_file() or (path / "__init__.py").is_file()

    def maker(self) -> "OwnMaker":
        digest = hashlib.sha256(b"\0".join(file.read_bytes() for file in self.source_files()))
        return OwnMaker(self, digest.hexdigest())


def _installed_files(module: str) -> list[Path]:
    if (spec := importlib.util.find_spec(module)) is None:
        return []
    places = spec.submodule_search_locations or ()
    files = {Path(spec.origin or ""), *(f for place in places for f in Path(place).rglob("*.py"))}
    return sorted(file for file in files if file.is_file())


@dataclass(frozen=True)
class OwnMaker:
    """A picklable reference to the user's function. Its code's `digest` enters the cache's keys."""

    choice: Choice
    digest: str

    def __call__(self) -> Any:
        return getattr(_load(self), self.choice.name)()


_loaded: list[OwnMaker] = []
"""The last one loaded from a folder. A worker outlives a build, and must forget its modules."""


@lru_cache(maxsize=1)
def _load(maker: OwnMaker) -> ModuleType:
    choice = maker.choice
    if not choice.is_beside:
        return importlib.import_module(choice.module)
    while _loaded:
        _unload(_loaded.pop().choice)
    _loaded.append(maker)
    sys.path.append(choice.folder)  # last, so that a user's `random.py` hides nothing
    importlib.invalidate_caches()
    file = Path(choice.folder, f"{choice.module}.py")
    if not file.is_file():
        return importlib.import_module(choice.module)
    # Under a name of its own, since another module may have this one.
    module = ModuleType(f"_flarebook_method_{maker.digest[:16]}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


def _unload(choice: Choice) -> None:
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__") or ""
        place = str(Path(choice.folder, *name.split(".")))
        is_own = file in (f"{place}.py", str(Path(place, "__init__.py")))
        if is_own and name.partition(".")[0] != "flarebook":
            del sys.modules[name]
    with suppress(ValueError):
        sys.path.remove(choice.folder)


def _chosen(given: Any, info: ValidationInfo) -> tuple[Choice, ...]:
    folder = Path((info.context or {}).get("folder", "")).resolve()
    listed = given if isinstance(given, list | tuple) else [given]
    choices = tuple(dict.fromkeys(_parse(text, folder) for text in listed))
    names = [choice.name for choice in choices]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"two methods are named `{twice[0]}`; rename one of the functions")
    return choices


def _parse(text: Any, folder: Path) -> Choice:
    from flarebook.learn.methods import METHODS  # most commands need no scikit-learn
    from flarebook.learn.methods.references import DAILY_ONLY

    if isinstance(text, Choice):
        return text
    if not isinstance(text, str):
        raise ValueError("give a list of names in quotes")
    rankable = [name for name in METHODS if name not in DAILY_ONLY]
    if text in rankable:
        return Choice(text)
    if not (own := _OWN.fullmatch(text.replace(".py:", ":"))):
        nearest = difflib.get_close_matches(text.lower(), rankable, 1)
        hint = f" (did you mean `{nearest[0]}`?)" if nearest else ""
        known = f'give {", ".join(rankable)}, or your own as "module:name"'
        raise ValueError(f"there is no method `{text}`{hint}; {known}")
    choice = Choice(own["name"], own["module"], str(folder))
    if choice.name in METHODS:
        raise ValueError(f"`{choice.name}` is a built-in method's name; rename your function")
    if not choice.is_beside and not choice.source_files():
        cause = f"there is no {choice.module.replace('.', '/')}.py beside the configuration"
        raise ValueError(f"{cause}, and no such module is installed")
    return choice


Methods = Annotated[
    tuple[Choice, ...],
    PlainValidator(_chosen),
    PlainSerializer(lambda choices: [str(choice) for choice in choices]),
]
