"""The stellar catalog in Chromium, on a generated one with awkward rows among the plain."""

import re
from dataclasses import replace
from urllib.parse import parse_qs, quote, urlsplit

import numpy as np
import pandas as pd
import pytest
from astropy import units as u
from astropy.coordinates import SkyCoord
from playwright.sync_api import expect

from flarebook.stellar.features.declarations import PAPER_FEATURES
from generated_catalog import generated_results
from viewing import CATALOG_PAGE as PAGE
from viewing import (
    catalog_site,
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
    verdicts_in,
)

AWKWARD = [
    "=cmd|' /C calc'!A0",
    '<img src=x onerror="alert(1)"><b>bold</b>',
    "{{ 7*7 }} & #id=%41",
    "π¹ UMa",
    "AB_Dor_1",
    "AB_Dor_12",
    "123-45",
    "__proto__",
    "7",
    "CD-53_544",
    "05952_sgra_evt2",
    "2MASS_J04072181-1210033_MOS",
]
EDGES = {20: (359.9995, 5), 21: (0.0005, 5), 22: (0, 89.9995), 23: (180, 89.9995)}
NO_POSITION, UNSCORED = 10, 15


@pytest.fixture(scope="module")
def results():
    made = generated_results(5000)
    catalog = made.catalog.copy()
    renamed = dict(zip(catalog["curve_id"], AWKWARD, strict=False))
    for row, position in {**EDGES, NO_POSITION: (np.nan, np.nan)}.items():
        catalog.loc[row, ["ra", "dec"]] = position
    catalog.loc[UNSCORED, ["probability", "candidate", "flags"]] = (np.nan, False, "too_short")
    catalog.loc[:29, "obs_id"] = [str(6**power) for power in range(10)] * 3
    catalog.loc[30, "obs_id"] = "none given"
    catalog.loc[40:42, "obs_id"] = "7"
    catalog["<i>note</i>"] = catalog["star_name"].mask(catalog.index == 1, "@SUM(A1) <u>x</u>")
    tables = {
        "catalog": catalog,
        "features": made.features.drop(index=UNSCORED),
        "shap": made.shap.drop(index=UNSCORED),
        "flares": made.flares,
    }
    return replace(made, **{name: it.replace({"curve_id": renamed}) for name, it in tables.items()})


@pytest.fixture(scope="module")
def site(results, tmp_path_factory):
    return catalog_site(results, tmp_path_factory.mktemp("stellar") / "project")


@pytest.fixture
def page(revisit, served, site):
    return revisit(served(site) + PAGE)


@pytest.fixture
def catalog(results):
    return results.catalog


def ranked(rows, by="probability", ascending=False):
    return rows.sort_values(by, ascending=ascending)["curve_id"].tolist()


def near(catalog, ra, dec, arcsec):
    known = catalog.dropna(subset="ra")
    positions = SkyCoord(known["ra"], known["dec"], unit="deg")
    known = known.assign(offset=positions.separation(SkyCoord(ra, dec, unit="deg")).arcsec)
    return known[known["offset"] <= arcsec].sort_values("offset")


def test_search_by_name_and_position(page, catalog):
    assert listed(page) == ranked(catalog)[:25]
    observation = catalog["obs_id"][900]
    assert search(page, observation) == ranked(catalog[catalog["obs_id"] == observation])[:25]
    for text, found in {
        "ab dor": {"AB_Dor_1", "AB_Dor_12"},
        "DOR": {"AB_Dor_1", "AB_Dor_12"},
        "abdor 1": {"AB_Dor_1"},
        "π1 uma": {"π¹ UMa"},
        "CD−53 544": {"CD-53_544"},
        "Sgr A*": {"05952_sgra_evt2"},
        "NAME Sgr A*": {"05952_sgra_evt2"},
        "123-45": {"123-45"},
        "0 5": set(catalog["curve_id"][[20, 21]]),
        "00:00:00 +90:00:00": set(catalog["curve_id"][[22, 23]]),
        "nothing of the kind": set(),
    }.items():
        assert set(search(page, text)) == found, text
    assert "No name in this archive" in status(page)
    assert search(page, "361.5 10") == [] and "Could not read" in status(page)
    assert search(page, "1 -89.9") == [] and "1 curve has no position" in status(page)
    page.click("#fb-status a")
    assert listed(page) == ["05952_sgra_evt2"]
    follow(page, "page=1")
    sevens = catalog[catalog["curve_id"].str.endswith("_7") | (catalog["obs_id"] == "7")]
    assert search(page, "7") == ["7", *ranked(sevens)[:24]]
    ra, dec = catalog.loc[2000, ["ra", "dec"]]
    offsets = near(catalog, ra, dec, 240).set_index("curve_id")["offset"]
    assert offsets[search(page, f"{ra} {dec} 4'")].tolist() == offsets.tolist()
    search(page, f"{ra} {dec} 9 deg")
    expect(page.locator("#fb-status")).to_contain_text(f"{len(near(catalog, ra, dec, 32400))} c")


