"""The program: its commands, and what it says when one fails.

Nothing heavy is imported until a command runs, so that `--help` answers at once.
"""

import inspect
import sys
from typing import Annotated, Any

import typer

import flarebook
from flarebook.cli import (
    dataset_command,
    fetch_commands,
    ffd_command,
    gti_command,
    plot_command,
    site_commands,
    solar_commands,
    stellar_commands,
    verify_command,
)
from flarebook.run.errors import running_command

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for module in (
    site_commands,
    stellar_commands,
    gti_command,
    ffd_command,
    plot_command,
    solar_commands,
    dataset_command,
    verify_command,
):
    for command in module.COMMANDS:
        app.command()(command)
app.add_typer(fetch_commands.app, name="fetch")
# The list of commands would otherwise cut each description off at the end of the line.
for entry in (*app.registered_commands, *fetch_commands.app.registered_commands):
    entry.short_help = " ".join(str(inspect.getdoc(entry.callback)).split("\n\n")[0].split())


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"flarebook {flarebook.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """A static site generator for solar flare forecasts and catalogs of stellar flares."""


def main() -> None:
    with running_command(_options_of(sys.argv[1:])):
        try:
            app(prog_name="flarebook")
        except flarebook.FlarebookError as error:
            sys.exit(f"Error: {error}")
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            sys.exit(f"Error: {where}{error.strerror or error}. Check permissions and free space.")


def _options_of(words: list[str]) -> set[str]:
    """The options of the command that a command line names."""
    command: Any = typer.main.get_command(app)
    for word in words:
        command = getattr(command, "commands", {}).get(word, command)
    return {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
