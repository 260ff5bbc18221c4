"""The X-ray catalog's main path in Firefox: list, search, open, mark and save, from a disk."""

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from generated_catalog import generated_results
from viewing import CATALOG_PAGE, catalog_site, verdicts_in


@pytest.fixture
def firefox(program, tmp_path):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox")
    options.add_argument("--headless")
    options.set_preference("browser.download.folderList", 2)  # the folder named below
    options.set_preference("browser.download.dir", str(tmp_path))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    # Firefox calls home when it starts, and a test must not.
    options.set_preference("network.dns.disabled", True)
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        driver.set_window_size(1366, 900)
        yield driver


def test_a_candidate_is_found_opened_marked_and_saved(firefox, tmp_path):
    results = generated_results(300)
    ranked = results.catalog.sort_values("probability", ascending=False)
    best = ranked.iloc[0]
    site = catalog_site(results, tmp_path / "project")

    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def texts(selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((it) => it.textContent)"
        return firefox.execute_script(script, selector)

    def until(holds):
        return WebDriverWait(firefox, 60, poll_frequency=0.1).until(lambda _: holds())

    def saved(group, ending):
        find(f"#fb-save-{group} [data-format={ending}]").click()
        return until(lambda: [it for it in tmp_path.glob(f"*.{ending}") if it.stat().st_size])[0]

    firefox.get((site / CATALOG_PAGE).as_uri())
    until(lambda: texts("#fb-results tbody th") == ranked["curve_id"][:25].tolist())
    find("#fb-show-map").click()
    until(lambda: find("#fb-sky").get_property("width") > 300)
    find("#fb-query").send_keys(f"{best.ra:.5f} {best.dec:.5f}")
    until(lambda: "within 10″" in find("#fb-status").text)
    assert best.curve_id in texts("#fb-results tbody th")
    find("#fb-query").clear()
    find("#fb-query").send_keys(best.curve_id, Keys.ENTER)
    until(lambda: len(texts("#fb-curve .point")) == best.n_bins)
    assert texts("#fb-title") == [best.curve_id]
    assert "Listed flares" in saved("curve", "svg").read_text()
    assert f"probability {best.probability:.3f}" in texts("#fb-waterfall small")[-1]
    find("#fb-title").send_keys("f")
    until(lambda: texts("#fb-marks") == ["1 curve marked"])
    assert verdicts_in(saved("labels", "csv")) == {best.curve_id: True}
    assert not find("#fb-problem").is_displayed()