def test_filters_sorting_paging_and_back(page, catalog, tmp_path):
    page.get_by_role("button", name="With a star").click()
    page.get_by_role("button", name="Filter…").click()
    page.fill("#fb-value", "0.2")
    page.press("#fb-value", "Enter")
    page.select_option("#fb-column", "flags")
    page.select_option("#fb-sign", "!=")
    page.select_option("#fb-choice", "unfamiliar")
    page.get_by_role("button", name="Add filter").click()
    chosen = catalog.query("star and probability >= 0.2 and flags != 'unfamiliar'")
    assert listed(page) == ranked(chosen)[:25]
    page.get_by_role("button", name="Probability", exact=False).filter(has_text="≥").wait_for()
    page.click("#fb-results [data-key=probability]")
    settle(page).click("#fb-next-page")
    rising = ranked(chosen, ascending=True)
    assert listed(page) == rising[25:50]
    page.reload()
    assert listed(page) == rising[25:50]

    path = download(page, "selection", tmp_path)
    saved = read_csv(path)
    assert "simulated" in path.name and (saved["data_origin"] == "simulated").all()
    assert saved["curve_id"].tolist() == rising
    assert [saved.attrs[name] for name in ("ra", "exposure", "obs_id")] == ["deg", "s", None]
    assert u.Unit(saved.attrs["mean_rate"]) == u.count / u.s
    original = catalog.set_index("curve_id").loc[rising]
    assert saved["obs_id"].tolist() == original["obs_id"].tolist()
    for name in ("ra", "mjd_start", "probability", "candidate"):
        assert saved[name].tolist() == pytest.approx(original[name].tolist(), rel=1e-6)

    latex = download(page, "selection", tmp_path, "tex").read_text()
    assert rising[-1].replace("_", r"\_") in latex
    assert "Probability" in latex and not re.search(r"[ $]0\.\d*[1-9]\d{4}", latex)

    page.go_back()
    assert listed(page) == rising[:25]
    assert listed(follow(page, "page=101")) == ranked(catalog)[2500:2525]
    assert listed(follow(page, "sort=probability&page=999"))[-1] == catalog["curve_id"][UNSCORED]


def test_numbers_compare_as_numbers_and_dates_as_dates(page, catalog):
    number = pd.to_numeric(catalog["obs_id"], errors="coerce")
    day = pd.to_datetime(catalog["mjd_start"] + 2400000.5, unit="D", origin="julian")
    that_day = day[100].normalize()
    for text, passes in {
        "obs_id>=10000": number >= 10000,
        "obs_id<=216": number <= 216,
        f"obs_id={number[900]:.0f}": number == number[900],
        "src_num<=9": catalog["src_num"].astype(int) <= 9,
        "dec<=−30.5": catalog["dec"] <= -30.5,
        "total_counts>=1,000": catalog["total_counts"] >= 1000,
        "ra>=17:45:00": catalog["ra"] >= 266.25,
        "dec<=-0 30 00": catalog["dec"] <= -0.5,
        f"mjd_start<={that_day:%Y-%m-%d}": day.dt.normalize() <= that_day,
        f"mjd_start={that_day:%Y}": day.dt.year == that_day.year,
        "mjd_start>=55000": catalog["mjd_start"] >= 55000,
        "star_name=": catalog["star_name"].isna(),
    }.items():
        assert status(follow(page, f"filter={quote(text)}")).startswith(f"{passes.sum():,} c"), text
    numbers = number.set_axis(catalog["curve_id"])
    assert numbers[listed(follow(page, "sort=obs_id"))].tolist() == number.nsmallest(25).tolist()
    field = catalog.loc[catalog["obs_id"] == catalog["obs_id"][900], "curve_id"]
    assert listed(follow(page, f"q={catalog['obs_id'][900]}&sort=curve_id")) == [*field[:25]]
    follow(page, "filter=mjd_start>=2011-02-30")
    expect(page.locator("#fb-problem")).to_contain_text("Could not read “2011-02-30”")
    follow(page, "filter=probability>=0,500")
    expect(page.locator("#fb-problem")).to_contain_text("Could not read “0,500”")


