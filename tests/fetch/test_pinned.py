"""Files that a configuration names by URL and digest, and the examples that use them."""

import hashlib
import shlex
import subprocess
import time
import tomllib
from pathlib import Path

import pytest
import typer
import yaml

import flarebook
from flarebook.cli.app import app

EXAMPLES = Path(__file__).parents[2] / "examples"
CONTENT = b"time,rate,error\n0,1,1\n"
DIGEST = hashlib.sha256(CONTENT).hexdigest()


def configured(folder, entry):
    (folder / "flarebook.toml").write_text(f"[stellar]\ncurves = {entry}\n", encoding="utf-8")
    return flarebook.load_config(folder / "flarebook.toml")


@pytest.fixture
def pinned(services, tmp_path):
    services.files["/π 1.csv"] = CONTENT
    remote = f'{{ url = "{services.url}/π 1.csv?raw=1", sha256 = "{DIGEST.upper()}" }}'
    return configured(tmp_path, f'["local.csv", {remote}]')


def test_a_file_is_downloaded_once_under_its_own_name(services, pinned, tmp_path):
    assert services.requests == []
    for _ in range(2):
        local, copy = map(Path, pinned.downloaded(tmp_path / "cache").stellar.curves)
    assert (local, copy.name, copy.read_bytes()) == (tmp_path / "local.csv", "π 1.csv", CONTENT)
    assert len(services.requests) == 1


def test_a_damaged_copy_is_replaced_despite_faults(services, pinned, tmp_path):
    copy = Path(pinned.downloaded(tmp_path).stellar.curves[1])
    copy.write_bytes(CONTENT[:9])
    services.fail("cut", 502, "hang up")
    pinned.downloaded(tmp_path)
    assert (copy.read_bytes(), services.waits) == (CONTENT, [12, 24])


@pytest.mark.parametrize(("fault", "complaint"), [(b"other", "its SHA-256 is"), (404, "404")])
def test_a_wrong_file_is_never_kept(services, pinned, tmp_path, fault, complaint):
    services.fail(fault)
    with pytest.raises(flarebook.InputError, match=complaint):
        pinned.downloaded(tmp_path / "cache")
    assert not any(path.is_file() for path in (tmp_path / "cache").rglob("*"))


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ('"http://localhost/a.csv"', "needs its file's digest"),
        ('{ url = "http://localhost/a.csv" }', "write a remote file as"),
        ('{ url = "http://localhost/a.csv", sha256 = "abc" }', "64 hexadecimal"),
        (f'{{ url = "a.csv", sha256 = "{DIGEST}" }}', "begins with https"),
        (f'{{ url = "http://localhost/file/12", sha256 = "{DIGEST}" }}', "tells the format"),
        (f'{{ url = "http://localhost/a", sha256 = "{DIGEST}", name = "../a.csv" }}', "plain file"),
    ],
)
def test_faults_in_an_entry_are_named(tmp_path, entry, complaint):
    with pytest.raises(flarebook.ConfigError, match=complaint):
        configured(tmp_path, entry)


def test_the_real_examples_digests_are_those_of_the_real_files(real_data):
    document = tomllib.loads((EXAMPLES / "real/flarebook.toml").read_text(encoding="utf-8"))
    lists = document["solar"]["flares"], document["solar"]["magnetograms"]
    entries = [*lists[0], *lists[1], *document["stellar"]["curves"][1:]]
    assert len(entries) > 20
    for entry in entries:
        (copy,) = real_data.rglob(entry["url"].rpartition("/")[2])
        assert hashlib.sha256(copy.read_bytes()).hexdigest() == entry["sha256"]


@pytest.mark.parametrize("example", ["real", "today"])
def test_an_examples_scripts_fill_the_folders_that_it_reads(example, monkeypatch):
    """The commands are parsed, and not run."""
    filled = set()

    def fill(fetch, out, *arguments, **options):
        parts = ["flares", "summaries", "forecasts"] if fetch is flarebook.fetch_today else [""]
        filled.update(out / part for part in parts)

    monkeypatch.setattr("flarebook.cli.fetch_commands._run", fill)
    for script in (EXAMPLES / example).glob("*.sh"):
        for line in script.read_text(encoding="utf-8").splitlines():
            if line.startswith("flarebook "):
                arguments = shlex.split(line.partition("||")[0])[1:]
                typer.main.get_command(app).main(arguments, standalone_mode=False)
    config = flarebook.load_config(EXAMPLES / example / "flarebook.toml")
    sections = filter(None, (config.solar, config.stellar, config.today, config.outlook))
    paths = [path for one in sections for paths in one.inputs().values() for path in paths]
    local = {Path(path) for path in paths if not path.startswith("https://")}
    assert local == {EXAMPLES / example / folder for folder in filled}


@pytest.mark.parametrize(("age_days", "commits"), [(10, 1), (50, 2)])
def test_a_scheduled_workflow_keeps_a_quiet_repository_alive(tmp_path, age_days, commits):
    files = "templates/init/pages.yml", "examples/today/pages.yml", ".github/workflows/pages.yml"
    jobs = [yaml.safe_load((EXAMPLES.parent / file).read_text())["jobs"] for file in files]
    (script,) = {each["keep-alive"]["steps"][-1]["run"] for each in jobs}
    then = f"{int(time.time()) - age_days * 86400} +0000"
    setup = f"""git init -q --bare origin && git clone -q origin clone && cd clone
        GIT_COMMITTER_DATE='{then}' git -c user.name=a -c user.email=a commit -qm a --allow-empty
        git push -qu origin HEAD
    """
    counting = "git -C ../origin rev-list --all --count"
    done = subprocess.run(
        ["sh", "-ec", setup + script + counting], cwd=tmp_path, capture_output=True, check=True
    )
    assert int(done.stdout.split()[-1]) == commits


def test_the_hourly_workflow_commits_its_log_though_the_branch_has_moved(tmp_path):
    steps = yaml.safe_load((EXAMPLES / "today/pages.yml").read_text())["jobs"]["build"]["steps"]
    (script,) = (step["run"] for step in steps if step.get("name") == "Commit the log")
    log = flarebook.load_config(EXAMPLES / "today/flarebook.toml").today.log
    setup = f"""git init -q --bare origin && git clone -q origin other && cd other
        commit() {{ git -c user.name=a -c user.email=a commit -qm $1 --allow-empty; }}
        commit first && git push -qu origin HEAD && git clone -q ../origin ../run
        commit second && git push -q && cd ../run
        mkdir -p {(folder := log.relative_to(EXAMPLES.parent))} && touch {folder}/issue.csv
    """
    listing = "git -C ../origin ls-tree -r --name-only HEAD"
    done = subprocess.run(
        ["sh", "-ec", setup + script + listing], cwd=tmp_path, capture_output=True, check=True
    )
    assert done.stdout.split()[-1].decode() == f"{folder}/issue.csv"


def test_the_workflow_of_init_checks_out_the_submodule_that_it_suggests(tmp_path):
    workflow = yaml.safe_load(flarebook.init(tmp_path)[1].read_text())
    assert workflow["jobs"]["build"]["steps"][0]["with"]["submodules"] is True
