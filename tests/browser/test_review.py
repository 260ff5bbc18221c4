"""Reviewing candidates in the X-ray catalog, and the verdicts that come back from a build."""

import json
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from generated_catalog import RANDOM_SHARE, generated_results
from viewing import CATALOG_PAGE as PAGE
from viewing import catalog_site, download, follow, listed, read_csv, settle, verdicts_in


@pytest.fixture(scope="module")
def results():
    return generated_results(1000)


@pytest.fixture(scope="module")
def site(results, tmp_path_factory):
    return catalog_site(results, tmp_path_factory.mktemp("review") / "project")


@pytest.fixture
def page(revisit, served, site):
    return revisit(served(site) + PAGE)


@pytest.fixture
def queue(results):
    offered = results.catalog.query("offered != ''")
    return offered.sort_values("probability", ascending=False, ignore_index=True)


def test_review_by_keyboard(page, queue, tmp_path):
    ids = queue["curve_id"].tolist()
    page.get_by_role("button", name="To review").click()
    settle(page).locator("#fb-results a").nth(20).press("Enter")
    settle(page).keyboard.type("fxfjxkunnp,.")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#fb-place")).to_have_text(f"27 of {len(ids)}")
    expect(page.locator("#fb-title")).to_have_text(ids[26])
    assert listed(page) == ids[25:50]
    page.keyboard.press("Escape")
    expect(page.locator("#fb-results a").nth(1)).to_be_focused()
    page.reload()
    labels = verdicts_in(download(settle(page), "labels", tmp_path))
    assert labels == {ids[20]: True, ids[21]: False, ids[22]: True}
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#fb-clear-marks")
    expect(page.locator("#fb-labels")).to_be_hidden()


def test_a_letter_typed_in_a_menu_marks_nothing(page, queue):
    follow(page, f"id={queue['curve_id'][0]}").locator("#fb-model").press("f")
    expect(settle(page).locator("#fb-model")).to_have_value("flare")
    expect(page.locator("#fb-title")).to_have_text(queue["curve_id"][0])
    assert page.evaluate("Object.keys(localStorage).filter((it) => it.includes('mark'))") == []


def test_labels_say_why_each_curve_was_offered(page, results, queue, tmp_path):
    catalog = results.catalog
    places = catalog.groupby(["ra", "dec"])["curve_id"].agg(list)
    twice = queue[queue.set_index(["ra", "dec"]).index.map(places.map(len)) == 2].iloc[0]
    (other,) = set(places[twice.ra, twice.dec]) - {twice.curve_id}
    title = page.locator("#fb-title")

    # A side trip to another observation keeps the place in the list.
    follow(page, f"filter=offered!=&id={twice.curve_id}").click("#fb-neighbours a")
    expect(title).to_have_text(other)
    settle(page).keyboard.type("xf")
    expect(title).to_have_text(queue["curve_id"][twice.name + 1])

    last = queue["curve_id"].iloc[-1]
    follow(page, f"filter=offered!=&page=9&id={last}").keyboard.type("xf")
    expect(page.locator("#fb-finished")).to_be_visible()
    expect(page.locator("#fb-next")).to_be_disabled()
    page.fill("#fb-reviewer", "A")
    saved = read_csv(download(page, "labels", tmp_path)).set_index("curve_id")
    assert saved[["flare", "offered", "offer_chance", "reviewer"]].fillna(-1).T.to_dict("list") == {
        other: [0, "chosen", -1, "A"],
        twice.curve_id: [1, "candidate", 1, "A"],
        last: [0, "random", RANDOM_SHARE, "A"],
    }


def test_marks_of_version_0_1_still_open(page, results, tmp_path):
    name, rate = results.catalog.loc[3, ["curve_id", "mean_rate"]]
    key = "flarebook-mark:" + json.dumps([name, f"{rate:#.5g}"], separators=(",", ":"))
    stored = json.dumps({"id": name, "flare": 1, "stamp": "0123456789ab"})
    page.evaluate("([key, value]) => localStorage.setItem(key, value)", [key, stored])
    expect(follow(page, f"id={name}").locator("#fb-mark-flare")).to_have_attribute(
        "aria-pressed", "true"
    )
    path = download(page, "labels", tmp_path)
    assert verdicts_in(path) == {name: True} and read_csv(path)["offered"].isna().all()


def test_marks_follow_their_curves_and_not_the_address(visit, served, site, tmp_path):
    whole = generated_results(200)
    folder = catalog_site(whole, tmp_path / "reused", pages=site)
    first, second, third = whole.catalog["curve_id"][:3]
    page = visit(served(folder) + PAGE)

    def rebuild(catalog):
        page.goto("about:blank")
        catalog_site(replace(whole, catalog=catalog, flares=None), folder, pages=folder)
        page.goto(f"{served(folder)}{PAGE}#id={first}")
        settle(page)

    def saved():
        return verdicts_in(download(page, "labels", tmp_path))

    rebuild(whole.catalog[:100])
    for name in (second, third, first):
        follow(page, f"filter=curve_id={name}&id={name}").keyboard.type("f")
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


def test_a_reviewers_verdict_stands_beside_the_models(visit, site, results, queue, tmp_path):
    catalog = results.catalog
    rejected, found = queue["curve_id"].iloc[[0, -1]]
    label = catalog["curve_id"].map({rejected: False, found: True}).astype("boolean")
    candidate = label.fillna(catalog["candidate"]).astype(bool)
    reviewed = catalog.assign(
        label=label, model_candidate=catalog["candidate"], candidate=candidate
    )
    folder = catalog_site(replace(results, catalog=reviewed), tmp_path / "a", pages=site)
    page = settle(visit(f"{(folder / PAGE).as_uri()}#filter=candidate=1&id={rejected}"))
    expect(page.locator(".fb-badge")).to_contain_text(["Model: flare", "Review: no flare"])
    assert rejected not in listed(page)
    assert listed(follow(page, "filter=candidate=1&sort=probability"))[0] == found