def test_a_selection_saved_during_a_slow_search_is_that_search(visit, served, site, tmp_path):
    page = settle(visit(served(site) + PAGE))
    held = []
    page.route("**/names/*.js", lambda route: held.append(route))
    page.fill("#fb-query", "AB Dor")
    with page.expect_download() as started:
        page.click("#fb-save-selection [data-format=csv]")
        expect(page.locator("#fb-status")).to_have_text("Searching…")
        page.wait_for_timeout(100)
        assert held
        page.unroute_all()
    started.value.save_as(tmp_path / "saved.csv")
    assert set(read_csv(tmp_path / "saved.csv")["curve_id"]) == {"AB_Dor_1", "AB_Dor_12"}


def test_names_stay_text(page, tmp_path):
    for name in AWKWARD:
        follow(page, f"q={quote(name)}&id={quote(name)}")
        assert name in listed(page)
        assert page.text_content("#fb-title") == name
        assert page.locator("#fb-viewer :is(img, i, u), #fb-viewer b:text('bold')").count() == 0
        page.click("#fb-mark-flare")
    expect(page.locator("#fb-marks")).to_contain_text(f"{len(AWKWARD)} curves")
    path = download(page, "labels", tmp_path)
    assert read_csv(path)["curve_id"].str.match("[=+@-]").sum() == 0
    assert set(verdicts_in(path)) == set(AWKWARD)
    saved = read_csv(download(follow(page, "filter=curve_id~bold"), "selection", tmp_path))
    assert saved["<i>note</i>"].tolist() == ["'@SUM(A1) <u>x</u>"]


def test_a_pasted_list_tells_its_misses_apart(page, catalog):
    first, second, third = catalog.loc[[100, 150, 200]].itertuples()
    spelled = SkyCoord(second.ra, second.dec, unit="deg").to_string("hmsdms", sep=":")
    lines = [f"My star 7 {first.ra} {first.dec} 12.5", spelled, "", "π¹ UMa"]
    lines += ["Sgr A*, 17 45 40.04, -29 00 28.1", "Vega", "1 -89.9", "10.5 95.5"]
    page.get_by_role("button", name="Match a list…").click()
    page.fill("#fb-list", "\n".join(lines))
    page.get_by_role("button", name="Match", exact=True).click()
    assert set(listed(page)) == {first.curve_id, second.curve_id, "π¹ UMa", "05952_sgra_evt2"}
    assert status(page) == (
        "4 curves for 4 of 7 lines. Could not read a position in: “10.5 95.5”. Not in this "
        "archive: “Vega”, “1 -89.9”. 1 curve has no position, and can be found only by name."
    )
    table = f"obsid,ra_pnt,dec_pnt,ra,dec\n1,{third.ra},{third.dec},{first.ra},{first.dec}\n2,1,1,,"
    assert listed(follow(page, f"list={quote(table)}")) == [first.curve_id]
    assert "columns ra and dec. Your table gives no position for: “2,1,1,,”" in status(page)


def test_a_pasted_name_matches_whole_words_in_the_column_that_its_header_names(page, catalog):
    ab_dor, sgr_a = {"AB_Dor_1", "AB_Dor_12"}, {"05952_sgra_evt2"}
    for text, found in {
        "curve_id\n7": {"7"},
        "ObsID\n7": set(catalog["curve_id"][40:43]),
        "curve_id,flare\nAB_Dor_1,1\nAB_Dor,0": {"AB_Dor_1"},
        "S\nAB Do\n2MAS\nGliese 7.1": set(),
        "Target\nAB Dor": ab_dor,
        "V* AB Dor": ab_dor,
        "AB Dor 0.9": ab_dor,
        "AB Dor, K0V, 15": ab_dor,
        "AB Dor 1 1e-12": {"AB_Dor_1"},
        "NAME Sgr A*": sgr_a,
        "Star,RA,Dec\nSgr A*,266.4168,-29.0078": sgr_a,
        "Objekt,RA,Dec\nNAME Sgr A*,266.4168,-29.0078": sgr_a,
    }.items():
        assert set(listed(follow(page, f"list={quote(text)}"))) == found, text
        assert bool(re.search("Not in this", status(page))) == (not found or "flare" in text), text
    assert "“7” is the id of one curve, and also names others" in status(follow(page, "list=7"))


