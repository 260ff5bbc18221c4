"""The solar pages on which a reader chooses: a threshold, or a method to compare with."""

import io
from xml.etree import ElementTree

import pandas as pd
import pytest
from playwright.sync_api import expect

from typesetting import assert_fits


def saved(page, button):
    with page.expect_download() as started:
        button.click()
    return started.value.suggested_filename, started.value.path().read_text("utf-8")


def slider_box(page):
    page.locator("[data-decisions]:visible").scroll_into_view_if_needed()
    return page.locator(".fb-decisions:visible")


def test_the_slider_gives_the_downloads_counts_and_keeps_its_threshold(visit, demo_site):
    page = visit((demo_site / "solar/skill.html").as_uri())
    box = slider_box(page)
    first_name, _ = saved(page, box.get_by_role("button", name="Save CSV"))
    box.get_by_role("slider").fill("6")
    expect(box).to_contain_text("0.35%")
    rows = pd.read_csv(demo_site / "downloads/solar-decisions.csv")
    row = rows.query("method == 'logit' and threshold == 0.0035").iloc[0]
    cells = box.locator("tr", has=page.get_by_text("Logit", exact=True)).locator("td")
    shown = [int(text.replace(",", "")) for text in cells.all_inner_texts()[2:]]
    assert (abs(row[["hits", "misses", "false_alarms"]] - shown) <= 0.5).all()
    name, content = saved(page, box.get_by_role("button", name="Save CSV"))
    assert "0.35" in name != first_name
    assert set(pd.read_csv(io.StringIO(content))["threshold"]) == {0.0035}

    page.reload()
    expect(slider_box(page)).to_contain_text("at 0.35% in every split")
    page.evaluate("Flarebook.choices.set('methods', {only: 'probit'})")
    page.reload()
    _, svg = saved(page, page.get_by_role("button", name="Save SVG of: True skill").first)
    assert {"Probit", "Logit"} & set(ElementTree.fromstring(svg).itertext()) == {"Probit"}


def test_any_method_can_be_compared_with_and_every_table_fits_a_page(
    visit, demo_site, tmp_path, program
):
    page = visit((demo_site / "solar/ranking.html").as_uri())
    box = page.locator("[data-paired]:visible")
    box.get_by_label("Compare with").select_option("logit")
    expect(box.locator("caption")).to_contain_text("against Logit:")
    _, content = saved(page, box.get_by_role("button", name="Save CSV"))
    shown = pd.read_csv(io.StringIO(content)).set_index("method").loc["Random forest"]
    pairs = pd.read_csv(demo_site / "downloads/solar-pairs.csv")
    row = pairs.query("against == 'logit' and method == 'rf'").iloc[0].filter(like="difference")
    assert list(shown[row.index]) == pytest.approx(list(row), abs=1e-4)
    name, svg = saved(page, box.get_by_role("button", name="Save SVG of"))
    assert name.endswith("-logit.svg") and "Score minus that of Logit" in svg
    assert "scaled from 0 to 1" in page.get_by_text("index", exact=True).get_attribute("title")

    # The ranking, the paired differences, and the paper's table of 19 columns.
    buttons = page.locator("button:text('Save LaTeX'):visible").all()
    tables = [saved(page, buttons[place])[1] for place in (0, 1, -1)]
    assert "SVM HSS" in tables[-1].replace("\\\\\\strut", "").replace("\\strut ", "")
    assert_fits(tables, tmp_path, program)
