import pytest

from flarebook import ConfigError
from flarebook.site import destination
from flarebook.site.destination import check_destination, replacing


def publish(folder, **files):
    with replacing(folder) as draft:
        for name, text in files.items():
            (draft / name).write_text(text)


def contents(folder):
    return {file.name: file.read_text() for file in folder.iterdir() if file.name[0] != "."}


@pytest.mark.parametrize("atomic", [True, False])
def test_our_old_files_go_and_other_peoples_stay(tmp_path, monkeypatch, atomic):
    if not atomic:
        monkeypatch.setattr(destination.ctypes, "pythonapi", None)
    site = tmp_path / "site"
    publish(site, index="old", stale="old")
    (site / "CNAME").write_text("example.org")
    for _ in range(2):
        publish(site, index="new")
        assert contents(site) == {"index": "new", "CNAME": "example.org"}
    assert list(tmp_path.iterdir()) == [site]


def test_a_full_disk_leaves_the_site_whole(tmp_path):
    site = tmp_path / "site"
    publish(site, index="old")
    with pytest.raises(OSError), replacing(site) as draft:
        (draft / "index").write_text("half")
        raise OSError(28, "No space left on device")
    assert contents(site) == {"index": "old"}
    assert list(tmp_path.iterdir()) == [site]


def test_a_folder_that_is_not_ours_is_refused(tmp_path):
    (tmp_path / "thesis.tex").write_text("years of work")
    with pytest.raises(ConfigError, match="did not make"):
        publish(tmp_path, index="new")
    assert contents(tmp_path) == {"thesis.tex": "years of work"}


def test_a_users_file_is_never_overwritten_by_a_namesake(tmp_path):
    publish(tmp_path / "site", index="old")
    (tmp_path / "site/notes").write_text("mine")
    with pytest.raises(ConfigError, match="notes"):
        publish(tmp_path / "site", index="new", notes="ours")
    assert contents(tmp_path / "site") == {"index": "old", "notes": "mine"}


def test_a_site_that_holds_an_input_is_refused(tmp_path):
    publish(tmp_path / "site", features="1,2")
    with pytest.raises(ConfigError, match="holds the input"):
        check_destination(tmp_path / "site", [tmp_path / "site/features"])
