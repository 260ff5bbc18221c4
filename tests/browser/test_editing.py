"""The whole round of an edit: draw it, save the table, build again, and find the flare."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import flarebook
from viewing import CATALOG_PAGE, axis_range, download, drag, follow, read_csv, settle
from xray_files import counts_table

ZERO, WIDTH = 6e8, 500.0
PLOT = "#fb-curve .nsewdrag >> nth=0"


def build(folder):
    return flarebook.build(folder / "flarebook.toml", out=folder / "site", jobs=1).stellar


def write_archive(folder):
    """Two flares; a plateau of 1,200 counts, which the model takes for no flare; a steady curve."""
    rng, bins = np.random.default_rng(0), np.arange(200)
    flares = sum(300 * np.exp(-abs(bins - at) / np.where(bins < at, 0.5, 3)) for at in (40, 140))
    expected = {"flaring": flares, "=plateau": 20 * (abs(bins - 99.5) < 30), "steady": 0 * bins}
    table = pd.concat(
        counts_table(rng.poisson(40 + rates), WIDTH, curve_id=name)
        for name, rates in expected.items()
    )
    table.assign(time=table["time"] + ZERO).to_csv(folder / "curves.csv", index=False)
    (folder / "edits.csv").write_text(
        "curve_id,start (ks),stop (ks),action\nsteady,600001,600002,ignore\n"
    )
    settings = '[stellar]\ncurves = "curves.csv"\nedits = "edits.csv"\nmethods = ["logit"]\n'
    (folder / "flarebook.toml").write_text(settings)


def point_at(page, *seconds):
    """Drag from one time to another, or with one time tap there."""
    page.wait_for_selector("#fb-curve .trace", state="attached")
    (low, high), box = axis_range(page, "#fb-curve"), page.locator(PLOT).bounding_box()
    pixels = [((time - WIDTH / 2) / 1000 - low) / (high - low) * box["width"] for time in seconds]
    drag(page, PLOT, (pixels[0], 60), (pixels[-1], 60))
    settle(page)


def test_drawn_and_rejected_flares_come_back_in_the_next_build(visit, served, axe, tmp_path):
    write_archive(tmp_path)
    assert build(tmp_path).flares["curve_id"].tolist() == ["flaring"] * 2
    page = settle(visit(served(tmp_path / "site") + CATALOG_PAGE))
    chips = page.locator("#fb-own-edits button")

    follow(page, "id=%3Dplateau").keyboard.press("a")
    point_at(page, 50_000, 30_000)
    point_at(page, 34_000, 66_000)  # replaces the first, which it overlaps
    expect(chips).to_have_count(1)
    follow(page, "id=flaring&flare=all")
    point_at(page, 21_000)
    expect(chips).to_have_count(1)
    point_at(page, 21_000)
    expect(chips).to_have_count(0)
    follow(page, "id=flaring&flare=2").keyboard.press("r")
    expect(page.locator("#fb-edit-count")).to_have_text("3 edits")
    assert axe(page) == []

    page.reload()
    saved = read_csv(download(settle(page), "edits", tmp_path))
    assert saved["action"].tolist() == ["add", "reject", "ignore"]
    assert saved["start"][0] - ZERO == pytest.approx(34_000, abs=300)
    assert saved["stop"][2] == ZERO + 2000

    build(tmp_path)
    flares = read_csv(tmp_path / "site/downloads/stellar-flares.csv").set_index("origin")
    assert flares["t_peak"]["found"] - ZERO == pytest.approx(20_250, abs=300)
    assert flares["fluence"]["added"] == pytest.approx(1200, abs=3 * flares["fluence_err"]["added"])
    page.reload()
    follow(settle(page), "id=%3Dplateau")
    expect(page.locator("#fb-badges")).to_contain_text("Candidate")
    expect(page.locator("#fb-flares tbody tr")).to_contain_text(["An edit adds it to the list."])
    pd.testing.assert_frame_equal(read_csv(download(page, "edits", tmp_path)), saved)

    # Another reviewer has only the build's edits, and rejects the added flare by undoing one.
    other = settle(visit(served(tmp_path / "site") + CATALOG_PAGE + "#id=%3Dplateau"))
    other.get_by_role("button", name="Reject flare 1").click()
    expect(other.locator("#fb-edit-count")).to_have_text("2 edits")
    assert read_csv(download(other, "edits", tmp_path))["action"].tolist() == ["reject", "ignore"]
