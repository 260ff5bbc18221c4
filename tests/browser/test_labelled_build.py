"""The whole round of a review: build, mark, save the labels, and build again with them."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import flarebook
from viewing import CATALOG_PAGE, download, follow, settle, verdicts_in
from xray_files import counts_table


def test_a_review_comes_back_in_the_next_build(visit, served, tmp_path):
    rng, since = np.random.default_rng(0), np.arange(60) - 20.0
    flare = 8 * np.exp(np.where(since < 0, since, -since / 5))
    curves = {f"c{n:02}": rng.poisson(20 * (1 + flare * (n < 13))) for n in range(28)}
    table = pd.concat(counts_table(counts, curve_id=name) for name, counts in curves.items())
    table.to_csv(tmp_path / "curves.csv", index=False)
    (tmp_path / "labels").mkdir()
    earlier = pd.DataFrame({"curve_id": [*curves], "flare": np.arange(28) < 13})
    earlier.drop([0, 27]).to_csv(tmp_path / "labels/earlier.csv", index=False)
    config, site = tmp_path / "flarebook.toml", tmp_path / "site"
    config.write_text('[stellar]\ncurves = "curves.csv"\nlabels = "labels"\nmethods = ["logit"]\n')
    flarebook.build(config, out=site, jobs=1)

    page = settle(visit(served(site) + CATALOG_PAGE))
    for curve, key in (("c00", "x"), ("c01", "x"), ("c27", "f")):
        follow(page, f"id={curve}").keyboard.press(key)
        settle(page)
    marks = {"c00": False, "c01": False, "c27": True}
    assert verdicts_in(download(page, "labels", tmp_path / "labels")) == marks
    results = flarebook.build(config, out=site, jobs=1).stellar

    catalog = results.catalog.set_index("curve_id")
    assert catalog.loc[[*marks], "candidate"].tolist() == [False, True, True]
    assert results.disagreements["curve_id"].tolist() == ["c01"]
    page.reload()
    assert verdicts_in(download(settle(page), "labels", tmp_path)) == marks

    page.goto(served(site) + "stellar/performance.html")
    missed = page.locator("[data-model=catalog] details", has_text="Missed flare")
    missed.locator("summary").click()
    expect(missed.locator(".js-plotly-plot")).to_have_count(2)
    missed.get_by_role("link", name="Open it in the catalog").click()
    expect(settle(page).locator("#fb-title")).to_have_text("c27")
