import errno
import hashlib
import os
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import joblib
import numpy as np
import pandas as pd
import pytest

from flarebook.run import cache
from flarebook.run.cache import cached, cached_items, cached_map, cached_stream, caching
from flarebook.run.fingerprint import file_digest, fingerprint
from flarebook.run.parallel import workers

calls = []


@pytest.fixture(autouse=True)
def one_worker_and_no_calls_yet():
    calls.clear()
    with workers(1):
        yield


def square(number, unused=None):
    if number == 3 and "kill" in calls:
        raise KeyboardInterrupt
    calls.append(number)
    return number**2


def length(path):
    calls.append(path)
    return len(path.read_bytes())


def test_a_warm_call_gives_the_same_result(tmp_path):
    for _ in range(2):
        with caching(tmp_path):
            assert cached(square, 3) == 9
            assert list(cached_map(square, [1, 2], "squares")) == [1, 4]
    assert calls == [3, 1, 2]


def test_joblib_still_has_the_store_that_the_cache_is_built_on(tmp_path):
    """The cache treats any failure as a miss, so a change in joblib would only make builds slow."""
    memory = joblib.Memory(tmp_path, verbose=0)
    store = memory.store_backend
    store.dump_item(["key"], [1, 2])
    assert store.contains_item(["key"]) and store.load_item(["key"], verbose=0) == [1, 2]
    store.clear_item(["key"])
    assert not store.contains_item(["key"])
    store.dump_item([fingerprint("key")], 3)
    memory.reduce_size(bytes_limit=0)
    assert not store.contains_item([fingerprint("key")]), "joblib no longer trims our entries"


def test_files_count_by_content_not_by_folder_or_date(tmp_path):
    first, second = tmp_path / "a/data.txt", tmp_path / "b/data.txt"
    for path in (first, second):
        path.parent.mkdir()
        path.write_text("abc")
    with caching(tmp_path / "cache"):
        assert cached(length, first) == cached(length, second) == 3
        dates = first.stat()
        first.write_text("xyz")
        os.utime(first, ns=(dates.st_atime_ns, dates.st_mtime_ns))
        cached(length, first)
    assert calls == [first, first]


def test_other_code_or_settings_miss(tmp_path, monkeypatch):
    with caching(tmp_path):
        list(cached_map(square, [2], "squares"))
        list(cached_map(partial(square, unused=0), [2], "squares"))
        monkeypatch.setattr(cache, "_code_version", lambda module: "edited")
        list(cached_map(square, [2], "squares"))
    assert calls == [2, 2, 2]


def test_a_killed_run_resumes(tmp_path):
    calls.append("kill")
    with caching(tmp_path), pytest.raises(KeyboardInterrupt):
        list(cached_map(square, range(5), "squares"))
    calls.clear()
    with caching(tmp_path):
        assert list(cached_map(square, range(5), "squares")) == [0, 1, 4, 9, 16]
    assert calls == [3, 4]


@pytest.mark.parametrize("damage", [lambda b: b[:-1], lambda b: b"", lambda b: b[:-2] + b"\0."])
def test_a_damaged_entry_is_computed_again(tmp_path, damage):
    with caching(tmp_path):
        cached(square, 4)
        (entry,) = tmp_path.rglob("*.pkl")
        entry.write_bytes(damage(entry.read_bytes()))
        assert [cached(square, 4), cached(square, 4)] == [16, 16]
    assert calls == [4, 4]


@pytest.mark.parametrize("code", [errno.EROFS, errno.ENOSPC])
def test_a_cache_that_cannot_be_written_is_named_once_and_still_read(
    tmp_path, monkeypatch, caplog, code
):
    def refuse(*_, **__):
        raise OSError(code, os.strerror(code))

    with caching(tmp_path):
        cached(square, 2)
    monkeypatch.setattr(joblib.numpy_pickle, "dump", refuse)
    with caching(tmp_path):
        assert [cached(square, 4), cached(square, 6), cached(square, 2)] == [16, 36, 4]
    (message,) = caplog.messages
    assert str(tmp_path) in message and os.strerror(code) in message
    assert calls == [2, 4, 6]


def test_a_cache_that_cannot_be_made_is_named(tmp_path, caplog):
    (tmp_path / "file").touch()
    with caching(tmp_path / "file/cache"):
        assert cached(square, 4) == 16
    assert "file/cache cannot be written" in caplog.text


def test_two_users_at_once(tmp_path):
    def use(_):
        with caching(tmp_path, limit_bytes=500):
            return [cached(square, number) for number in range(40)]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(use, range(6))) == [[number**2 for number in range(40)]] * 6


def test_the_limit_holds_and_spares_other_files(tmp_path, caplog):
    (tmp_path / "notes.txt").write_text("x" * 5000)
    with caching(tmp_path, limit_bytes=2000):
        list(cached_map(square, range(30), "squares"))
    assert 0 < sum(entry.stat().st_size for entry in tmp_path.rglob("*.pkl")) <= 2000
    assert "do not fit in `cache_gb`" in caplog.text
    assert (tmp_path / "notes.txt").exists()


def test_different_values_have_different_fingerprints():
    values = [
        *(1, 1.0, "1", True, None, [1], [[1]], [[], [1]], [[1], []], {"a": 1}, {"b": 1}),
        *(np.zeros(2), np.zeros((2, 1)), np.zeros(2, dtype=np.int64)),
        *(pd.DataFrame({"a": [1, 2]}), pd.DataFrame({"a": [2, 1]}), pd.DataFrame({"b": [1, 2]})),
        *(pd.Series([1, 2]), pd.Series([1, 2], index=[1, 0]), pd.Series([1, 2], dtype="Int64")),
        *(pd.Series(["a", None]), pd.Series(["a", ""]), pd.Series(["", "a"])),
    ]
    assert len(set(map(fingerprint, values))) == len(values)
    with pytest.raises(TypeError):
        fingerprint(lambda: 0)


def test_an_unchanged_file_is_not_opened_and_an_edited_one_is_never_missed(tmp_path, monkeypatch):
    def digest():
        with caching(tmp_path / "cache"):
            return file_digest(path)

    def counted(file, name, hashing=hashlib.file_digest):
        calls.append(file.name)
        return hashing(file, name)

    path = tmp_path / "data.txt"
    path.write_text("abc")
    monkeypatch.setattr(hashlib, "file_digest", counted)
    assert digest() == digest() and len(calls) == 2  # it might still change within the same tick
    monkeypatch.setattr(time, "time_ns", lambda now=time.time_ns: now() + 60 * 10**9)
    assert digest() == digest() and len(calls) == 3
    dates = path.stat()
    time.sleep(0.02)
    path.write_text("xyz")
    os.utime(path, ns=(dates.st_atime_ns, dates.st_mtime_ns))
    assert digest() == hashlib.sha256(b"xyz").hexdigest()


def squares(count):
    yield from map(square, range(count))


def test_a_generator_is_cached_whole_even_if_it_was_stopped_before(tmp_path):
    with caching(tmp_path):
        assert next(cached_items(squares, 3)) == 0
        assert list(cached_items(squares, 3)) == [0, 1, 4]
        calls.clear()
        assert list(cached_items(squares, 3)) == [0, 1, 4] and calls == []


def test_a_stream_takes_few_items_ahead_of_its_reader():
    items = iter(range(1000))
    with workers(2):
        assert next(cached_stream(square, items, "squares", threads=True, each=3)) == 0
    assert next(items) == 6
