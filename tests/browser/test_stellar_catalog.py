"""The stellar catalog in Chromium, on a generated one with awkward rows among the plain."""

import shutil
from dataclasses import replace
from urllib.parse import quote

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from playwright.sync_api import expect
from scipy.special import expit

from flarebook.site.catalog.stellar import write_stellar_catalog
from flarebook.stellar.features.declarations import PAPER_FEATURES
from flarebook.stellar.read.load import read_curves
from flarebook.stellar.read.sources import read_labels
from generated_catalog import generated_results, write_pages
from viewing import download, follow, listed, log_odds, read_csv, search, settle, traces
from xray_files import counts_table

PAGE = "stellar/catalog.html"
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
]
EDGES = {10: (359.9995, 5), 11: (0.0005, 5), 12: (0, 89.9995), 13: (180, 89.9995)}
NO_POSITION, UNSCORED = 14, 15


@pytest.fixture(scope="module")
def results():
    made = generated_results(5000)
    catalog = made.catalog.copy()
    renamed = dict(zip(catalog["curve_id"], AWKWARD, strict=False))
    for row, position in {**EDGES, NO_POSITION: (np.nan, np.nan)}.items():
        catalog.loc[row, ["ra", "dec"]] = position
    catalog.loc[UNSCORED, ["probability", "candidate", "flags"]] = (np.nan, False, "too_short")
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
    site = tmp_path_factory.mktemp("stellar") / "project"
    write_pages(site, stellar=results)
    write_stellar_catalog(results, site, simulated=True, budget_bytes=10**9)
    return site


@pytest.fixture
def page(visit, served, site):
    return settle(visit(served(site) + PAGE))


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
        "123-45": {"123-45"},
        "0 5": set(catalog["curve_id"][[10, 11]]),
        "00:00:00 +90:00:00": set(catalog["curve_id"][[12, 13]]),
        "nothing of the kind": set(),
    }.items():
        assert set(search(page, text)) == found, text
    expect(page.locator("#fb-status")).to_contain_text("No curve found")
    assert search(page, "7") == ["7", *ranked(catalog[catalog["curve_id"].str.endswith("_7")])[:24]]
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

    path = download(page, "#fb-save", tmp_path)
    saved = read_csv(path)
    assert "simulated" in path.name and saved["simulated"].all()
    assert saved["curve_id"].tolist() == rising
    original = catalog.set_index("curve_id").loc[rising]
    assert saved["obs_id"].tolist() == original["obs_id"].tolist()
    for name in ("ra", "mjd_start", "probability", "candidate"):
        assert saved[name].tolist() == pytest.approx(original[name].tolist(), rel=1e-6)

    page.go_back()
    assert listed(page) == rising[:25]
    assert listed(follow(page, "page=101")) == ranked(catalog)[2500:2525]
    assert listed(follow(page, "sort=probability&page=999"))[-1] == catalog["curve_id"][UNSCORED]


