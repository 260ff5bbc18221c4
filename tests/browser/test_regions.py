"""The catalog of active regions in Chromium."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.special import expit

from flarebook.site.catalog.regions import write_region_catalog
from report_pages import partial_report, site_of
from viewing import (
    axis_range,
    download,
    drag,
    follow,
    listed,
    log_odds,
    read_csv,
    search,
    settle,
    status,
    traces,
)

START = pd.Timestamp("2011-02-12")
HOURS = 48
INPUTS = ["usflux", "<b>mine</b>", *(f"own_{number}" for number in range(51))]


@pytest.fixture(scope="module")
def results():
    rng = np.random.default_rng(0)
    regions = pd.DataFrame(
        {
            "harpnum": [37, 377, 1158],
            "noaa_ars": ["", "11158", "11429,11430"],
            "first_time": START + pd.to_timedelta([0, 5, 24], unit="h"),
            "last_time": START + pd.Timedelta(hours=HOURS - 1),
            "flares": [0, 2, 1],
            "largest_flare": [None, "X2.2", "X10"],
            "largest_flux": [np.nan, 2.2e-4, 1e-3],
            "peak_p_m1": [0.1, 0.9, 0.5],
        }
    )
    times = pd.date_range(START, periods=HOURS, freq="h")
    forecasts = pd.merge(regions[["harpnum"]], pd.DataFrame({"time": times}), how="cross")
    inputs = pd.DataFrame(rng.random((len(forecasts), len(INPUTS))), columns=INPUTS)
    # Many small shares of one sign, which together outweigh the leading ones.
    shap = {
        target: (scale * inputs).assign(base_value=-5.0)
        for target, scale in {"m1": 0.1, "c1": 0.2, "x1": 0.05}.items()
    }
    flares = pd.DataFrame(
        {
            "harpnum": [377, 377, 1158],
            "start": START + pd.to_timedelta([30.5, 20.5, -100], unit="h"),
            "goes_class": ["X2.2", "C3.0", "X10"],
            "flux": [2.2e-4, 3e-6, 1e-3],
        }
    )
    followed = (forecasts["harpnum"] == 377) & forecasts["time"].between(times[7], times[30])
    for target in shap:
        forecasts[f"p_{target}"] = expit(shap[target].sum(axis=1))
        forecasts[f"observed_{target}"] = followed.astype("boolean")
    return SimpleNamespace(
        settings=SimpleNamespace(window_hours=24),
        archive=SimpleNamespace(flares=flares),
        targets=tuple(shap),
        regions=regions,
        forecasts=forecasts.assign(flags="limb", rests_on="sharp,flares"),
        inputs=inputs,
        shap=shap,
    )


@pytest.fixture(scope="module")
def site(results, tmp_path_factory):
    site = tmp_path_factory.mktemp("solar") / "project"
    site_of(partial_report(solar=results), site, "solar/regions.md")
    write_region_catalog(results, site, simulated=False)
    return site


@pytest.fixture
def page(revisit, served, site):
    return revisit(served(site) + "solar/regions.html")


def click_once(page, point):
    delay = page.locator("#fb-forecasts").evaluate("(plot) => plot._context.doubleClickDelay")
    page.wait_for_timeout(delay + 50)  # or Plotly takes it for the second of a double click
    point.click(force=True)


def test_regions_are_found_by_number_date_and_class(page):
    assert listed(page) == ["377", "1158", "37"]
    assert listed(follow(page, "sort=-largest_flare")) == ["1158", "377", "37"]
    for text, found in {
        "first_time<=2011-02-12": ["377", "37"],
        "first_time>=2011-02-12 05:00": ["377", "1158"],
        "first_time=2011-02-13": ["1158"],
        "noaa_ars=11429": ["1158"],
        "noaa_ars!=11430": ["377", "37"],
        "noaa_ars>=11430": ["1158"],
        "largest_flare>=X9": ["1158"],
        "largest_flare<=X2": ["377"],
        "largest_flare=x2.2": ["377"],
    }.items():
        assert listed(follow(page, f"filter={text}")) == found, text
    follow(page, "page=1")
    assert search(page, "NOAA 12673") == []
    assert "not in this archive, which runs from 2011-02-12 to 2011-02-13" in status(page)
    assert search(page, "the big one") == [] and "Could not read" in status(page)
    for text, harp in {"37": 37, "11430": 1158, "harp 1158": 1158, "AR 1158": 377}.items():
        assert search(page, text) == [str(harp)], text
    expect(page.locator("#fb-title")).to_have_text("HARP 377 · NOAA 11158")
    expect(follow(page, "id=99").locator("#fb-problem")).to_contain_text("no region “99”")


def test_any_forecast_is_explained(page, results, axe, tmp_path):
    own = results.forecasts.query("harpnum == 377")
    drawn = traces(follow(page, "id=377"), "#fb-forecasts")
    assert drawn["X1+"]["y"] == pytest.approx(own["p_x1"].tolist())
    assert drawn["Flares"]["text"] == ["C3.0", "X2.2"]
    _, largest, *_, others, total = log_odds(page)
    assert expit(total) == pytest.approx(own["p_m1"].max()) and abs(others) <= abs(largest)
    expect(page.locator("#fb-flags")).to_contain_text("limb")
    expect(page.locator("#fb-basis")).to_contain_text("sharp, flares")
    page.get_by_role("button", name="Show all").click()
    expect(page.locator("#fb-waterfall")).to_contain_text("<b>mine</b>")
    saved = read_csv(download(page, "reasons", tmp_path)).set_index("feature").loc[INPUTS]
    highest = own["p_m1"].idxmax()
    assert [*saved["shap"]] == pytest.approx([*results.shap["m1"].loc[highest, INPUTS]], abs=1e-3)
    assert [*saved["value"]] == pytest.approx([*results.inputs.loc[highest]], rel=6e-3)
    keys = 377, own["time"][highest].isoformat(), "m1"
    assert tuple(saved[["harpnum", "time", "target"]].iloc[0]) == keys
    figure = download(page, "reasons", tmp_path, "svg").read_text("utf-8")
    assert "HARP 377: M1+" in figure and "Orange raises" in figure
    assert f"{abs(largest):.2f}<" in figure

    drag(page, "#fb-forecasts", (300, 100), (600, 102))
    zoomed = axis_range(page, "#fb-forecasts")
    assert zoomed[0] > "2011-02-12 06"
    click_once(page, page.locator("#fb-forecasts .subplot.xy2 .point").last)
    outcome = page.locator("#fb-outcome")
    expect(outcome).to_contain_text("2011-02-13 06:00 UTC. 1 flare followed: X2.2")
    page.keyboard.press("]")
    expect(outcome).to_contain_text("2011-02-13 07:00 UTC. None followed")
    c1_line = page.locator("#fb-forecasts .subplot.xy .trace").nth(1)
    click_once(page, c1_line.locator(".point").nth(29))
    expect(outcome).to_contain_text("C1+ flare within 24 hours of 2011-02-13 05:00")
    assert axis_range(settle(page), "#fb-forecasts") == zoomed
    page.reload()
    assert expit(log_odds(settle(page))[-1]) == pytest.approx(own["p_c1"].iloc[29])
    assert axe(page) == []

    saved = read_csv(download(page, "forecasts", tmp_path))
    assert "data_origin" not in saved
    assert saved["p_c1"].tolist() == pytest.approx(own["p_c1"].tolist())
    assert pd.to_datetime(saved["time"]).tolist() == own["time"].tolist()


def test_a_flare_before_the_first_record_is_drawn_noted_and_saved(page, tmp_path):
    (start,) = traces(follow(page, "id=1158"), "#fb-forecasts")["Flares"]["x"]
    assert axis_range(page, "#fb-forecasts")[0] < start == "2011-02-07 20:00"
    expect(page.locator("#fb-unforecast")).to_contain_text("1 flare came before")
    saved = read_csv(download(page, "flares", tmp_path))
    assert saved.to_numpy().tolist() == [[1158, "2011-02-07T20:00:00", "X10", 1e-3]]
    assert "X10" in download(page, "flares", tmp_path, "tex").read_text()
