"""What versions 0.1.0 and 0.2.0 promised: their commands, functions, settings and files."""

import inspect
import json
import tomllib
from pathlib import Path

import pandas as pd
import pytest
import typer

import flarebook
from flarebook.cli.app import app
from flarebook.config import SECTIONS
from flarebook.stellar.stored_models.version_1.declarations import FURTHER_FEATURES

STORED = Path(__file__).with_name("version1")
PROMISED = json.loads((STORED / "interface.json").read_text(encoding="utf-8"))
IN_VERSION_2 = json.loads(STORED.with_name("version2.json").read_text(encoding="utf-8"))


def promised(kind):
    return [*PROMISED[kind].items(), *IN_VERSION_2[kind].items()]


@pytest.mark.parametrize(("name", "options"), promised("commands"))
def test_a_command_takes_every_option_that_it_took(name, options):
    command = typer.main.get_command(app)
    for word in name.split():
        command = command.commands[word]
    taken = {option for one in command.params for option in (*one.opts, *one.secondary_opts)}
    assert set(options.split()) <= taken
    required = {one.opts[0] for one in command.params if one.required}
    assert {option for option in required if option.startswith("--")} <= set(options.split())


@pytest.mark.parametrize(("name", "parameters"), promised("functions"))
def test_a_function_takes_its_arguments_by_position_and_by_name(name, parameters):
    signature = inspect.signature(getattr(flarebook, name))
    positional, keyword = parameters["positional"].split(), parameters["keyword"].split()
    bound = signature.bind(*positional, **{name: name for name in keyword})
    assert bound.arguments == {name: name for name in positional + keyword}


def test_every_setting_of_version_2_is_still_taken():
    for section, names in IN_VERSION_2["settings"].items():
        assert set(names.split()) <= SECTIONS[section].model_fields.keys()


def test_a_configuration_opens_with_every_value():
    written = tomllib.loads((STORED / "flarebook.toml").read_text(encoding="utf-8"))
    opened = flarebook.load_config(STORED / "flarebook.toml").model_dump(mode="json")
    for section, settings in written.items():
        if not isinstance(settings, dict):
            assert opened[section] == settings
            continue
        for key, value in settings.items():
            expected = [str(STORED / value)] if str(value).startswith("data/") else value
            assert opened[section][key] == json.loads(json.dumps(expected, default=str)), key


def test_a_site_has_every_file_column_and_record_that_it_had(demo_site):
    downloads = demo_site / "downloads"
    assert set(PROMISED["files"].split()) <= {file.name for file in downloads.iterdir()}
    for name, columns in PROMISED["columns"].items():
        read = pd.read_csv if name.endswith(".csv") else pd.read_parquet
        # What only models of version 1 need is measured only for them.
        excused = set(FURTHER_FEATURES) if name.startswith("stellar-features") else set()
        assert set(columns.split()) - set(read(downloads / name)) - excused == set(), name
    record = json.loads((downloads / "build.json").read_text(encoding="utf-8"))
    assert set(PROMISED["build.json"].split()) <= set(record)
