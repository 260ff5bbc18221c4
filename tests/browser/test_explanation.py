"""Why a source scored as it did: its summary, its deciding excess and the bars of that."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import flarebook
from flarebook.site.charts.waterfall import waterfall
from flarebook.stellar.columns import COLUMNS
from flarebook.stellar.read.load import load_curves
from generated_catalog import generated_results
from viewing import CATALOG_PAGE as PAGE
from viewing import (
    assert_plain_words,
    axis_range,
    catalog_site,
    download,
    read_csv,
    settle,
    shapes,
    traces,
)

HOSTILE = '<img src=x onerror="alert(1)"> An excess is not listed.'
CADENCE, SECTOR_BINS = 120.0, 18_000


@pytest.fixture(scope="module")
def results():
    made = generated_results(100)
    made.catalog.loc[made.catalog["probability"].idxmin(), "summary"] = HOSTILE
    made.features[made.model.names[0]] = np.nan
    made.features[made.model.names[1]] = 1.00432
    return made


@pytest.fixture(scope="module")
def site(results, tmp_path_factory):
    return catalog_site(results, tmp_path_factory.mktemp("explanation") / "project")


def opened(visit, site, results, row, **options):
    address = f"{(site / PAGE).as_uri()}#id={results.catalog['curve_id'][row]}"
    return settle(visit(address, **options))


def deciding_ks(results, row):
    times = results.features.loc[row, ["deciding_start", "deciding_end"]].to_numpy(float)
    return (times - results.curves.take([row]).time[0]) / 1000


@pytest.mark.parametrize(("theme", "width"), [("light", 1366), ("dark", 390)])
def test_a_sentence_comes_first_and_every_bar_is_explained(
    visit, site, results, theme, width, tmp_path
):
    row = results.catalog["probability"].idxmax()
    page = opened(visit, site, results, row, theme=theme, width=width)
    expect(page.locator("#fb-summary")).to_have_text(results.catalog["summary"][row])
    parts = ("summary", "curve", "waterfall", "flares")
    tops = [page.locator(f"#fb-{part}").bounding_box()["y"] for part in parts]
    assert tops == sorted(tops)

    bars = page.locator("#fb-waterfall tbody tr:not(.fb-level)")
    titles = bars.locator("abbr").evaluate_all("(all) => all.map((it) => it.title)")
    assert sorted(titles) == sorted(
        COLUMNS[name].meaning.replace("`", "") for name in results.model.names
    )
    expect(page.locator("#fb-all-reasons")).to_be_hidden()
    assert_plain_words(page, "#fb-waterfall")
    assert_plain_words(page, "#fb-flares thead")
    is_cut = "(all) => all.some((it) => it.scrollWidth > it.clientWidth + 1)"
    assert not bars.locator("th, .fb-number").evaluate_all(is_cut)
    assert bars.locator(".fb-track").first.bounding_box()["width"] > 80

    # A notebook prints the same values beside the same usual ranges.
    shap, usual = results.shap.drop(columns="curve_id").loc[row], results.model.usual
    (steps,) = waterfall(shap, results.features.loc[row, usual.index], usual).traces
    values = bars.locator("small").all_text_contents()
    assert values == [label.rpartition("<br>")[2] for label in steps["y"]]
    assert all("(flares: " in text for text in values)
    assert {"not", "1.0043"} <= {text.split()[0] for text in values}
    saved = read_csv(download(page, "reasons", tmp_path)).set_index("feature").loc[usual.index]
    assert saved.filter(like="usual_").to_numpy() == pytest.approx(usual.to_numpy(), rel=1e-6)


def test_the_deciding_flare_is_marked_and_named(visit, site, results):
    row = results.catalog["probability"].idxmax()
    page = opened(visit, site, results, row)
    assert shapes(page, "#fb-curve")["Deciding excess"] == pytest.approx(deciding_ks(results, row))
    expect(page.locator("#fb-curve .legend")).to_contain_text("Deciding excess")
    expect(page.locator("#fb-marked")).to_contain_text("It is flare 1.")
    expect(page.locator("#fb-flare option")).to_have_text(["Whole curve", "Flare 1 (deciding)"])


def test_a_rejected_source_says_why_and_marks_its_excess(visit, site, results):
    row = results.catalog["probability"].idxmin()
    page = opened(visit, site, results, row)
    expect(page.locator("#fb-summary")).to_have_text(HOSTILE)
    start, end = deciding_ks(results, row)
    assert shapes(page, "#fb-curve")["Deciding excess"] == pytest.approx([start, end])
    expect(page.locator("#fb-marked")).to_contain_text("It is not listed as a flare.")
    page.select_option("#fb-flare", label="Deciding excess")
    first, last = axis_range(settle(page), "#fb-curve")
    assert first < start and end < last and "flare=deciding" in page.url


def test_no_label_of_a_bar_reads_as_a_statement(results):
    verbs = r"\b(is|are|has|beats?|rises|decays|comes?|stands?|stays|repeats|outlasts)\b"
    names = [*results.model.names, *generated_results(1, whole_curves=True).shap.columns[:-2]]
    assert [name for name in names if re.search(verbs, COLUMNS[name].label)] == []


def test_a_sector_of_optical_flares_shows_each_at_its_own_cadence(visit, site, tmp_path):
    made = generated_results(1)
    name, time = made.catalog["curve_id"][0], CADENCE * np.arange(SECTOR_BINS)
    t_peak = time[200::500].copy()  # they come irregularly, since strict pulses are not flares
    t_peak += CADENCE * np.random.default_rng(1).integers(-100, 100, len(t_peak))
    lag = time[:, None] - t_peak
    flux = 123_456 + 500 * np.sin(time / 40_000) + 900 * np.exp(-abs(lag) / 300).sum(axis=1)
    flux += np.random.default_rng(0).normal(0, 20, SECTOR_BINS)
    table = {"curve_id": name, "time [s]": time, "flux [electron/s]": flux, "error": 20.0}
    table = pd.DataFrame(table)
    curves, _ = load_curves(table)
    flares = pd.DataFrame({"curve_id": name, "t_peak": t_peak, "flags": "", "plot_bin": CADENCE})
    flares = flares.assign(t_start=t_peak - 900, t_end=t_peak + 1500, flare_number=flares.index + 1)
    flares = flares.assign(probability=0.9, significance=40.0, peak_ratio=1.00729, summary="Brief.")
    one = flares.assign(amplitude=900.0, rise=300.0, decay=300.0)
    peaks = pd.concat([one, one[:1].assign(t_peak=t_peak[0] + 1200)], ignore_index=True)
    catalog = made.catalog.assign(**curves.info[["unit", "bin_seconds"]])
    features = made.features.assign(deciding_start=t_peak[0] - 900, deciding_end=t_peak[0] + 1500)
    tables = {"catalog": catalog, "features": features, "flares": flares, "peaks": peaks}
    folder = catalog_site(replace(made, curves=curves, **tables), tmp_path / "a", pages=site)
    page = opened(visit, folder, made, 0)

    drawn = traces(page, "#fb-curve")
    assert np.diff(drawn["Measured"]["x"]) == pytest.approx(CADENCE / 1000)
    fitted = np.array(drawn["Listed flares"]["y"][:50], float)
    assert np.sum((fitted[1:-1] > fitted[:-2]) & (fitted[1:-1] > fitted[2:])) == 2
    assert axis_range(page, "#fb-curve", "yaxis")[0] > 123_000
    expect(page.locator("#fb-curve")).to_contain_text("Flux (electron/s)")
    expect(page.locator("#fb-flares tbody tr").first).to_contain_text("1.0073")
    page.select_option("#fb-flare", "20")
    expect(page.locator("#fb-marked")).to_have_text("This is flare 20. Brief.")
    page.select_option("#fb-flare", "all")
    assert np.ptp(traces(settle(page), "#fb-curve")["Measured"]["x"]) > 2150
    assert len(read_csv(download(page, "curve", tmp_path))) == SECTOR_BINS

    figure = flarebook.read(table).plot()
    (start, end), x = figure.layout.xaxis.range, np.array(figure.data[0].x)
    assert np.diff(x[(x > start) & (x < end)]) == pytest.approx(CADENCE / 1000)
    assert len(x) < 5000 and np.ptp(x) > 2150
