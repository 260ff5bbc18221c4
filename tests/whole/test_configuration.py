import re
from pathlib import Path

import pytest

import flarebook
from catalog_files import run
from flarebook.config import SECTIONS

ROOT = Path(__file__).parents[2]


def load(tmp_path, text):
    (tmp_path / "flarebook.toml").write_text(text, encoding="utf-8")
    return flarebook.load_config(tmp_path / "flarebook.toml")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('[stellar]\ncurvs = "a"', "Did you mean `stellar.curves`?"),
        ('[steller]\ncurves = "a"', "Did you mean `stellar`?"),
        ('[stellar]\ncurves = "a"\nseed = 1', "Did you mean `seed`?"),
        ('[stellar]\ncurves = "a"\nbin_seconds = 0', "`stellar.bin_seconds`: input should be"),
        ("[stellar]\ncurves = 3", "give a path in quotes"),
        ('[solar]\nsharp = "a"', "give `flares`"),
        ('title = "x"', "there is no study"),
        ("title = ", "not valid TOML"),
    ],
)
def test_faults_are_named(tmp_path, text, complaint):
    with pytest.raises(flarebook.ConfigError, match=re.escape(complaint)):
        load(tmp_path, text)


def test_paths_are_relative_to_a_file_saved_on_windows(tmp_path):
    config = load(tmp_path, '\ufeff[stellar]\r\ncurves = ["a.csv", "b/*.fits"]\r\n')
    assert config.stellar.curves == (str(tmp_path / "a.csv"), str(tmp_path / "b/*.fits"))


def test_init_shows_every_setting_with_a_value_that_works(tmp_path):
    written = flarebook.init(tmp_path)[0].read_text(encoding="utf-8")
    assert load(tmp_path, written).solar.repeats == 20
    everything = re.sub(r"^#(?! |features)", "", written, flags=re.MULTILINE)
    config = load(tmp_path, everything)
    for section in ("solar", "site"):
        assert getattr(config, section).model_fields_set == set(SECTIONS[section].model_fields)


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "flarebook.toml").write_text("mine")
    with pytest.raises(flarebook.ConfigError, match="exists"):
        flarebook.init(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_every_workflow_passes_actionlint(tmp_path, program):
    workflows = [flarebook.init(tmp_path)[1], *ROOT.glob(".github/workflows/*.yml")]
    workflows += ROOT.glob("examples/**/*.yml")
    assert run(program("actionlint"), *workflows) == ""
