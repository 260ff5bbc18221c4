"""The errors that a user can cure. The command line prints them without a traceback."""

from pathlib import Path


class FlarebookError(Exception):
    """A fault in what was asked for: where it lies, its cause and its cure."""

    def __init__(self, source: Path | str, cause: str, cure: str) -> None:
        # All three go to Exception, so that the error survives the trip from a worker process.
        super().__init__(source, cause, cure)
        self.source = str(source)
        self.cause = cause.rstrip(".")
        self.cure = cure.rstrip(".")

    def __str__(self) -> str:
        stop = "" if self.cure.endswith("?") else "."
        return f"{self.source}: {self.cause}. {self.cure}{stop}"


class InputError(FlarebookError):
    """A data file is missing, unreadable, ambiguous or past a limit."""


class ConfigError(FlarebookError):
    """A setting or an option is unknown or impossible."""


class ModelError(FlarebookError):
    """A model file is of another format, or does not fit the data."""
