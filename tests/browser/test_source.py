"""An open source of the stellar catalog: its curve, its flares and its reasons."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from astropy import units as u
from playwright.sync_api import expect
from scipy.special import expit

from flarebook.site.charts.curve import Marks, with_flares
from flarebook.stellar.curves import FLUX
from flarebook.stellar.read.load import load_curves
from generated_catalog import DECAY, HEIGHT, RISE, generated_results
from viewing import CATALOG_PAGE as PAGE
from viewing import (
    assert_plain_words,
    axis_range,
    catalog_site,
    download,
    follow,
    log_odds,
    read_csv,
    settle,
    traces,
)
from xray_files import counts_table

SEEN_TWICE, UNSCORED, NO_POSITION = 285, 15, 14


@pytest.fixture(scope="module")
def results():
    made = generated_results(350)
    catalog = made.catalog.copy()
    flaring = catalog.index[catalog["candidate"] & (catalog.index % 2 == 1)][0]
    # Seven arcseconds: outside the default match radius, and inside this build's.
    catalog.loc[SEEN_TWICE, ["ra", "dec"]] = catalog.loc[flaring, ["ra", "dec"]] + [0, 7 / 3600]
    catalog.loc[NO_POSITION, ["ra", "dec"]] = np.nan
    catalog.loc[UNSCORED, ["probability", "candidate", "flags"]] = (np.nan, False, "too_short")
    settings = made.settings.model_copy(update={"match_arcsec": 8, "threshold": 0.45})
    tables = {name: getattr(made, name).drop(index=UNSCORED) for name in ("features", "shap")}
    return replace(made, settings=settings, catalog=catalog, **tables)


@pytest.fixture(scope="module")
def site(results, tmp_path_factory):
    return catalog_site(results, tmp_path_factory.mktemp("source") / "project")


@pytest.fixture(scope="module")
def row(results):
    """A candidate with a background."""
    return results.catalog.index[results.catalog["candidate"] & (results.catalog.index % 2 == 1)][0]


@pytest.fixture
def page(revisit, site, results, row):
    return revisit((site / PAGE).as_uri(), f"id={results.catalog['curve_id'][row]}")


def svg_text(path):
    return " ".join(ElementTree.parse(path).getroot().itertext())


def test_the_curve_is_drawn_with_its_listed_flare_and_saved(page, results, row, tmp_path):
    source, curve = results.catalog.loc[row], results.curves.take([row])
    drawn = traces(page, "#fb-curve")
    assert list(drawn) == ["Measured", "Quiescent level", "Listed flares", "Background"]
    assert drawn["Measured"]["y"] == pytest.approx(curve.rate, rel=1e-6)
    assert drawn["Measured"]["error_y"]["array"] == pytest.approx(curve.error, rel=1e-6)
    assert drawn["Background"]["y"] == pytest.approx(curve.background, rel=1e-6)
    x, y = (np.array(drawn["Listed flares"][axis]) for axis in "xy")
    lag = 1000 * x - 500 * (source.n_bins // 3)
    excess = HEIGHT * source.mean_rate * np.exp(np.where(lag < 0, lag / RISE, -lag / DECAY))
    baseline = np.interp(x, drawn["Quiescent level"]["x"], drawn["Quiescent level"]["y"])
    assert y == pytest.approx(baseline + excess, rel=1e-4)
    assert "Rate (count" in svg_text(download(page, "curve", tmp_path, "svg"))

    page.select_option("#fb-model", "flare")
    page.keyboard.type("]b")
    expect(page.locator("#fb-curve")).to_contain_text("Bayesian blocks")
    page.reload()
    drawn = traces(settle(page), "#fb-curve")
    assert len(drawn["Measured"]["x"]) == (source.n_bins + 1) // 2 and "Bayesian blocks" in drawn
    assert max(drawn["Flare fit"]["y"]) == pytest.approx((1 + HEIGHT) * source.mean_rate, rel=1e-6)
    page.locator("#fb-distribution").scroll_into_view_if_needed()
    smoothed = traces(page, "#fb-distribution")["This curve"]
    assert smoothed["x"][smoothed["y"].index(0.9)] == results.features["FLUX_P90"][row]
    again, _ = load_curves(download(page, "curve", tmp_path))
    assert again.info.loc[0, ["curve_id", "unit"]].tolist() == [source.curve_id, source.unit]
    for name in ("time", "rate", "error", "background"):
        assert getattr(again, name) == pytest.approx(getattr(curve, name), rel=1e-6), name


def test_the_viewer_draws_what_a_notebook_draws(page, results, row):
    curve = results.curves.take([row])
    deciding = tuple(results.features.loc[row, ["deciding_start", "deciding_end"]])
    chart = with_flares(curve, Marks(results.flares.loc[[row]], results.peaks.loc[[row]], deciding))
    drawn = traces(page, "#fb-curve")
    assert list(drawn) == [trace["name"] for trace in chart.traces]
    for trace in chart.traces:
        own = drawn[trace["name"]]
        assert [own.get(key) for key in ("mode", "line")] == [
            trace.get(key) for key in ("mode", "line")
        ]
        for axis in "xy":
            assert own[axis] == pytest.approx(trace[axis], rel=1e-5, abs=1e-9), trace["name"]
    assert (
        page.locator("#fb-curve").evaluate("(plot) => plot.layout.shapes") == chart.layout["shapes"]
    )


def test_reasons_links_and_other_observations(page, results, row, tmp_path):
    catalog = results.catalog
    source = catalog.loc[row]
    *steps, total = log_odds(page)
    shap = results.shap.drop(columns=["curve_id", "base_value"]).loc[row].astype(float)
    shap = shap.sort_values(key=abs, ascending=False)
    assert steps[1:] == pytest.approx(shap.tolist())
    assert sum(steps) == pytest.approx(total)
    assert expit(total) == pytest.approx(source.probability, abs=1e-5)
    assert "(flares: " in svg_text(download(page, "reasons", tmp_path, "svg"))
    saved = read_csv(download(page, "reasons", tmp_path)).set_index("feature")["shap"]
    assert saved.drop("base_value").to_dict() == pytest.approx(shap.to_dict(), rel=1e-5)
    expect(page.locator("#fb-provenance")).to_contain_text("above 0.45 makes a candidate")
    links = page.locator("#fb-links a")
    expect(links).to_have_text(["SIMBAD", "Aladin", "ESASky", "XMM-Newton archive"])
    assert f"{source.ra:.6f}" in links.first.get_attribute("href")

    expect(page.locator("#fb-neighbours-section h3")).to_contain_text("within 8″")
    page.get_by_role("link", name=catalog["curve_id"][SEEN_TWICE]).last.click()
    expect(page.locator("#fb-title")).to_have_text(catalog["curve_id"][SEEN_TWICE])
    follow(page, f"id={catalog['curve_id'][UNSCORED]}")
    expect(page.locator("#fb-probability")).to_have_text("Not scored")
    expect(page.locator("#fb-flags")).to_contain_text("too_short")
    expect(page.locator("#fb-waterfall")).to_be_hidden()
    follow(page, f"id={catalog['curve_id'][NO_POSITION]}")
    expect(page.locator("#fb-subtitle")).to_contain_text("No position is known.")


def test_a_model_of_whole_curves_shows_its_leading_features_and_marks_nothing(visit, tmp_path):
    made = generated_results(1, whole_curves=True)
    folder = catalog_site(made, tmp_path / "whole")
    page = settle(visit(f"{(folder / PAGE).as_uri()}#id={made.catalog['curve_id'][0]}"))
    shap = made.shap.drop(columns=["curve_id", "base_value"]).loc[0].astype(float)
    shap = shap.sort_values(key=abs, ascending=False)
    assert log_odds(page)[1:11] == pytest.approx(shap[:10].tolist())
    assert "98 other features" in svg_text(download(page, "reasons", tmp_path, "svg"))
    saved = read_csv(download(page, "reasons", tmp_path)).set_index("feature")["shap"]
    assert saved.drop("base_value").to_dict() == pytest.approx(shap.to_dict(), rel=1e-5)
    page.get_by_role("button", name="Show all").click()
    assert log_odds(page)[1:-1] == pytest.approx(shap.tolist())
    shown = page.locator("#fb-record").inner_text()
    assert "eciding" not in shown and "(flares:" not in shown
    assert_plain_words(page, "#fb-waterfall")


def test_a_flare_shows_its_limits_and_what_is_missing(visit, site, results, row, tmp_path):
    catalog = results.catalog.copy()
    catalog.loc[row, ["candidate", "unit"]] = (False, FLUX)
    flares = results.flares.loc[[row, row]].reset_index(drop=True)
    flares = flares.assign(
        flare_number=[1, 2],
        probability=[0.25, 0.375],
        flags=["rise_upper_limit", "decay_lower_limit,amplitude_lower_limit"],
        luminosity=[2e28, 3e28],
        energy=[4e40, np.nan],
        energy_missing=["", "distance"],
        hardness=0.25,
        hardness_err=0.125,
        summary=["The noise could make it", "<b>So</b> could this"],
    )
    folder = catalog_site(
        replace(results, catalog=catalog, flares=flares), tmp_path / "a", pages=site
    )
    page = settle(visit(f"{(folder / PAGE).as_uri()}#id={catalog['curve_id'][row]}"))
    heads = page.locator("#fb-flares th").all_text_contents()
    cells = np.reshape(page.locator("#fb-flares td").all_text_contents(), (2, -1))
    shown = pd.DataFrame(cells, columns=heads)

    def column(label):
        return shown.filter(regex=f"^{label}").iloc[:, 0].tolist()

    assert column("Rise") == ["< 600", "600"] and column("Decay") == ["2500", "> 2500"]
    assert column("(Flare p|P)robability") == ["0.250", "0.375"]
    assert column("Energy") == ["4.00e40", "–"] and column("Hardness") == ["0.25 ± 0.13"] * 2
    assert column("Peak lumin") == ["2.00e28", "> 3.00e28"]
    assert column("Peaks") == ["1"] * 2 and column("Peak over") == ["5"] * 2
    assert column("False-alarm") == ["< 0.001"] * 2 and "Net counts" in heads
    assert "Fluence (erg cm⁻²)" in heads
    for words in (
        "For an energy, the sources table must give distance",
        "The noise could make it",
        "<b>So</b> could this",
    ):
        expect(page.locator("#fb-flares")).to_contain_text(words)
    expect(page.locator("#fb-curve")).to_contain_text("Flux (erg")
    saved = read_csv(download(page, "flares", tmp_path))
    assert saved["t_peak"].tolist() == flares["t_peak"].tolist() and saved["energy"][0] == 4e40
    units = [u.Unit(saved.attrs[name]) for name in ("t_peak", "t_peak_on_plot", "fluence")]
    assert units == [u.s, u.ks, u.erg / u.cm**2]
    assert saved["t_peak_on_plot"].map("{:.1f}".format).tolist() == column(r"Peak.*\(ks")


def test_a_brief_flare_opens_close_up_in_bins_that_show_it(visit, site, tmp_path):
    made = generated_results(1)
    name = made.catalog["curve_id"][0]
    time = 10.0 * np.arange(4000)
    rate = 0.5 + 50 * np.exp(-np.abs(time - 20_000) / np.where(time < 20_000, 10, 40))
    rate[:10] = 5000  # far brighter, and outside the close-up
    counts = np.random.default_rng(0).poisson(10 * rate)
    curves, _ = load_curves(counts_table(counts, width=10, curve_id=name))
    peak = curves.native.time[2000]
    flare = {
        "flare_number": 1,
        "probability": 1.0,
        "significance": 50.0,
        "plot_bin": 10.0,
        "flags": "",
    }
    flare |= {"t_start": peak - 23, "t_peak": peak, "t_end": peak + 92, "amplitude": 50.0}
    flares = pd.DataFrame([flare | {"curve_id": name, "rise": 10.0, "decay": 40.0}])
    made = replace(made, curves=curves, flares=flares, peaks=flares)
    folder = catalog_site(made, tmp_path / "a", pages=site)
    page = settle(visit(f"{(folder / PAGE).as_uri()}#id={name}"))
    assert traces(page, "#fb-curve")["Measured"]["y"] == pytest.approx(counts / 10)
    start, end = 1000 * np.array(axis_range(page, "#fb-curve")) + curves.time[0]
    assert peak - 1000 < start < peak - 23 and peak + 92 < end < peak + 1000
    assert 50 < axis_range(page, "#fb-curve", "yaxis")[1] < 100
    page.select_option("#fb-flare", "all")
    settle(page).select_option("#fb-binning", "500")
    assert traces(settle(page), "#fb-curve")["Measured"]["y"] == pytest.approx(curves.rate)
    assert np.ptp(axis_range(page, "#fb-curve")) > 39


def test_a_long_curve_is_joined_to_be_drawn_and_saved_whole(visit, site, tmp_path):
    made = generated_results(1)
    counts = np.random.default_rng(0).poisson(5, 4200)
    curves, _ = load_curves(counts_table(counts, curve_id=made.catalog["curve_id"][0]))
    folder = catalog_site(replace(made, curves=curves), tmp_path / "long", pages=site)
    page = settle(visit(f"{(folder / PAGE).as_uri()}#id={made.catalog['curve_id'][0]}"))
    expect(page.locator("#fb-binning option:checked")).to_have_text("1000 s")
    drawn, joined = traces(page, "#fb-curve")["Measured"], counts.reshape(-1, 2).sum(axis=1)
    assert drawn["y"] == pytest.approx(joined / 1000)
    assert drawn["error_y"]["array"] == pytest.approx(np.sqrt(np.maximum(joined, 1)) / 1000)
    assert read_csv(download(page, "curve", tmp_path))["counts"].tolist() == [*counts]
