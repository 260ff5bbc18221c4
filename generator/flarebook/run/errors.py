"""The errors that a user can correct. The command line prints them without a traceback.

A message names an argument as its option, such as `--bin-seconds`. Unless a command with that
option is running, the message shows the name of the Python argument, `bin_seconds`, in its place.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_OPTION = re.compile(r"`flarebook [^`]*`|(?<![^\s(])(--[a-z][a-z-]*[a-z])")
_OTHER_NAMES = {"--column-map": "columns", "--harp": "harps", "--no-common": "common=False"}

_command_options: ContextVar[Collection[str]] = ContextVar("options", default=())


class FlarebookError(Exception):
    """A fault in what was asked for.

    `source` is the file or the argument, `cause` says what is wrong, and `cure` what to do.
    """

    def __init__(self, source: Path | str, cause: str, cure: str) -> None:
        # All three go to Exception, so that the error can be pickled by a worker process.
        super().__init__(source, cause, cure)

    @property
    def source(self) -> str:
        source = self.args[0]
        is_option = isinstance(source, str) and source.startswith("--")
        return as_the_user_names_it(source).strip("`") if is_option else str(source)

    @property
    def cause(self) -> str:
        return as_the_user_names_it(self.args[1]).rstrip(".")

    @property
    def cure(self) -> str:
        return as_the_user_names_it(self.args[2]).rstrip(".")

    def __str__(self) -> str:
        stop = "" if self.cure.endswith("?") else "."
        return f"{self.source}: {self.cause}. {self.cure}{stop}"


class InputError(FlarebookError, ValueError):
    """A data file is missing, unreadable, ambiguous or past a limit."""


class ConfigError(FlarebookError, ValueError):
    """A setting or an argument is unknown or impossible."""


class ModelError(FlarebookError, ValueError):
    """A model file is of another format, or does not fit the data."""


class ArgumentTypeError(InputError, TypeError):
    """An argument is of a type that the function does not take."""


def wrong_type(argument: str, given: object, expected: str) -> ArgumentTypeError:
    cause = f"it cannot be of the type {type(given).__name__}"
    return ArgumentTypeError(argument, cause, f"Give {expected}")


@contextmanager
def running_command(options: Collection[str]) -> Iterator[None]:
    """In the `with` block, messages name these options as the command line spells them."""
    token = _command_options.set(options)
    try:
        yield
    finally:
        _command_options.reset(token)


def as_the_user_names_it(message: str) -> str:
    """Replace each option that the running command does not have by its Python argument."""

    def named(match: re.Match[str]) -> str:
        option = match[1]
        if option is None or option in _command_options.get():  # None is a whole quoted command.
            return match[0]
        return f"`{_OTHER_NAMES.get(option, option[2:].replace('-', '_'))}`"

    return _OPTION.sub(named, message)
