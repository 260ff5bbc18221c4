"""The record of issued forecasts, and the alerts that follow from it."""

import os
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import flarebook
from flarebook.solar.service import clock
from flarebook.solar.service.alerts import alerts_of
from flarebook.solar.service.log import add_to_log, read_log
from storm import DAY, FLARES, HOUR, ONSET, SUMMARIES

CHANCES = ["p_c1", "p_m1", "p_m5", "p_x1"]


@pytest.fixture(scope="module")
def issues():
    return flarebook.now(FLARES, SUMMARIES, start=ONSET, end=ONSET + 5 * HOUR)


def content_of(folder):
    return {file: file.read_bytes() for file in folder.rglob("*.csv")}


def logged(folder):
    return read_log(folder, ONSET - DAY, ONSET + DAY)[0]


def test_rows_are_only_added_and_the_first_issue_counts(issues, tmp_path, monkeypatch):
    monkeypatch.setattr(clock, "present", lambda: ONSET.as_unit("us"))
    first = flarebook.now(FLARES, SUMMARIES, log=tmp_path)
    before = content_of(tmp_path)
    monkeypatch.undo()
    add_to_log(first, tmp_path)
    assert content_of(tmp_path) == before
    add_to_log(issues.assign(p_m1=0.01), tmp_path)
    assert content_of(tmp_path).items() > before.items()
    found = logged(tmp_path)
    as_issued = found[~found["recomputed"]]
    assert len(found) == len(issues) and set(as_issued["issued"]) == {ONSET}
    kept = [*CHANCES, "scope", "flags", "flares_age_hours", "summaries_age_hours", "model"]
    pd.testing.assert_frame_equal(as_issued[kept], first[kept], rtol=1e-5, check_dtype=False)


def test_runs_at_once_log_each_issue_once(issues, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_to_log, [issues] * 4, [tmp_path] * 4))
    assert len(content_of(tmp_path)) == 6 and len(logged(tmp_path)) == len(issues)


def test_a_run_that_is_stopped_leaves_only_whole_issues(issues, tmp_path, monkeypatch):
    link = os.link

    def stop_at_the_third(draft, path):
        if len(content_of(tmp_path)) == 2:
            raise KeyboardInterrupt
        link(draft, path)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "link", stop_at_the_third)
        add_to_log(issues, tmp_path)
    assert len(logged(tmp_path)) == (issues["issued"] < ONSET + 2 * HOUR).sum()
    add_to_log(issues, tmp_path)
    assert len(logged(tmp_path)) == len(issues)


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: "",
        lambda text: text[:-20],
        lambda text: text.replace(",True", ",True\n=======", 1),
    ],
    ids=["empty", "cut short", "merge conflict"],
)
def test_a_damaged_file_is_named_and_costs_no_other(issues, tmp_path, damage):
    add_to_log(issues, tmp_path)
    first = min(content_of(tmp_path))
    first.write_text(damage(first.read_text()))
    found, left_out = read_log(tmp_path, ONSET - DAY, ONSET + DAY)
    assert len(found) == (issues["issued"] > ONSET).sum()
    assert [omission.source for omission in left_out] == [first.name]


def test_an_alert_comes_once_and_missing_data_never_clear_it():
    chances = [0.2, 0.55, 0.45, 0.52, 0.1, 0.1, 0.1, 0.6]
    history = pd.DataFrame(
        {
            "issued": pd.date_range(ONSET, periods=8, freq="h"),
            "p_m1": chances,
            "flares_health": ["sound"] * 4 + ["stale", "gap"] + ["sound"] * 2,
            "summaries_health": "sound",
            "sharp_health": "not_given",
        }
    )
    alerts = sorted((alert.row, alert.kind) for alert in alerts_of(history, {"m1": 0.5}))
    assert alerts == [(1, "above"), (4, "failed"), (6, "below"), (6, "recovered"), (7, "above")]
