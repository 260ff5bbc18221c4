import errno
import os
import subprocess
from pathlib import Path

import pytest

from flarebook import ConfigError
from flarebook.site.destination import check_destination, is_current, replacing


def publish(folder, **files):
    with replacing(folder) as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def contents(folder):
    return {file.name: file.read_text() for file in folder.iterdir() if file.name[0] != "."}


def test_our_old_files_go_and_other_peoples_stay(tmp_path):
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


def test_a_git_repository_in_the_site_keeps_working(tmp_path, program):
    site = tmp_path / "site"
    publish(site, index="old", **{"figures/stale": "old"})
    subprocess.run([program("git"), "init", "--quiet"], cwd=site, check=True)
    publish(site, index="new")
    status = subprocess.check_output(["git", "status", "--porcelain"], cwd=site, text=True)
    assert status.split() == ["??", ".flarebook", "??", "index"]
    assert not (site / "figures").exists()


def test_an_empty_mount_point_takes_a_site(tmp_path, monkeypatch):
    volume = tmp_path / "volume"
    (volume / "lost+found").mkdir(parents=True)

    def within_the_volume(move):
        def checked(source, target):
            if not all(volume in Path(path).parents for path in (source, target)):
                raise OSError(errno.EBUSY, "Device or resource busy")
            move(source, target)

        return checked

    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, within_the_volume(getattr(os, name)))
    for text in ("old", "new"):
        publish(volume, index=text)
    assert (volume / "index").read_text() == "new" and list(tmp_path.iterdir()) == [volume]


def test_a_manifest_that_is_not_text_gives_a_message(tmp_path):
    publish(tmp_path / "site", index="old")
    (tmp_path / "site/.flarebook").write_bytes(b"\xff\xfe\x00")
    with pytest.raises(ConfigError, match="damaged"):
        check_destination(tmp_path / "site")


def test_nothing_outside_the_site_is_removed_or_written(tmp_path):
    site, outside = tmp_path / "site", tmp_path / "outside"
    publish(outside, index="theirs")
    publish(site, index="old")
    (site / "link").symlink_to(outside)
    with (site / ".flarebook").open("a") as manifest:
        manifest.write(f"\n../outside/index\nlink/index\n{outside / 'index'}")
    with pytest.raises(ConfigError, match="link"):
        publish(site, **{"link/index": "ours"})
    publish(site, index="new")
    assert contents(outside) == {"index": "theirs"}


def test_a_build_that_dies_while_moving_files_is_mended_by_the_next(tmp_path, monkeypatch):
    site, replace = tmp_path / "site", os.replace
    publish(site, index="old")

    def die_at_index(source, target):
        if Path(target).name == "index":
            raise KeyboardInterrupt
        replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", die_at_index)
        publish(site, added="new", index="new")
    assert not is_current(site, "")
    publish(site, index="new")
    assert contents(site) == {"index": "new"} and is_current(site, "")


def test_a_first_build_that_fails_leaves_nothing(tmp_path):
    with pytest.raises(OSError), replacing(tmp_path / "site"):
        raise OSError(28, "No space left on device")
    assert list(tmp_path.iterdir()) == []