def test_every_unmatched_line_can_be_read_and_saved(page, tmp_path):
    absent = [f"Vega {letter}" for letter in "ABCDEFGHIJKL"]
    follow(page, "list=" + quote("\n".join(["AB Dor", *absent, "10.5 95.5"])))
    page.get_by_text("13 lines without a match").click()
    expect(page.get_by_role("cell", name="Vega L")).to_be_visible()
    saved = read_csv(download(page, "unmatched", tmp_path))
    assert saved["line"].tolist() == [*absent, "10.5 95.5"] and saved["cause"].nunique() == 2
    expect(follow(page, "list=AB Dor").locator("#fb-unmatched")).to_be_hidden()


def test_skipping_to_the_content_keeps_the_address(page):
    before = follow(page, "q=dor&id=AB_Dor_1").url
    page.locator(".md-skip").press("Enter")
    expect(page.locator("#fb-title")).to_be_focused()
    assert page.url == before


def test_the_headers_box_finds_a_source_in_the_catalog(visit, served, site):
    page = settle(visit(served(site) + PAGE))
    box = page.get_by_role("textbox", name="Search")
    box.press_sequentially("AB Dor")
    expect(page.locator(".fb-to-catalog")).to_contain_text("“AB Dor” in the catalog")
    box.press("Enter")
    page.wait_for_url("**#q=AB%20Dor")
    assert set(listed(page)) == {"AB_Dor_1", "AB_Dor_12"}
    expect(page.locator("#__search")).not_to_be_checked()


def test_the_map_fits_and_zooms_to_its_circle(page):
    def view():
        return [*map(float, parse_qs(urlsplit(page.url).fragment)["view"][0].split(","))]

    for button, zoom in (("#fb-zoom-in", 3), ("#fb-zoom-fit", 13)):
        follow(page, "map=equatorial&cone=40,-20,5&view=180,0,1").click(button)
        page.wait_for_url(lambda url, zoom=zoom: url.endswith(f"%2C{zoom}"))
        assert view() == [40, -20, zoom]


def test_the_sky_map_opens_selects_and_keeps_its_view(page, catalog, tmp_path):
    # Hammer's projection of the whole sky, centred on the Galaxy's centre.
    follow(page, "map=galactic&filter=probability>0.8")
    target = catalog.loc[catalog["probability"].idxmax()]
    galactic = SkyCoord(target.ra, target.dec, unit="deg").galactic
    half, b = galactic.l.wrap_at("180d").rad / 2, galactic.b.rad
    x, y = np.array([2 * np.cos(b) * np.sin(half), np.sin(b)]) / np.sqrt(
        1 + np.cos(b) * np.cos(half)
    )
    page.wait_for_function("document.querySelector('#fb-sky').width > 300")
    box = page.locator("#fb-sky").bounding_box()
    pixel = np.array([box["width"], box["height"]]) / 2 - 0.49 * box["height"] * np.array([x, y])
    page.click("#fb-sky", position={"x": pixel[0], "y": pixel[1]})
    expect(page.locator("#fb-facts")).to_contain_text(target.obs_id)

    follow(page, "map=galactic")
    expect(page.locator("#fb-unplaced")).to_contain_text("1 curve has no position")
    page.click("#fb-select")
    drag(page, "#fb-sky", pixel, pixel + np.array([40, 0]))
    assert "in the circle" in status(page)
    ra, dec, radius = map(float, parse_qs(urlsplit(page.url).fragment)["cone"][0].split(","))
    assert target.curve_id in near(catalog, ra, dec, 3600)["curve_id"].tolist()
    assert 10 < radius < 30
    inside = near(catalog, ra, dec, 3600 * radius)
    assert (
        status(page).startswith(f"{len(inside):,} curves") and listed(page) == ranked(inside)[:25]
    )
    assert "Candidates" in download(page, "map", tmp_path, "svg").read_text()

    page.click("#fb-zoom-in")
    page.wait_for_url(lambda url: url.endswith("%2C3"))
    picture = """new Promise(requestAnimationFrame)
      .then(() => document.querySelector("#fb-sky").toDataURL())"""
    zoomed = page.evaluate(picture)
    page.reload()
    assert settle(page).evaluate(picture) == zoomed