def test_a_source_shows_its_curve_fit_flares_and_reasons(visit, site, results, tmp_path):
    catalog = results.catalog
    twice_seen = catalog.duplicated(["ra", "dec"])
    row = catalog.index[catalog["candidate"] & twice_seen & (catalog.index % 2 == 1)][0]
    source, curve = catalog.loc[row], results.curves.take([row])
    page = settle(visit(f"{(site / PAGE).as_uri()}#id={source.curve_id}"))
    drawn = traces(page, "#fb-curve")
    assert drawn["Measured"]["y"] == pytest.approx(curve.rate, rel=1e-6)
    assert drawn["Measured"]["error_y"]["array"] == pytest.approx(curve.error, rel=1e-6)
    assert drawn["Background"]["y"] == pytest.approx(curve.background, rel=1e-6)
    for name in ("Flare fit", "Single flares"):
        peak = np.argmax(drawn[name]["y"])
        assert drawn[name]["y"][peak] == pytest.approx(5 * source.mean_rate, rel=1e-6)
        assert drawn[name]["x"][peak] == 0.5 * (source.n_bins // 3)

    *steps, total = log_odds(page)
    shap = results.shap.drop(columns=["curve_id", "base_value"]).loc[row].astype(float)
    assert steps[1:11] == pytest.approx(shap.sort_values(key=abs, ascending=False)[:10].tolist())
    assert sum(steps) == pytest.approx(total)
    assert expit(total) == pytest.approx(source.probability, abs=1e-5)
    expect(page.locator("#fb-waterfall")).to_contain_text("Misfit of the constant model")
    for _ in range(3):
        page.get_by_role("button", name="Show more").click()
    assert log_odds(page)[1:-1] == pytest.approx(
        shap.sort_values(key=abs, ascending=False).tolist()
    )
    expect(page.locator("#fb-provenance")).to_contain_text("learned from simulations")
    links = page.locator("#fb-links a")
    expect(links).to_have_text(["SIMBAD", "Aladin", "ESASky", "XMM-Newton archive"])
    assert f"{source.ra:.6f}" in links.first.get_attribute("href")

    page.select_option("#fb-model", "eclipse")
    expect(page.locator("#fb-curve")).to_contain_text("Single eclipse fit")
    page.locator("#fb-distribution").scroll_into_view_if_needed()
    smoothed = traces(page, "#fb-distribution")["This curve"]
    assert smoothed["x"][smoothed["y"].index(0.9)] == results.features["FLUX_P90"][row]
    again = read_curves(download(page, "#fb-save-curve", tmp_path))
    assert again.info["curve_id"].tolist() == [source.curve_id]
    for name in ("time", "rate", "error", "background"):
        assert getattr(again, name) == pytest.approx(getattr(curve, name), rel=1e-6), name

    (other,) = set(near(catalog, source.ra, source.dec, 5)["curve_id"]) - {source.curve_id}
    page.click("#fb-neighbours a")
    expect(page.locator("#fb-title")).to_have_text(other)
    follow(page, f"id={catalog['curve_id'][UNSCORED]}")
    expect(page.locator("#fb-probability")).to_have_text("Not scored")
    expect(page.locator("#fb-flags")).to_contain_text("too few to fit")
    expect(page.locator("#fb-waterfall")).to_be_hidden()
    follow(page, f"id={catalog['curve_id'][NO_POSITION]}")
    expect(page.locator("#fb-subtitle")).to_contain_text("No position is known.")


def test_review_by_keyboard(page, catalog, tmp_path):
    ids = ranked(catalog[catalog["candidate"]])
    page.get_by_role("button", name="Candidates").click()
    settle(page).get_by_role("link", name=ids[23], exact=True).press("Enter")
    bins = len(traces(settle(page), "#fb-curve")["Measured"]["x"])
    page.keyboard.type("]b")
    expect(page.locator("#fb-curve")).to_contain_text("Bayesian blocks")
    assert len(traces(page, "#fb-curve")["Measured"]["x"]) == (bins + 1) // 2
    page.keyboard.type("fxfjxku")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#fb-title")).to_have_text(ids[29])
    assert listed(page) == ids[25:50]
    page.reload()
    labels = read_labels(download(settle(page), "#fb-save-marks", tmp_path))
    assert labels.to_dict() == {ids[23]: True, ids[24]: False, ids[25]: True}
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#fb-clear-marks")
    expect(page.locator("#fb-marks")).to_have_text("0 curves marked")
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name=ids[29], exact=True)).to_be_focused()


def test_marks_follow_their_curves_and_not_the_address(visit, served, site, tmp_path):
    folder = shutil.copytree(site, tmp_path / "reused", ignore=shutil.ignore_patterns("data"))
    whole = generated_results(200)
    first, second, third = whole.catalog["curve_id"][:3]
    page = visit(served(folder) + "index.html")

    def rebuild(catalog):
        rebuilt = replace(whole, catalog=catalog, flares=None)
        write_stellar_catalog(rebuilt, folder, simulated=True, budget_bytes=10**9)
        page.goto("about:blank")
        page.goto(f"{served(folder)}{PAGE}#id={first}")
        settle(page)

    def saved():
        return read_labels(download(page, "#fb-save-marks", tmp_path)).to_dict()

    rebuild(whole.catalog[:100])
    for name in (second, third, first):
        follow(page, f"q={name}&id={name}").keyboard.type("f")
    expect(page.locator("#fb-marks")).to_have_text("3 curves marked")

    # Another archive, in which two of these ids name other curves and one is absent.
    other = whole.catalog.assign(mean_rate=2 * whole.catalog["mean_rate"])
    rebuild(other[:2])
    expect(page.locator("#fb-marks")).to_have_text("0 curves marked, and 3 not in this catalog")
    page.keyboard.type("x")
    expect(page.locator("#fb-marks")).to_contain_text("1 curve marked")
    assert saved() == {first: False}
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#fb-clear-marks")
    expect(page.locator("#fb-marks")).to_contain_text("0 curves marked")

    rebuild(whole.catalog)
    assert saved() == {first: True, second: True, third: True}


def test_a_long_curve_is_joined_to_be_drawn_and_saved_whole(visit, site, tmp_path):
    folder = shutil.copytree(site, tmp_path / "long", ignore=shutil.ignore_patterns("data"))
    made = generated_results(1)
    counts = np.random.default_rng(0).poisson(5, 5000)
    curves = read_curves(counts_table(counts, curve_id=made.catalog["curve_id"][0]))
    write_stellar_catalog(replace(made, curves=curves), folder, simulated=True, budget_bytes=10**9)
    page = settle(visit(f"{(folder / PAGE).as_uri()}#id={made.catalog['curve_id'][0]}"))
    expect(page.locator("#fb-binning option:checked")).to_have_text("2000 s")
    drawn, joined = traces(page, "#fb-curve")["Measured"], counts.reshape(-1, 4).sum(axis=1)
    assert drawn["y"] == pytest.approx(joined / 2000)
    assert drawn["error_y"]["array"] == pytest.approx(np.sqrt(joined) / 2000)
    assert read_csv(download(page, "#fb-save-curve", tmp_path))["counts"].tolist() == [*counts]


