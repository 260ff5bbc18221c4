"""The pages that every site has, on reports that hold only what they read."""

from types import SimpleNamespace

import pandas as pd

from flarebook.run.provenance import Omission
from report_pages import markdown_of, partial_report


def today(*, is_stale):
    issued = pd.Timestamp("2024-05-09 22:00")
    now = {"disk": {"p_m1": 0.95}, "faults": ["Flare list: cannot be read."] * is_stale}
    return SimpleNamespace(issued=issued, stale_after=issued, is_stale=is_stale, **now)


def test_the_overview_dates_todays_forecast_and_marks_it_when_stale():
    fresh, stale = (
        markdown_of(partial_report(today=today(is_stale=is_stale)), "index.md")
        for is_stale in (False, True)
    )
    assert "from 9 May 2024, 22:00 UTC" in fresh and "95%" in fresh and "“M1+” means" in fresh
    assert " hidden>This forecast is stale" in fresh
    assert '">This forecast is stale' in stale
    assert "Flare list: cannot be read." in stale and "all-clear" not in fresh


def test_the_record_of_the_build_shows_no_markdown():
    omissions = [Omission("method `x`", "no `time`", None), Omission("a.csv", "bad", 3)]
    page = markdown_of(partial_report(omissions=omissions), "build.md")
    assert "no time" in page and "method x" in page and ">3<" in page
    assert "`" not in page and "&#96;" not in page
