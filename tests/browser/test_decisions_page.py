"""The page for someone who must choose a threshold."""

import pandas as pd
from playwright.sync_api import expect


def test_the_slider_gives_the_downloads_counts_at_any_threshold(visit, demo_site):
    page = visit((demo_site / "solar/skill.html").as_uri())
    page.locator("[data-decisions]:visible").scroll_into_view_if_needed()
    box = page.locator(".fb-decisions:visible")
    box.get_by_role("slider").fill("6")
    expect(box).to_contain_text("0.35%")
    rows = pd.read_csv(demo_site / "downloads/solar-decisions.csv")
    row = rows.query("method == 'logit' and threshold == 0.0035").iloc[0]
    cells = box.locator("tr", has=page.get_by_text("Logit", exact=True)).locator("td")
    shown = [int(text.replace(",", "")) for text in cells.all_inner_texts()[1:]]
    assert (abs(row[["hits", "misses", "false_alarms"]] - shown) <= 0.5).all()
