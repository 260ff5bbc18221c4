"""The catalog of active regions in Chromium."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy.special import expit

from flarebook.site.catalog.regions import write_region_catalog
from generated_catalog import write_pages
from viewing import download, follow, listed, log_odds, read_csv, search, settle, traces

START = pd.Timestamp("2011-02-12")
HOURS = 48


@pytest.fixture(scope="module")
def results():
    rng = np.random.default_rng(0)
    regions = pd.DataFrame(
        {
            "harpnum": [37, 377, 1158],
            "noaa_ars": ["", "11158", "11429,11430"],
            "first_time": START,
            "last_time": START + pd.Timedelta(hours=HOURS - 1),
            "flares": [0, 2, 1],
            "largest_flare": [None, "X2.2", "X10"],
            "largest_flux": [np.nan, 2.2e-4, 1e-3],
            "peak_p_m1": [0.1, 0.9, 0.5],
        }
    )
    times = pd.date_range(START, periods=HOURS, freq="h")
    forecasts = pd.merge(regions[["harpnum"]], pd.DataFrame({"time": times}), how="cross")
    inputs = pd.DataFrame(rng.random((len(forecasts), 2)), columns=["usflux", "<b>mine</b>"])
    shap = {"m1": inputs.assign(base_value=-3.0), "c1": (2 * inputs).assign(base_value=-1.0)}
    flares = pd.DataFrame(
        {
            "harpnum": [377, 377, 1158],
            "start": START + pd.to_timedelta([30.5, 20.5, 5], unit="h"),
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
        targets=("m1", "c1"),
        regions=regions,
        forecasts=forecasts.assign(flags="limb"),
        inputs=inputs,
        shap=shap,
    )


@pytest.fixture(scope="module")
def site(results, tmp_path_factory):
    site = tmp_path_factory.mktemp("solar") / "project"
    write_pages(site, solar=results, simulated=False)
    write_region_catalog(results, site, simulated=False)
    return site


def test_a_region_is_found_and_any_forecast_explained(visit, served, site, results, axe, tmp_path):
    page = visit(served(site) + "solar/regions.html")
    assert listed(page) == ["377", "1158", "37"]
    assert listed(follow(page, "sort=-largest_flare")) == ["1158", "377", "37"]
    for text, harp in {"37": 37, "11430": 1158, "harp 1158": 1158, "AR 1158": 377}.items():
        assert search(page, text) == [str(harp)], text
    expect(page.locator("#fb-title")).to_have_text("HARP 377 · NOAA 11158")

    own = results.forecasts.query("harpnum == 377").reset_index(drop=True)
    drawn = traces(settle(page), "#fb-forecasts")
    assert drawn["M1+"]["y"] == pytest.approx(own["p_m1"].tolist())
    assert drawn["Flares"]["text"] == ["C3.0", "X2.2"]
    assert expit(log_odds(page)[-1]) == pytest.approx(own["p_m1"].max())
    expect(page.locator("#fb-waterfall")).to_contain_text("<b>mine</b>")
    expect(page.locator("#fb-flags")).to_contain_text("off the disk")

    page.locator("#fb-forecasts .subplot.xy2 .point").last.click(force=True)
    outcome = page.locator("#fb-outcome")
    expect(outcome).to_contain_text("2011-02-13 06:00 UTC. 1 flare followed: X2.2")
    page.keyboard.press("]")
    expect(outcome).to_contain_text("2011-02-13 07:00 UTC. None followed")
    page.select_option("#fb-target", "c1")
    page.reload()
    assert expit(log_odds(settle(page))[-1]) == pytest.approx(own["p_c1"][31])
    assert axe(page) == []

    saved = read_csv(download(page, "#fb-save-curve", tmp_path))
    assert "simulated" not in saved
    assert saved["p_c1"].tolist() == pytest.approx(own["p_c1"].tolist())
    assert pd.to_datetime(saved["time"]).tolist() == own["time"].tolist()
    expect(follow(page, "id=99").locator("#fb-problem")).to_contain_text("no region “99”")