def test_what_is_missing_gets_a_message(visit, results, site, tmp_path, complaints):
    small = catalog_site(results, tmp_path / "small", pages=site, budget=3_000_000)
    (manifest := small / "data/stellar/manifest.js").rename(small / "aside")
    page = visit((small / PAGE).as_uri())
    problem = page.locator("#fb-problem")
    expect(problem).to_contain_text("manifest.js is missing")
    (small / "aside").rename(manifest)
    page.reload()
    expect(page.locator("#fb-left-out")).to_contain_text("leaves out the bins of")
    best, *_, worst, _ = ranked(results.catalog)
    expect(follow(page, f"id={worst}").locator("#fb-no-curve")).to_contain_text("left out")
    assert len(log_odds(page)) == len(results.model.names) + 2
    expect(page.locator("#fb-leading-only")).to_be_hidden()
    expect(page.locator("#fb-summary")).to_contain_text("not listed as a flare")
    assert "Measured" in traces(follow(page, f"id={best}"), "#fb-curve")

    for fragment, message in {
        "id=<b>nobody</b>": "has no curve “<b>nobody</b>”",
        "filter=colour>3": "not a filter",
        "q=10 10&radius=1e9": "The radius must be",
    }.items():
        follow(page, fragment)
        expect(problem).to_contain_text(message)
    for shard in small.glob("data/stellar/*/details/*.js"):
        shard.unlink()
    page.goto(f"{(small / PAGE).as_uri()}?fresh#id={best}")
    expect(problem).to_contain_text("is missing or damaged")
    assert len(listed(page)) == 25
    page.set_viewport_size({"width": 1366, "height": 400})
    page.locator("#fb-results a").last.click()
    header = settle(page).locator(".md-header").bounding_box()
    assert header["y"] + header["height"] <= problem.bounding_box()["y"] < 400
    complaints[:] = [line for line in complaints if "ERR_FILE_NOT_FOUND" not in line]


def test_a_catalog_of_ready_features_has_reasons_but_no_curves(visit, site, tmp_path):
    made = generated_results(100, whole_curves=True)
    catalog = made.catalog.loc[:, :"flags"].assign(ra=np.nan, dec=np.nan)
    features = made.features[["curve_id", *PAPER_FEATURES]]
    bare = replace(made, curves=None, flares=None, peaks=None, catalog=catalog, features=features)
    ready = catalog_site(bare, tmp_path / "ready", pages=site, budget=200_000)
    worst = ranked(catalog)[-1]
    page = visit(f"{(ready / PAGE).as_uri()}#id={worst}&map=galactic")
    expect(settle(page).locator("#fb-no-curve")).to_contain_text("table of features")
    assert len(log_odds(page)) == 13
    expect(page.locator("#fb-leading-only")).to_be_visible()
    expect(page.locator("#fb-show-map")).to_be_hidden()
    assert search(page, "10.5 41.5") == []
    assert "100 curves" in status(page) and "have no position" in status(page)


@pytest.mark.parametrize(("theme", "width"), [("light", 390), ("dark", 1366)])
def test_accessible_and_no_wider_than_the_screen(visit, served, site, catalog, axe, theme, width):
    page = settle(visit(f"{served(site)}{PAGE}#map=equatorial", theme=theme, width=width))
    for name in ("Filter…", "Match a list…"):
        page.get_by_role("button", name=name).click()
    for fragment in ("map=galactic&filter=n_bins>30", f"id={ranked(catalog)[0]}"):
        assert axe(follow(page, fragment)) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert listed(follow(page, "q=2MASS")) == [AWKWARD[-1]]
    probability = page.locator("#fb-results tbody td").first.bounding_box()
    assert probability["x"] + probability["width"] <= width
    assert width < 400 or page.locator("#fb-results a").evaluate("it => it.offsetHeight") < 25
