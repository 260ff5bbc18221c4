"""Fill the manual's reference blocks from the declarations: python3 run.py manual

A block lies between `<!-- generated: NAME -->` and `<!-- end -->`. A test keeps them current.
"""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import typer

import flarebook
from flarebook.cli.app import app
from flarebook.config import SECTIONS
from flarebook.io.columns import Column, Flag
from flarebook.site.glossary import unit_text
from flarebook.site.init import toml_value
from flarebook.solar import columns as solar
from flarebook.stellar import columns as stellar
from flarebook.stellar.features.declarations import FEATURES
from flarebook.stellar.ffd.declarations import FFD_COLUMNS
from flarebook.stellar.listing.declarations import DECIDING_COLUMNS, PEAK_COLUMNS
from flarebook.stellar.model.classifier import FEATURE_COLUMNS
from flarebook.stellar.search.declarations import QUANTITIES
from flarebook.stellar.spectra.declarations import BAND_COLUMNS, GTI_COLUMNS

MANUAL = Path(__file__).resolve().parents[1] / "site_src/manual"
BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join("| " + " | ".join(c.replace("|", r"\|") for c in row) + " |" for row in lines)


def settings() -> Iterator[str]:
    for section, model in SECTIONS.items():
        yield f"## [{section}]" if section else "## Top level"
        rows = (
            (f"`{name}`", _default(field.default), field.description or "")
            for name, field in model.model_fields.items()
            if name not in SECTIONS
        )
        yield table(("Key", "Default", "Meaning"), rows)


def _default(value: object) -> str:
    return "" if value in (None, (), {}) else f"`{toml_value(value)}`"


def commands() -> Iterator[str]:
    listed = typer.main.get_command(app).commands
    fetching = {f"fetch {name}": one for name, one in listed.pop("fetch").commands.items()}
    for name, command in (listed | fetching).items():
        context = typer.Context(command, info_name=f"flarebook {name}", terminal_width=96)
        yield from (f"## {name}", f"```text\n{command.get_help(context)}\n```")


def functions() -> Iterator[str]:
    for name in flarebook.__all__:
        function = getattr(flarebook, name)
        if not inspect.isclass(function):
            yield f"## {name}"
            yield from _described(f"flarebook.{name}", function)
    yield from ("## LightCurve", *_docstring(flarebook.LightCurve))
    attributes = (
        (f"`curve.{name}`", " ".join(inspect.getdoc(attribute).split()))
        for name, attribute in vars(flarebook.LightCurve).items()
        if isinstance(attribute, property) and not name.startswith("_")
    )
    yield table(("Attribute", "Meaning"), attributes)
    for name, method in vars(flarebook.LightCurve).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            yield from _described(f"curve.{name}", method)
    for name in flarebook.__all__:
        kind = getattr(flarebook, name)
        if inspect.isclass(kind) and not issubclass(kind, Exception | flarebook.LightCurve):
            yield from (f"## {name}", *_docstring(kind))


def _described(name: str, function: Callable[..., object]) -> Iterator[str]:
    parameters = inspect.signature(function).parameters.values()
    bare = [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]
    call = f"{name}{inspect.Signature(bare)}".replace("'", '"')
    yield "```text\n" + textwrap.fill(call, 88, subsequent_indent="    ") + "\n```"
    yield from _docstring(function)


def _docstring(documented: object) -> Iterator[str]:
    for paragraph in inspect.getdoc(documented).split("\n\n"):
        heading, _, body = paragraph.partition("\n")
        if heading in ("Args:", "Attributes:"):
            entries = (entry.split(":", 1) for entry in re.split(r"\n(?=    \w)", body))
            rows = ((f"`{name.strip()}`", " ".join(words.split())) for name, words in entries)
            yield table(("Parameter" if heading == "Args:" else "Attribute", "Meaning"), rows)
        elif heading == "Returns:":
            yield "**Returns:** " + " ".join(body.split())
        else:
            yield f"```pycon\n{paragraph}\n```" if heading.startswith(">>>") else paragraph


def columns() -> Iterator[str]:
    features = FEATURES | QUANTITIES | DECIDING_COLUMNS
    stored = {name: column for name, column in FEATURE_COLUMNS.items() if name not in features}
    flares = stellar.FLARE_TABLE_COLUMNS | PEAK_COLUMNS | BAND_COLUMNS
    elsewhere = features | stored | flares | GTI_COLUMNS | FFD_COLUMNS
    catalog = [
        column
        for name, column in stellar.COLUMNS.items()
        if name in stellar.CATALOG_COLUMNS or name not in elsewhere
    ]
    targeted = [solar.describe(name) for name in ("p_m1", "observed_m1")]
    yield from ("## X-ray catalog", _columns(catalog))
    yield from ("## X-ray flags", _flags(stellar.FLAGS.values()))
    yield from ("## Single flares", _columns(flares.values()))
    yield from ("## Good times", _columns(GTI_COLUMNS.values()))
    yield from ("## Flare frequency", _columns(FFD_COLUMNS.values()))
    yield from ("## X-ray features", _columns(features.values()))
    yield from ("## Features of earlier models", _columns(stored.values()))
    yield from ("## Solar tables", _columns([*targeted, *solar.COLUMNS.values()]))
    yield from ("## Solar flags", _flags(solar.FLAGS.values()))


def _columns(declared: Iterable[Column]) -> str:
    rows = ((f"`{column.name}`", _unit(column), column.meaning) for column in declared)
    return table(("Column", "Unit", "Meaning"), rows)


def _unit(column: Column) -> str:
    return column.row_unit.format(unit="`unit`").replace(" ", " × ") or unit_text(column.unit)


def _flags(declared: Iterable[Flag]) -> str:
    return table(("Flag", "Meaning"), ((f"`{flag.name}`", flag.meaning) for flag in declared))


def refreshed(page: Path) -> str:
    writers = {write.__name__: write for write in (settings, commands, functions, columns)}
    return BLOCK.sub(
        lambda block: block[1] + "\n" + "\n\n".join(writers[block[2]]()) + "\n\n" + block[3],
        page.read_text(encoding="utf-8"),
    )


if __name__ == "__main__":
    for page in MANUAL.glob("*.md"):
        if BLOCK.search(page.read_text(encoding="utf-8")):
            page.write_text(refreshed(page), encoding="utf-8")