def test_names_stay_text(page, tmp_path):
    for name in AWKWARD:
        follow(page, f"q={quote(name)}&id={quote(name)}")
        assert name in listed(page)
        assert page.text_content("#fb-title") == name
        assert page.locator("#fb-viewer :is(img, i, u), #fb-viewer b:text('bold')").count() == 0
        page.click("#fb-mark-flare")
    expect(page.locator("#fb-marks")).to_contain_text(f"{len(AWKWARD)} curves")
    path = download(page, "#fb-save-marks", tmp_path)
    assert read_csv(path)["curve_id"].str.match("[=+@-]").sum() == 0
    assert set(read_labels(path).index) == set(AWKWARD)
    saved = read_csv(download(follow(page, "filter=curve_id~bold"), "#fb-save", tmp_path))
    assert saved["<i>note</i>"].tolist() == ["'@SUM(A1) <u>x</u>"]


def test_a_pasted_list_and_the_sky_map(page, catalog):
    first, second = catalog.loc[[100, 150]].itertuples()
    spelled = SkyCoord(second.ra, second.dec, unit="deg").to_string("hmsdms", sep=":")
    lines = ["my targets", f"My star,{first.ra},{first.dec}", spelled, "", "π¹ UMa", "1 -89.9"]
    page.get_by_role("button", name="Match a list…").click()
    page.fill("#fb-list", "\n".join(lines))
    page.get_by_role("button", name="Match", exact=True).click()
    assert set(listed(page)) == {first.curve_id, second.curve_id, "π¹ UMa"}
    expect(page.locator("#fb-status")).to_contain_text("3 of 5 lines")
    expect(page.locator("#fb-status")).to_contain_text("“1 -89.9”")

    for pasted in (
        f"7,{first.ra},{first.dec}",
        f"7 {first.ra} {abs(first.dec)}\n8 {first.ra} {first.dec}",
        f"{first.ra} {first.dec} 5000",
        f'name,mag,DEJ2000,RAJ2000\r\n"A, b",12.5,{first.dec},{first.ra}',
    ):
        assert listed(follow(page, f"list={quote(pasted)}")) == [first.curve_id], pasted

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


def test_what_is_missing_gets_a_message(visit, results, site, tmp_path, complaints):
    small = shutil.copytree(site, tmp_path / "small", ignore=shutil.ignore_patterns("data"))
    page = visit((small / PAGE).as_uri())
    problem = page.locator("#fb-problem")
    expect(problem).to_contain_text("manifest.js is missing")
    summary = write_stellar_catalog(results, small, simulated=True, budget_bytes=3_000_000)
    page.reload()
    expect(page.locator("#fb-left-out")).to_contain_text(f"{summary.curves_left_out:,} curves")
    best, *_, worst, _ = ranked(results.catalog)
    expect(follow(page, f"id={worst}").locator("#fb-no-curve")).to_contain_text("left out")
    assert len(log_odds(page)) == 13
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
    complaints[:] = [line for line in complaints if "ERR_FILE_NOT_FOUND" not in line]


def test_a_catalog_of_ready_features_has_reasons_but_no_curves(visit, results, site, tmp_path):
    ready = shutil.copytree(site, tmp_path / "ready", ignore=shutil.ignore_patterns("data"))
    catalog = results.catalog.loc[:99, :"flags"].assign(ra=np.nan, dec=np.nan)
    features = results.features.loc[:99, ["curve_id", *PAPER_FEATURES]]
    tables = {"catalog": catalog, "features": features, "shap": results.shap.loc[:99]}
    bare = replace(results, curves=None, flares=None, **tables)
    write_stellar_catalog(bare, ready, simulated=True, budget_bytes=10**9)
    page = visit(f"{(ready / PAGE).as_uri()}#id=AB_Dor_1&map=galactic")
    expect(settle(page).locator("#fb-no-curve")).to_contain_text("table of features")
    assert len(log_odds(page)) == 13
    expect(page.locator("#fb-show-map")).to_be_hidden()
    assert search(page, "10.5 41.5") == []


@pytest.mark.parametrize(("theme", "width"), [("light", 390), ("dark", 1366)])
def test_accessible_and_no_wider_than_the_screen(visit, served, site, catalog, axe, theme, width):
    page = settle(visit(f"{served(site)}{PAGE}#map=equatorial", theme=theme, width=width))
    for name in ("Filter…", "Match a list…"):
        page.get_by_role("button", name=name).click()
    for fragment in ("map=galactic&filter=n_bins>30", f"id={ranked(catalog)[0]}"):
        assert axe(follow(page, fragment)) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
